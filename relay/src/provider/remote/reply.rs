//! rig's stream events as ours, and the reply that they add up to.

use std::collections::HashMap;

use rig_core::completion::{CompletionResponse, FinishReason};
use rig_core::message::{AssistantContent, Message, ToolCall};
use rig_core::streaming::{Part, PartKind, StreamEvent};
use serde_json::Value;

use super::failure::{Cause, Failure, identifier};
use super::names::ToolNames;
use super::{messages, window};
use crate::provider::{ModelCall, ModelEvent, Reply, Usage};

const CUT_SHORT: &str = "the arguments were cut off by the output limit; send less";

pub struct ReplyBuilder<'a> {
    names: &'a ToolNames,
    text: String,
    output_bytes: usize,
    /// In the order they started. One that never ends keeps its error.
    calls: Vec<ModelCall>,
    places: HashMap<Part, usize>,
}

impl<'a> ReplyBuilder<'a> {
    pub fn new(names: &'a ToolNames) -> Self {
        Self { names, text: String::new(), output_bytes: 0, calls: Vec::new(), places: HashMap::new() }
    }

    pub fn absorb(&mut self, event: StreamEvent) -> Option<ModelEvent> {
        if let StreamEvent::Text { text, .. }
        | StreamEvent::Reasoning { text, .. }
        | StreamEvent::Arguments { json: text, .. } = &event
        {
            self.output_bytes += text.len();
        }
        match event {
            StreamEvent::Text { text, .. } if !text.is_empty() => {
                self.text.push_str(&text);
                Some(ModelEvent::Text(text))
            }
            StreamEvent::Reasoning { text, .. } if !text.is_empty() => Some(ModelEvent::Reasoning(text)),
            StreamEvent::Start { part, kind: PartKind::ToolCall, name } => {
                let (index, name) =
                    (self.calls.len(), self.names.to_ours(name.as_deref().unwrap_or_default()));
                self.places.insert(part, index);
                let id = format!("call_{}", uuid::Uuid::new_v4().simple());
                self.calls.push(ModelCall { id, name: name.clone(), arguments: Err(CUT_SHORT.into()) });
                Some(ModelEvent::CallStarted { index, name })
            }
            StreamEvent::Arguments { part, json } if !json.is_empty() => {
                Some(ModelEvent::CallArguments { index: *self.places.get(&part)?, fragment: json })
            }
            StreamEvent::End { part, content: AssistantContent::ToolCall(call) } => {
                let name = self.names.to_ours(&call.function.name);
                self.calls[*self.places.get(&part)?] =
                    ModelCall { id: call.id.to_string(), name, arguments: arguments(call) };
                None
            }
            _ => None,
        }
    }

    pub fn finish(
        mut self,
        response: CompletionResponse,
        author: &str,
        input_estimate: u32,
    ) -> Result<Reply, Failure> {
        let reason = response.finish_reason();
        if response.stop().is_failure() {
            return Err(match &reason {
                Some(FinishReason::Other(reason)) if reason != "refusal" => Cause::Unavailable
                    .with(format!("finish reason {}", identifier(reason).unwrap_or("unknown"))),
                _ => Cause::Refused.into(),
            });
        }
        let truncated = reason == Some(FinishReason::Length);
        // A call cut before its first argument looks like a call with none.
        if truncated
            && let Some(last) = self.calls.last_mut()
            && !last.arguments.as_ref().is_ok_and(|arguments| *arguments != serde_json::json!({}))
        {
            last.arguments = Err(CUT_SHORT.into());
        }
        let native = match response.message() {
            Some(Message::Assistant(message)) => messages::store(author, &message),
            _ => Value::Null,
        };
        // A server that reports no usage must still count against the daily budgets.
        let usage = Usage {
            input_tokens: response.usage.input_tokens.unwrap_or(input_estimate.into()),
            output_tokens: response.usage.output_tokens.unwrap_or(window::tokens(self.output_bytes).into()),
        };
        Ok(Reply { text: self.text, calls: self.calls, native, truncated, usage, suggestions: Vec::new() })
    }
}

/// rig repairs broken arguments as far as it can. A repaired call must not run.
fn arguments(call: ToolCall) -> Result<Value, String> {
    match call.function.invalid_arguments.as_deref().map(serde_json::from_str::<Value>) {
        None => Ok(call.function.arguments.into()),
        Some(Ok(_)) => Err("the arguments are not a JSON object".into()),
        Some(Err(error)) => Err(format!("the arguments are not valid JSON: {error}")),
    }
}
