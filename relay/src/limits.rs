//! Rates and counts that keep one visitor from using up the relay. They are per process.

use std::collections::HashMap;
use std::hash::Hash;
use std::net::{IpAddr, Ipv6Addr};
use std::num::NonZeroU32;
use std::sync::{Arc, Mutex};

use governor::clock::Clock;
use governor::{DefaultKeyedRateLimiter, Quota, RateLimiter};

use crate::Refusal;

/// So many a minute for each key, in a burst or spread out.
pub struct Rate<Key: Clone + Hash + Eq> {
    limiter: DefaultKeyedRateLimiter<Key>,
    cause: &'static str,
}

impl<Key: Clone + Hash + Eq> Rate<Key> {
    pub fn new(per_minute: NonZeroU32, cause: &'static str) -> Self {
        Self { limiter: RateLimiter::keyed(Quota::per_minute(per_minute)), cause }
    }

    pub fn spend(&self, key: &Key) -> Result<(), Refusal> {
        self.spend_many(key, NonZeroU32::MIN)
    }

    /// `amount` is at most the allowance of a minute.
    pub fn spend_many(&self, key: &Key, amount: NonZeroU32) -> Result<(), Refusal> {
        let refuse = |early: governor::NotUntil<_>| {
            Refusal::rate_limited(self.cause, early.wait_time_from(self.limiter.clock().now()))
        };
        self.limiter.check_key_n(key, amount).map_err(|_| Refusal::too_large(self.cause))?.map_err(refuse)
    }

    pub fn forget_idle_keys(&self) {
        self.limiter.retain_recent();
        self.limiter.shrink_to_fit();
    }
}

/// How many of something each key holds at the moment.
pub struct Seats<Key>(Arc<Mutex<HashMap<Key, u32>>>);

/// Given back when dropped.
pub struct Seat<Key: Hash + Eq> {
    seats: Seats<Key>,
    key: Key,
}

impl<Key> Default for Seats<Key> {
    fn default() -> Self {
        Self(Arc::default())
    }
}

impl<Key: Clone + Hash + Eq> Seats<Key> {
    pub fn total(&self) -> u32 {
        self.0.lock().expect("no holder panics").values().sum()
    }

    pub fn take(&self, key: Key, limit: NonZeroU32) -> Option<Seat<Key>> {
        self.take_many(key, 1, limit)?.pop()
    }

    /// All or none, or two who ask at once could split the last seats and both be refused.
    pub fn take_many(&self, key: Key, wanted: usize, limit: NonZeroU32) -> Option<Vec<Seat<Key>>> {
        let mut counts = self.0.lock().expect("no holder panics");
        let free = limit.get().saturating_sub(counts.get(&key).copied().unwrap_or_default());
        let seat = || {
            *counts.entry(key.clone()).or_default() += 1;
            Seat { seats: Self(self.0.clone()), key: key.clone() }
        };
        (wanted <= free as usize).then(|| std::iter::repeat_with(seat).take(wanted).collect())
    }
}

impl<Key: Hash + Eq> Drop for Seat<Key> {
    fn drop(&mut self) {
        let mut counts = self.seats.0.lock().expect("no holder panics");
        match counts.get_mut(&self.key) {
            Some(count @ 2..) => *count -= 1,
            _ => drop(counts.remove(&self.key)),
        }
    }
}

/// One IPv6 subscriber has a whole /64, so that counts as one address.
pub fn subscriber_address(address: IpAddr) -> IpAddr {
    match address.to_canonical() {
        IpAddr::V6(address) => Ipv6Addr::from_bits(address.to_bits() >> 64 << 64).into(),
        address => address,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_refused_request_for_several_seats_takes_none() {
        let (seats, limit) = (Seats::default(), NonZeroU32::new(4).unwrap());
        let first = seats.take_many("a", 2, limit);
        assert!(seats.take_many("a", 3, limit).is_none());
        let second = seats.take_many("a", 2, limit);
        assert_eq!(seats.total(), 4);
        drop((first, second, seats.take_many("b", 0, limit)));
        assert!(seats.0.lock().unwrap().is_empty());
    }
}
