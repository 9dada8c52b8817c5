//! The host's user changes, or its token function fails, with no page load.

use serde_json::{Value, json};

use crate::world::{Host, Network, World};

/// Ada has a conversation on screen, and then the host does `next`.
fn after_ada(next: Host) -> World {
    let mut world = World::with_tab(|world| {
        world.host = Some(Host::User("ada"));
        world.entities = vec![json!({ "kind": "Message", "id": "private" })];
    });
    assert!(shows_ada(&world));
    world.entities.clear();
    world.host = Some(next);
    world
}

fn shows_ada(world: &World) -> bool {
    let mut changes =
        world.tabs[0].notices.iter().filter(|notice| notice[0] == "timeline" || notice[0] == "entity");
    changes.next_back().is_some_and(|last| last[0] == "entity")
}

/// Each command as "token: id".
fn delivered(world: &World) -> Vec<String> {
    let word = |value: &Value| value.as_str().unwrap().to_owned();
    world
        .commands
        .iter()
        .filter(|command| command["name"] != "session.capabilities")
        .map(|command| word(&command["token"]) + ": " + &word(&command["id"]))
        .collect()
}

fn listed(world: &World) -> Value {
    world.notices(0, "outbox").pop().unwrap()
}

#[test]
fn a_message_waits_for_a_host_that_fails_and_goes_by_itself_once_the_same_user_is_confirmed() {
    for (failure, is_shown) in [(Host::Throws, false), (Host::Hangs, false), (Host::Offline, true)] {
        let mut world = after_ada(failure);
        world.submit(0, "hi");
        world.pass(31_000);
        assert_eq!(delivered(&world), [""; 0], "{failure:?}");
        assert_eq!(world.errors(0), ["TOKEN_FAILED"], "{failure:?}");
        assert_eq!((shows_ada(&world), world.tabs[0].stream), (is_shown, None), "{failure:?}");
        assert_eq!(listed(&world)[0]["status"], "waiting", "{failure:?}");
        world.host = Some(Host::User("ada"));
        world.pass(46_000);
        assert_eq!(delivered(&world), ["ada: hi"], "{failure:?}");
    }
}

#[test]
fn a_message_goes_as_the_user_whom_a_slow_host_names() {
    let mut world = after_ada(Host::Hangs);
    world.submit(0, "hi");
    world.pass(10_000);
    world.host = Some(Host::User("bob"));
    world.answer_host(0);
    assert_eq!(delivered(&world), ["bob: hi"]);
}

#[test]
fn an_answer_to_a_question_from_before_a_message_does_not_vouch_for_it() {
    let mut world = after_ada(Host::Hangs);
    world.submit(0, "first");
    world.submit(0, "second");
    let question = world.notices(0, "token").pop().unwrap().to_string();
    world.host = Some(Host::User("bob"));
    world.call(0, "token", &question, json!({ "token": "ada", "subject": "ada" }));
    assert_eq!(delivered(&world), ["ada: first", "bob: second"]);
}

#[test]
fn a_message_that_could_be_either_users_is_neither_sent_nor_shown_nor_stored() {
    for resets in [false, true] {
        let mut world = after_ada(Host::Throws);
        world.submit(0, "whose?");
        if resets {
            world.call(0, "reset", "", Value::Null);
        }
        world.host = Some(Host::User("bob"));
        world.submit(0, "mine");
        world.pass(60_000);
        assert_eq!(delivered(&world), ["bob: mine"]);
        assert!(!listed(&world).to_string().contains("whose?"));
        assert!(world.records.values().all(|record| !record.contains("whose?")));
    }
}

#[test]
fn a_held_message_outlasts_a_reload_and_no_other_tab_sends_it_meanwhile() {
    let mut world = after_ada(Host::User("ada"));
    world.open_tab();
    world.host = Some(Host::Offline);
    world.submit(0, "hi");
    world.pass(60_000);
    world.reload(0);
    assert_eq!((delivered(&world).len(), &listed(&world)[0]["text"]), (0, &json!("hi")));
    world.host = Some(Host::User("ada"));
    world.call(0, "online", "", Value::Null);
    assert_eq!(delivered(&world), ["ada: hi"]);
}

/// Ada writes in her first tab while its host is offline. She has a second tab open.
fn after_an_offline_message() -> World {
    let mut world = after_ada(Host::User("ada"));
    world.open_tab();
    world.host = Some(Host::Offline);
    world.submit(0, "first");
    world
}

#[test]
fn a_message_written_offline_shows_in_every_tab_and_keeps_its_place_whichever_is_back_first() {
    let mut world = after_an_offline_message();
    let shown = world.notices(1, "outbox").pop().unwrap();
    assert_eq!(shown, json!([{ "id": "first", "text": "first", "status": "waiting" }]));
    world.submit(1, "second");
    world.host = Some(Host::User("ada"));
    world.call(1, "online", "", Value::Null);
    assert_eq!(delivered(&world), ["ada: first", "ada: second"]);
    world.pass(60_000);
    assert_eq!((listed(&world), delivered(&world).len()), (json!([]), 2));
}

