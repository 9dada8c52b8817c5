//! Cuts a document into passages that the model reads whole, at the breaks its author made.

use std::ops::Range;

/// Half of what the model can read: the vector of a longer passage blurs its topics.
pub const MAX_TOKENS: usize = 128;
/// A paragraph shorter than this, such as a heading, is joined to the next.
const MIN_TOKENS: usize = 24;
/// Bounds a passage that has few tokens for its size, as base64 does.
const MAX_BYTES: usize = 2_000;

#[derive(Debug, PartialEq)]
pub struct Passage<'a> {
    /// Where it starts, counting from 1.
    pub line: usize,
    pub text: &'a str,
}

struct Draft {
    line: usize,
    bytes: Range<usize>,
    tokens: usize,
}

/// `count` gives a text's tokens, or any number over `MAX_TOKENS` if it has more.
pub fn split<'a>(document: &'a str, count: &impl Fn(&str) -> usize) -> Vec<Passage<'a>> {
    let mut drafts: Vec<Draft> = Vec::new();
    let (mut start, mut after_blank) = (0, false);
    for (text, line) in document.split_inclusive('\n').zip(1..) {
        let bytes = start..start + text.len();
        start = bytes.end;
        let is_heading = text.starts_with('#') && text.trim_start_matches('#').starts_with(' ');
        let mut parts = Vec::new();
        cut_to_fit(document, bytes, count, &mut parts);
        let is_blank = parts.is_empty();
        for (bytes, tokens) in parts {
            match drafts.last_mut() {
                Some(open)
                    if !is_heading
                        && (!after_blank || open.tokens < MIN_TOKENS)
                        && open.tokens + tokens <= MAX_TOKENS
                        && bytes.end - open.bytes.start <= MAX_BYTES =>
                {
                    open.bytes.end = bytes.end;
                    open.tokens += tokens;
                }
                _ => drafts.push(Draft { line, bytes, tokens }),
            }
        }
        after_blank = is_blank;
    }
    drafts.into_iter().map(|draft| Passage { line: draft.line, text: document[draft.bytes].trim() }).collect()
}

/// Halves a line until each part fits, after a sentence or a word where one is near. Blank parts are dropped.
fn cut_to_fit(
    document: &str,
    bytes: Range<usize>,
    count: &impl Fn(&str) -> usize,
    parts: &mut Vec<(Range<usize>, usize)>,
) {
    let text = &document[bytes.clone()];
    match (text.len() <= MAX_BYTES).then(|| count(text)) {
        Some(0) => {}
        Some(tokens @ ..=MAX_TOKENS) => parts.push((bytes, tokens)),
        _ => {
            let from = text.ceil_char_boundary(text.len() / 3);
            let middle = &text[from..text.ceil_char_boundary(text.len() * 2 / 3)];
            let after = |mark: &str| middle.find(mark).map(|at| at + mark.len());
            let cut = bytes.start + from + [". ", "。", " "].into_iter().find_map(after).unwrap_or(0);
            cut_to_fit(document, bytes.start..cut, count, parts);
            cut_to_fit(document, cut..bytes.end, count, parts);
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn words(text: &str) -> usize {
        text.split_whitespace().count()
    }

    #[test]
    fn a_heading_starts_a_passage_and_stays_with_its_paragraph() {
        let long = "word ".repeat(30);
        let document = format!("\n# One\r\n\r\n{long}\n\nNext paragraph.\n## Two\n#tag\n");
        let passages = split(&document, &words);
        assert_eq!(passages.iter().map(|passage| passage.line).collect::<Vec<_>>(), [2, 6, 7]);
        assert!(passages[0].text.starts_with("# One") && passages[0].text.ends_with("word"));
        assert_eq!(passages[2].text, "## Two\n#tag");
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn passages_fit_lose_nothing_and_know_their_line(
            document in "((# )?([a-c東é。.]{1,9} ){0,200}(東{700})?\r?\n{1,2}){0,6}"
        ) {
            let passages = split(&document, &words);
            let ink = |text: &str| text.split_whitespace().collect::<String>();
            prop_assert_eq!(passages.iter().map(|passage| ink(passage.text)).collect::<String>(), ink(&document));
            for Passage { line, text } in passages {
                prop_assert!(words(text) <= MAX_TOKENS && text.len() <= MAX_BYTES);
                prop_assert!(document.lines().nth(line - 1).unwrap().contains(text.lines().next().unwrap()));
            }
        }
    }
}
