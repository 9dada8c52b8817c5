//! Why a request failed, whether to repeat it, and what to tell the visitor and the operator.
//!
//! Providers quote prompts and keys in their error messages. We read those to classify, and pass on
//! only the status and the identifiers.

use std::fmt;
use std::sync::LazyLock;
use std::time::{Duration, SystemTime};

use regex::Regex;
use rig_core::http_client::{self, HeaderMap};
use rig_core::{ProviderError, ProviderResponseError};
use serde_json::Value;

use super::transport::TooLarge;
use crate::provider::ModelError;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    Unreachable,
    Unavailable,
    RateLimited,
    Interrupted,
    NoFirstToken,
    Silence,
    Quota,
    BadKey,
    NotFound,
    Rejected,
    ContextFull,
    Refused,
    Garbled,
}

#[derive(Debug)]
pub struct Failure {
    pub cause: Cause,
    facts: String,
    /// Worth repeating without asking the visitor.
    pub transient: bool,
    pub retry_after: Option<Duration>,
}

impl Cause {
    pub fn with(self, facts: impl Into<String>) -> Failure {
        let transient =
            matches!(self, Self::Unreachable | Self::Unavailable | Self::RateLimited | Self::Interrupted);
        Failure { cause: self, facts: facts.into(), transient, retry_after: None }
    }

    /// The code, the visitor's message and the operator's.
    fn describe(self) -> (&'static str, &'static str, &'static str) {
        const DOWN: &str = "The assistant is unavailable right now.";
        const SLOW: &str = "The assistant took too long to answer.";
        match self {
            Self::Unreachable => {
                ("MODEL_UNAVAILABLE", DOWN, "no connection to the provider; check `base_url`")
            }
            Self::Unavailable => ("MODEL_UNAVAILABLE", DOWN, "the provider failed or is overloaded"),
            Self::RateLimited => (
                "MODEL_RATE_LIMITED",
                "The assistant is busy. Try again in a moment.",
                "the provider's rate limit was reached",
            ),
            Self::Interrupted => ("MODEL_INTERRUPTED", "The answer was cut off.", "the stream ended early"),
            Self::NoFirstToken => ("MODEL_TIMEOUT", SLOW, "no output within the first-token timeout"),
            Self::Silence => ("MODEL_TIMEOUT", SLOW, "the stream went silent past the silence timeout"),
            Self::Quota => ("MODEL_QUOTA", DOWN, "the account is out of quota or credit"),
            Self::BadKey => ("MODEL_AUTH", DOWN, "the key was refused; check `api_key_env`"),
            Self::NotFound => {
                ("MODEL_NOT_FOUND", DOWN, "no such model or path; check `model` and `base_url`")
            }
            Self::Rejected => (
                "MODEL_REJECTED",
                "The assistant could not take that request.",
                "the request is not accepted",
            ),
            Self::ContextFull => (
                "MODEL_CONTEXT_FULL",
                "That is too long for the assistant. Try something shorter.",
                "the system prompt, the tools and the last message do not fit the model's context",
            ),
            Self::Refused => ("MODEL_REFUSED", "The assistant cannot answer that.", "the provider declined"),
            Self::Garbled => ("MODEL_BAD_RESPONSE", DOWN, "an unusable reply"),
        }
    }
}

impl From<Cause> for Failure {
    fn from(cause: Cause) -> Self {
        cause.with("")
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.cause.describe().2)?;
        if self.facts.is_empty() { Ok(()) } else { write!(f, " ({})", self.facts) }
    }
}

impl From<Failure> for ModelError {
    fn from(failure: Failure) -> Self {
        use Cause::*;
        let (code, message, _) = failure.cause.describe();
        let retryable =
            !matches!(failure.cause, Quota | BadKey | NotFound | Rejected | ContextFull | Refused);
        Self { code, message, detail: failure.to_string(), retryable }
    }
}

impl From<ProviderError> for Failure {
    fn from(error: ProviderError) -> Self {
        if let Some(response) = error.provider_response() {
            return from_response(response);
        }
        match error {
            ProviderError::Http(error) => from_transport(&error),
            ProviderError::Truncated => Cause::Interrupted.into(),
            ProviderError::Provider(_) => Cause::Unavailable.into(),
            ProviderError::UnsupportedOption(option) => Cause::Rejected.with(option.to_string()),
            ProviderError::Request(_) | ProviderError::Url(_) => {
                Cause::Rejected.with("it could not be encoded")
            }
            _ => Cause::Garbled.with("an event could not be read; check that `provider` suits the server"),
        }
    }
}

