//! Errors, retries, timeouts and settings that cannot work.

use std::time::Duration;

use axum::body::Bytes;
use axum::http::StatusCode;
use axum::response::{AppendHeaders, IntoResponse, Response};
use chat_relay::provider::ProviderKind::*;
use chat_relay::provider::*;
use futures::{StreamExt, stream};
use serde_json::{Value, json};

use super::server::*;

const AT_ONCE: (&str, &str) = ("retry-after", "0");

fn refusal(status: u16, headers: &[(&str, &str)], error: Value) -> Response {
    let body = json!({ "error": error }).to_string();
    (StatusCode::from_u16(status).unwrap(), AppendHeaders(headers.to_vec()), body).into_response()
}

fn two_deltas() -> String {
    delta(json!({ "content": "Hel" })) + &delta(json!({ "content": "lo" }))
}

fn then_only_keep_alives(opening: String) -> Response {
    let pings = stream::repeat(()).then(|()| async {
        tokio::time::sleep(Duration::from_millis(10)).await;
        Bytes::from(": ping\n\n")
    });
    streamed(stream::iter([opening.into()]).chain(pings))
}

#[tokio::test]
async fn a_stream_that_breaks_keeps_its_text_and_is_not_repeated() {
    let error = "data: {\"error\":{\"message\":\"Overloaded\",\"type\":\"server_error\"}}\n\n";
    for (response, code) in [
        (sse(two_deltas()), "MODEL_INTERRUPTED"),
        (sse(two_deltas() + "data: {\"choices\":[{\"del"), "MODEL_BAD_RESPONSE"),
        (sse(two_deltas() + error), "MODEL_UNAVAILABLE"),
        (sse(two_deltas() + &finish("error")), "MODEL_UNAVAILABLE"),
        (then_only_keep_alives(two_deltas()), "MODEL_TIMEOUT"),
    ] {
        let mut server = Server::start(OpenAiChat, [response]).await;
        if code == "MODEL_TIMEOUT" {
            server.settings.silence_timeout = Duration::from_millis(100);
        }
        let heard = server.ask(hello()).await;
        let error = heard.end.unwrap_err();
        assert_eq!((heard.text.as_str(), error.code, error.retryable), ("Hello", code, true));
        assert_eq!(server.seen().len(), 1);
    }
}

#[tokio::test]
async fn a_model_that_never_starts_times_out() {
    let mut server =
        Server::start(OpenAiChat, [then_only_keep_alives(delta(json!({ "role": "assistant" })))]).await;
    server.settings.first_token_timeout = Duration::from_millis(100);
    let error = server.ask(hello()).await.end.unwrap_err();
    assert_eq!(error.code, "MODEL_TIMEOUT");
    assert!(error.detail.contains("first-token"));
}

#[tokio::test]
async fn a_filtered_answer_is_a_refusal() {
    let server = Server::start(OpenAiChat, [sse(two_deltas() + &finish("content_filter"))]).await;
    assert_eq!(server.ask(hello()).await.end.unwrap_err().code, "MODEL_REFUSED");
}

#[tokio::test]
async fn passing_faults_are_retried_twice_and_no_more() {
    for status in [408, 409, 429, 500, 503, 529] {
        let fault = || refusal(status, &[AT_ONCE], json!({}));
        let server =
            Server::start(OpenAiChat, [fault(), fault(), says("Hi"), fault(), fault(), fault()]).await;
        assert_eq!(server.ask(hello()).await.end.unwrap().text, "Hi");
        assert!(server.ask(hello()).await.end.unwrap_err().retryable);
        assert_eq!(server.seen().len(), 6);
    }
}

#[tokio::test]
async fn an_overload_inside_the_stream_is_retried_before_any_output() {
    let overload = "event: error\ndata: {\"type\":\"error\",\"error\":{\"type\":\"overloaded_error\"}}\n\n";
    let server = Server::start(Anthropic, [sse(overload), refusal(401, &[], json!({}))]).await;
    assert_eq!(server.ask(hello()).await.end.unwrap_err().code, "MODEL_AUTH");
}

#[tokio::test]
async fn the_provider_decides_whether_and_when_to_retry() {
    let delay = |delay: &str| json!({ "status": "RESOURCE_EXHAUSTED", "details": [{ "retryDelay": delay }] });
    for (response, requests) in [
        (refusal(400, &[("x-should-retry", "true"), AT_ONCE], json!({})), 2),
        (refusal(500, &[("x-should-retry", "false")], json!({})), 1),
        (refusal(429, &[("retry-after", "3600")], json!({})), 1),
        (refusal(429, &[("retry-after-ms", "30"), ("retry-after", "3600")], json!({})), 2),
        (refusal(429, &[("retry-after", "Fri, 01 Jan 2100 00:00:00 GMT")], json!({})), 1),
        (refusal(429, &[], delay("0.01s")), 2),
        (refusal(429, &[], delay("55s")), 1),
        (refusal(429, &[], delay("20.001s")), 1),
    ] {
        let server = Server::start(OpenAiChat, [response, says("Hi")]).await;
        assert_eq!(server.ask(hello()).await.end.is_ok(), requests == 2);
        assert_eq!(server.seen().len(), requests);
    }
}

