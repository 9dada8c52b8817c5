//! Frames that cannot be read.

use serde_json::{Value, json};

use crate::world::World;

fn event(name: &str, payload: Value) -> Value {
    json!({ "uiEvent": { "eventOrdinal": "1", "name": name, "payload": payload } })
}

#[test]
fn a_malformed_frame_is_reported_and_a_new_snapshot_makes_up_for_it() {
    for frame in [
        Value::Null,
        json!({ "uiEvent": { "eventOrdinal": "first" } }),
        json!({ "uiEvent": { "name": "message.upsert", "payload": { "id": "m" } } }),
        event("message.patch", json!({ "id": "m", "textPatch": 5 })),
        json!({ "snapshot": { "entities": 5 } }),
    ] {
        let mut world = World::with_tab(|_| {});
        world.entities = vec![json!({ "kind": "Message", "id": "missed" })];
        world.frame(0, frame.clone());
        world.pass(1_000);
        assert_eq!(world.errors(0), ["BAD_FRAME"], "{frame}");
        assert_eq!(world.notices(0, "entity").len(), 1, "{frame}");
    }
}

#[test]
fn a_stream_of_malformed_frames_is_opened_anew_twice_a_minute_or_never_if_it_must_not_reconnect() {
    for (connect_once, attempts) in [(false, vec![0, 1_000, 31_000, 61_000]), (true, vec![0])] {
        let mut world = World::with_tab(|world| world.settings = json!({ "connectOnce": connect_once }));
        for _ in 0..700 {
            world.frame(0, Value::Null);
            world.pass(100);
        }
        assert_eq!(Vec::from_iter(world.tabs[0].attempts.iter().map(|(at, _)| *at)), attempts);
    }
}

#[test]
fn what_a_newer_server_adds_is_no_error_but_a_malformed_entity_is() {
    let mut world = World::with_tab(|world| world.entities = vec![json!({ "kind": "Poll", "id": "p" })]);
    world.frame(0, event("poll.opened", json!({})));
    world.frame(0, json!({ "notice": {} }));
    world.pass(10_000);
    assert_eq!((world.errors(0).len(), world.tabs[0].attempts.len()), (0, 1));
    let entity = json!({ "kind": "Message", "id": "m", "payload": { "content": 5 } });
    world.frame(0, json!({ "snapshot": { "entities": [entity] } }));
    assert_eq!(world.errors(0), ["BAD_FRAME"]);
}