fn from_transport(error: &http_client::Error) -> Failure {
    let http_client::Error::Instance(error) = error else {
        return Cause::Garbled.with("not an event stream; check `base_url` and `provider`");
    };
    if error.is::<TooLarge>() {
        return Cause::Garbled.with(error.to_string());
    }
    let connecting = error.downcast_ref::<reqwest::Error>().is_some_and(reqwest::Error::is_connect);
    let mut root: &dyn std::error::Error = &**error;
    while let Some(source) = root.source() {
        root = source;
    }
    if connecting { Cause::Unreachable } else { Cause::Interrupted }.with(root.to_string())
}

/// What each cause looks like in the text of an error, where the status is missing or misleads.
static SIGNS: LazyLock<[(Cause, Regex); 5]> = LazyLock::new(|| {
    [
        (
            Cause::Quota,
            "insufficient.(quota|balance)|credit balance is too low|billing_(error|hard)|PerDay\
             |API usage limits|spend_limit_reached",
        ),
        (Cause::BadKey, "API_KEY_INVALID|invalid_api_key|authentication_error|permission_error"),
        (Cause::RateLimited, "rate_limit|RESOURCE_EXHAUSTED"),
        (
            Cause::ContextFull,
            "context.(length|window|size|limit)|(prompt|input) is too long|maximum (prompt|model) length\
             |input token count|reduce the length|too many tokens|max_new_tokens",
        ),
        (Cause::Refused, "content_filter|content_policy|invalid_prompt"),
    ]
    .map(|(cause, signs)| (cause, Regex::new(&format!("(?i){signs}")).expect("a valid pattern")))
});

fn from_response(response: &ProviderResponseError) -> Failure {
    let body: Value = serde_json::from_str(&response.body).unwrap_or_default();
    let error =
        ["/error", "/response/error", "/0/error"].iter().find_map(|at| body.pointer(at)).unwrap_or(&body);
    let text = if error.is_null() { response.body.clone() } else { error.to_string() };
    // An error inside a stream has no status of its own, but may name one.
    let status = match response.status {
        Some(status) if !status.is_success() => Some(u64::from(status.as_u16())),
        _ => error["code"].as_u64().filter(|code| (400..600).contains(code)),
    };
    let sign = SIGNS.iter().find(|(_, signs)| signs.is_match(&text)).map(|(cause, _)| *cause);
    let cause = match (status, sign) {
        _ if response.refusal => Cause::Refused,
        (Some(402), _) | (_, Some(Cause::Quota)) => Cause::Quota,
        (Some(413), _) => Cause::ContextFull,
        // One request alone is over OpenAI's tokens a minute, so no wait helps.
        (Some(429) | None, _) if text.contains("Request too large for") => Cause::ContextFull,
        (Some(429), _) => Cause::RateLimited,
        (Some(401 | 403), _) => Cause::BadKey,
        (_, Some(cause)) => cause,
        (None, _) if error["type"] == "invalid_request_error" => Cause::Rejected,
        (None | Some(408 | 409 | 500..), _) => Cause::Unavailable,
        (Some(300..=399 | 404 | 405), _) => Cause::NotFound,
        _ => Cause::Rejected,
    };

    let mut facts: Vec<String> = status.iter().map(|status| format!("HTTP {status}")).collect();
    let named = ["type", "code", "status", "param"].map(|field| (field, error[field].as_str()));
    for (field, value) in named.into_iter().chain([("request", response.provider_request_id.as_deref())]) {
        facts.extend(value.and_then(identifier).map(|value| format!("{field} {value}")));
    }
    let mut failure = cause.with(facts.join(", "));
    let no_headers = HeaderMap::new();
    let header = |name: &str| response.headers.as_ref().unwrap_or(&no_headers).get(name)?.to_str().ok();
    match header("x-should-retry") {
        Some("true") => failure.transient = cause != Cause::Quota,
        Some("false") => failure.transient = false,
        _ => {}
    }
    let delay =
        error["details"].as_array().and_then(|all| all.iter().find_map(|it| it["retryDelay"].as_str()));
    failure.retry_after = (header("retry-after-ms").and_then(seconds).map(|wait| wait / 1000))
        .or_else(|| header("retry-after").and_then(|text| seconds(text).or_else(|| until(text))))
        .or_else(|| seconds(delay?.strip_suffix('s')?));
    failure
}

/// The text, if it is a machine's name for something and not prose.
pub fn identifier(text: &str) -> Option<&str> {
    let plain = |c: char| c.is_ascii_alphanumeric() || "_-.[]".contains(c);
    (text.len() <= 64 && text.chars().all(plain)).then_some(text)
}

fn seconds(text: &str) -> Option<Duration> {
    Duration::try_from_secs_f64(text.parse().ok()?).ok()
}

fn until(date: &str) -> Option<Duration> {
    Some(httpdate::parse_http_date(date).ok()?.duration_since(SystemTime::now()).unwrap_or_default())
}
