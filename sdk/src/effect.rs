//! What a driver tells the runtime, and what the runtime asks of it.

use chat_proto::v1::Failure;
use serde_json::Value;

use crate::fields::{Fields, decode, failure};

/// Milliseconds since 1970, on a clock that does not go back.
pub type Millis = u64;

/// A `message.patch` frame that appends, for [`crate::Runtime::append`].
pub struct Delta<'a> {
    pub stream: u32,
    pub session: &'a str,
    pub ordinal: u64,
    pub id: &'a str,
    pub text: &'a str,
}

#[cfg_attr(not(target_arch = "wasm32"), derive(Clone, Debug, PartialEq))]
pub enum Input {
    /// Always first. `tab` is the last [`Effect::NoteTab`] of this tab, and `alive` the locks that are
    /// held, if the browser can tell.
    Started {
        tab: String,
        alive: Option<Vec<String>>,
    },
    /// From the facade, with `json` as its argument. The outcome, if it has one, is a `settle` notice for `id`.
    Call {
        name: String,
        id: String,
        json: String,
    },
    /// The time of an [`Effect::Wake`] has come.
    Tick,
    /// `is_translated` says that it has been through the integrator's mapping, if there is one.
    Frame {
        stream: u32,
        frame: Value,
        is_translated: bool,
    },
    Closed {
        stream: u32,
        reply: Reply,
    },
    Replied {
        request: u32,
        reply: Reply,
    },
    /// Empty if nothing is stored.
    Recalled(String),
    Loaded {
        prefix: String,
        records: Vec<String>,
    },
    /// `previous` is empty if the key was free. `durable` is false if storage is refused.
    Claimed {
        key: String,
        previous: String,
        durable: bool,
    },
    Flushed {
        id: String,
    },
    /// Another tab's [`Effect::Broadcast`].
    Heard(String),
}

/// Effects on storage take place in the order given.
#[cfg_attr(not(target_arch = "wasm32"), derive(Clone, Debug, PartialEq))]
pub enum Effect {
    /// Asks for a tick at that time, in place of the one asked for before.
    Wake(Millis),
    /// Opens the one stream, in place of any other.
    Open {
        stream: u32,
        channel: Channel,
        session: String,
        token: String,
    },
    Send(String),
    Close,
    Request {
        request: u32,
        route: Route,
        token: String,
        body: String,
    },
    /// Takes the lock that all tabs share, and reads the identity record.
    Recall,
    /// Writes the identity record, and keeps the lock.
    NoteIdentity(String),
    /// Writes the identity record, if one is given, and frees the lock.
    Remember(Option<String>),
    Load {
        prefix: String,
    },
    Put {
        key: String,
        record: String,
    },
    /// Writes only if the key is free.
    Claim {
        key: String,
        record: String,
    },
    Erase {
        prefix: String,
    },
    /// Answered once all earlier writes are done.
    Flush {
        id: String,
    },
    Broadcast(String),
    NoteTab(String),
    /// Whether the next page should start its runtime at once.
    NoteBusy(bool),
}

#[derive(Clone, Copy, PartialEq, Eq)]
#[cfg_attr(not(target_arch = "wasm32"), derive(Debug))]
pub enum Channel {
    Socket,
    EventStream,
}

#[derive(Clone, Copy, PartialEq, Eq)]
#[cfg_attr(not(target_arch = "wasm32"), derive(Debug))]
pub enum Route {
    Visitors,
    Claim,
    Sessions,
    Commands,
}

/// How a request or a stream ended.
#[derive(Default)]
#[cfg_attr(not(target_arch = "wasm32"), derive(Clone, Debug, PartialEq))]
pub struct Reply {
    /// An HTTP status or a socket's close code. Zero if no answer came.
    pub status: u16,
    pub body: String,
    /// From `Retry-After`.
    pub retry_after: Millis,
}

impl Reply {
    pub(crate) fn is_ok(&self) -> bool {
        (200..300).contains(&self.status)
    }

    pub(crate) fn refuses_token(&self) -> bool {
        matches!(self.status, 401 | 4401)
    }

    /// `retryable` says whether the same request may succeed later.
    pub(crate) fn failure(&self, relay: &str) -> Failure {
        let body = decode(&self.body);
        let mut failure = if !body.text("code").is_empty() {
            failure(body.text("code"), &[body.text("message")])
        } else if self.status == 0 {
            let advice = ". Check the network, and that the relay's `origins` lists this page.";
            failure("NETWORK", &["Could not reach ", relay, advice])
        } else {
            let advice = ", not with a relay's answer. Check the URL and any proxy before it.";
            let code = if self.status == 413 { "TOO_LARGE" } else { "HTTP_ERROR" };
            failure(code, &[relay, " answered HTTP ", &u64::from(self.status).to_string(), advice])
        };
        failure.retryable = match self.status {
            429 => body.member("retryable").as_bool().unwrap_or(true),
            status => matches!(status, 0 | 408 | 500..),
        };
        failure
    }
}
