//! Recognises the events that only add text to one part of a reply, which is nearly all of a stream.
//!
//! A field that rig would gather from one event to the next is either named here or refused, and the
//! event then takes the long way. Of the fields that are skipped, rig keeps only the last value.

use serde::Deserialize;
use serde::de::IgnoredAny;

/// `None` for any other event, a malformed one included.
pub type Recogniser = fn(&str) -> Option<Delta>;

pub struct Delta {
    pub place: Place,
    /// Never empty.
    pub text: String,
}

/// Two deltas with the same place continue the same part.
#[derive(Default, PartialEq)]
pub struct Place {
    /// Where the text is in the event, as a JSON Pointer.
    pub pointer: &'static str,
    kind: Option<ResponsesKind>,
    indexes: [Option<u64>; 3],
    id: Option<String>,
}

/// The one candidate that has text. Servers send the others empty or null.
fn only<const N: usize>(
    candidates: [(&'static str, Option<String>); N],
    index: Option<u64>,
) -> Option<Delta> {
    let mut filled = candidates.into_iter().filter_map(|(pointer, text)| {
        let place = Place { pointer, indexes: [index, None, None], ..Place::default() };
        Some(Delta { place, text: text.filter(|text| !text.is_empty())? })
    });
    filled.next().filter(|_| filled.next().is_none())
}

/// Gemini sends whole sentences, so there is little to save.
pub fn none(_: &str) -> Option<Delta> {
    None
}

pub fn chat(event: &str) -> Option<Delta> {
    let Chunk { choices: [Choice { index, delta, .. }], .. } = serde_json::from_str(event).ok()?;
    let (call_index, arguments) = match delta.tool_calls {
        Some([Call { index, id, function: Function { name, arguments }, .. }]) => {
            [id, name].iter().flatten().all(String::is_empty).then_some((Some(index), Some(arguments)))?
        }
        None => (None, None),
    };
    let candidates = [
        ("/choices/0/delta/content", delta.content),
        ("/choices/0/delta/reasoning_content", delta.reasoning_content),
        ("/choices/0/delta/reasoning", delta.reasoning),
        ("/choices/0/delta/tool_calls/0/function/arguments", arguments),
    ];
    only(candidates, call_index).filter(|_| index.unwrap_or(0) == 0)
}

/// A field of type `()` must be null or absent.
#[derive(Deserialize)]
struct Chunk {
    choices: [Choice; 1],
    #[serde(default, rename = "usage")]
    _usage: (),
}

#[derive(Deserialize)]
struct Choice {
    index: Option<u64>,
    delta: ChoiceDelta,
    #[serde(default, rename = "finish_reason")]
    _finish_reason: (),
    #[serde(default, rename = "native_finish_reason")]
    _native_finish_reason: (),
    #[serde(default, rename = "message")]
    _message: (),
    #[serde(default, rename = "usage")]
    _usage: (),
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ChoiceDelta {
    content: Option<String>,
    reasoning_content: Option<String>,
    reasoning: Option<String>,
    tool_calls: Option<[Call; 1]>,
    #[serde(default, rename = "role")]
    _role: IgnoredAny,
    #[serde(default, rename = "refusal")]
    _refusal: (),
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Call {
    index: u64,
    id: Option<String>,
    function: Function,
    #[serde(default, rename = "type")]
    _kind: IgnoredAny,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Function {
    name: Option<String>,
    arguments: String,
}

pub fn anthropic(event: &str) -> Option<Delta> {
    let BlockEvent { index, delta, .. } = serde_json::from_str(event).ok()?;
    let candidate = match delta.kind {
        BlockKind::Text => ("/delta/text", delta.text),
        BlockKind::Thinking => ("/delta/thinking", delta.thinking),
        BlockKind::Input => ("/delta/partial_json", delta.partial_json),
    };
    only([candidate], Some(index))
}

#[derive(Deserialize)]
struct BlockEvent {
    #[serde(rename = "type")]
    _kind: BlockEventKind,
    index: u64,
    delta: BlockDelta,
}

#[derive(Deserialize)]
enum BlockEventKind {
    #[serde(rename = "content_block_delta")]
    Delta,
}

#[derive(Deserialize)]
struct BlockDelta {
    #[serde(rename = "type")]
    kind: BlockKind,
    text: Option<String>,
    thinking: Option<String>,
    partial_json: Option<String>,
}

#[derive(Deserialize)]
enum BlockKind {
    #[serde(rename = "text_delta")]
    Text,
    #[serde(rename = "thinking_delta")]
    Thinking,
    #[serde(rename = "input_json_delta")]
    Input,
}

pub fn responses(event: &str) -> Option<Delta> {
    let event: ResponsesEvent = serde_json::from_str(event).ok()?;
    let indexes = [event.output_index, event.content_index, event.summary_index];
    let place = Place { pointer: "/delta", kind: Some(event.kind), indexes, id: event.item_id };
    Some(Delta { place, text: event.delta }).filter(|delta| !delta.text.is_empty())
}

#[derive(Deserialize)]
struct ResponsesEvent {
    #[serde(rename = "type")]
    kind: ResponsesKind,
    delta: String,
    item_id: Option<String>,
    output_index: Option<u64>,
    content_index: Option<u64>,
    summary_index: Option<u64>,
}

#[derive(Deserialize, PartialEq)]
enum ResponsesKind {
    #[serde(rename = "response.output_text.delta")]
    Text,
    #[serde(rename = "response.reasoning_text.delta")]
    Reasoning,
    #[serde(rename = "response.reasoning_summary_text.delta")]
    Summary,
    #[serde(rename = "response.function_call_arguments.delta")]
    Arguments,
}
