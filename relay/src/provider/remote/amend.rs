//! Changes to the request bodies that rig writes, where servers need something else.

use serde_json::Value;

pub type Amendment = fn(&mut Value);

pub fn apply(amendments: &[Amendment], body: &mut Vec<u8>) -> serde_json::Result<()> {
    if !amendments.is_empty() {
        let mut fields = serde_json::from_slice(body)?;
        amendments.iter().for_each(|amend| amend(&mut fields));
        *body = serde_json::to_vec(&fields)?;
    }
    Ok(())
}

/// rig asks for it on every unstored request, and OpenAI refuses that for models that do not reason.
pub fn omit_encrypted_reasoning(body: &mut Value) {
    if let Some(fields) = body.as_object_mut() {
        fields.shift_remove("include");
    }
}

/// rig replays a call's arguments as they came. Servers that parse them fail on empty or broken ones,
/// and would for the rest of the conversation.
pub fn blank_broken_arguments(body: &mut Value) {
    for item in body["input"].as_array_mut().into_iter().flatten() {
        let is_broken = |json| !serde_json::from_str(json).is_ok_and(|value: Value| value.is_object());
        if item["arguments"].as_str().is_some_and(is_broken) {
            item["arguments"] = "{}".into();
        }
    }
}

/// Sends plain text as a string. Given a list of parts, many local chat templates print its syntax.
pub fn join_text_parts(body: &mut Value) {
    for message in body["messages"].as_array_mut().into_iter().flatten() {
        join_content(message);
    }
}

fn join_content(holder: &mut Value) {
    let Some(Value::Array(parts)) = holder.get_mut("content") else { return };
    parts.iter_mut().filter(|part| part["type"] == "tool_result").for_each(join_content);
    // A part with more fields has a signature or a cache marker to keep.
    let is_plain = |part: &Value| part["type"] == "text" && part.as_object().is_some_and(|it| it.len() == 2);
    if parts.iter().all(is_plain) {
        let texts: Vec<&str> = parts.iter().filter_map(|part| part["text"].as_str()).collect();
        holder["content"] = texts.join("\n\n").into();
    }
}
