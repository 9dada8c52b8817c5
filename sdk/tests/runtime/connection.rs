use chat_sdk::{Channel, Delta};
use serde_json::json;

use crate::world::{Network, World};

#[test]
fn a_silent_socket_is_probed_and_then_replaced() {
    let mut world = World::default();
    let tab = world.open_tab();
    world.pass(20_000);
    assert!(world.tabs[tab].sent.last().unwrap().contains("ping"));
    assert_eq!(world.tabs[tab].attempts.len(), 1);
    world.pass(6_000);
    assert_eq!(world.notices(tab, "connection"), ["connecting", "connected", "reconnecting", "connected"]);
}

#[test]
fn the_servers_pings_are_answered_and_keep_the_socket() {
    let mut world = World::default();
    let tab = world.open_tab();
    for _ in 0..10 {
        world.pass(15_000);
        world.frame(tab, json!({ "ping": { "nonce": "n" } }));
    }
    assert_eq!(world.tabs[tab].sent[1..], [r#"{"pong":{"nonce":"n"}}"#; 10]);
    assert_eq!(world.tabs[tab].attempts.len(), 1);
}

#[test]
fn deltas_by_the_short_way_keep_the_socket_and_must_be_its_own() {
    let mut world = World::default();
    let tab = world.open_tab();
    let status = json!({ "eventOrdinal": "1", "name": "status.set", "payload": { "status": "streaming" } });
    let start = json!({ "eventOrdinal": "2", "name": "message.patch", "payload": { "id": "m" } });
    world.pass(1_000);
    for event in [status, start] {
        world.frame(tab, json!({ "uiEvent": event }));
    }
    let delta =
        Delta { stream: world.tabs[tab].stream.unwrap(), session: "", ordinal: 3, id: "m", text: "a" };
    for _ in 0..10 {
        world.pass(15_000);
        assert_eq!(world.append(tab, &delta), Some(1));
    }
    assert_eq!((world.tabs[tab].sent.len(), world.tabs[tab].attempts.len()), (1, 1));
    for stray in [
        Delta { stream: delta.stream + 1, ..delta },
        Delta { session: "another", ..delta },
        Delta { ordinal: 2, ..delta },
        Delta { id: "unknown", ..delta },
    ] {
        assert_eq!(world.append(tab, &stray), None);
    }
}

#[test]
fn a_refused_socket_falls_back_to_events_at_once_and_sends_nothing_on_them() {
    let mut world = World::default();
    world.network = Network::RefusesSockets;
    let tab = world.open_tab();
    world.frame(tab, json!({ "ping": { "nonce": "n" } }));
    assert_eq!(world.tabs[tab].attempts, [(0, Channel::Socket), (0, Channel::EventStream)]);
    assert!(world.tabs[tab].sent.is_empty());
}

#[test]
fn delays_grow_to_a_limit_differ_between_pages_and_end_when_the_network_returns() {
    let mut world = World::default();
    let tabs = [world.open_tab(), world.open_tab()];
    world.network = Network::Down;
    tabs.iter().for_each(|tab| world.drop_stream(*tab));
    world.pass(120_000);
    let delays = tabs.map(|tab| {
        let rounds: Vec<_> =
            world.tabs[tab].attempts.iter().filter(|(_, channel)| *channel == Channel::Socket).collect();
        rounds.windows(2).map(|pair| pair[1].0 - pair[0].0).collect::<Vec<_>>()
    });
    assert_ne!(delays[0], delays[1]);
    assert!(delays[0].len() > 8);
    for (round, delay) in delays[0].iter().enumerate() {
        let ceiling = (250 << round).min(15_000);
        assert!((ceiling / 2..=ceiling).contains(delay), "round {round} waited {delay} ms");
    }
    world.network = Network::Up;
    world.call(tabs[0], "online", "", json!(null));
    assert!(world.tabs[tabs[0]].stream.is_some());
}

#[test]
fn a_denied_subscription_is_reported_and_not_retried() {
    let mut world = World::default();
    let tab = world.open_tab();
    world.frame(tab, json!({ "error": { "code": "subscribe_denied", "message": "no" } }));
    world.pass(600_000);
    assert_eq!(world.notices(tab, "error")[0]["code"], "subscribe_denied");
    assert_eq!(world.tabs[tab].attempts.len(), 1);
}
