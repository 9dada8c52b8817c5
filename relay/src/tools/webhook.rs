//! A signed POST to the integrator's server.
//!
//! The headers are those of Standard Webhooks, so its libraries can verify them: the signature is the
//! HMAC-SHA256 of `id.timestamp.body`.

use std::sync::Arc;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use hmac::{Hmac, Mac};
use serde_json::{Value, json};
use sha2::Sha256;
use url::Url;

use super::{InvalidTool, ServerTool, ToolError, ToolInput, oversized_output};
use crate::{clock, outbound};

#[derive(Clone)]
pub struct Webhook {
    url: Url,
    key: Vec<u8>,
}

impl Webhook {
    /// A secret is used as it is, unless it has the form `whsec_<base64>`.
    pub fn new(url: Url, secret: &str) -> Self {
        let decoded = secret.strip_prefix("whsec_").and_then(|key| BASE64_STANDARD.decode(key).ok());
        Self { url, key: decoded.unwrap_or_else(|| secret.into()) }
    }

    pub async fn post(&self, id: &str, body: String) -> reqwest::Result<reqwest::Response> {
        let timestamp = clock::now() / 1000;
        let mut signer = Hmac::<Sha256>::new_from_slice(&self.key).expect("HMAC takes keys of any length");
        signer.update(format!("{id}.{timestamp}.{body}").as_bytes());
        let request = outbound::client()?
            .post(self.url.clone())
            .header("content-type", "application/json")
            .header("idempotency-key", id)
            .header("webhook-id", id)
            .header("webhook-timestamp", timestamp)
            .header(
                "webhook-signature",
                format!("v1,{}", BASE64_STANDARD.encode(signer.finalize().into_bytes())),
            );
        request.body(body).send().await
    }

    pub fn into_tool(self, name: &str, description: &str, input: Value) -> Result<ServerTool, InvalidTool> {
        let webhook = Arc::new(self);
        ServerTool::new(name, description, input, move |call| webhook.clone().call(call))
    }

    async fn call(self: Arc<Self>, call: ToolInput) -> Result<Value, ToolError> {
        let ToolInput { args, principal, app, session_id, call_id, context, .. } = call;
        let body = json!({
            "args": args, "principal": principal, "app": app, "sessionId": session_id, "callId": call_id, "context": context,
        });
        let response = self.post(&call_id, body.to_string()).await.map_err(broken)?;
        let status = response.status();
        outcome(status, outbound::read(response).await.map_err(broken)?.ok_or_else(oversized_output)?.trim())
    }
}

fn outcome(status: reqwest::StatusCode, text: &str) -> Result<Value, ToolError> {
    let parsed = if text.is_empty() { Ok(Value::Null) } else { chat_proto::json::parse(text) };
    if status.is_success() {
        return parsed.map_err(|error| {
            ToolError::failed(format!("The tool ran, but its server did not answer in JSON: {error}."))
        });
    }
    // A proxy says this when it gives up, while the server behind it may carry on.
    if matches!(status.as_u16(), 502 | 504 | 524) {
        let message =
            format!("A proxy answered {} for the tool. The call may have taken effect.", status.as_u16());
        return Err(ToolError::new("OUTCOME_UNKNOWN", message));
    }
    // A 4xx is the tool's own word to the model. The body of a 5xx may be a stack trace.
    let told = parsed.ok().filter(|_| status.is_client_error()).unwrap_or_default();
    Err(match told["message"].as_str() {
        Some(message) => ToolError::new(told["code"].as_str().unwrap_or("TOOL_FAILED"), message),
        None => ToolError::failed(format!("The tool's server answered {status}.")),
    })
}

fn broken(error: reqwest::Error) -> ToolError {
    let never_sent = error.is_connect() || error.is_builder();
    // The URL may hold a secret of its own.
    tracing::warn!(error = ?error.without_url(), "a webhook failed");
    match never_sent {
        true => ToolError::new(
            "SERVER_UNAVAILABLE",
            "The tool's server could not be reached, so the call did not run.",
        ),
        false => {
            ToolError::new("OUTCOME_UNKNOWN", "The tool's server hung up. The call may have taken effect.")
        }
    }
}
