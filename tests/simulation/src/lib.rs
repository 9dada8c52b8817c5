//! A browser with several tabs and a relay, in one thread and under a virtual clock.
//!
//! The SDK's `Runtime` and the relay's `Session` are the real ones. What drives them is simulated: the
//! network, storage, the model and the tools, with every delay and fault drawn from a seed.
//! `SEEDS=100000` runs more seeds, and `SEED=7` replays one with a trace.

#![cfg(test)]

mod browser;
mod checks;
mod model;
mod relay;
mod world;

use std::panic::catch_unwind;

#[test]
fn no_mix_of_faults_loses_doubles_or_strands_anything() {
    let number = |name| std::env::var(name).ok().map(|text| text.parse::<u64>().expect("a number"));
    let seeds = number("SEED").map_or(0..number("SEEDS").unwrap_or(400), |seed| seed..seed + 1);
    let mut seen = checks::Coverage::default();
    for seed in seeds.clone() {
        let world = catch_unwind(|| {
            let mut world = world::World::new(seed, number("SEED").is_some());
            world.play();
            checks::verify(&mut world);
            world.ledger.coverage
        });
        seen.add(world.unwrap_or_else(|_| panic!("seed {seed} failed; replay it with SEED={seed}")));
    }
    println!("{} seeds: {seen:?}", seeds.end - seeds.start);
    if number("SEED").is_none() {
        seen.assert_nothing_went_untried();
    }
}
