//! A browser with several tabs and a relay, in one thread and under a virtual clock.
//!
//! The SDK's `Runtime` and the relay's `Session` are the real ones. What drives them is simulated: the
//! network, storage, the model and the tools, with every delay and fault drawn from a seed.
//! `SEEDS=100000` runs more seeds, and `SEED=7` replays one with a trace.

#![cfg(test)]

mod browser;
mod checks;
mod model;
#[path = "../../../sdk/tests/runtime/page.rs"]
mod page;
mod relay;
mod world;

use std::panic::catch_unwind;

/// A repeated message was acknowledged after an edit had hidden it.
const ONCE_FAILED: [u64; 1] = [4048];

#[test]
fn no_mix_of_faults_loses_doubles_or_strands_anything() {
    let number = |name| std::env::var(name).ok().map(|text| text.parse::<u64>().expect("a number"));
    let replayed = number("SEED");
    let seeds = match replayed {
        Some(seed) => vec![seed],
        None => (0..number("SEEDS").unwrap_or(400)).chain(ONCE_FAILED).collect(),
    };
    let (mut seen, mut failed) = (checks::Coverage::default(), Vec::new());
    for &seed in &seeds {
        let outcome = catch_unwind(|| {
            let mut world = world::World::new(seed, replayed.is_some());
            world.play();
            checks::verify(&mut world);
            world.ledger.coverage
        });
        match outcome {
            Ok(coverage) => seen.add(coverage),
            Err(_) => {
                println!("seed {seed} failed; replay it with SEED={seed}");
                failed.push(seed);
            }
        }
    }
    println!("{} seeds: {seen:?}", seeds.len());
    assert_eq!(failed, [0; 0]);
    if replayed.is_none() {
        seen.assert_nothing_went_untried();
    }
}
