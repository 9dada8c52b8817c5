//! Commands into the relay's `Session`, between the replies of a model that calls whatever it likes.

use std::collections::BTreeSet;
use std::sync::Arc;

use chat_proto::v1::message::Role;
use chat_proto::{Body, Kind, Wire, v1};
use chat_relay::provider::{ModelCall, ModelRequest, ModelStream, Provider, Reply};
use chat_relay::session::{Env, Input, Presence, Progress, Session};
use chat_relay::{Profile, ServerTool};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select, subsequence};
use proptest::test_runner::TestRunner;
use serde_json::{Value, json};

use crate::damage::damaged;

/// A word in capitals stands for the id of an entity of that kind.
const WORDS: &[&str] = &[
    "MESSAGE",
    "CALL",
    "WIDGET",
    "page",
    "other",
    "id",
    "text",
    "read",
    "card",
    "pick",
    "chat.submit",
    "type",
];

#[derive(Clone, Debug)]
enum Step {
    Command(Value, Index),
    Reply { tools: Vec<&'static str>, ends: bool },
    ServerToolsEnd,
    TimePasses,
}

struct Unused;

impl Provider for Unused {
    fn stream(&self, _: ModelRequest) -> ModelStream {
        unreachable!("a session never calls its model")
    }
}

fn command(name: &str, payload: Value) -> Value {
    json!({ "name": name, "clientId": "page", "payload": payload })
}

fn declaration() -> Value {
    let card = json!({ "name": "card", "version": "1", "schema": {}, "actions": [{ "name": "pick", "settles": true }] });
    let tools =
        json!([{ "name": "read", "readOnly": true, "timeoutMs": 50 }, { "name": "pay", "consent": "files" }]);
    let actions = json!([{ "name": "pick", "input": { "type": "object" } }]);
    let widgets = json!([card, { "name": "live", "request": {}, "schema": { "required": ["a"] } }]);
    let payload = json!({ "tools": tools, "widgets": widgets, "actions": actions, "replaces": ["other"] });
    command("session.capabilities", payload)
}

fn step() -> impl Strategy<Value = Step> {
    let samples = json!([
        declaration(),
        command("chat.submit", json!({ "text": "hi", "context": { "a": 1 } })),
        command("chat.submit", json!({ "text": "edited", "replaces": "MESSAGE" })),
        command("chat.stop", json!({ "runId": "" })),
        command("chat.retry", json!({ "runId": "" })),
        command("chat.regenerate", json!({ "messageId": "MESSAGE" })),
        command("chat.select", json!({ "messageId": "MESSAGE", "edit": 1 })),
        command("chat.select", json!({ "messageId": "MESSAGE", "answer": 1 })),
        command("chat.select", json!({ "messageId": "MESSAGE", "edit": 2, "answer": 2 })),
        command("message.rate", json!({ "messageId": "MESSAGE", "rating": 1, "comment": "" })),
        command("session.rename", json!({ "title": "Boots" })),
        command("context.patch", json!({ "patch": { "a": { "b": null } } })),
        command(
            "tool.result",
            json!({ "id": "CALL", "ok": true, "output": { "a": 1 }, "error": { "code": "X" } })
        ),
        command("tool.approval", json!({ "id": "CALL", "approved": true })),
        command("widget.action", json!({ "widgetId": "WIDGET", "action": "pick", "data": {} })),
        command("handoff.request", json!({ "reason": "help" })),
        command("pick", json!({ "a": 1 })),
        command("charge", json!({ "a": 1 })),
    ]);
    let tools = subsequence(vec!["read", "pay", "charge", "show_card", "show_live", "missing"], 0..3);
    prop_oneof![
        12 => (damaged(samples, WORDS), any::<Index>()).prop_map(|(json, pick)| Step::Command(json, pick)),
        5 => (tools, prop::bool::weighted(0.8)).prop_map(|(tools, ends)| Step::Reply { tools, ends }),
        1 => select(vec![Step::ServerToolsEnd, Step::TimePasses]),
    ]
}

struct Conversation {
    session: Session,
    /// Follows only the stored events.
    replayed: Session,
    profile: Profile,
    now: u64,
}

impl Conversation {
    fn new() -> Self {
        let charge = ServerTool::new("charge", "", json!({}), |_| async { Ok(Value::Null) }).unwrap();
        let profile = Profile {
            server_tools: Arc::new([("charge".into(), charge)].into()),
            commands: vec!["charge".into()],
            handoff: true,
            ..Profile::new(Arc::new(Unused))
        };
        Self { session: Session::default(), replayed: Session::default(), profile, now: 0 }
    }

