//! Seeded property tests on hostile input. `PROPTEST_CASES=100000` runs them for longer.
//!
//! Random JSON is refused at the first field, so most input here is a valid sample with a little damage.

#![cfg(test)]

mod commands;
mod damage;
mod frames;
mod patches;
mod schemas;

use chat_proto::schema::{Matcher, PatternEngine};
use proptest::test_runner::{Config, RngSeed};

fn seeded() -> Config {
    Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

/// Reads a pattern as plain text.
struct Substrings;

impl PatternEngine for Substrings {
    fn compile(&self, source: &str) -> Option<Matcher> {
        let source = source.to_owned();
        Some(Box::new(move |text| Some(text.contains(&source))))
    }
}
