//! The conversation as the model is told it.
//!
//! Invariant: every call is followed by its result before the next turn, and no assistant turn is empty.
//! Providers answer 400 to anything else, for as long as the conversation lasts.

use std::collections::VecDeque;
use std::sync::Arc;

use chat_proto::{Body, Kind, OptionalJson, Timeline, v1};
use serde_json::{Value, json};

use crate::provider::{Attached, CallResult, ModelCall, Prompt, Reply, Turn};

pub const MAX_RESULT_BYTES: usize = 32_000;
const MAX_NOTED_ACTIONS: usize = 40;
const MAX_NOTE_BYTES: usize = 2000;

#[derive(Default)]
pub struct History {
    turns: Vec<Arc<Turn>>,
    /// The calls of the last reply, each with its answer once there is one.
    awaited: Vec<(v1::RequestedCall, Option<v1::CallAnswered>)>,
    /// What the user did since the last message.
    actions: VecDeque<Value>,
}

impl History {
    pub fn turns(&self) -> &[Arc<Turn>] {
        &self.turns
    }

    /// Whether the model has the next word.
    pub fn awaits_reply(&self) -> bool {
        matches!(self.turns.last().map(Arc::as_ref), Some(Turn::User(_) | Turn::Results(_)))
    }

    pub fn last_prompt(&self) -> Option<&Prompt> {
        self.turns
            .iter()
            .rev()
            .find_map(|turn| if let Turn::User(prompt) = &**turn { Some(prompt) } else { None })
    }

    pub fn prompt(&mut self, text: String, context: Value, attachments: &[v1::Attachment]) {
        let actions = self.actions.drain(..).collect();
        let files =
            attachments.iter().map(|about| Attached { about: about.clone(), content: None }).collect();
        self.push(Turn::User(Prompt { text, context, actions, files }));
    }

    /// Puts `branch` in place of the turns from `turn` on, and returns those. No call may be awaited.
    pub fn swap_branch(&mut self, turn: usize, branch: Self) -> Self {
        Self {
            turns: self.turns.splice(turn.., branch.turns).collect(),
            awaited: Vec::new(),
            actions: std::mem::replace(&mut self.actions, branch.actions),
        }
    }

    /// What the user did before the message at `turn`, which an edit of it must tell again.
    pub fn actions_before(&self, turn: usize) -> Vec<Value> {
        if let Turn::User(prompt) = &*self.turns[turn] { prompt.actions.clone() } else { Vec::new() }
    }

    pub fn restore_actions(&mut self, actions: Vec<Value>) {
        self.actions = actions.into();
    }

    pub fn reply(&mut self, reply: &v1::ReplyFinished) {
        if reply.text.trim().is_empty() && reply.calls.is_empty() {
            return;
        }
        let calls = reply.calls.iter().map(|call| ModelCall {
            id: call.id.clone(),
            name: call.name.clone(),
            arguments: if call.invalid.is_empty() {
                Ok(call.arguments.value().clone())
            } else {
                Err(call.invalid.clone())
            },
        });
        let (text, native) = (reply.text.clone(), reply.native.value().clone());
        self.push(Turn::Assistant(Reply { text, calls: calls.collect(), native, ..Reply::default() }));
        self.awaited = reply.calls.iter().map(|call| (call.clone(), None)).collect();
    }

    /// The user read this much before the run ended, and may refer to it.
    pub fn partial_reply(&mut self, text: String) {
        if !text.trim().is_empty() {
            self.push(Turn::Assistant(Reply { text, ..Reply::default() }));
        }
    }

    /// For a retry. Only a run that did not complete has one, so an answer at the end is not whole.
    pub fn forget_partial_reply(&mut self) {
        self.turns.pop_if(|turn| matches!(&**turn, Turn::Assistant(reply) if reply.calls.is_empty()));
    }

    pub fn answer(&mut self, answer: &v1::CallAnswered) {
        let Some((_, slot)) = self.awaited.get_mut(answer.index as usize) else { return };
        *slot = Some(answer.clone());
        if self.awaited.iter().all(|(_, answer)| answer.is_some()) {
            let results = self.awaited.drain(..).filter_map(|(call, answer)| {
                let v1::CallAnswered { ok, content, .. } = answer?;
                Some(CallResult { call_id: call.id, name: call.name, ok, content })
            });
            let results = results.collect();
            self.push(Turn::Results(results));
        }
    }

    pub fn note_action(&mut self, call: &v1::ToolCall, result: &v1::ToolResult, timeline: &Timeline) {
        let brief = |value: &Value| match value.to_string() {
            text if text.len() > MAX_NOTE_BYTES => capped(text, MAX_NOTE_BYTES).into(),
            _ => value.clone(),
        };
        let mut note = json!({ "command": call.tool, "data": brief(call.args.value()), "ok": result.ok });
        if let Some(Body::Widget(widget)) = timeline.get(Kind::Widget, &call.widget_id) {
            note["widget"] = widget.widget.as_str().into();
            note["action"] = call.action_name.as_str().into();
        }
        match &result.error {
            Some(error) => note["error"] = brief(&json!({ "code": error.code, "message": error.message })),
            None if result.output.value().is_null() => {}
            None => note["output"] = brief(result.output.value()),
        }
        self.note(note);
    }

    /// The model did not take part, so it is told as something that happened.
    pub fn note_exchange(&mut self, message: &v1::Message) {
        let speaker = if message.role() == v1::message::Role::User { "user" } else { "human operator" };
        self.note(
            json!({ "handoffMessageFrom": speaker, "text": capped(message.content.clone(), MAX_NOTE_BYTES) }),
        );
    }

    fn note(&mut self, note: Value) {
        if self.actions.len() == MAX_NOTED_ACTIONS {
            self.actions.pop_front();
        }
        self.actions.push_back(note);
    }

    fn push(&mut self, turn: Turn) {
        self.turns.push(Arc::new(turn));
    }
}

/// Cuts `text` to `limit` bytes, and says so.
pub fn capped(mut text: String, limit: usize) -> String {
    let length = text.len();
    if length > limit {
        text.truncate(text.floor_char_boundary(limit));
        text += &format!("… [truncated: only the first {limit} of {length} bytes are shown]");
    }
    text
}
