//! Bytes to text and back. A byte-order mark decides the encoding, else the caller, else it is UTF-8.
//! Nothing is guessed: bytes that do not fit are an error.

use std::borrow::Cow;

pub use encoding_rs::{Encoding, UTF_8};
use encoding_rs::{UTF_16BE, UTF_16LE};

use crate::{Code, Error, Result};

/// How a file stores its text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Format {
    pub encoding: &'static Encoding,
    /// The length of its byte-order mark; 0 without one.
    pub mark: usize,
}

#[derive(Debug)]
pub struct Decoded {
    pub text: String,
    pub format: Format,
}

impl Format {
    /// The format of a file that starts with `head`.
    pub fn of(head: &[u8], named: Option<&'static Encoding>) -> Self {
        let (encoding, mark) = Encoding::for_bom(head).unwrap_or((named.unwrap_or(UTF_8), 0));
        Self { encoding, mark }
    }

    /// Decodes bytes that come after the mark.
    pub fn decode(self, body: &[u8]) -> Result<Cow<'_, str>> {
        match self.encoding.decode_without_bom_handling_and_without_replacement(body) {
            Some(text) if !text.contains('\0') => Ok(text),
            None if self.encoding != UTF_8 || !body.contains(&0) => Err(self.malformed()),
            _ => Err(binary()),
        }
    }

    pub fn encode(self, text: &str) -> Result<Vec<u8>> {
        let text = if self.mark > 0 { Cow::Owned(format!("\u{feff}{text}")) } else { Cow::Borrowed(text) };
        // encoding_rs has no UTF-16 encoder.
        if self.encoding == UTF_16LE {
            return Ok(text.encode_utf16().flat_map(u16::to_le_bytes).collect());
        }
        if self.encoding == UTF_16BE {
            return Ok(text.encode_utf16().flat_map(u16::to_be_bytes).collect());
        }
        match self.encoding.encode(&text) {
            (bytes, _, false) => Ok(bytes.into_owned()),
            _ => Err(Error::invalid(format!("The text has characters that {} lacks.", self.encoding.name()))),
        }
    }

    pub fn malformed(self) -> Error {
        let name = self.encoding.name();
        Error::new(
            Code::NotText,
            format!(
                "This is not valid {name}. If it is text in another encoding, name that as `encoding`, such as \"windows-1252\"."
            ),
        )
    }
}

pub fn binary() -> Error {
    Error::new(
        Code::NotText,
        "This is binary: it has NUL bytes. If it is UTF-16 with no byte-order mark, give \"utf-16le\" or \"utf-16be\" as `encoding`.",
    )
}

pub fn decode(bytes: &[u8], named: Option<&'static Encoding>) -> Result<Decoded> {
    let format = Format::of(bytes, named);
    Ok(Decoded { text: format.decode(&bytes[format.mark..])?.into_owned(), format })
}

/// The encoding that a WHATWG label such as "latin1" or "shift_jis" names.
pub fn encoding(label: Option<&str>) -> Result<Option<&'static Encoding>> {
    let find = |label: &str| {
        Encoding::for_label_no_replacement(label.as_bytes()).ok_or_else(|| {
            Error::invalid(format!(
                "\"{label}\" is not an encoding. Examples: utf-8, utf-16le, windows-1252, shift_jis."
            ))
        })
    };
    label.map(find).transpose()
}

/// `text` with every line end, of any of the three kinds, as `line_end`.
pub fn with_line_ends(text: &str, line_end: &str) -> String {
    text.replace("\r\n", "\n").replace(['\r', '\n'], line_end)
}

#[cfg(test)]
mod tests {
    use encoding_rs::WINDOWS_1252;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn a_legacy_file_is_refused_until_its_encoding_is_named() {
        assert!(decode(b"caf\xe9", None).unwrap_err().message.contains("not valid UTF-8"));
        assert_eq!(decode(b"caf\xe9", encoding(Some("latin1")).unwrap()).unwrap().text, "café");
    }

    #[test]
    fn binary_and_unmarked_utf16_are_refused() {
        for bytes in [&b"\x89PNG\r\n\x1a\n\0\0"[..], b"h\0i\0", b"\xff\xfe\0\0h\0\0\0"] {
            assert_eq!(decode(bytes, None).unwrap_err(), binary());
        }
    }

    #[test]
    fn a_character_that_the_encoding_lacks_is_refused() {
        assert!(Format { encoding: WINDOWS_1252, mark: 0 }.encode("東").is_err());
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn marked_text_reads_back_with_its_format(text in "[aé東🧵\r\n]{0,20}") {
            for (encoding, mark) in [(UTF_8, 3), (UTF_16LE, 2), (UTF_16BE, 2)] {
                let format = Format { encoding, mark };
                let decoded = decode(&format.encode(&text).unwrap(), Some(WINDOWS_1252)).unwrap();
                prop_assert_eq!((&decoded.text, decoded.format), (&text, format));
            }
        }
    }
}
