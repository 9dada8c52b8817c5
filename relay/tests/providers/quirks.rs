//! What Chat Completions servers really send, beyond what the reference describes.

use chat_relay::provider::ProviderKind::OpenAiChat;
use serde_json::{Value, json};

use super::server::*;

async fn hear_body(body: String) -> Heard {
    Server::start(OpenAiChat, [sse(body)]).await.ask(hello()).await
}

fn call(index: usize, name: &str, arguments: &str) -> String {
    let function = json!({ "name": name, "arguments": arguments });
    delta(json!({ "tool_calls": [{ "index": index, "id": format!("c{index}"), "function": function }] }))
}

fn more(index: usize, arguments: &str) -> String {
    delta(json!({ "tool_calls": [{ "index": index, "function": { "arguments": arguments } }] }))
}

async fn calls(body: String) -> Value {
    calls_of(&hear_body(body).await.end.unwrap())
}

#[tokio::test]
async fn text_is_the_same_wherever_the_bytes_are_split() {
    let body = delta(json!({ "content": "café 東京 🧵" })) + &finish("stop");
    for line_end in ["\n", "\r\n"] {
        let body = body.replace('\n', line_end);
        let server = Server::start(OpenAiChat, (1..=5).map(|size| in_pieces(&body, size))).await;
        for _ in 1..=5 {
            assert_eq!(server.ask(hello()).await.end.unwrap().text, "café 東京 🧵");
        }
    }
}

#[tokio::test]
async fn comments_content_parts_and_a_repeated_finish_are_read() {
    let parts =
        delta(json!({ "content": [{ "type": "text", "text": "Hel" }, { "type": "text", "text": "lo" }] }));
    let body = format!("\u{feff}: PROCESSING\n\n{parts}: again\n\n{0}{0}data: [DONE]\n\n", finish("stop"));
    assert_eq!(hear_body(body).await.end.unwrap().text, "Hello");
}

#[tokio::test]
async fn a_last_event_without_its_blank_line_counts() {
    let body = delta(json!({ "content": "Hi" })) + finish("stop").trim_end();
    assert_eq!(hear_body(body).await.end.unwrap().text, "Hi");
}

#[tokio::test]
async fn calls_without_ids_get_distinct_ones_and_survive_a_plain_stop() {
    let nameless =
        |index: usize| json!({ "index": index, "function": { "name": "look", "arguments": "{}" } });
    let body = delta(json!({ "tool_calls": [nameless(0), nameless(1)] })) + &finish("stop");
    let reply = hear_body(body).await.end.unwrap();
    assert_eq!(calls_of(&reply), json!([["look", {}], ["look", {}]]));
    assert_ne!(reply.calls[0].id, reply.calls[1].id);
}

#[tokio::test]
async fn interleaved_arguments_reach_their_own_calls() {
    let body = [
        call(0, "a", "{\"n\""),
        call(1, "b", "{\"n\":"),
        more(0, ":1}"),
        more(1, "2}"),
        finish("tool_calls"),
    ];
    assert_eq!(calls(body.concat()).await, json!([["a", { "n": 1 }], ["b", { "n": 2 }]]));
}

#[tokio::test]
async fn empty_arguments_are_an_object_and_broken_ones_an_error() {
    let body = [call(0, "a", ""), call(1, "b", "{\"n\": 1"), call(2, "c", "[1]"), call(3, "d", "boots")];
    let expected = json!([["a", {}], ["b", null], ["c", null], ["d", null]]);
    assert_eq!(calls(body.concat() + &finish("tool_calls")).await, expected);
}

#[tokio::test]
async fn a_call_cut_before_its_arguments_is_not_taken_for_an_empty_one() {
    let body = [call(0, "a", "{\"n\":1}"), call(1, "b", ""), finish("length")];
    assert_eq!(calls(body.concat()).await, json!([["a", { "n": 1 }], ["b", null]]));
}

#[tokio::test]
async fn usage_is_the_servers_or_else_an_estimate() {
    let body = delta(json!({ "content": "word ".repeat(60) })) + &finish("stop");
    let estimated = hear_body(body.clone()).await.end.unwrap().usage;
    assert!(estimated.input_tokens > 0 && (60..=120).contains(&estimated.output_tokens));
    let counts = json!({ "choices": [], "usage": { "prompt_tokens": 7, "completion_tokens": 9 } });
    let reported = hear_body(format!("{body}data: {counts}\n\n")).await.end.unwrap().usage;
    assert_eq!((reported.input_tokens, reported.output_tokens), (7, 9));
}
