//! The part of a text that one read returns. Offsets count bytes of the text as UTF-8, whatever the
//! file's encoding, and a window never cuts a character.

use std::ops::Range;

/// The most bytes of one character that follow its first.
const TAIL: u64 = 3;

#[derive(Clone, Copy)]
pub struct Window {
    pub offset: u64,
    pub max_bytes: u64,
}

impl Window {
    /// The bytes that `fit` needs to see.
    pub fn surroundings(self) -> Range<u64> {
        self.offset.saturating_sub(TAIL)..self.offset.saturating_add(self.max_bytes + 1)
    }

    /// The window's place in `surroundings`, with both ends moved back to where a character starts.
    pub fn fit(self, surroundings: &[u8]) -> Range<usize> {
        let start_of = |at: usize| {
            let at = at.min(surroundings.len());
            let is_start = |at: &usize| surroundings.get(*at).is_none_or(|byte| byte & 0xc0 != 0x80);
            (at.saturating_sub(TAIL as usize)..=at).rev().find(is_start).unwrap_or(at)
        };
        let start = start_of(self.offset.min(TAIL) as usize);
        start..start_of(start + self.max_bytes as usize).max(start)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn read(text: &str, offset: usize, max_bytes: u64) -> &str {
        let window = Window { offset: offset as u64, max_bytes };
        let Range { start, end } = window.surroundings();
        let bytes = &text.as_bytes()[start as usize..text.len().min(end as usize)];
        str::from_utf8(&bytes[window.fit(bytes)]).unwrap()
    }

    #[test]
    fn an_offset_inside_a_character_starts_with_that_character() {
        assert_eq!(read("a🧵b", 4, 10), "🧵b");
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn pages_of_any_size_add_up_to_the_text(text in "[aé東🧵\n]{0,30}", max_bytes in 4..12u64) {
            let mut seen = String::new();
            while seen.len() < text.len() {
                let page = read(&text, seen.len(), max_bytes);
                prop_assert!(!page.is_empty() && page.len() as u64 <= max_bytes);
                seen += page;
            }
            prop_assert_eq!(seen, text);
        }
    }
}
