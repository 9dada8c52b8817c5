//! Offers a model more tools than its provider takes in one request.
//!
//! Those past the limit are described in the system prompt, and called through one tool that stands for them
//! all. The rest of the relay sees their own names.

use std::sync::Arc;

use futures::TryStreamExt;
use serde_json::{Value, json};

use super::{ModelCall, ModelEvent, ModelRequest, ModelStream, Provider, ToolSpec, Turn};

const MAX_TOOLS: usize = 128;
const GATEWAY: &str = "relay__more_tools";

pub struct Crowded(pub Arc<dyn Provider>);

impl Provider for Crowded {
    fn stream(&self, mut request: ModelRequest) -> ModelStream {
        if request.tools.len() <= MAX_TOOLS {
            return self.0.stream(request);
        }
        // A tool that has the gateway's name goes last, and so behind it.
        request.tools.sort_by_key(|tool| tool.name == GATEWAY);
        let rest = request.tools.split_off(MAX_TOOLS - 1);
        request.system += &format!("\n\nThe tools that {GATEWAY} calls, one to a line:");
        for ToolSpec { name, description, input } in &rest {
            request.system +=
                &format!("\n{}", json!({ "tool": name, "description": description, "arguments": input }));
        }
        let is_in_rest = |call: &ModelCall| rest.iter().any(|tool| tool.name == call.name);
        for turn in &mut request.history {
            if matches!(&**turn, Turn::Assistant(reply) if reply.calls.iter().any(is_in_rest))
                && let Turn::Assistant(reply) = Arc::make_mut(turn)
            {
                reply.calls.iter_mut().filter(|call| is_in_rest(call)).for_each(wrap);
            }
        }
        request.tools.push(gateway());
        Box::pin(self.0.stream(request).map_ok(|mut event| {
            if let ModelEvent::Finished(reply) = &mut event {
                reply.calls.iter_mut().filter(|call| call.name == GATEWAY).for_each(unwrap);
            }
            event
        }))
    }
}

fn gateway() -> ToolSpec {
    let properties = json!({ "tool": { "type": "string" }, "arguments": { "type": "object" } });
    ToolSpec {
        name: GATEWAY.into(),
        description: "Calls one of the tools that the system prompt lists.".into(),
        input: json!({ "type": "object", "properties": properties, "required": ["tool", "arguments"] }),
    }
}

fn wrap(call: &mut ModelCall) {
    let tool = std::mem::replace(&mut call.name, GATEWAY.into());
    call.arguments = Ok(json!({ "tool": tool, "arguments": call.arguments.as_ref().ok() }));
}

/// A call that names no tool stays as it is, and fails as one of an unknown tool.
fn unwrap(call: &mut ModelCall) {
    let Ok(given) = &mut call.arguments else { return };
    let Some(tool) = given["tool"].as_str() else { return };
    call.name = tool.into();
    call.arguments = match given["arguments"].take() {
        Value::Null => Ok(json!({})),
        arguments @ Value::Object(_) => Ok(arguments),
        _ => Err("the arguments are not a JSON object".into()),
    };
}
