//! The lines that a change adds and removes, for a person to read.

use std::ops::Range;

use imara_diff::{Algorithm, InternedInput, Token};
use serde::{Deserialize, Serialize};

const CONTEXT_LINES: u32 = 2;
/// Aligning two texts takes more than linear time, so only this much of where they differ is compared.
const COMPARED_LINES: usize = 5_000;
const MAX_LINES: usize = 1_000;
const MAX_LINE_BYTES: usize = 20_000;
const MAX_BYTES: usize = 200_000;

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Diff {
    pub added: u32,
    pub removed: u32,
    pub lines: Vec<Line>,
    /// Whether some of the change was too much to show. The counts may then leave some out too.
    pub truncated: bool,
    #[serde(skip)]
    bytes: usize,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Line {
    pub kind: Kind,
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Kept,
    Added,
    Removed,
    /// Stands for kept lines that are not shown.
    Gap,
}

impl Diff {
    pub fn between(before: &str, after: &str) -> Self {
        let (before, after) = differing(before, after);
        let (before_head, after_head) = (head(before), head(after));
        let input = InternedInput::new(before_head, after_head);
        let changes = imara_diff::Diff::compute(Algorithm::Myers, &input);
        let mut diff =
            Self { added: changes.count_additions(), removed: changes.count_removals(), ..Self::default() };
        diff.truncated = before_head.len() < before.len() || after_head.len() < after.len();
        let lines = |tokens: &[Token], range: Range<u32>| -> Vec<&str> {
            let tokens = tokens[range.start as usize..range.end as usize].iter();
            tokens.take(MAX_LINES + 1).map(|token| input.interner[*token]).collect()
        };
        let mut hunks = changes.hunks().peekable();
        let mut shown = 0;
        while let Some(hunk) = hunks.next() {
            let lead = hunk.before.start.saturating_sub(CONTEXT_LINES).max(shown);
            if lead > shown {
                diff.push(Kind::Gap, vec![""]);
            }
            let next = hunks.peek().map_or(input.before.len() as u32, |next| next.before.start);
            shown = next.min(hunk.before.end + CONTEXT_LINES);
            diff.push(Kind::Kept, lines(&input.before, lead..hunk.before.start));
            diff.push(Kind::Removed, lines(&input.before, hunk.before.clone()));
            diff.push(Kind::Added, lines(&input.after, hunk.after));
            diff.push(Kind::Kept, lines(&input.before, hunk.before.end..shown));
        }
        diff
    }

    fn push(&mut self, kind: Kind, lines: Vec<&str>) {
        for line in lines {
            let line = line.trim_end_matches(['\r', '\n']);
            let text = &line[..line.floor_char_boundary(MAX_LINE_BYTES)];
            self.bytes += text.len();
            if self.lines.len() == MAX_LINES || self.bytes > MAX_BYTES {
                self.truncated = true;
                return;
            }
            self.truncated |= text.len() < line.len();
            self.lines.push(Line { kind, text: text.to_owned() });
        }
    }
}

/// The two texts without the lines that both start and end with, but for context and one more.
fn differing<'a>(before: &'a str, after: &'a str) -> (&'a str, &'a str) {
    fn shared<'a>(pairs: impl Iterator<Item = (&'a str, &'a str)> + Clone) -> usize {
        let count = pairs.clone().take_while(|(a, b)| a == b).count();
        pairs.take(count.saturating_sub(CONTEXT_LINES as usize + 1)).map(|(line, _)| line.len()).sum()
    }
    let start = shared(before.split_inclusive('\n').zip(after.split_inclusive('\n')));
    let (before, after) = (&before[start..], &after[start..]);
    let end = shared(before.split_inclusive('\n').rev().zip(after.split_inclusive('\n').rev()));
    (&before[..before.len() - end], &after[..after.len() - end])
}

fn head(text: &str) -> &str {
    &text[..text.split_inclusive('\n').take(COMPARED_LINES).map(str::len).sum()]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn changes_show_with_two_lines_around_them() {
        let diff = Diff::between("1\n2\n3\n4\n5\n6\n7\n8\n9\n", "1\n2\n3\nx\n5\ny\n7\n8\n9\n");
        let sign = |kind| match kind {
            Kind::Kept => "",
            Kind::Added => "+",
            Kind::Removed => "-",
            Kind::Gap => "…",
        };
        let shown: Vec<_> =
            diff.lines.iter().map(|line| format!("{}{}", sign(line.kind), line.text)).collect();
        assert_eq!(shown.join(" "), "… 2 3 -4 +x 5 -6 +y 7 8");
    }

    #[test]
    fn a_small_change_in_a_huge_file_is_shown_whole() {
        let filler = "line\n".repeat(2 * COMPARED_LINES);
        let diff = Diff::between(&format!("{filler}a\n{filler}"), &format!("{filler}b\n{filler}"));
        assert_eq!((diff.added, diff.removed, diff.lines.len(), diff.truncated), (1, 1, 7, false));
    }

    #[test]
    fn a_change_that_is_not_all_shown_is_marked() {
        assert!(Diff::between("", &"line\n".repeat(MAX_LINES + 1)).truncated);
        let filler = "line\n".repeat(COMPARED_LINES);
        assert!(Diff::between(&format!("a\n{filler}a"), &format!("b\n{filler}b")).truncated);
    }
}