#[test]
fn a_message_written_offline_in_another_tab_never_goes_as_the_next_user() {
    let mut world = after_an_offline_message();
    world.host = Some(Host::User("bob"));
    world.call(1, "online", "", Value::Null);
    world.pass(60_000);
    assert_eq!(delivered(&world), [""; 0]);
    assert_eq!(world.notices(1, "outbox").pop().unwrap(), json!([]));
    assert_eq!(listed(&world), json!([]));
}

#[test]
fn an_action_on_the_last_users_card_is_not_sent_as_the_next() {
    let mut world = World::with_tab(|world| {
        world.host = Some(Host::User("ada"));
        world.registry = json!({ "widgets": [{ "name": "card", "actions": [{ "name": "buy" }] }] });
        world.entities =
            vec![json!({ "kind": "Widget", "id": "w", "payload": { "widget": "card", "status": "ready" } })];
    });
    world.host = Some(Host::User("bob"));
    let action = json!({ "name": "widget.action", "payload": { "widgetId": "w", "action": "buy" } });
    assert_eq!(ask(&mut world, "command", action), "CANCELLED");
    assert_eq!(delivered(&world), [""; 0]);
}

#[test]
fn stop_passes_a_slow_host_but_not_the_message_that_it_is_meant_for() {
    let mut world = after_ada(Host::User("ada"));
    world.submit(0, "hi");
    world.host = Some(Host::Hangs);
    world.call(0, "command", "cart", json!({ "name": "context.patch" }));
    world.call(0, "command", "stop", json!({ "name": "chat.stop" }));
    world.submit(0, "more");
    world.call(0, "command", "stop more", json!({ "name": "chat.stop" }));
    assert_eq!(delivered(&world), ["ada: hi", "ada: stop"]);
}

#[test]
fn a_sign_out_is_noticed_after_its_click_even_if_slow_and_an_idle_page_asks_nothing() {
    for (takes, noticed_at) in [(1_999, 2_000), (2_001, 15_000), (14_999, 15_000)] {
        let mut world = after_ada(Host::User("ada"));
        world.call(0, "look", "", Value::Null);
        world.pass(takes);
        world.host = Some(Host::User(""));
        world.pass(noticed_at - takes - 1);
        assert!(shows_ada(&world));
        world.pass(1);
        assert!(!shows_ada(&world));
    }
    let mut world = after_ada(Host::User("ada"));
    for _ in 0..100 {
        world.pass(15_000);
        world.frame(0, json!({ "ping": {} }));
    }
    assert_eq!(world.notices(0, "token").len(), 1);
}

#[test]
fn a_host_that_keeps_failing_is_left_alone() {
    let mut world = after_ada(Host::Throws);
    world.submit(0, "hi");
    world.pass(86_400_000);
    assert_eq!(world.notices(0, "token").len(), 1 + 1 + 10);
    assert_eq!(world.notices(0, "connection"), ["connecting", "connected", "signed-out"]);
}

#[test]
fn the_context_of_a_conversation_that_was_left_does_not_pass_to_the_next_user() {
    for (next, patches) in [("ada", 1), ("bob", 0)] {
        let mut world = after_ada(Host::User("ada"));
        let event =
            json!({ "eventOrdinal": "1", "name": "context.set", "payload": { "context": { "cart": 3 } } });
        world.frame(0, json!({ "uiEvent": event }));
        world.call(0, "choose", "", json!({ "session": "other" }));
        world.host = Some(Host::User(next));
        world.submit(0, "hi");
        assert_eq!(world.payloads("context.patch").len(), patches);
    }
}

/// The failure's code, or else the output.
fn ask(world: &mut World, name: &str, argument: Value) -> Value {
    world.call(0, name, "request", argument);
    let settles = |notice: &Value| notice[0] == "settle" && notice[1] == "request";
    let index = world.tabs[0].notices.iter().position(settles).expect("the call is settled");
    let notice = world.tabs[0].notices.remove(index);
    if notice[2].is_null() { notice[3].clone() } else { notice[2]["code"].clone() }
}

fn answered(world: &mut World, mut ticket: Value, status: u16) -> Value {
    ticket["status"] = status.into();
    ask(world, "answered", ticket)
}

#[test]
fn a_request_of_the_facade_is_made_again_once_after_a_401_and_never_for_another_user() {
    let mut world = after_ada(Host::User("ada"));
    let ticket = ask(&mut world, "authorize", Value::Null);
    for (status, outcome) in [
        (204, Value::Null),
        (0, json!("NETWORK")),
        (413, json!("TOO_LARGE")),
        (401, ticket.clone()),
        (401, json!("UNAUTHORIZED")),
    ] {
        assert_eq!(answered(&mut world, ticket.clone(), status), outcome, "{status}");
    }
    for (host, code) in
        [(Host::User("bob"), "CANCELLED"), (Host::Throws, "TOKEN_FAILED"), (Host::Offline, "NETWORK")]
    {
        assert_eq!(ask(&mut after_ada(host), "authorize", Value::Null), code);
        assert_eq!(answered(&mut after_ada(host), ticket.clone(), 401), code);
    }
}

#[test]
fn a_command_for_another_conversation_waits_out_an_outage_and_a_reload() {
    let mut world = after_ada(Host::User("ada"));
    world.network = Network::Down;
    world.call(0, "command", "rename", json!({ "name": "session.rename", "session": "earlier" }));
    world.network = Network::Up;
    world.reload(0);
    assert_eq!(world.commands.last().unwrap()["sessionId"], "earlier");
}
