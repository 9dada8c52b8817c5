//! BERT's uncased WordPiece tokenizer.
//!
//! `rten-text` has one, but it neither separates Chinese characters nor drops control characters,
//! so its vectors for such text are not the model's.

use std::collections::HashMap;

use unicode_normalization::UnicodeNormalization;
use unicode_properties::{GeneralCategory, GeneralCategoryGroup, UnicodeGeneralCategory};

pub type Token = i32;

/// A longer word is one unknown token.
const MAX_WORD_CHARS: usize = 100;

pub struct WordPiece {
    starts: HashMap<String, Token>,
    /// The pieces that the vocabulary marks with `##`, without the mark.
    continuations: HashMap<String, Token>,
    unknown: Token,
    opening: Token,
    closing: Token,
}

/// A text as the model takes it.
pub struct Sequence {
    pub tokens: Vec<Token>,
    pub truncated: bool,
}

impl WordPiece {
    /// Reads a `vocab.txt`: one piece a line. `None` if BERT's special tokens are not in it.
    pub fn parse(vocabulary: &str) -> Option<Self> {
        let (mut starts, mut continuations) = (HashMap::new(), HashMap::new());
        for (piece, token) in vocabulary.lines().zip(0..) {
            match piece.strip_prefix("##") {
                Some(rest) => continuations.insert(rest.to_owned(), token),
                None => starts.insert(piece.to_owned(), token),
            };
        }
        let [unknown, opening, closing] = ["[UNK]", "[CLS]", "[SEP]"].map(|name| starts.get(name).copied());
        Some(Self { starts, continuations, unknown: unknown?, opening: opening?, closing: closing? })
    }

    /// The text between its two marker tokens, at most `limit` tokens in all.
    pub fn encode(&self, text: &str, limit: usize) -> Sequence {
        let mut tokens = vec![self.opening];
        let mut word = String::new();
        for character in normalize(text).chain([' ']) {
            let stands_alone = is_punctuation(character) || is_ideograph(character);
            if !stands_alone && !character.is_whitespace() {
                word.push(character);
                continue;
            }
            self.push_word(&word, &mut tokens);
            word.clear();
            if stands_alone {
                self.push_word(character.encode_utf8(&mut [0; 4]), &mut tokens);
            }
            if tokens.len() >= limit {
                break;
            }
        }
        let truncated = tokens.len() >= limit;
        tokens.truncate(limit - 1);
        tokens.push(self.closing);
        Sequence { tokens, truncated }
    }

    /// How many tokens the text has, without markers. Counting stops just past `limit`.
    pub fn count(&self, text: &str, limit: usize) -> usize {
        self.encode(text, limit + 3).tokens.len() - 2
    }

    fn push_word(&self, word: &str, tokens: &mut Vec<Token>) {
        let first = tokens.len();
        if word.chars().nth(MAX_WORD_CHARS).is_some() {
            return tokens.push(self.unknown);
        }
        let (mut rest, mut pieces) = (word, &self.starts);
        while !rest.is_empty() {
            let mut ends = rest.char_indices().rev().map(|(start, last)| start + last.len_utf8());
            let Some((end, token)) = ends.find_map(|end| Some((end, *pieces.get(&rest[..end])?))) else {
                tokens.truncate(first);
                return tokens.push(self.unknown);
            };
            tokens.push(token);
            (rest, pieces) = (&rest[end..], &self.continuations);
        }
    }
}

fn normalize(text: &str) -> impl Iterator<Item = char> {
    use GeneralCategory::{Control, Format, NonspacingMark, PrivateUse};
    let is_kept = |character: &char| match character {
        ' '..='~' | '\t' | '\n' | '\r' => true,
        &char::REPLACEMENT_CHARACTER => false,
        other => !matches!(other.general_category(), Control | Format | PrivateUse | NonspacingMark),
    };
    text.nfd().filter(is_kept).flat_map(char::to_lowercase)
}

fn is_punctuation(character: char) -> bool {
    if character.is_ascii() {
        return character.is_ascii_punctuation();
    }
    character.general_category_group() == GeneralCategoryGroup::Punctuation
}

/// The CJK ideograph blocks that BERT was trained to read one character at a time.
fn is_ideograph(character: char) -> bool {
    matches!(
        u32::from(character),
        0x3400..=0x4DBF | 0x4E00..=0x9FFF | 0xF900..=0xFAFF
            | 0x20000..=0x2A6DF | 0x2A700..=0x2CEAF | 0x2F800..=0x2FA1F
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    const PIECES: [&str; 10] = ["[UNK]", "[CLS]", "[SEP]", "cafe", "walk", "##ing", "##in", ",", "東", "京"];

    fn encode(text: &str, limit: usize) -> (String, bool) {
        let sequence = WordPiece::parse(&PIECES.join("\r\n")).unwrap().encode(text, limit);
        let pieces: Vec<_> = sequence.tokens.iter().map(|&token| PIECES[token as usize]).collect();
        (pieces.join(" "), sequence.truncated)
    }

    #[test]
    fn takes_the_longest_pieces_whatever_the_case_and_accents() {
        let (pieces, _) = encode("\u{feff}CAFÉ,cafe\u{301}\r\nwal\u{ad}king東京", 20);
        assert_eq!(pieces, "[CLS] cafe , cafe walk ##ing 東 京 [SEP]");
    }

    #[test]
    fn a_word_with_an_unknown_part_is_unknown_as_a_whole() {
        assert_eq!(encode("walkx walk", 20).0, "[CLS] [UNK] walk [SEP]");
    }

    #[test]
    fn says_so_only_when_it_cut_the_text() {
        assert_eq!(encode("walk cafe ", 4), ("[CLS] walk cafe [SEP]".into(), false));
        assert_eq!(encode("walk cafe walk", 4), ("[CLS] walk cafe [SEP]".into(), true));
    }
}
