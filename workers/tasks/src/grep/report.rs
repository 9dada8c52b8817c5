//! What a search has found, and what it could not read properly. Every part is bounded.

use serde::Serialize;

const MAX_NOTES: usize = 20;

#[derive(Debug, Default, Serialize)]
pub struct Report {
    /// Whether there are more matches than the limit.
    pub truncated: bool,
    pub files_searched: usize,
    pub files_skipped: usize,
    /// The first few files that were not searched.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub skipped: Vec<Note>,
    /// The first few files in which a match may have been missed.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<Note>,
    /// Last, so that a result which is cut short on its way to the model keeps the rest.
    pub matches: Vec<Match>,
    #[serde(skip)]
    pub(super) limit: usize,
    #[serde(skip)]
    pub(super) context: usize,
}

#[derive(Debug, PartialEq, Serialize)]
pub struct Match {
    pub path: String,
    pub line: u64,
    pub text: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub before: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub after: Vec<String>,
}

#[derive(Debug, Serialize)]
pub struct Note {
    pub path: String,
    pub reason: String,
}

impl Report {
    pub fn new(limit: Option<usize>, context: usize) -> Self {
        Self { limit: limit.unwrap_or(100).clamp(1, 10_000), context: context.min(10), ..Self::default() }
    }

    pub fn skip(&mut self, path: &str, reason: String) {
        self.files_skipped += 1;
        note(&mut self.skipped, path, reason);
    }

    pub fn warn(&mut self, path: &str, reason: String) {
        note(&mut self.warnings, path, reason);
    }
}

fn note(notes: &mut Vec<Note>, path: &str, reason: String) {
    if notes.len() < MAX_NOTES && !notes.iter().any(|note| note.path == path && note.reason == reason) {
        notes.push(Note { path: path.to_owned(), reason });
    }
}
