//! Wall-clock time, in the unit that events store.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

/// Milliseconds since the Unix epoch.
pub fn now() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_millis() as u64
}

pub fn until(time: u64) -> Duration {
    Duration::from_millis(time.saturating_sub(now()))
}
