//! What the relay asks of a model and what it gets back, in our own terms.
//!
//! Tool names here are ours, dots included. Each provider maps them to its wire and back.

use std::sync::Arc;

use futures::stream::BoxStream;
use serde_json::Value;

use super::Attached;

/// A model behind a wire.
pub trait Provider: Send + Sync {
    /// Streams one reply, which ends with `Finished` or an error. Dropping it closes the connection.
    fn stream(&self, request: ModelRequest) -> ModelStream;
}

pub type ModelStream = BoxStream<'static, Result<ModelEvent, ModelError>>;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct ModelRequest {
    pub system: String,
    /// The whole conversation, oldest first. The provider trims it to fit.
    pub history: Vec<Arc<Turn>>,
    /// Sorted by name.
    pub tools: Vec<ToolSpec>,
}

impl ModelRequest {
    /// The size of the system prompt and the tools, which are never trimmed.
    pub fn fixed_bytes(&self) -> usize {
        let size = |tool: &ToolSpec| tool.name.len() + tool.description.len() + tool.input.to_string().len();
        self.system.len() + self.tools.iter().map(size).sum::<usize>()
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct ToolSpec {
    pub name: String,
    pub description: String,
    pub input: Value,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Turn {
    User(Prompt),
    Assistant(Reply),
    /// One for each call of the reply before, in the same order.
    Results(Vec<CallResult>),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Prompt {
    pub text: String,
    /// What the page said about itself. Untrusted data, or null.
    pub context: Value,
    /// What the user did in widgets since the last message. Untrusted data.
    pub actions: Vec<Value>,
    pub files: Vec<Attached>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Reply {
    pub text: String,
    pub calls: Vec<ModelCall>,
    /// The provider's own message with its signatures, versioned, to be replayed untouched.
    /// Null for a reply that was stopped part of the way.
    pub native: Value,
    /// The token limit cut it short.
    pub truncated: bool,
    pub usage: Usage,
    pub suggestions: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Usage {
    pub input_tokens: u64,
    pub output_tokens: u64,
}

#[derive(Clone, Debug, PartialEq)]
pub struct ModelCall {
    /// The provider's id, or one made up for it. Never empty.
    pub id: String,
    pub name: String,
    /// The arguments (`{}` for none), or why they cannot be used.
    pub arguments: Result<Value, String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct CallResult {
    pub call_id: String,
    pub name: String,
    pub ok: bool,
    /// JSON text, already capped in size.
    pub content: String,
}

#[derive(Clone, Debug, PartialEq)]
pub enum ModelEvent {
    Text(String),
    Reasoning(String),
    /// `index` is the call's place in `Reply::calls`. A call that arrives whole may skip this event.
    CallStarted {
        index: usize,
        name: String,
    },
    CallArguments {
        index: usize,
        fragment: String,
    },
    Finished(Reply),
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{code}: {detail}")]
pub struct ModelError {
    /// Stable and upper case, such as `MODEL_TIMEOUT`.
    pub code: &'static str,
    /// Fit for a visitor.
    pub message: &'static str,
    /// For the operator's log: no secrets and no text of the conversation.
    pub detail: String,
    pub retryable: bool,
}

impl ModelError {
    /// The provider was not reached or did not take the request, so it bills nothing. After a timeout, a
    /// broken stream or a filtered answer, it may have.
    pub fn was_turned_away(&self) -> bool {
        matches!(
            self.code,
            "MODEL_UNAVAILABLE"
                | "MODEL_RATE_LIMITED"
                | "MODEL_QUOTA"
                | "MODEL_AUTH"
                | "MODEL_NOT_FOUND"
                | "MODEL_REJECTED"
                | "MODEL_CONTEXT_FULL"
        )
    }
}
