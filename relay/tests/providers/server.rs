//! A server that answers with queued bytes, and ways to build and read a conversation.

use std::collections::VecDeque;
use std::convert::Infallible;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use axum::body::{Body, Bytes};
use axum::http::{HeaderMap, Uri};
use axum::response::{IntoResponse, Response};
use axum::{Json, Router};
use chat_relay::provider::*;
use futures::{Stream, StreamExt, stream};
use serde_json::{Value, json};

pub const KEY: &str = "secret-key-1234";

#[derive(Clone)]
pub struct Seen {
    pub uri: Uri,
    pub headers: HeaderMap,
    pub body: Value,
}

pub struct Server {
    pub settings: ProviderSettings,
    seen: Arc<Mutex<Vec<Seen>>>,
}

pub fn settings(kind: ProviderKind) -> ProviderSettings {
    ProviderSettings {
        kind,
        model: "some-model".into(),
        base_url: None,
        api_key: Some(KEY.into()),
        script: None,
        max_output_tokens: None,
        context_tokens: None,
        reasoning: None,
        first_token_timeout: Duration::from_secs(60),
        silence_timeout: Duration::from_secs(60),
    }
}

impl Server {
    pub async fn start(kind: ProviderKind, responses: impl IntoIterator<Item = Response>) -> Self {
        let queue = Mutex::new(VecDeque::from_iter(responses));
        Self::answering(kind, move |_| queue.lock().unwrap().pop_front().expect("one request too many")).await
    }

    pub async fn answering(
        kind: ProviderKind,
        answer: impl Fn(&Value) -> Response + Send + Sync + 'static,
    ) -> Self {
        let seen = Arc::new(Mutex::new(Vec::new()));
        let (log, answer) = (seen.clone(), Arc::new(answer));
        let app = Router::new().fallback(move |uri, headers, Json(body)| async move {
            let response = answer(&body);
            log.lock().unwrap().push(Seen { uri, headers, body });
            response
        });
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let base_url = Some(format!("http://{}", listener.local_addr().unwrap()));
        tokio::spawn(async { axum::serve(listener, app).await });
        Self { settings: ProviderSettings { base_url, ..settings(kind) }, seen }
    }

    pub fn seen(&self) -> Vec<Seen> {
        self.seen.lock().unwrap().clone()
    }

    pub async fn ask(&self, request: ModelRequest) -> Heard {
        hear(&*connect(self.settings.clone()).unwrap(), request).await
    }
}

pub fn streamed(chunks: impl Stream<Item = Bytes> + Send + 'static) -> Response {
    ([("content-type", "text/event-stream")], Body::from_stream(chunks.map(Ok::<_, Infallible>)))
        .into_response()
}

pub fn sse(text: impl Into<String>) -> Response {
    streamed(stream::iter([text.into().into()]))
}

pub fn in_pieces(text: &str, size: usize) -> Response {
    streamed(stream::iter(text.as_bytes().chunks(size).map(Bytes::copy_from_slice).collect::<Vec<_>>()))
}

/// One Chat Completions event.
pub fn delta(delta: Value) -> String {
    format!("data: {}\n\n", json!({ "choices": [{ "index": 0, "delta": delta }] }))
}

pub fn finish(reason: &str) -> String {
    format!("data: {}\n\n", json!({ "choices": [{ "index": 0, "delta": {}, "finish_reason": reason }] }))
}

pub fn says(text: &str) -> Response {
    sse(delta(json!({ "content": text })) + &finish("stop") + "data: [DONE]\n\n")
}

pub fn user(text: &str) -> Turn {
    Turn::User(Prompt { text: text.into(), ..Prompt::default() })
}

pub fn request(turns: impl IntoIterator<Item = Turn>) -> ModelRequest {
    ModelRequest { history: turns.into_iter().map(Arc::new).collect(), ..ModelRequest::default() }
}

pub fn hello() -> ModelRequest {
    request([user("Hello")])
}

pub fn tool(name: &str) -> ToolSpec {
    ToolSpec { name: name.into(), description: "A tool".into(), input: json!({ "type": "object" }) }
}

/// The reply as a turn, and the same result for each of its calls.
pub fn round(reply: Reply, ok: bool, output: Value) -> [Turn; 2] {
    let result = |call: &ModelCall| CallResult {
        call_id: call.id.clone(),
        name: call.name.clone(),
        ok,
        content: output.to_string(),
    };
    let results = reply.calls.iter().map(result).collect();
    [Turn::Assistant(reply), Turn::Results(results)]
}

#[derive(Debug)]
pub struct Heard {
    pub text: String,
    pub reasoning: String,
    /// The name and the argument fragments of each call.
    pub calls: Vec<(String, Vec<String>)>,
    pub end: Result<Reply, ModelError>,
}

/// Reads a stream to its end, checking that the reply agrees with the events before it.
pub async fn hear(provider: &dyn Provider, request: ModelRequest) -> Heard {
    let mut events = provider.stream(request);
    let (mut text, mut reasoning, mut calls) = (String::new(), String::new(), Vec::new());
    let end = loop {
        match events.next().await.expect("a stream ends with a reply or an error") {
            Ok(ModelEvent::Text(piece)) => text += &piece,
            Ok(ModelEvent::Reasoning(piece)) => reasoning += &piece,
            Ok(ModelEvent::CallStarted { index, name }) => calls.insert(index, (name, Vec::new())),
            Ok(ModelEvent::CallArguments { index, fragment }) => calls[index].1.push(fragment),
            Ok(ModelEvent::Finished(reply)) => break Ok(reply),
            Err(error) => break Err(error),
        }
    };
    assert!(events.next().await.is_none());
    if let Ok(reply) = &end {
        assert_eq!(reply.text, text);
        assert_eq!(reply.calls.len(), calls.len());
        for (call, (name, fragments)) in reply.calls.iter().zip(&calls) {
            assert!(!call.id.is_empty());
            assert_eq!(&call.name, name);
            if let (Ok(arguments), false) = (&call.arguments, fragments.is_empty()) {
                assert_eq!(&serde_json::from_str::<Value>(&fragments.concat()).unwrap(), arguments);
            }
        }
    }
    Heard { text, reasoning, calls, end }
}

/// Each call as `[name, arguments]`, with null for arguments that cannot be used.
pub fn calls_of(reply: &Reply) -> Value {
    reply.calls.iter().map(|call| json!([call.name, call.arguments.as_ref().ok()])).collect()
}
