use serde_json::{Value, json};

use crate::world::World;

fn world() -> World {
    let mut world = World::default();
    world.registry =
        json!({ "tools": [{ "name": "pay", "input": { "required": ["amount"] }, "timeoutMs": 1000 }] });
    world
}

fn call(client: &str) -> Value {
    json!({ "id": "c", "tool": "pay", "args": { "amount": 5 }, "execution": "client", "clientId": client })
}

fn request(world: &mut World, tab: usize, payload: Value) {
    world.frame(
        tab,
        json!({ "uiEvent": { "eventOrdinal": "1", "name": "tool.request", "payload": payload } }),
    );
}

/// The first page runs the call, and the relay hands it to the page that replaces that one.
fn reload_with_open_call(world: &mut World, tab: usize) {
    world.entities =
        vec![json!({ "kind": "ToolCall", "id": "c", "createdOrdinal": "1", "payload": call("page1") })];
    world.reload(tab);
    assert_eq!(world.payloads("session.capabilities").last().unwrap()["replaces"], json!(["page1"]));
    request(world, tab, call("page2"));
}

#[test]
fn a_request_that_comes_twice_runs_once() {
    let mut world = world();
    let tab = world.open_tab();
    request(&mut world, tab, call("page1"));
    request(&mut world, tab, call("page1"));
    world.pass(40);
    world.call(tab, "finish", "c", json!({ "output": "paid" }));
    request(&mut world, tab, call("page1"));
    assert_eq!(world.notices(tab, "run").len(), 1);
    assert_eq!(
        world.payloads("tool.result"),
        [json!({ "id": "c", "ok": true, "output": "paid", "meta": { "durationMs": 40 } })]
    );
}

#[test]
fn nothing_runs_that_is_anothers_unapproved_unregistered_or_invalid() {
    let cases = [
        ("clientId", json!("other"), Value::Null),
        ("needsApproval", json!(true), Value::Null),
        ("execution", json!("server"), Value::Null),
        ("tool", json!("eval"), json!("UNKNOWN_TOOL")),
        ("purpose", json!("action"), json!("UNKNOWN_TOOL")),
        ("args", json!({}), json!("INVALID_ARGS")),
    ];
    for (field, value, code) in cases {
        let mut world = world();
        let tab = world.open_tab();
        let mut payload = call("page1");
        payload[field] = value;
        request(&mut world, tab, payload);
        assert!(world.notices(tab, "run").is_empty(), "{field}");
        assert_eq!(Value::from(world.payloads("tool.result"))[0]["error"]["code"], code, "{field}");
    }
}

#[test]
fn a_result_after_the_timeout_is_dropped() {
    let mut world = world();
    let tab = world.open_tab();
    request(&mut world, tab, call("page1"));
    world.pass(1_000);
    world.call(tab, "finish", "c", json!({ "output": "late" }));
    let results = world.payloads("tool.result");
    assert_eq!((results.len(), &results[0]["error"]["code"]), (1, &json!("TIMEOUT")));
    assert_eq!(world.notices(tab, "abort"), ["c"]);
}

#[test]
fn an_output_too_large_to_send_becomes_an_error() {
    let mut world = world();
    let tab = world.open_tab();
    request(&mut world, tab, call("page1"));
    world.call(tab, "finish", "c", json!({ "output": "x".repeat(1 << 20) }));
    assert_eq!(world.payloads("tool.result")[0]["error"]["code"], "TOOL_FAILED");
}

#[test]
fn an_interrupted_call_is_not_started_again_with_or_without_a_journal() {
    for storage_refused in [false, true] {
        let mut world = world();
        world.storage_refused = storage_refused;
        let tab = world.open_tab();
        request(&mut world, tab, call("page1"));
        reload_with_open_call(&mut world, tab);
        assert!(world.notices(tab, "run").is_empty());
        assert_eq!(world.payloads("tool.result")[0]["error"]["code"], "OUTCOME_UNKNOWN");
    }
}

#[test]
fn the_journal_forgets_a_call_once_the_relay_has_its_result() {
    let mut world = world();
    let tab = world.open_tab();
    request(&mut world, tab, call("page1"));
    world.call(tab, "finish", "c", json!({}));
    assert!(world.records.keys().any(|key| key.contains("call")));
    let result = json!({ "eventOrdinal": "2", "name": "tool.result", "payload": { "id": "c", "ok": true } });
    world.frame(tab, json!({ "uiEvent": result }));
    assert!(world.records.keys().all(|key| !key.contains("call")));
}

#[test]
fn a_local_result_outlasts_a_branch_or_a_conversation_that_does_not_show_it() {
    let mut world = world();
    world.registry["tools"][0]["visibility"] = json!("local_only");
    let tab = world.open_tab();
    request(&mut world, tab, call("page1"));
    world.call(tab, "finish", "c", json!({ "output": "kept here" }));
    let is_kept = |world: &World| world.records.values().any(|record| record.contains("kept here"));

    world.entities = vec![json!({ "kind": "Message", "id": "another branch" })];
    world.reload(tab);
    assert!(is_kept(&world));

    world.entities.clear();
    let (key, record) = world.records.iter().find(|(key, _)| key.contains("call\n")).unwrap();
    let elsewhere = (key.replace("call\ns\n", "call\nt\n"), record.replace(r"call\ns\n", r"call\nt\n"));
    world.records.extend([elsewhere.clone()]);
    world.reload(tab);
    world.records.retain(|key, _| key.contains("call\n"));
    assert_eq!(world.records, [elsewhere].into(), "only the erased conversation's result goes");
}

#[test]
fn a_call_that_another_server_assigns_to_nobody_runs_in_one_tab() {
    let mut world = world();
    world.settings = json!({ "relayRoutes": false });
    let tabs = [world.open_tab(), world.open_tab(), world.open_tab()];
    request(&mut world, tabs[0], call(""));
    request(&mut world, tabs[1], call(""));
    world.call(tabs[0], "finish", "c", json!({ "output": "paid" }));
    let result = json!({ "eventOrdinal": "2", "name": "tool.result", "payload": { "id": "c", "ok": true } });
    world.frame(tabs[0], json!({ "uiEvent": result }));
    request(&mut world, tabs[2], call(""));
    assert_eq!(tabs.map(|tab| world.notices(tab, "run").len()), [1, 0, 0]);
    assert_eq!(Vec::from_iter(world.payloads("tool.result").iter().map(|result| &result["ok"])), [true]);
}

#[test]
fn a_call_assigned_to_nobody_whose_page_went_away_has_an_unknown_outcome() {
    let mut world = world();
    world.settings = json!({ "relayRoutes": false });
    world.entities = vec![json!({ "kind": "ToolCall", "id": "c", "payload": call("") })];
    let tab = world.open_tab();
    world.reload(tab);
    assert!(world.notices(tab, "run").is_empty());
    assert_eq!(world.payloads("tool.result")[0]["error"]["code"], "OUTCOME_UNKNOWN");
}