#[tokio::test]
async fn lasting_faults_are_named_without_the_providers_words() {
    let message = format!("Bad: {KEY} in 'my private question'");
    let daily = json!([{ "violations": [{ "quotaId": "GenerateRequestsPerDayPerProjectPerModel" }] }]);
    for (kind, status, mut error, code) in [
        (OpenAi, 429, json!({ "code": "insufficient_quota" }), "MODEL_QUOTA"),
        (OpenAiChat, 402, json!({}), "MODEL_QUOTA"),
        (Gemini, 429, json!({ "details": daily }), "MODEL_QUOTA"),
        (Anthropic, 401, json!({ "type": "authentication_error" }), "MODEL_AUTH"),
        (Gemini, 400, json!({ "details": [{ "reason": "API_KEY_INVALID" }] }), "MODEL_AUTH"),
        (OpenAiChat, 404, json!({ "code": "model_not_found" }), "MODEL_NOT_FOUND"),
        (OpenAiChat, 400, json!({ "code": message, "param": "tools[0].name" }), "MODEL_REJECTED"),
    ] {
        error["message"] = message.as_str().into();
        let server = Server::start(kind, [refusal(status, &[AT_ONCE], error)]).await;
        let error = server.ask(hello()).await.end.unwrap_err();
        assert_eq!((error.code, error.retryable), (code, false));
        assert!(error.detail.contains(&format!("HTTP {status}")), "{error}");
        assert!(!error.detail.contains(KEY) && !error.detail.contains("private"), "{error}");
    }
}

#[tokio::test]
async fn a_spend_limit_is_a_lack_of_quota() {
    let error = json!({ "type": "invalid_request_error", "message": "You have reached your specified API usage limits." });
    let server = Server::start(Anthropic, [refusal(400, &[], error)]).await;
    assert_eq!(server.ask(hello()).await.end.unwrap_err().code, "MODEL_QUOTA");
}

#[tokio::test]
async fn a_request_that_alone_is_over_the_tokens_of_a_minute_is_made_smaller() {
    let message = "Request too large for gpt-4o on tokens per min (TPM): Limit 30000, Requested 30601.";
    let error = json!({ "code": "rate_limit_exceeded", "message": message });
    let server =
        Server::start(OpenAiChat, [refusal(429, &[("retry-after", "3600")], error), says("Hi")]).await;
    assert_eq!(server.ask(hello()).await.end.unwrap().text, "Hi");
}

#[tokio::test]
async fn a_redirect_is_not_followed_with_the_key() {
    let elsewhere = Server::start(Anthropic, []).await;
    let location = elsewhere.settings.base_url.clone().unwrap();
    let server = Server::start(Anthropic, [refusal(307, &[("location", &location)], json!({}))]).await;
    assert_eq!(server.ask(hello()).await.end.unwrap_err().code, "MODEL_NOT_FOUND");
    assert!(elsewhere.seen().is_empty());
}

#[tokio::test]
async fn a_web_page_in_place_of_a_stream_points_at_the_address() {
    let server = Server::start(OpenAiChat, [axum::response::Html("<h1>Welcome</h1>").into_response()]).await;
    assert!(server.ask(hello()).await.end.unwrap_err().detail.contains("base_url"));
}

#[tokio::test]
async fn a_server_that_is_down_is_named_as_the_cause() {
    let bound_but_deaf = tokio::net::TcpSocket::new_v4().unwrap();
    bound_but_deaf.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let base_url = Some(format!("http://{}", bound_but_deaf.local_addr().unwrap()));
    let provider = connect(ProviderSettings { base_url, ..settings(Gemini) }).unwrap();
    let error = hear(&*provider, hello()).await.end.unwrap_err();
    assert_eq!((error.code, error.retryable), ("MODEL_UNAVAILABLE", true));
    assert!(error.detail.contains("base_url") && !error.detail.contains(KEY), "{error}");
}

#[tokio::test]
async fn an_endless_event_is_refused() {
    let server =
        Server::start(OpenAiChat, [streamed(stream::repeat(Bytes::from(vec![b'x'; 1 << 20])))]).await;
    assert!(server.ask(hello()).await.end.unwrap_err().detail.contains("4 MiB"));
}

#[test]
fn settings_that_cannot_work_name_the_key_to_change() {
    type Change = fn(&mut ProviderSettings);
    let faults: [(Change, &str); 8] = [
        (|it| it.model = " ".into(), "`model`"),
        (|it| it.api_key = None, "`api_key_env`"),
        (|it| it.api_key = Some("two words".into()), "`api_key_env`"),
        (|it| it.base_url = Some("localhost:11434".into()), "`base_url`"),
        (|it| it.base_url = Some(format!("http://localhost/?key={KEY}")), "`base_url`"),
        (|it| it.reasoning = Some("lots".into()), "`reasoning`"),
        (|it| it.reasoning = Some("minimal".into()), "`reasoning`"),
        (|it| it.context_tokens = Some(0), "`context_tokens`"),
    ];
    for (change, key) in faults {
        let mut settings = settings(Anthropic);
        change(&mut settings);
        let error = connect(settings).err().expect(key).to_string();
        assert!(error.contains(key) && !error.contains(KEY), "{error}");
    }
}