    fn inputs(&mut self, step: Step) -> Vec<Input> {
        let work = self.session.work().map(|work| work.id.to_owned());
        match step {
            Step::Command(json, pick) => self.read_command(&json, pick).into_iter().collect(),
            Step::Reply { tools, ends } => {
                let call = |name: &&str| ModelCall {
                    id: name.to_string(),
                    name: name.to_string(),
                    arguments: Ok(json!({})),
                };
                let reply =
                    Reply { text: "a".into(), calls: tools.iter().map(call).collect(), ..Reply::default() };
                let mut progress = vec![Progress::Text(Role::Assistant, "a".into())];
                progress.extend(ends.then_some(Progress::Finished(reply)));
                work.map(|step_id| Input::Model { step_id, progress: progress.clone() }).collect()
            }
            Step::ServerToolsEnd => {
                work.map(|call_id| Input::ServerToolDone { call_id, result: Ok(json!(1)) }).collect()
            }
            Step::TimePasses => {
                self.now += 60_000;
                vec![Input::Tick]
            }
        }
    }

    fn read_command(&self, json: &Value, pick: Index) -> Option<Input> {
        let mut text = json.to_string();
        for (word, kind) in [("MESSAGE", Kind::Message), ("CALL", Kind::ToolCall), ("WIDGET", Kind::Widget)] {
            let bodies = self.session.timeline().entities().iter().map(|entity| &entity.body);
            let ids: Vec<_> = bodies.filter(|body| body.kind() == kind).map(Body::id).collect();
            if !ids.is_empty() {
                text = text.replace(word, ids[pick.index(ids.len())]);
            }
        }
        let command = v1::Command::from_json(serde_json::from_str(&text).unwrap()).ok()?;
        Some(Input::Command(v1::Command { id: format!("command{}", self.session.head()), ..command }))
    }

    /// Whether it was accepted. Either way the session must be what its stored events say.
    fn handle(&mut self, input: &Input) -> bool {
        let presence = Presence::new(0, true);
        let env = Env {
            now: self.now,
            owner: "relay",
            profile: &self.profile,
            presence: &presence,
            draining: false,
        };
        let outcome = self.session.handle(input, env);
        for new in outcome.iter().flat_map(|commit| &commit.events) {
            self.replayed.apply(new.ordinal, &v1::Event::from_json(new.event.to_json()).unwrap());
        }
        let view = |session: &Session| {
            let work = session.work().map(|work| session.model_job(work.id, &self.profile));
            let histories: Vec<_> = work.map(|job| job.map(|job| job.request.history)).collect();
            (session.snapshot("s", &self.profile), histories, session.deadline(&self.profile, &presence))
        };
        assert_eq!(view(&self.session), view(&self.replayed), "after {input:?}");
        if let Err(refusal) = &outcome {
            assert!(
                (400..500).contains(&refusal.status) && (1..2000).contains(&refusal.message.len()),
                "{refusal:?}"
            );
        }
        outcome.is_ok()
    }
}

#[test]
fn a_refused_command_changes_nothing_and_an_accepted_one_is_stored_whole() {
    let accepted = std::cell::RefCell::new(BTreeSet::new());
    let opening = [declaration(), command("chat.submit", json!({ "text": "hi" }))];
    let play = |(pick, steps): (Index, Vec<Step>)| {
        let mut conversation = Conversation::new();
        for step in opening.iter().map(|json| Step::Command(json.clone(), pick)).chain(steps) {
            for input in conversation.inputs(step) {
                if let (true, Input::Command(command)) = (conversation.handle(&input), input) {
                    accepted.borrow_mut().insert(command.name);
                }
            }
        }
        Ok(())
    };
    TestRunner::new(crate::seeded()).run(&(any::<Index>(), vec(step(), 0..50)), play).unwrap();
    for name in
        ["chat.select", "chat.regenerate", "message.rate", "tool.result", "tool.approval", "widget.action"]
    {
        assert!(accepted.borrow().contains(name), "{name} never got past its checks");
    }
}
