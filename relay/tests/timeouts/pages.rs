//! How long a session waits for a page's result. It is told the time, so it needs no clock.

use chat_proto::{Wire, v1};
use chat_relay::Profile;
use chat_relay::provider::{ModelCall, ModelRequest, ModelStream, Provider, Reply};
use chat_relay::session::{Env, Input, Presence, Progress, Session};
use serde_json::{Value, json};

const GRACE_MS: u64 = 30_000;
const LONGEST_MS: u32 = 15 * 60_000;

struct Unused;

impl Provider for Unused {
    fn stream(&self, _: ModelRequest) -> ModelStream {
        unreachable!("a session never calls its model")
    }
}

/// The error at `time` of a read-only call that was made at 0.
fn error_at(time: u64, timeout_ms: u32, page_leaves: bool) -> Option<String> {
    let (profile, mut session) = (Profile::new(std::sync::Arc::new(Unused)), Session::default());
    let mut presence = Presence::new(0, true);
    presence.connected("page", 0);
    if page_leaves {
        presence.disconnected("page", 0);
    }
    let env = Env { now: 0, owner: "relay", profile: &profile, presence: &presence, draining: false };
    let command = |name: &str, payload: Value| {
        let command = json!({ "id": name, "name": name, "clientId": "page", "payload": payload });
        Input::Command(v1::Command::from_json(command).unwrap())
    };
    let tools = json!({ "tools": [{ "name": "read", "readOnly": true, "timeoutMs": timeout_ms }] });
    session.handle(&command("session.capabilities", tools), env).unwrap();
    session.handle(&command("chat.submit", json!({ "text": "hi" })), env).unwrap();
    let calls = vec![ModelCall { id: "c1".into(), name: "read".into(), arguments: Ok(json!({})) }];
    let (step_id, reply) = (session.work().next().unwrap().id.into(), Reply { calls, ..Reply::default() });
    session.handle(&Input::Model { step_id, progress: vec![Progress::Finished(reply)] }, env).unwrap();
    let commit = session.handle(&Input::Tick, Env { now: time, ..env }).unwrap();
    commit.events.into_iter().find_map(|new| match new.event.fact? {
        v1::event::Fact::CallFinished(result) => Some(result.error?.code),
        _ => None,
    })
}

#[test]
fn a_page_gets_its_tools_time_up_to_15_minutes_and_then_the_grace_period() {
    for (asked, page_leaves, given, code) in [
        (0, false, 30_000, "TIMEOUT"),
        (LONGEST_MS, false, LONGEST_MS, "TIMEOUT"),
        (LONGEST_MS + 1, false, LONGEST_MS, "TIMEOUT"),
        (u32::MAX, false, LONGEST_MS, "TIMEOUT"),
        (LONGEST_MS, true, 0, "CLIENT_UNAVAILABLE"),
    ] {
        let due = u64::from(given) + GRACE_MS;
        let errors = [due - 1, due, due << 20].map(|time| error_at(time, asked, page_leaves));
        assert_eq!(errors, [None, Some(code.into()), Some(code.into())], "{asked}");
    }
}
