//! The runtime's limits and timeouts: at each, just over it, and far over it.

use serde_json::{Value, json};

use crate::world::{Host, Network, World};

/// `is_within` tries a size, and says whether the runtime treated it as within the limit.
#[track_caller]
fn holds_up_to(limit: u64, far: u64, is_within: impl Fn(u64) -> bool) {
    assert_eq!([limit, limit + 1, far].map(is_within), [true, false, false]);
}

const HOUR: u64 = 3_600_000;
const DAY: u64 = 24 * HOUR;

fn with_tool(tool: Value) -> World {
    let mut world = World::with_tab(|world| world.registry = json!({ "tools": [tool] }));
    let payload = json!({ "id": "c", "tool": "t", "execution": "client", "clientId": "page1" });
    world.frame(0, json!({ "uiEvent": { "eventOrdinal": "1", "name": "tool.request", "payload": payload } }));
    world
}

#[test]
fn the_token_function_has_30_seconds() {
    holds_up_to(29_999, HOUR, |millis| {
        let mut world = World::with_tab(|world| world.host = Some(Host::Hangs));
        world.pass(millis);
        world.host = Some(Host::User("ada"));
        world.answer_host(0);
        assert_eq!(world.errors(0) == ["TOKEN_FAILED"], world.tabs[0].stream.is_none());
        world.tabs[0].stream.is_some()
    });
}

#[test]
fn a_visitor_token_is_renewed_after_7_days() {
    holds_up_to(7 * DAY, 1000 * DAY, |millis| {
        let mut world = World::with_tab(|_| {});
        world.now = millis;
        world.reload(0);
        world.visitors == 1
    });
}

#[test]
fn a_socket_has_10_seconds_to_open_and_25_to_be_silent() {
    for (network, limit) in [(Network::Silent, 9_999), (Network::Up, 24_999)] {
        holds_up_to(limit, HOUR, |millis| {
            let mut world = World::with_tab(|world| world.network = network);
            world.pass(millis);
            world.tabs[0].attempts.len() == 1
                && world.notices(0, "connection").last().unwrap() != "reconnecting"
        });
    }
}

#[test]
fn an_event_stream_may_be_silent_for_40_seconds() {
    holds_up_to(39_999, HOUR, |millis| {
        let mut world = World::with_tab(|world| world.network = Network::RefusesSockets);
        world.pass(millis);
        world.notices(0, "connection").len() == 2
    });
}

#[test]
fn a_message_waits_a_minute_for_the_rate_limit() {
    holds_up_to(60_000, HOUR, |wait| {
        let mut world = World::with_tab(|_| {});
        world.network = Network::Limited(wait);
        world.submit(0, "hi");
        world.network = Network::Up;
        world.pass(wait + 1_000);
        !world.commands.is_empty()
    });
}

#[test]
fn another_tab_leaves_a_command_to_its_owner_for_2_seconds() {
    holds_up_to(1_999, HOUR, |millis| {
        let mut world = World::with_tab(|_| {});
        world.network = Network::Silent;
        let owner = world.open_tab();
        world.submit(owner, "hi");
        world.pass(millis);
        world.commands.is_empty()
    });
}

#[test]
fn the_outbox_takes_1000_commands() {
    holds_up_to(1_000, 5_000, |count| {
        let mut world = World::with_tab(|_| {});
        world.network = Network::Down;
        for index in 0..count {
            world.call(0, "command", &index.to_string(), json!({ "name": "cart.add" }));
        }
        world.network = Network::Up;
        world.pass(20_000);
        assert_eq!(world.commands.len(), 1_000);
        assert!(world.errors(0).iter().all(|code| code == "OUTBOX_FULL"));
        world.errors(0).is_empty()
    });
}

#[test]
fn a_payload_may_take_1_mib_less_its_envelope() {
    holds_up_to((1 << 20) - 2048, 10 << 20, |bytes| {
        let mut world = World::with_tab(|_| {});
        world.call(0, "command", "c", json!({ "name": "x", "payload": "x".repeat(bytes as usize - 2) }));
        assert_eq!(world.errors(0) == ["TOO_LARGE"], world.commands.is_empty());
        !world.commands.is_empty()
    });
}

#[test]
fn a_tool_has_30_seconds_by_default() {
    holds_up_to(29_999, HOUR, |millis| {
        let mut world = with_tool(json!({ "name": "t" }));
        world.entities = vec![json!({ "kind": "ToolCall", "id": "c" })];
        world.pass(millis);
        world.call(0, "finish", "c", json!({}));
        world.payloads("tool.result")[0]["error"]["code"] != "TIMEOUT"
    });
}

#[test]
fn the_error_code_of_a_local_tool_leaves_with_up_to_40_capitals() {
    holds_up_to(40, 2 << 20, |length| {
        let mut world = with_tool(json!({ "name": "t", "visibility": "local_only" }));
        world.call(0, "finish", "c", json!({ "error": { "code": "X".repeat(length as usize) } }));
        world.payloads("tool.result")[0]["error"]["code"] != "TOOL_FAILED"
    });
}

#[test]
fn a_failed_call_is_answered_however_much_it_says_of_itself() {
    let long = "x".repeat(2 << 20);
    for finish in [json!({ "error": { "code": long } }), json!({ "output": 1, "meta": { "note": long } })] {
        let mut world = with_tool(json!({ "name": "t" }));
        world.call(0, "finish", "c", finish);
        assert_eq!(world.payloads("tool.result")[0]["error"]["code"], "TOOL_FAILED");
    }
}

#[test]
fn a_second_click_counts_as_the_first_for_500_ms() {
    holds_up_to(499, HOUR, |millis| {
        let mut world = World::with_tab(|world| {
            world.registry = json!({ "widgets": [{ "name": "card", "actions": [{ "name": "buy" }] }] });
            world.entities = vec![
                json!({ "kind": "Widget", "id": "w", "payload": { "widget": "card", "status": "ready" } }),
            ];
        });
        for id in ["first", "second"] {
            world.call(
                0,
                "command",
                id,
                json!({ "name": "widget.action", "payload": { "widgetId": "w", "action": "buy" } }),
            );
            world.pass(millis);
        }
        world.payloads("widget.action").len() == 1
    });
}

#[test]
fn a_message_takes_10_files_of_10_mb_and_14_mb_in_all() {
    for (key, limit) in [("count", 10), ("size", 10_000_000), ("total", 14_000_000)] {
        holds_up_to(limit, 1 << 40, |amount| {
            let mut world = World::with_tab(|_| {});
            world.call(0, "fit", "f", json!({ key: amount }));
            world.tabs[0].notices.last().unwrap()[2].is_null()
        });
    }
}
