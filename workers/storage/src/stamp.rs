//! What a file's metadata says about its content.

use serde::{Deserialize, Serialize};

/// File times can be this coarse, so a second write within it may leave the time as it was.
const CLOCK_TICK_MS: u64 = 2_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Stamp {
    pub size: u64,
    /// Milliseconds since the Unix epoch.
    pub modified: u64,
}

impl Stamp {
    /// Whether any write after `now` is sure to give the file another stamp.
    pub fn is_settled_at(self, now: u64) -> bool {
        now > self.modified + CLOCK_TICK_MS
    }
}
