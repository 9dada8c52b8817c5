//! New content for an existing text file, in that file's encoding and with its line ends.
//! Bytes outside the change stay as they were.

use std::ops::Range;

use chat_storage::text::{self, Encoding, Format};
use chat_storage::{Code, Error, Result};
use memchr::memmem;
use unicode_normalization::char::{decompose_canonical, is_combining_mark};

pub struct Document {
    pub text: String,
    pub format: Format,
}

impl Document {
    pub fn empty(encoding: Option<&'static Encoding>) -> Self {
        Self { text: String::new(), format: Format::of(&[], encoding) }
    }

    pub fn open(bytes: &[u8], encoding: Option<&'static Encoding>) -> Result<Self> {
        let text::Decoded { text, format } = text::decode(bytes, encoding)?;
        // Some legacy encodings spell one character in two ways.
        if format.encode(&text).ok().as_deref() != Some(bytes) {
            let name = format.encoding.name();
            return Err(Error::new(
                Code::NotText,
                format!("Saving this as {name} would alter other parts of it."),
            ));
        }
        Ok(Self { text, format })
    }

    pub fn replaced(&self, text: &str) -> String {
        self.in_style(text)
    }

    pub fn appended(&self, text: &str) -> String {
        self.text.clone() + &self.in_style(text)
    }

    /// Returns the new text and the number of replacements.
    pub fn edited(&self, old: &str, new: &str, all: bool) -> Result<(String, usize)> {
        if old.is_empty() {
            return Err(Error::invalid(
                "`old_text` is empty. To add text at the end, append with opfs.write_text.",
            ));
        }
        // A caller that spells out a CR means line ends exactly as it gives them.
        let exact_ends = old.contains('\r');
        let places = occurrences(&self.text, old, exact_ends);
        match places.len() {
            0 => {
                return Err(Error::new(
                    Code::Conflict,
                    "`old_text` is not in the file. Read it again and copy the text exactly, spaces at line ends too.",
                ));
            }
            count @ 2.. if !all => {
                return Err(Error::invalid(format!(
                    "`old_text` occurs {count} times. Add the text around it, or set `replace_all`."
                )));
            }
            _ => {}
        }
        let new = if exact_ends { new.to_owned() } else { self.in_style(new) };
        if places.len().saturating_mul(new.len()) > 64 << 20 {
            return Err(Error::new(Code::TooLarge, "The replacements add up to more than 64 MB."));
        }
        let mut text = String::with_capacity(self.text.len());
        let mut kept = 0;
        for place in &places {
            text.extend([&self.text[kept..place.start], &new]);
            kept = place.end;
        }
        Ok((text + &self.text[kept..], places.len()))
    }

    /// `text` with the line end that the file uses most. A file with only LF takes text as it comes.
    fn in_style(&self, text: &str) -> String {
        let pairs = self.text.matches("\r\n").count();
        let lone = |end: char| self.text.matches(end).count() - pairs;
        let counts = [("\r", lone('\r')), ("\r\n", pairs), ("\n", lone('\n'))];
        match counts.into_iter().max_by_key(|(_, count)| *count) {
            Some((end, _)) if end != "\n" => text::with_line_ends(text, end),
            _ => text.to_owned(),
        }
    }
}

/// Where `text` reads as `wanted`. Neither the kind of line end nor the way an accent is stored
/// can be seen, so neither counts.
fn occurrences(text: &str, wanted: &str, exact_ends: bool) -> Vec<Range<usize>> {
    let (plain, wanted) = (plain(text, exact_ends), plain(wanted, exact_ends));
    let (mut at, mut plain_at, mut piece) = (0, 0, String::new());
    // Maps a place in `plain` back, unless it is inside a character or before its accent.
    let mut locate = |target: usize| {
        while plain_at < target {
            piece.clear();
            at += push_plain(&text[at..], exact_ends, &mut piece);
            plain_at += piece.len();
        }
        (plain_at == target && !plain[target..].starts_with(is_combining_mark)).then_some(at)
    };
    let starts = memmem::find_iter(plain.as_bytes(), &wanted);
    starts.filter_map(|start| Some(locate(start)?..locate(start + wanted.len())?)).collect()
}

fn plain(mut text: &str, exact_ends: bool) -> String {
    let mut plain = String::with_capacity(text.len());
    while !text.is_empty() {
        text = &text[push_plain(text, exact_ends, &mut plain)..];
    }
    plain
}

/// Adds the plain form of the first character or line end of `text`, and returns its length there.
fn push_plain(text: &str, exact_ends: bool, plain: &mut String) -> usize {
    let first = text.chars().next().expect("callers stop at the end of the text");
    if first == '\r' && !exact_ends {
        plain.push('\n');
        return if text.starts_with("\r\n") { 2 } else { 1 };
    }
    decompose_canonical(first, |part| plain.push(part));
    first.len_utf8()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use unicode_normalization::UnicodeNormalization;

    use super::*;

    fn document(text: &str) -> Document {
        Document::open(text.as_bytes(), None).unwrap()
    }

    #[test]
    fn text_that_is_missing_or_ambiguous_is_refused() {
        assert_eq!(document("a b a").edited("c", "x", false).unwrap_err().code, Code::Conflict);
        assert!(document("a b a").edited("a", "x", false).unwrap_err().message.contains("2 times"));
        assert_eq!(document("a b a").edited("a", "x", true), Ok(("x b x".to_owned(), 2)));
    }

    #[test]
    fn a_letter_is_not_parted_from_its_accent() {
        assert_eq!(
            document("café cafe\u{301} cafe").edited("cafe", "x", false).unwrap().0,
            "café cafe\u{301} x"
        );
    }

    #[test]
    fn mixed_line_ends_outside_the_edit_stay() {
        assert_eq!(document("a\nb\r\nc\r\nd\r").edited("b\nc", "x\ny", false).unwrap().0, "a\nx\r\ny\r\nd\r");
    }

    #[test]
    fn removing_every_cr_leaves_the_lines() {
        assert_eq!(document("a\r\nb\r\n").edited("\r", "", true).unwrap().0, "a\nb\n");
    }

    #[test]
    fn a_file_that_would_not_save_as_it_was_is_refused() {
        let shift_jis = text::encoding(Some("shift_jis")).unwrap();
        assert!(Document::open(b"\x81\xe0", shift_jis).is_ok());
        assert!(Document::open(b"\x87\x90", shift_jis).is_err());
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn an_edit_does_the_same_however_the_file_was_saved(
            text in "\n[aeé🧵\n]{0,20}",
            old in "[aé🧵\n]{1,2}",
            new in "[xy\n]{0,3}",
            line_end in prop::sample::select(vec!["\n", "\r\n", "\r"]),
            decomposed: bool,
        ) {
            let saved = |text: &str| {
                let text = text.replace('\n', line_end);
                if decomposed { text.nfd().collect() } else { text }
            };
            let expected = text.contains(&old).then(|| saved(&text.replace(&old, &new)));
            let edited = document(&saved(&text)).edited(&old, &new, true);
            prop_assert_eq!(edited.ok().map(|(text, _)| text), expected);
        }
    }
}
