//! Converts between text encodings, line ends, base64 and hex. What does not fit is an error, never replaced.

use chat_storage::text::{self, Encoding, Format, UTF_8};
use chat_storage::{Error, Result};
use data_encoding::{BASE64, BASE64_NOPAD, HEXLOWER_PERMISSIVE};
use serde::Serialize;

pub enum Source {
    Text(String),
    File(Vec<u8>),
}

#[derive(Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Output {
    Text(String),
    /// Text in an encoding other than UTF-8, which JSON cannot carry as it is.
    Base64(String),
}

#[derive(Clone, Copy)]
enum Form {
    Base64,
    Hex,
    LineEnds(&'static str),
    Encoding(&'static Encoding),
}

impl Form {
    fn parse(name: &str) -> Result<Self> {
        Ok(match name.to_ascii_lowercase().as_str() {
            "base64" => Self::Base64,
            "hex" => Self::Hex,
            "lf" => Self::LineEnds("\n"),
            "crlf" => Self::LineEnds("\r\n"),
            "cr" => Self::LineEnds("\r"),
            "text" => Self::Encoding(UTF_8),
            label => Self::Encoding(Encoding::for_label_no_replacement(label.as_bytes()).ok_or_else(|| {
                Error::invalid(format!("\"{name}\" is not base64, hex, lf, crlf, or an encoding such as utf-8 or windows-1252."))
            })?),
        })
    }
}

/// `encoding` is that of the bytes which base64 or hex stands for.
pub fn transcode(
    source: Source,
    from: Option<&str>,
    to: &str,
    encoding: Option<&'static Encoding>,
) -> Result<Output> {
    let as_text = |source| match source {
        Source::Text(text) => Ok(text),
        Source::File(bytes) => text::decode(&bytes, None).map(|decoded| decoded.text),
    };
    let source = match (from.map(Form::parse).transpose()?, source) {
        (Some(Form::Base64), source) => {
            let digits = as_text(source)?.replace('-', "+").replace('_', "/");
            Source::File(digits_to_bytes(&BASE64_NOPAD, digits.trim_end().trim_end_matches('='), "base64")?)
        }
        (Some(Form::Hex), source) => {
            Source::File(digits_to_bytes(&HEXLOWER_PERMISSIVE, &as_text(source)?, "hex")?)
        }
        (Some(Form::Encoding(from)), Source::File(bytes)) => {
            Source::Text(text::decode(&bytes, Some(from))?.text)
        }
        (Some(Form::Encoding(from)), Source::Text(_)) if from != UTF_8 => {
            return Err(Error::invalid(
                "`text` is decoded already. Give a `path`, or the bytes as base64 or hex with their `encoding`.",
            ));
        }
        (_, source) => source,
    };
    let bytes = |source| match source {
        Source::Text(text) => Format::of(&[], encoding).encode(&text),
        Source::File(bytes) => Ok(bytes),
    };
    let text = |source| match source {
        Source::Text(text) => Ok(text),
        Source::File(bytes) => text::decode(&bytes, encoding).map(|decoded| decoded.text),
    };
    Ok(match Form::parse(to)? {
        Form::Base64 => Output::Text(bytes_to_digits(&BASE64, &bytes(source)?)),
        Form::Hex => Output::Text(bytes_to_digits(&HEXLOWER_PERMISSIVE, &bytes(source)?)),
        Form::LineEnds(end) => Output::Text(text::with_line_ends(&text(source)?, end)),
        Form::Encoding(to) if to == UTF_8 => Output::Text(text(source)?),
        Form::Encoding(to) => {
            Output::Base64(bytes_to_digits(&BASE64, &Format::of(&[], Some(to)).encode(&text(source)?)?))
        }
    })
}

/// In pieces, since on a 32-bit target data-encoding panics at 8 MiB. A multiple of three needs no padding.
fn bytes_to_digits(alphabet: &data_encoding::Encoding, bytes: &[u8]) -> String {
    bytes.chunks(3 << 20).map(|piece| alphabet.encode(piece)).collect()
}

fn digits_to_bytes(alphabet: &data_encoding::Encoding, digits: &str, name: &str) -> Result<Vec<u8>> {
    let digits: String = digits.split_whitespace().collect();
    alphabet
        .decode(digits.as_bytes())
        .map_err(|error| Error::invalid(format!("This is not {name}: {error}.")))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn convert(text: &str, from: &str, to: &str) -> Result<Output> {
        transcode(Source::Text(text.to_owned()), Some(from), to, None)
    }

    #[test]
    fn text_converts_between_forms() {
        for (text, from, to, expected) in [
            ("café", "utf-8", "base64", "Y2Fmw6k="),
            ("Y2Fm\r\nw6k", "base64", "utf-8", "café"),
            ("-_8=", "base64", "hex", "fbff"),
            ("C3 A9", "hex", "text", "é"),
            ("a\nb\r\nc\r", "lf", "CRLF", "a\r\nb\r\nc\r\n"),
        ] {
            assert_eq!(convert(text, from, to), Ok(Output::Text(expected.to_owned())));
        }
        assert_eq!(convert("é", "utf-8", "latin1"), Ok(Output::Base64("6Q==".to_owned())));
    }

    #[test]
    fn a_legacy_file_is_read_in_the_named_encoding() {
        let output = transcode(Source::File(b"\x93\x8c".to_vec()), Some("shift_jis"), "utf-8", None);
        assert_eq!(output, Ok(Output::Text("東".to_owned())));
    }

    #[test]
    fn what_does_not_fit_is_refused() {
        for (text, from, to) in
            [("東", "utf-8", "latin1"), ("e9", "hex", "utf-8"), ("a!", "base64", "hex"), ("a", "x", "hex")]
        {
            assert!(convert(text, from, to).is_err(), "{text}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn any_bytes_survive_base64(bytes: Vec<u8>) {
            let Ok(Output::Text(base64)) = transcode(Source::File(bytes.clone()), None, "base64", None) else { panic!() };
            prop_assert_eq!(convert(&base64, "base64", "hex"), Ok(Output::Text(bytes_to_digits(&HEXLOWER_PERMISSIVE, &bytes))));
        }
    }
}
