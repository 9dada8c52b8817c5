//! This page instance, and the earlier ones of its tab whose calls it takes over.
//!
//! A duplicated tab inherits the tab's note too. It differs from a reload in that the noted page is still
//! there: it holds its lock, and has not marked the note as left. The mark also serves where there are no locks.

use serde_json::Value;

use crate::Effect;
use crate::fields::{Fields, decode, encode, object, text};
use crate::output::Output;

/// A page may leave before it has told the relay whom it replaces, so the next one names those too.
const ANCESTORS_KEPT: usize = 8;

#[derive(Default)]
pub struct Instance {
    /// Oldest first.
    pub replaces: Vec<Value>,
    alive: Option<Vec<String>>,
}

impl Instance {
    pub fn start(tab: &str, alive: Option<Vec<String>>, out: &mut Output) -> Self {
        let note = decode(tab);
        let mut instance = Self { replaces: Vec::new(), alive };
        let last = note.text("id");
        if !last.is_empty() && (note.flag("left") || last == out.config.restarts || instance.is_gone(last)) {
            let earlier = note.member("replaces").items();
            instance.replaces = earlier[earlier.len().saturating_sub(ANCESTORS_KEPT)..].to_vec();
            instance.replaces.push(text(last));
        }
        instance.note(false, out);
        instance
    }

    /// Whether that instance was known to be gone when this one started.
    pub fn is_gone(&self, id: &str) -> bool {
        self.replaces.iter().any(|other| other.as_str() == Some(id))
            || self.alive.as_ref().is_some_and(|alive| alive.iter().all(|other| other != id))
    }

    pub fn note(&self, left: bool, out: &mut Output) {
        let note = object(&mut [
            ("id", text(&out.config.client_id)),
            ("replaces", Value::Array(self.replaces.clone())),
            ("left", left.into()),
        ]);
        out.effect(Effect::NoteTab(encode(&note)));
    }
}
