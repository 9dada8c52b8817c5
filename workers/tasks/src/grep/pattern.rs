//! A query as a regex that cannot leave its line, so that many lines are searched in one pass.

use std::convert::Infallible;
use std::ops::Range;

use chat_storage::{Error, Result};
use regex_automata::{Input, meta};
use regex_syntax::ast::{self, Ast};
use regex_syntax::hir::{Class, ClassUnicode, ClassUnicodeRange, Hir, HirKind, Look, Repetition};
use unicode_normalization::UnicodeNormalization;

const MAX_QUERY_BYTES: usize = 8_000;

pub struct Pattern {
    regex: meta::Regex,
    pub is_literal: bool,
}

impl Pattern {
    pub fn new(query: &str, is_regex: bool, ignore_case: bool) -> Result<Self> {
        if query.is_empty() || query.len() > MAX_QUERY_BYTES {
            return Err(Error::invalid(format!("`query` must have from 1 to {MAX_QUERY_BYTES} bytes.")));
        }
        let query: String = query.nfc().collect();
        let source = with_other_spellings(&if is_regex { query } else { regex_syntax::escape(&query) })?;
        let hir = regex_syntax::ParserBuilder::new()
            .case_insensitive(ignore_case)
            .build()
            .parse(&source)
            .map_err(invalid)?;
        let regex = meta::Regex::builder()
            .build_from_hir(&within_line(hir)?)
            .map_err(|_| Error::invalid("The regex is too large. Use fewer or shorter repetitions."))?;
        Ok(Self { regex, is_literal: !is_regex })
    }

    /// The first match inside `range`. Anchors and word boundaries see the text around the range.
    pub fn find(&self, text: &str, range: Range<usize>) -> Option<Range<usize>> {
        self.regex.find(Input::new(text).range(range)).map(|found| found.range())
    }
}

fn invalid(error: impl ToString) -> Error {
    Error::invalid(error.to_string())
}

/// Lets what is typed also match what programs store for it: a letter with a separate accent, a
/// no-break space, a curly apostrophe.
fn with_other_spellings(source: &str) -> Result<String> {
    struct Letters(Vec<ast::Literal>);
    impl ast::Visitor for Letters {
        type Output = Vec<ast::Literal>;
        type Err = Infallible;

        fn visit_pre(&mut self, node: &Ast) -> std::result::Result<(), Infallible> {
            if let Ast::Literal(literal) = node {
                self.0.push((**literal).clone());
            }
            Ok(())
        }

        fn finish(self) -> std::result::Result<Self::Output, Infallible> {
            Ok(self.0)
        }
    }

    let Ok(letters) =
        ast::visit(&ast::parse::Parser::new().parse(source).map_err(invalid)?, Letters(Vec::new()));
    let mut source = source.to_owned();
    for ast::Literal { span, c, .. } in letters.into_iter().rev() {
        let other: String = match c {
            ' ' => "\u{a0}".to_owned(),
            '\'' => "’".to_owned(),
            _ => c.nfd().collect(),
        };
        if !other.starts_with(c) {
            let place = span.start.offset..span.end.offset;
            let either = format!("(?:{}|{})", &source[place.clone()], regex_syntax::escape(&other));
            source.replace_range(place, &either);
        }
    }
    Ok(source)
}

fn within_line(hir: Hir) -> Result<Hir> {
    let each = |parts: Vec<Hir>| parts.into_iter().map(within_line).collect::<Result<Vec<_>>>();
    Ok(match hir.into_kind() {
        HirKind::Empty => Hir::empty(),
        HirKind::Literal(literal) if literal.0.contains(&b'\n') => {
            return Err(Error::invalid(
                "grep matches one line at a time, so `query` cannot hold a line break.",
            ));
        }
        HirKind::Literal(literal) => Hir::literal(literal.0),
        HirKind::Class(class) => {
            let mut class = match class {
                Class::Unicode(class) => class,
                Class::Bytes(class) => class.to_unicode_class().expect("the parser allows only ASCII bytes"),
            };
            class.difference(&ClassUnicode::new([ClassUnicodeRange::new('\n', '\n')]));
            Hir::class(Class::Unicode(class))
        }
        HirKind::Look(Look::Start) => Hir::look(Look::StartLF),
        HirKind::Look(Look::End) => Hir::look(Look::EndLF),
        HirKind::Look(look) => Hir::look(look),
        HirKind::Repetition(repeated) => {
            Hir::repetition(Repetition { sub: within_line(*repeated.sub)?.into(), ..repeated })
        }
        HirKind::Capture(group) => within_line(*group.sub)?,
        HirKind::Concat(parts) => Hir::concat(each(parts)?),
        HirKind::Alternation(parts) => Hir::alternation(each(parts)?),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn finds(query: &str, is_regex: bool, text: &str) -> bool {
        Pattern::new(query, is_regex, true).unwrap().find(text, 0..text.len()).is_some()
    }

    #[test]
    fn a_literal_query_has_no_special_characters() {
        assert!(finds("a.(b", false, "a.(b") && !finds("a.(b", false, "ax(b"));
    }

    #[test]
    fn accents_match_however_they_are_stored() {
        for (query, text) in [("café", "CAFE\u{301}"), ("cafe\u{301}", "CAFÉ")] {
            assert!(finds(query, false, text) && finds(&format!("^{query}+$"), true, text));
        }
        assert!(!finds("café", false, "cafe"));
    }

    #[test]
    fn typed_spaces_and_apostrophes_match_their_typeset_forms() {
        assert!(finds("it's here", false, "It’s\u{a0}here") && finds("it's here", false, "it's here"));
    }

    #[test]
    fn a_bad_query_is_refused_with_its_cause() {
        for (query, cause) in
            [("a(", "unclosed group"), ("a\\nb", "line break"), ("(\\w{999}){999}", "too large")]
        {
            assert!(Pattern::new(query, true, false).err().unwrap().message.contains(cause), "{query}");
        }
    }
}
