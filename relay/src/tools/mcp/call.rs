//! One call of an MCP tool, and its result as the model and the page get it.

use std::time::Duration;

use rmcp::ServiceError;
use rmcp::model::{CallToolRequestParams, CallToolResponse, CallToolResult};
use rmcp::transport::streamable_http_client::StreamableHttpError;
use serde_json::{Value, json};

use super::link::Link;
use crate::tools::{ToolError, ToolInput, oversized_output};

/// Covers a server that is being started again.
const RECONNECT_WAIT: Duration = Duration::from_secs(3);

/// Dropping the future tells the server to cancel.
pub async fn run(link: &Link, own_name: String, call: ToolInput) -> Result<Value, ToolError> {
    let mut peers = link.peer.subscribe();
    if peers.borrow().is_none() {
        link.recheck.notify_one();
        tokio::time::timeout(RECONNECT_WAIT, peers.wait_for(Option::is_some)).await.ok();
    }
    let peer = peers.borrow().clone().ok_or_else(unreachable)?;
    let mut params = CallToolRequestParams::new(own_name);
    params.arguments = call.args.as_object().cloned();
    if link.settings.send_principal {
        let sender = json!({ "principal": call.principal, "app": call.app, "sessionId": call.session_id, "callId": call.call_id });
        params.meta = serde_json::from_value(json!({ "chat-overlay/call": sender })).ok();
    }
    match peer.call_tool_once(params).await {
        Ok(CallToolResponse::Complete(result)) => output(result),
        Ok(_) => Err(ToolError::failed("The tool asked for more input or time, which is not supported.")),
        Err(ServiceError::McpError(error)) => Err(ToolError::failed(error.message)),
        Err(ServiceError::ResponseTooLarge { .. }) => Err(oversized_output()),
        Err(error) => {
            link.recheck.notify_one();
            Err(broken(&error))
        }
    }
}

pub fn unreachable() -> ToolError {
    ToolError::new("SERVER_UNAVAILABLE", "The tool's server could not be reached, so the call did not run.")
}

fn broken(error: &ServiceError) -> ToolError {
    let over_http = match error {
        ServiceError::TransportSend(error) => {
            error.error.downcast_ref::<StreamableHttpError<reqwest::Error>>()
        }
        _ => None,
    };
    match over_http {
        Some(StreamableHttpError::Client(error)) if error.is_connect() => unreachable(),
        Some(StreamableHttpError::ResponseBodyTooLarge { .. }) => oversized_output(),
        _ => ToolError::new(
            "OUTCOME_UNKNOWN",
            "The tool's server gave no answer. The call may have taken effect.",
        ),
    }
}

/// Structured content if there is any. Otherwise the text, which older servers fill with JSON.
fn output(result: CallToolResult) -> Result<Value, ToolError> {
    let blocks: Vec<_> = result.content.iter().map(|block| text_of(&json!(block))).collect();
    let text = blocks.join("\n");
    if result.is_error == Some(true) {
        return Err(ToolError::failed(if text.is_empty() { "The tool failed.".into() } else { text }));
    }
    let as_json =
        || chat_proto::json::parse(&text).ok().filter(|value| value.is_object() || value.is_array());
    Ok(result.structured_content.or_else(as_json).unwrap_or_else(|| json!({ "text": text })))
}

fn text_of(block: &Value) -> String {
    match [&block["text"], &block["resource"]["text"], &block["uri"]].into_iter().find_map(Value::as_str) {
        Some(text) => text.into(),
        None => format!("[{} left out]", block["type"].as_str().unwrap_or_default()),
    }
}
