//! Server tools: Rust functions, signed webhooks, MCP servers, and the built-in summary.

pub(crate) mod mcp;
mod summarize;
pub(crate) mod webhook;

use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::Duration;

use futures::FutureExt;
use futures::future::BoxFuture;
use serde_json::Value;

pub(crate) use self::summarize::{NAME as SUMMARIZE, tool as summarize_tool};
use crate::declaration;
use crate::provider::{Provider, Turn};

const MAX_OUTPUT_BYTES: usize = crate::outbound::MAX_BODY_BYTES;
const MAX_ERROR_BYTES: usize = 2000;

/// One call of a server tool.
#[derive(Clone)]
#[non_exhaustive]
pub struct ToolInput {
    /// They meet the tool's schema.
    pub args: Value,
    /// From the signed token: `user:<subject>` or `visitor:<id>`.
    pub principal: String,
    pub app: String,
    pub session_id: String,
    /// The same for every attempt at this call, so it serves as an idempotency key.
    pub call_id: String,
    /// What the page says of itself. Never trust it for identity.
    pub context: Value,
    pub(crate) history: Vec<Arc<Turn>>,
    pub(crate) provider: Arc<dyn Provider>,
}

/// The model and the visitor both see it, but a tool that hides its output also hides the message of a `TOOL_FAILED`.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{code}: {message}")]
pub struct ToolError {
    pub code: String,
    pub message: String,
}

impl ToolError {
    pub fn new(code: impl Into<String>, message: impl Into<String>) -> Self {
        let mut message = message.into();
        message.truncate(message.floor_char_boundary(MAX_ERROR_BYTES));
        Self { code: declaration::shortened(&code.into()).into(), message }
    }

    pub fn failed(message: impl Into<String>) -> Self {
        Self::new("TOOL_FAILED", message)
    }
}

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct InvalidTool(String);

type Handler = dyn Fn(ToolInput) -> BoxFuture<'static, Result<Value, ToolError>> + Send + Sync;

#[derive(Clone)]
pub struct ServerTool {
    pub(crate) name: String,
    pub(crate) description: String,
    pub(crate) input: Value,
    pub(crate) read_only: bool,
    pub(crate) shows_output: bool,
    /// An MCP server holds the arguments to its own schema, with patterns that the relay cannot run.
    checks_own_arguments: bool,
    approval: Option<bool>,
    timeout: Duration,
    handler: Arc<Handler>,
}

impl ServerTool {
    /// `input` is the JSON Schema of the arguments. The user is asked before each call, unless the tool
    /// is [`read_only`](Self::read_only). The future is dropped on Stop and at the timeout.
    pub fn new<Run, Running>(
        name: impl Into<String>,
        description: impl Into<String>,
        input: Value,
        run: Run,
    ) -> Result<Self, InvalidTool>
    where
        Run: Fn(ToolInput) -> Running + Send + Sync + 'static,
        Running: Future<Output = Result<Value, ToolError>> + Send + 'static,
    {
        let (name, description) = (name.into(), description.into());
        declaration::check_tool(&name, &description, &input).map_err(InvalidTool)?;
        declaration::check_patterns(&input)
            .map_err(|cause| InvalidTool(format!("tool {name:?}: {cause}")))?;
        let handler = Arc::new(move |input| run(input).boxed());
        Ok(Self {
            name,
            description,
            input,
            read_only: false,
            shows_output: true,
            checks_own_arguments: false,
            approval: None,
            timeout: Duration::from_secs(30),
            handler,
        })
    }

    /// Safe to repeat, and needs no approval.
    pub fn read_only(self) -> Self {
        Self { read_only: true, ..self }
    }

    /// Keeps the output of the model's calls from the page, except for its `sources`.
    pub fn hide_output(self) -> Self {
        Self { shows_output: false, ..self }
    }

    /// Overrides whether the user is asked first.
    pub fn approval(self, ask: bool) -> Self {
        Self { approval: Some(ask), ..self }
    }

    /// 30 seconds by default.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    pub(crate) fn needs_approval(&self) -> bool {
        self.approval.unwrap_or(!self.read_only)
    }

    pub(crate) async fn run(&self, input: ToolInput) -> Result<Value, ToolError> {
        if !self.checks_own_arguments {
            declaration::validate_fully(&self.input, &input.args).map_err(|cause| {
                ToolError::new("INVALID_ARGS", format!("The arguments were refused: {cause}"))
            })?;
        }
        let running = AssertUnwindSafe(async { (self.handler)(input).await }).catch_unwind();
        let Ok(outcome) = tokio::time::timeout(self.timeout, running).await else {
            let caveat = if self.read_only { "" } else { " It may have taken effect." };
            return Err(ToolError::new(
                "TIMEOUT",
                format!("The tool did not answer within {:?}.{caveat}", self.timeout),
            ));
        };
        let output = outcome.unwrap_or_else(|_| Err(ToolError::failed("The tool crashed.")))?;
        if output.to_string().len() > MAX_OUTPUT_BYTES {
            return Err(oversized_output());
        }
        declaration::check_depth(&output)
            .map_err(|cause| ToolError::failed(format!("The output was refused: {cause}.")))?;
        Ok(output)
    }
}

fn oversized_output() -> ToolError {
    ToolError::failed(format!("The tool ran, but its output is over {MAX_OUTPUT_BYTES} bytes. Ask for less."))
}
