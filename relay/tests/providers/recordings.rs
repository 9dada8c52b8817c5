//! Streams recorded from real providers, read from `$CONFORMANCE_DIR/provider-streams`.

use std::collections::BTreeSet;
use std::io::Write;
use std::path::{Path, PathBuf};

use chat_relay::provider::*;
use serde_json::{Value, json};

use super::server::*;

fn expectations() -> Value {
    let weather = json!([["weather", { "location": "San Francisco" }]]);
    let labels = json!([["lookup_harbor_label", {}], ["lookup_orchard_label", {}]]);
    let trip = json!([["plan_trip", { "itinerary": {
        "city": "Kyoto", "days": 3, "activities": ["temples", "tea ceremony"],
        "lodging": { "name": "Sakura Inn", "rooms": 2 },
    } }]]);
    let payload = json!({ "label": "café 東京", "values": [3, 5, 8], "meta": { "active": true } });
    json!({
        "alibaba-tool-empty-id.jsonl": { "calls": weather },
        "anthropic-nested-args.sse": {
            "text": "I'll book this trip right away with exactly the values you specified!", "calls": trip,
        },
        "anthropic-parallel-empty-args.sse": {
            "text": "I'll call both tools simultaneously right now!", "calls": labels,
        },
        "anthropic-text.jsonl": {
            "text": "Hello! I'm doing well, thank you for asking. How are you doing today? \
                     Is there anything I can help you with?",
        },
        "anthropic-thinking-text.jsonl": {
            "reasoning": "The previous result was 925. Now I need to divide that by 5.\n\n925 ÷ 5 = 185",
            "text": "925 ÷ 5 = 185",
        },
        "anthropic-thinking-tool.sse": {
            "reasoning": "The user wants to know the current weather in Tokyo, Japan. \
                          I'll call the get_weather tool with \"Tokyo\" as the city.",
            "text": "Sure! Let me check the current weather in Tokyo right away!",
            "calls": [["get_weather", { "city": "Tokyo, Japan" }]],
        },
        "azure-chat-text.jsonl": { "text": "Capital of Denmark." },
        "compat-tool-index-from-1.sse": { "text": "Reading it.", "calls": [["read_file", { "path": "a.txt" }]] },
        "gemini-max-tokens.sse": {
            "text": "Thomas, the lighthouse keeper, stood by the lantern, \
                     the rhythmic flash cutting through the encroaching dusk. The smell of",
            "truncated": true,
        },
        "gemini-text.jsonl": { "text": "There are **3** \"r\"s in strawberry.\n\nst**r**awbe**rr**y" },
        "gemini3-tool-signature.jsonl": { "calls": weather },
        "groq-tool.jsonl": { "calls": [["weather", {}]] },
        "llamacpp-tool-cut-by-length.sse": { "calls": [["record", null]], "truncated": true },
        "mistral-tool-no-index.jsonl": { "calls": weather },
        "openai-chat-nested-args.sse": { "calls": [["record_payload", payload]] },
        "openai-chat-parallel-tools.sse": { "calls": [["alpha", { "value": "red" }], ["beta", { "value": "blue" }]] },
        "responses-azure-text.jsonl": { "text": "Hello" },
        "responses-nested-args.sse": { "calls": trip },
        "responses-parallel-tools.sse": { "calls": labels },
        "responses-quota-error.jsonl": { "error": "MODEL_QUOTA" },
        "xai-reasoning-tool.jsonl": { "reasoning": "First, the user is", "calls": weather },
    })
}

fn folder() -> Option<PathBuf> {
    let folder = std::env::var_os("CONFORMANCE_DIR").map(|root| Path::new(&root).join("provider-streams"));
    if folder.is_none() {
        // Written past the test harness, which hides what a passing test prints.
        std::io::stderr().write_all(b"skipped: provider recordings need CONFORMANCE_DIR\n").unwrap();
    }
    folder
}

fn load(folder: &Path, name: &str) -> (ProviderKind, String) {
    let kind = match name.split(['-', '3']).next() {
        Some("anthropic") => ProviderKind::Anthropic,
        Some("gemini") => ProviderKind::Gemini,
        Some("responses") => ProviderKind::OpenAi,
        _ => ProviderKind::OpenAiChat,
    };
    let text = std::fs::read_to_string(folder.join(name)).unwrap();
    if name.ends_with(".sse") {
        return (kind, text);
    }
    let frame = |line: &str| match serde_json::from_str::<Value>(line).unwrap()["type"].as_str() {
        Some(event) => format!("event: {event}\ndata: {line}\n\n"),
        None => format!("data: {line}\n\n"),
    };
    let last = if kind == ProviderKind::OpenAiChat { "data: [DONE]\n\n" } else { "" };
    (kind, text.lines().map(frame).collect::<String>() + last)
}

fn summary(heard: Heard) -> Value {
    let mut summary = match &heard.end {
        Ok(reply) => json!({ "calls": calls_of(reply), "truncated": reply.truncated }),
        Err(error) => json!({ "error": error.code }),
    };
    summary["text"] = heard.text.into();
    summary["reasoning"] = heard.reasoning.into();
    let blank = [json!(""), json!([]), json!(false)];
    summary.as_object_mut().unwrap().retain(|_, value| !blank.contains(value));
    summary
}

#[tokio::test]
async fn every_recording_gives_its_text_calls_or_error_however_it_is_split() {
    let Some(folder) = folder() else { return };
    let expectations = expectations();
    let names: BTreeSet<String> = (std::fs::read_dir(&folder).unwrap())
        .map(|entry| entry.unwrap().file_name().into_string().unwrap())
        .filter(|name| name.ends_with(".sse") || name.ends_with(".jsonl"))
        .collect();
    assert_eq!(names, expectations.as_object().unwrap().keys().cloned().collect());
    for name in names {
        let (kind, body) = load(&folder, &name);
        let server = Server::start(kind, [sse(&body), in_pieces(&body, 1)]).await;
        let provider = connect(server.settings.clone()).unwrap();
        for _ in 0..2 {
            assert_eq!(summary(hear(&*provider, hello()).await), expectations[&name], "{name}");
        }
    }
}

#[tokio::test]
async fn a_recorded_signature_goes_back_unchanged_after_storage() {
    let Some(folder) = folder() else { return };
    let signature = regex::Regex::new(r#""(?:signature|thoughtSignature)": ?"([^"]+)""#).unwrap();
    for name in
        ["anthropic-thinking-text.jsonl", "anthropic-thinking-tool.sse", "gemini3-tool-signature.jsonl"]
    {
        let (kind, body) = load(&folder, name);
        let server = Server::start(kind, [sse(&body), sse(&body)]).await;
        let tools = vec![tool("get_weather"), tool("weather")];
        let mut reply = server.ask(ModelRequest { tools: tools.clone(), ..hello() }).await.end.unwrap();
        reply.native = serde_json::from_str(&reply.native.to_string()).unwrap();
        let [reply, results] = round(reply, true, json!("sunny"));
        server.ask(ModelRequest { tools, ..request([user("Hello"), reply, results, user("Thanks")]) }).await;
        let sent = server.seen()[1].body.to_string();
        assert_eq!(signature.captures(&sent).unwrap()[1], signature.captures(&body).unwrap()[1], "{name}");
    }
}
