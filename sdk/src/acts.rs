//! Widget actions whose outcome this page awaits, and the joining of double clicks.

use chat_proto::OptionalJson;
use chat_proto::v1::{Failure, ToolResult};
use serde_json::Value;

use crate::Millis;
use crate::output::Output;

/// The longest gap that operating systems take for a double click by default.
const DOUBLE_CLICK: Millis = 500;

pub struct Act {
    /// The command's id, which is also that of the call that it becomes.
    pub id: String,
    /// The relay's head after it took the command.
    pub accepted: Option<u64>,
    /// The command's payload as text: equal for the same action with the same data.
    signature: String,
    joined: Vec<String>,
    since: Millis,
    outcome: Option<Result<Value, Failure>>,
}

#[derive(Default)]
pub struct Acts(pub Vec<Act>);

impl Acts {
    /// Returns false if `id` joined an equal act, so that nothing is to be sent.
    pub fn begin(&mut self, id: &str, signature: String, out: &mut Output) -> bool {
        self.0.retain(|act| act.outcome.is_none() || out.now < act.since + DOUBLE_CLICK);
        let repeats = |act: &&mut Act| act.signature == signature && !matches!(act.outcome, Some(Err(_)));
        if let Some(act) = self.0.iter_mut().find(repeats) {
            match &act.outcome {
                Some(outcome) => report(id, outcome, out),
                None => act.joined.push(id.into()),
            }
            return false;
        }
        let joined = vec![id.into()];
        self.0.push(Act { id: id.into(), accepted: None, signature, joined, since: out.now, outcome: None });
        true
    }

    pub fn awaited(&mut self, id: &str) -> Option<&mut Act> {
        self.0.iter_mut().find(|act| act.id == id && act.outcome.is_none())
    }

    pub fn ended(&mut self, result: &ToolResult, out: &mut Output) {
        if let Some(act) = self.awaited(&result.id) {
            act.end(outcome_of(result), out);
        }
    }
}

impl Act {
    pub fn end(&mut self, outcome: Result<Value, Failure>, out: &mut Output) {
        for id in std::mem::take(&mut self.joined) {
            report(&id, &outcome, out);
        }
        self.outcome.get_or_insert(outcome);
    }
}

pub fn outcome_of(result: &ToolResult) -> Result<Value, Failure> {
    if result.ok { Ok(result.output.value().clone()) } else { Err(result.error.clone().unwrap_or_default()) }
}

pub fn report(id: &str, outcome: &Result<Value, Failure>, out: &mut Output) {
    match outcome {
        Ok(output) => out.resolve(id, output.clone()),
        Err(failure) => out.reject(id, failure),
    }
}
