//! Which page instances are connected, and since when the others have been away. It is never stored.

use std::collections::HashMap;

/// Beyond this, pages that are away are forgotten, which only makes us less sure of them.
const MAX_TRACKED: usize = 256;

pub struct Presence {
    /// False if pages may be connected to other relays.
    pub sees_all: bool,
    /// Nothing is known of the time before.
    watching_since: u64,
    pages: HashMap<String, Sighting>,
}

#[derive(Default)]
struct Sighting {
    streams: usize,
    last_seen: u64,
}

impl Presence {
    pub fn new(now: u64, sees_all: bool) -> Self {
        Self { sees_all, watching_since: now, pages: HashMap::new() }
    }

    pub fn connected(&mut self, client_id: &str, now: u64) {
        self.sight(client_id, now).streams += 1;
    }

    pub fn disconnected(&mut self, client_id: &str, now: u64) {
        let sighting = self.sight(client_id, now);
        sighting.streams = sighting.streams.saturating_sub(1);
    }

    pub fn seen(&mut self, client_id: &str, now: u64) {
        self.sight(client_id, now);
    }

    /// `None` while it is connected.
    pub fn away_since(&self, client_id: &str) -> Option<u64> {
        match self.pages.get(client_id) {
            Some(sighting) => (sighting.streams == 0).then_some(sighting.last_seen),
            None => Some(self.watching_since),
        }
    }

    fn sight(&mut self, client_id: &str, now: u64) -> &mut Sighting {
        if self.pages.len() >= MAX_TRACKED && !self.pages.contains_key(client_id) {
            self.pages.retain(|_, sighting| sighting.streams > 0);
            self.watching_since = now;
        }
        let sighting = self.pages.entry(client_id.into()).or_default();
        sighting.last_seen = now;
        sighting
    }
}
