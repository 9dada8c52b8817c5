use std::time::Duration;

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use serde_json::json;

use super::super::delta;
use super::super::endpoint::Endpoint;
use super::*;
use crate::provider::ProviderKind::{self, Anthropic, OpenAi, OpenAiChat};
use crate::provider::ProviderSettings;

/// An event for each text. The first ones of each wire are plain deltas.
type Menu = &'static [fn(&str) -> Value];

fn chunk(delta: Value) -> Value {
    json!({ "id": "a", "obfuscation": "x", "usage": null, "choices": [{ "index": 0, "delta": delta, "finish_reason": null }] })
}

fn call(index: u64, id: Value, name: Value, arguments: &str) -> Value {
    chunk(
        json!({ "tool_calls": [{ "index": index, "id": id, "function": { "name": name, "arguments": arguments } }] }),
    )
}

const CHAT: Menu = &[
    |text| chunk(json!({ "content": text })),
    |text| chunk(json!({ "role": "assistant", "content": null, "reasoning_content": text })),
    |text| call(0, json!(""), Value::Null, text),
    |text| call(1, Value::Null, Value::Null, text),
    |text| chunk(json!({ "reasoning": text })),
    |text| chunk(json!({ "reasoning": text, "content": text })),
    |text| {
        chunk(json!({ "reasoning": text, "reasoning_details": [{ "type": "reasoning.text", "text": text }] }))
    },
    |text| chunk(json!({ "refusal": text })),
    |text| call(0, json!("other"), json!("tool"), text),
    |text| json!({ "choices": [{ "index": 1, "delta": { "content": text } }] }),
    |text| json!({ "choices": [{ "delta": { "content": text }, "finish_reason": "length" }] }),
    |text| json!({ "choices": [{ "delta": { "content": text } }], "usage": { "completion_tokens": text.len() } }),
];

fn block(index: u64, kind: &str, field: &str, text: &str) -> Value {
    json!({ "type": "content_block_delta", "index": index, "delta": { "type": kind, field: text } })
}

const ANTHROPIC: Menu = &[
    |text| block(0, "text_delta", "text", text),
    |text| block(1, "thinking_delta", "thinking", text),
    |text| block(2, "input_json_delta", "partial_json", text),
    |text| block(3, "text_delta", "text", text),
    |text| block(1, "signature_delta", "signature", text),
    |_| json!({ "type": "ping" }),
];

fn output(kind: &str, index: u64, part: u64, text: &str) -> Value {
    json!({ "type": format!("response.{kind}.delta"), "output_index": index, "summary_index": part, "logprobs": [], "delta": text })
}

const RESPONSES: Menu = &[
    |text| output("output_text", 0, 0, text),
    |text| output("reasoning_summary_text", 1, 0, text),
    |text| output("function_call_arguments", 2, 0, text),
    |text| output("reasoning_summary_text", 1, 1, text),
    |text| output("reasoning_text", 1, 0, text),
    |text| output("output_text", 3, 0, text),
    |text| output("refusal", 0, 0, text),
];

/// The events that open a call, the menu, and the events that end the reply.
fn wire(kind: ProviderKind) -> (Vec<Value>, Menu, Vec<Value>) {
    match kind {
        OpenAiChat => (
            vec![call(0, json!("a"), json!("tool"), ""), call(1, json!("b"), json!("tool"), "")],
            CHAT,
            vec![json!({ "choices": [{ "delta": {}, "finish_reason": "tool_calls" }] })],
        ),
        Anthropic => (
            vec![
                json!({ "type": "message_start", "message": { "id": "a", "role": "assistant", "content": [] } }),
                json!({ "type": "content_block_start", "index": 2, "content_block": { "type": "tool_use", "id": "a", "name": "tool", "input": {} } }),
            ],
            ANTHROPIC,
            vec![
                json!({ "type": "content_block_stop", "index": 2 }),
                json!({ "type": "message_delta", "delta": { "stop_reason": "tool_use" } }),
                json!({ "type": "message_stop" }),
            ],
        ),
        _ => (
            vec![
                json!({ "type": "response.output_item.added", "output_index": 2, "item": { "type": "function_call", "id": "a", "call_id": "a", "name": "tool" } }),
            ],
            RESPONSES,
            vec![
                json!({ "type": "response.completed", "response": { "id": "a", "status": "completed", "output": [] } }),
            ],
        ),
    }
}

fn endpoint(kind: ProviderKind) -> Endpoint {
    let timeout = Duration::from_secs(1);
    let settings = ProviderSettings {
        kind,
        model: "some-model".into(),
        base_url: None,
        api_key: Some("never-sent".into()),
        script: None,
        max_output_tokens: None,
        context_tokens: None,
        reasoning: None,
        first_token_timeout: timeout,
        silence_timeout: timeout,
    };
    Endpoint::new(&settings).unwrap()
}

fn decoder(endpoint: &Endpoint) -> Decoder {
    endpoint.open("Hello".into(), 100).unwrap().1
}

fn feed(decoder: &mut Decoder, frames: &[Value]) {
    frames.iter().for_each(|frame| decoder.handle_frame(Some(Ok(WireFrame::Text(frame.to_string())))));
}

/// Every event and the reply, as text.
fn outcome(mut decoder: Decoder, frames: &[Value]) -> (Vec<String>, String) {
    feed(&mut decoder, frames);
    decoder.handle_frame(None);
    assert!(decoder.has_ended());
    let events = std::iter::from_fn(|| decoder.poll_event()).map(|event| format!("{event:?}")).collect();
    (events, format!("{:?}", decoder.finish().now_or_never().unwrap()))
}

#[test]
fn each_wire_spares_rig_its_text_its_reasoning_and_its_arguments() {
    for kind in [OpenAiChat, Anthropic, OpenAi] {
        let (endpoint, (opening, menu, _)) = (endpoint(kind), wire(kind));
        for delta in &menu[..3] {
            let mut decoder = decoder(&endpoint);
            feed(&mut decoder, &opening);
            feed(&mut decoder, &["{", "\"a\"", ":1"].map(delta));
            assert_eq!(decoder.run.map(|run| run.held).as_deref(), Some("\"a\":1"), "{}", delta(""));
        }
    }
}

#[test]
fn the_events_and_the_reply_are_those_that_rig_alone_would_give() {
    let texts = ["", " ", "null", "nu", "{\"a\":", "1", "}", "é\n\\", "🙂"];
    for kind in [OpenAiChat, Anthropic, OpenAi] {
        let (endpoint, (opening, menu, ending)) = (endpoint(kind), wire(kind));
        // An odd event matters most between two runs of plain text.
        let event = prop_oneof![Just(0), 0..menu.len()];
        let runs = prop::collection::vec((event, prop::collection::vec(select(texts.to_vec()), 1..5)), 0..8);
        let config = ProptestConfig {
            cases: 500,
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..Default::default()
        };
        proptest!(config, |(runs in &runs, is_whole in prop::bool::weighted(0.6))| {
            let mut frames = opening.clone();
            frames.extend(runs.iter().flat_map(|(event, texts)| texts.iter().copied().map(menu[*event])));
            frames.extend(ending.iter().filter(|_| is_whole).cloned());
            let alone = Decoder { recognise: delta::none, ..decoder(&endpoint) };
            prop_assert_eq!(outcome(decoder(&endpoint), &frames), outcome(alone, &frames));
        });
    }
}
