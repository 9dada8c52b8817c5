use chat_sdk::Input;
use serde_json::json;

use crate::world::{Network, World};

#[test]
fn a_proxy_that_refuses_everyone_does_not_cost_a_guest_their_token_or_message() {
    let mut world = World::default();
    let tab = world.open_tab();
    let record = world.identity.clone();
    world.network = Network::RefusesEveryone;
    world.call(tab, "command", "m", json!({ "name": "chat.submit", "payload": { "text": "hi" } }));
    assert_eq!(world.notices(tab, "connection").last().unwrap(), "signed-out");
    assert_eq!(world.identity, record);
    world.network = Network::Up;
    world.call(tab, "connect", "", json!(null));
    assert_eq!(world.payloads("chat.submit").len(), 1);
}

#[test]
fn a_tab_that_hears_of_a_reset_before_it_sees_the_erasure_does_not_go_back() {
    let mut world = World::default();
    let tab = world.open_tab();
    world.feed(tab, Input::Heard(json!({ "kind": "reset" }).to_string()));
    let partitions = world.notices(tab, "partition");
    assert_eq!(partitions.len(), 2);
    assert_ne!(partitions[0], partitions[1]);
}
