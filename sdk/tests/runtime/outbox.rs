use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::json;

use crate::world::{Network, World};

#[derive(Clone, Debug)]
enum Step {
    Send(usize),
    Reload(usize),
    Network(Network),
    Pass(u64),
}

fn step() -> impl Strategy<Value = Step> {
    let networks = [Network::Up, Network::Down, Network::Down, Network::LosesAnswers];
    prop_oneof![
        3 => (0..3usize).prop_map(Step::Send),
        1 => (0..3usize).prop_map(Step::Reload),
        2 => (0..4usize).prop_map(move |index| Step::Network(networks[index])),
        2 => (0..5_000u64).prop_map(Step::Pass),
    ]
}

proptest! {
    #![proptest_config(Config { cases: 200, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() })]

    #[test]
    fn every_message_arrives_in_order_whatever_tabs_and_network_do(steps in prop::collection::vec(step(), 1..40)) {
        let mut world = World::default();
        for _ in 0..3 {
            world.open_tab();
        }
        let mut given = Vec::new();
        for step in steps {
            match step {
                Step::Send(tab) => {
                    // Ids fall, so that only the outbox's own order can put them right.
                    let text = format!("m{}", 999 - given.len());
                    world.submit(tab, &text);
                    given.push(json!({ "text": text }));
                }
                Step::Reload(tab) => world.reload(tab),
                Step::Network(network) => world.network = network,
                Step::Pass(millis) => world.pass(millis),
            }
        }
        world.network = Network::Up;
        world.pass(60_000);
        prop_assert_eq!(world.payloads("chat.submit"), given);
        prop_assert!(world.records.keys().all(|key| !key.contains("command")));
    }
}

#[test]
fn a_message_stays_the_asking_pages_when_another_tab_delivers_it() {
    let mut world = World::default();
    let (asker, other) = (world.open_tab(), world.open_tab());
    world.network = Network::Down;
    world.submit(asker, "first");
    world.network = Network::Up;
    world.submit(other, "second");
    let clients: Vec<_> = world.commands.iter().map(|command| command["clientId"].clone()).collect();
    assert_eq!(clients, ["page1", "page2"]);
    assert_eq!(world.notices(asker, "settle"), ["first", "second"]);
}

#[test]
fn stop_names_the_run_that_the_user_saw() {
    let mut world = World::default();
    world.entities =
        vec![json!({ "kind": "Run", "id": "run", "payload": { "status": "streaming", "runId": "r1" } })];
    let tab = world.open_tab();
    world.call(tab, "command", "stop", json!({ "name": "chat.stop" }));
    assert_eq!(world.payloads("chat.stop"), [json!({ "runId": "r1" })]);
}

#[test]
fn a_message_waits_out_a_short_rate_limit_and_fails_on_a_daily_one() {
    for (wait, status, delivered) in [(30_000, "waiting", 1), (3_600_000, "failed", 0)] {
        let mut world = World::default();
        let tab = world.open_tab();
        world.network = Network::Limited(wait);
        world.submit(tab, "hello");
        world.network = Network::Up;
        world.pass(29_000);
        let listed = world.notices(tab, "outbox").last().unwrap()[0].clone();
        assert_eq!(listed["status"], status);
        assert!(listed["error"]["retryAt"].as_u64() >= Some(wait));
        world.pass(2_000);
        assert_eq!(world.payloads("chat.submit").len(), delivered);
    }
}
