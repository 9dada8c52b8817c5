//! Words by the Unicode rules (UAX #29), and how often they occur.

use std::cmp::Reverse;
use std::collections::HashMap;

use chat_storage::text;
use serde::Serialize;
use unicode_normalization::UnicodeNormalization;
use unicode_segmentation::UnicodeSegmentation;

const FREQUENT_WORDS: usize = 20;

#[derive(Debug, PartialEq, Serialize)]
pub struct Tokens {
    pub counts: Counts,
    /// In lower case, the most frequent first.
    pub frequent: Vec<Frequency>,
    /// Whether `words` stops at the limit. The counts never do.
    pub truncated: bool,
    pub words: Vec<String>,
}

#[derive(Debug, PartialEq, Serialize)]
pub struct Counts {
    pub words: usize,
    pub unique: usize,
    /// As a reader counts them: an emoji, or a letter with its accents, is one.
    pub characters: usize,
    pub lines: usize,
}

#[derive(Debug, PartialEq, Serialize)]
pub struct Frequency {
    pub word: String,
    pub count: usize,
}

pub fn tokenize(text: &str, limit: usize) -> Tokens {
    let text: String = text::with_line_ends(text, "\n").nfc().collect();
    let mut tally = HashMap::<String, usize>::new();
    for word in text.unicode_words() {
        *tally.entry(word.to_lowercase()).or_default() += 1;
    }
    let counts = Counts {
        words: tally.values().sum(),
        unique: tally.len(),
        characters: text.graphemes(true).count(),
        lines: text.lines().count(),
    };
    let mut ranked: Vec<_> = tally.into_iter().map(|(word, count)| (Reverse(count), word)).collect();
    ranked.sort_unstable();
    Tokens {
        frequent: ranked
            .into_iter()
            .take(FREQUENT_WORDS)
            .map(|(Reverse(count), word)| Frequency { word, count })
            .collect(),
        truncated: counts.words > limit,
        words: text.unicode_words().take(limit).map(str::to_owned).collect(),
        counts,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_follow_the_unicode_rules_and_counts_ignore_the_limit() {
        let tokens = tokenize("Don't pay 3.50, don't!\n👩‍👧 café", 3);
        assert_eq!(tokens.words, ["Don't", "pay", "3.50"]);
        assert_eq!(tokens.counts, Counts { words: 5, unique: 4, characters: 29, lines: 2 });
        assert_eq!(tokens.frequent[0], Frequency { word: "don't".to_owned(), count: 2 });
        assert!(tokens.truncated);
    }

    #[test]
    fn line_ends_and_separate_accents_change_nothing() {
        assert_eq!(tokenize("cafe\u{301}\r\nb\rc", 9), tokenize("café\nb\nc", 9));
    }
}
