//! Why a request was turned down, in the form that clients get.

use std::time::Duration;

use chat_proto::{WireError, v1};

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{code}: {message}")]
pub struct Refusal {
    pub status: u16,
    pub code: &'static str,
    pub message: String,
    pub retry_after: Option<Duration>,
}

impl Refusal {
    pub fn new(status: u16, code: &'static str, message: impl Into<String>) -> Self {
        Self { status, code, message: message.into(), retry_after: None }
    }

    pub fn invalid(message: impl Into<String>) -> Self {
        Self::new(400, "INVALID_COMMAND", message)
    }

    pub fn not_found(message: impl Into<String>) -> Self {
        Self::new(404, "NOT_FOUND", message)
    }

    pub fn conflict(message: impl Into<String>) -> Self {
        Self::new(409, "CONFLICT", message)
    }

    pub fn too_large(message: impl Into<String>) -> Self {
        Self::new(413, "TOO_LARGE", message)
    }

    pub fn rate_limited(cause: &str, wait: Duration) -> Self {
        let seconds = wait.as_secs() + 1;
        let message = format!("{cause} Please try again in {}.", in_words(seconds));
        Self { retry_after: Some(Duration::from_secs(seconds)), ..Self::new(429, "RATE_LIMITED", message) }
    }

    pub fn unavailable(message: impl Into<String>) -> Self {
        Self { retry_after: Some(Duration::from_secs(1)), ..Self::new(503, "UNAVAILABLE", message) }
    }

    pub fn to_failure(&self) -> v1::Failure {
        let retryable = self.retry_after.is_some();
        v1::Failure { code: self.code.into(), message: self.message.clone(), retryable }
    }
}

impl From<WireError> for Refusal {
    fn from(error: WireError) -> Self {
        Self::invalid(format!("In this command, {error}."))
    }
}

fn in_words(seconds: u64) -> String {
    match seconds {
        ..=1 => "a second".into(),
        2..=90 => format!("{seconds} seconds"),
        91..=5400 => format!("{} minutes", seconds.div_ceil(60)),
        _ => format!("{} hours", seconds.div_ceil(3600)),
    }
}
