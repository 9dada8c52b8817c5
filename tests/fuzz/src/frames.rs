//! What a server sends: the wire codec, the event stream, and the SDK's runtime behind them.

use chat_proto::transport::{ClientFrame, ServerFrame};
use chat_proto::{Wire, v1};
use chat_sdk::{Config, Effect, EventStream, Input, Reply, Runtime};
use proptest::collection::vec;
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::Substrings;
use crate::damage::{awkward, damaged};

#[rustfmt::skip]
const WORDS: &[&str] = &[
    "m", "w", "c", "page", "id", "payload", "Message", "Widget", "ToolCall", "Run", "streaming", "ready", "replace",
    "/title", "uiEvent", "snapshot", "subscribe", "session_id", "widget.patch", "tool.result",
];

fn frame() -> impl Strategy<Value = Value> {
    let message = json!({ "id": "m", "role": "assistant", "content": "é", "status": "streaming" });
    let widget = json!({ "id": "w", "widget": "card", "version": "1", "status": "streaming", "props": { "title": "" } });
    let call = json!({ "id": "c", "tool": "pay", "args": { "amount": 1 }, "execution": "client", "clientId": "page" });
    let entity = |kind, id, payload: &Value| json!({ "kind": kind, "id": id, "createdOrdinal": "1", "payload": payload });
    let entities =
        [entity("Message", "m", &message), entity("Widget", "w", &widget), entity("ToolCall", "c", &call)];
    let event = |name, payload: Value| json!({ "uiEvent": { "eventOrdinal": "2", "name": name, "payload": payload } });
    let samples = json!([
        { "snapshot": { "sessionId": "s", "snapshotOrdinal": "1", "entities": entities } },
        { "ping": { "nonce": "1" } },
        { "error": { "code": "protocol_error", "message": "No." } },
        event("message.upsert", message),
        event("message.patch", json!({ "id": "m", "textPatch": "🧵", "mode": 0 })),
        event("widget.upsert", widget),
        event("widget.patch", json!({ "id": "w", "patch": [{ "op": "append", "path": "/title", "value": "a" }] })),
        event("widget.complete", json!({ "id": "w", "status": "ready" })),
        event("tool.request", call),
        event("tool.result", json!({ "id": "c", "ok": true, "output": 1, "error": { "code": "X" } })),
        event("status.set", json!({ "status": "streaming", "runId": "r", "queued": [{ "id": "m" }] })),
        event("suggestions.set", json!({ "suggestions": ["a"] })),
        event("context.set", json!({ "context": { "a": 1 } })),
    ]);
    damaged(samples, WORDS)
}

fn reads_back<Message: Wire + PartialEq + std::fmt::Debug>(json: &Value) {
    if let Ok(message) = Message::from_json(json.clone()) {
        assert_eq!(message.to_text(), message.to_json().to_string());
        assert_eq!(Message::from_json(message.to_json()), Ok(message));
    }
}

struct Page {
    runtime: Runtime,
    stream: u32,
    notices: Vec<Value>,
}

impl Page {
    /// `stored` is what the browser's storage gives for any key.
    fn connected(stored: &[Value]) -> Self {
        let config = json!({ "clientId": "page", "relay": "relay", "app": "default", "sessionId": "s", "relayRoutes": true });
        let runtime = Runtime::new(Config::from_json(&config), Box::new(Substrings));
        let mut page = Self { runtime, stream: 0, notices: Vec::new() };
        let schema = json!({ "properties": { "title": { "type": "string" } } });
        let registry = json!({ "tools": [{ "name": "pay" }], "widgets": [{ "name": "card", "version": "1", "schema": schema }] });
        page.feed(Input::Started { tab: String::new(), alive: None }, stored);
        for (name, argument) in [("register", registry), ("connect", Value::Null)] {
            page.feed(
                Input::Call { name: name.into(), id: String::new(), json: argument.to_string() },
                stored,
            );
        }
        page
    }

    fn receive(&mut self, frame: Value) {
        self.feed(Input::Frame { stream: self.stream, frame, is_translated: false }, &[]);
    }

    fn feed(&mut self, input: Input, stored: &[Value]) {
        self.runtime.handle(0, input);
        self.notices.extend(self.runtime.take_notices());
        for effect in self.runtime.take_effects() {
            let answer = match effect {
                Effect::Open { stream, .. } => {
                    self.stream = stream;
                    continue;
                }
                Effect::Recall => Input::Recalled(String::new()),
                Effect::Load { prefix } => {
                    Input::Loaded { prefix, records: stored.iter().map(Value::to_string).collect() }
                }
                Effect::Claim { key, .. } => Input::Claimed { key, previous: String::new(), durable: true },
                Effect::Request { request, .. } => {
                    let body = json!({ "token": "visitor" }).to_string();
                    Input::Replied { request, reply: Reply { status: 202, body, retry_after: 0 } }
                }
                _ => continue,
            };
            self.feed(answer, stored);
        }
    }
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn what_the_codec_takes_it_writes_and_reads_again(frames in vec(frame(), 10)) {
        for frame in &frames {
            reads_back::<ServerFrame>(frame);
            reads_back::<ClientFrame>(frame);
            let payload = &frame["uiEvent"]["payload"];
            reads_back::<v1::Message>(payload);
            reads_back::<v1::WidgetPatch>(payload);
            reads_back::<v1::ToolCall>(payload);
            reads_back::<v1::ToolResult>(payload);
            reads_back::<v1::Run>(payload);
        }
    }

    #[test]
    fn an_event_stream_reads_the_same_however_it_is_cut(text in "(data:|data|:|\r|\n|\n\n|é|🧵| |\0){0,30}", size in 1..5usize) {
        let (mut reader, characters) = (EventStream::default(), Vec::from_iter(text.chars()));
        let events: Vec<_> = characters.chunks(size).flat_map(|chunk| reader.feed(&String::from_iter(chunk))).collect();
        prop_assert_eq!(events, EventStream::default().feed(&text));
    }

    #[test]
    fn after_any_frames_and_stored_records_a_page_takes_a_snapshot_and_goes_on(
        stored in vec(awkward(&["kind", "command", "call", "id", "key", "sessionId", "s", "entities", "name"]), 0..3),
        frames in vec(frame(), 0..30),
    ) {
        let mut page = Page::connected(&stored);
        page.receive(json!({ "hello": {} }));
        frames.into_iter().for_each(|frame| page.receive(frame));
        page.receive(json!({ "snapshot": { "sessionId": "s", "snapshotOrdinal": "1" } }));
        page.notices.clear();
        let message = json!({ "id": "last", "role": "assistant", "content": "Still here", "status": "complete" });
        page.receive(json!({ "uiEvent": { "eventOrdinal": "2", "name": "message.upsert", "payload": message } }));
        prop_assert!(json!(page.notices).to_string().contains("Still here"), "{:?}", page.notices);
    }
}
