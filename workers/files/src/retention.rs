//! Which changes the undo history keeps. An id holds its change's order, size and author, so a
//! listing of the history's folder is enough to decide.

use std::fmt;

const MAX_CHANGES: usize = 50;
pub const MAX_BYTES: u64 = 64 << 20;
const MODEL_MARK: &str = "-model";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ChangeId {
    order: u64,
    /// The size of the content that is kept for the change.
    pub bytes: u64,
    by_model: bool,
}

impl ChangeId {
    /// Follows `earlier` even if the clock has gone back, and differs from ids that have been dropped.
    pub fn after(earlier: &[Self], now: u64, bytes: u64, by_model: bool) -> Self {
        Self { order: earlier.iter().map(|id| id.order + 1).fold(now, u64::max), bytes, by_model }
    }

    pub fn parse(text: &str) -> Option<Self> {
        let of_model = text.strip_suffix(MODEL_MARK);
        let (order, bytes) = of_model.unwrap_or(text).split_once('-')?;
        Some(Self { order: order.parse().ok()?, bytes: bytes.parse().ok()?, by_model: of_model.is_some() })
    }
}

impl fmt::Display for ChangeId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}-{}{}", self.order, self.bytes, if self.by_model { MODEL_MARK } else { "" })
    }
}

/// The oldest of `ids`, which are in order, that do not fit within the bounds. The model's changes and
/// the host's are counted apart, or an editor that saves as the user types would push the model's out.
pub fn expired(ids: &[ChangeId]) -> Vec<ChangeId> {
    let mut totals = [(0, 0); 2];
    let overflows = |id: &ChangeId| {
        let (changes, bytes) = &mut totals[usize::from(id.by_model)];
        *changes += 1;
        *bytes += id.bytes;
        *changes > MAX_CHANGES || *bytes > MAX_BYTES
    };
    let mut expired: Vec<_> = ids.iter().rev().copied().filter(overflows).collect();
    expired.reverse();
    expired
}

#[cfg(test)]
mod tests {
    use super::*;

    fn history(sizes: &[u64]) -> Vec<ChangeId> {
        sizes
            .iter()
            .fold(Vec::new(), |ids, bytes| [&ids[..], &[ChangeId::after(&ids, 7, *bytes, true)]].concat())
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
    fn the_hosts_changes_do_not_push_out_the_models() {
        let mut ids = history(&[1]);
        for _ in 0..=MAX_CHANGES {
            ids.push(ChangeId::after(&ids, 7, 1, false));
        }
        assert_eq!(expired(&ids), &ids[1..2]);
    }

    #[test]
    fn ids_keep_their_order_when_the_clock_stands_still() {
        let ids = history(&[9, 1]);
        assert!(ids[0] < ids[1]);
        assert_eq!(ChangeId::parse(&ids[1].to_string()), Some(ids[1]));
    }
}
