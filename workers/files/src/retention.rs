//! Which changes the undo history keeps. An id holds its change's order and size, so a listing of
//! the history's folder is enough to decide.

use std::fmt;

const MAX_CHANGES: usize = 50;
pub const MAX_BYTES: u64 = 64 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ChangeId {
    order: u64,
    /// The size of the content that is kept for the change.
    pub bytes: u64,
}

impl ChangeId {
    /// Follows `earlier` even if the clock has gone back, and differs from ids that have been dropped.
    pub fn after(earlier: &[Self], now: u64, bytes: u64) -> Self {
        Self { order: earlier.iter().map(|id| id.order + 1).fold(now, u64::max), bytes }
    }

    pub fn parse(text: &str) -> Option<Self> {
        let (order, bytes) = text.split_once('-')?;
        Some(Self { order: order.parse().ok()?, bytes: bytes.parse().ok()? })
    }
}

impl fmt::Display for ChangeId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}-{}", self.order, self.bytes)
    }
}

/// The oldest of `ids`, which are in order, that do not fit within the bounds.
pub fn expired(ids: &[ChangeId]) -> &[ChangeId] {
    let mut bytes = 0;
    let fits = |id: &&ChangeId| {
        bytes += id.bytes;
        bytes <= MAX_BYTES
    };
    &ids[..ids.len() - ids.iter().rev().take(MAX_CHANGES).take_while(fits).count()]
}

#[cfg(test)]
mod tests {
    use super::*;

    fn history(sizes: &[u64]) -> Vec<ChangeId> {
        sizes.iter().fold(Vec::new(), |ids, bytes| [&ids[..], &[ChangeId::after(&ids, 7, *bytes)]].concat())
    }

    #[test]
    fn the_oldest_changes_go_when_there_are_too_many() {
        let ids = history(&[1; MAX_CHANGES + 2]);
        assert_eq!(expired(&ids), &ids[..2]);
    }

    #[test]
    fn the_oldest_changes_go_when_they_are_too_large() {
        let ids = history(&[1, 1, MAX_BYTES - 1]);
        assert_eq!(expired(&ids), &ids[..1]);
    }

    #[test]
    fn ids_keep_their_order_when_the_clock_stands_still() {
        let ids = history(&[9, 1]);
        assert!(ids[0] < ids[1]);
        assert_eq!(ChangeId::parse(&ids[1].to_string()), Some(ids[1]));
    }
}
