//! Turns a tool's arguments into widget patches while they stream.
//!
//! The parser resumes where it stopped, so each byte is read once. It holds only what has not been sent yet.
//! Strings, arrays and objects are sent as they grow; numbers, literals and names only when they are whole, so
//! a price never shows as `1`, then `19`, then `199`.

use chat_proto::Json;
use chat_proto::v1::PatchOperation;
use chat_proto::v1::patch_operation::Op;
use serde_json::{Map, Value};

/// As deep as a patch's path may go.
const MAX_DEPTH: usize = 64;
/// Each operation repeats its path, so long names would make the output grow faster than the input.
const MAX_PATH_BYTES: usize = 2048;

/// Yields operations for props that start as `{}`. From the first sign that the text is not a JSON object, or
/// is past a limit, it yields nothing more: judging the finished arguments is the caller's job.
#[derive(Default)]
pub struct PartialJson {
    state: State,
    /// The containers that are open, outermost first.
    open: Vec<Container>,
    /// The JSON Pointer of the innermost container, or of its member or item while that is being read.
    path: String,
    /// The unsent part of the string, name, number or literal that is being read.
    text: String,
    /// An escape sequence that is not whole yet.
    escape: String,
    /// Whether the string that is being read is already in the props.
    text_is_sent: bool,
    operations: Vec<PatchOperation>,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum State {
    #[default]
    Start,
    NameOrEnd,
    Name,
    InName,
    Colon,
    ValueOrEnd,
    Value,
    InString,
    /// In a number, `true`, `false` or `null`.
    InScalar,
    CommaOrEnd,
    /// After the closing brace, or after an error.
    Quiet,
}

struct Container {
    is_array: bool,
    /// The contents, if the container began in this push. Otherwise it is in the props already.
    unsent: Option<Value>,
    /// The name of the member that is being read.
    name: String,
    length: usize,
    path_length: usize,
}

impl PartialJson {
    pub fn push(&mut self, fragment: &str) -> Vec<PatchOperation> {
        for character in fragment.chars() {
            if self.read(character).is_none() {
                self.state = State::Quiet;
                break;
            }
        }
        if self.state != State::Quiet {
            self.flush();
        }
        std::mem::take(&mut self.operations)
    }

    /// `None` if the character cannot come here.
    fn read(&mut self, character: char) -> Option<()> {
        match (self.state, character) {
            (State::InName | State::InString, _) => self.read_quoted(character)?,
            (State::InScalar, ',' | ']' | '}' | ' ' | '\t' | '\n' | '\r') => {
                let scalar = serde_json::from_str(&std::mem::take(&mut self.text)).ok()?;
                self.end_value(Some(scalar));
                self.read(character)?;
            }
            (State::InScalar, _) => self.text.push(character),
            (_, ' ' | '\t' | '\n' | '\r') => {}
            (State::Start, '{') => self.begin_container(false, None)?,
            (State::NameOrEnd | State::Name, '"') => self.state = State::InName,
            (State::Colon, ':') => self.state = State::Value,
            (State::NameOrEnd | State::CommaOrEnd, '}') => self.end_container(false)?,
            (State::ValueOrEnd | State::CommaOrEnd, ']') => self.end_container(true)?,
            (State::CommaOrEnd, ',') => {
                self.state = if self.open.last()?.is_array { State::Value } else { State::Name };
            }
            (State::ValueOrEnd | State::Value, _) => self.begin_value(character)?,
            _ => return None,
        }
        Some(())
    }

    fn read_quoted(&mut self, character: char) -> Option<()> {
        if character == '\\' || !self.escape.is_empty() {
            self.escape.push(character);
            let length = match self.escape.as_bytes() {
                // The first half of a surrogate pair waits for the second.
                [_, b'u', b'd' | b'D', b'8' | b'9' | b'a' | b'b' | b'A' | b'B', ..] => 12,
                [_, b'u', ..] => 6,
                _ => 2,
            };
            if self.escape.len() >= length {
                self.text.push(serde_json::from_str(&format!("\"{}\"", self.escape)).ok()?);
                self.escape.clear();
            }
        } else if character < ' ' {
            return None;
        } else if character != '"' {
            self.text.push(character);
        } else if self.state == State::InName {
            self.open.last_mut()?.name = std::mem::take(&mut self.text);
            self.state = State::Colon;
        } else {
            let unsent = self.take_string();
            self.end_value(unsent);
        }
        Some(())
    }

    fn begin_value(&mut self, first: char) -> Option<()> {
        let parent = self.open.last()?;
        let step = match parent.is_array {
            true => parent.length.to_string(),
            false => parent.name.replace('~', "~0").replace('/', "~1"),
        };
        self.path.push('/');
        self.path.push_str(&step);
        if self.path.len() > MAX_PATH_BYTES {
            return None;
        }
        match first {
            '{' => self.begin_container(false, Some(Map::new().into()))?,
            '[' => self.begin_container(true, Some(Value::Array(Vec::new())))?,
            '"' => (self.state, self.text_is_sent) = (State::InString, false),
            '-' | '0'..='9' | 't' | 'f' | 'n' => {
                self.text.push(first);
                self.state = State::InScalar;
            }
            _ => return None,
        }
        Some(())
    }

    fn begin_container(&mut self, is_array: bool, unsent: Option<Value>) -> Option<()> {
        self.open.push(Container {
            is_array,
            unsent,
            name: String::new(),
            length: 0,
            path_length: self.path.len(),
        });
        self.state = if is_array { State::ValueOrEnd } else { State::NameOrEnd };
        (self.open.len() <= MAX_DEPTH).then_some(())
    }

    fn end_container(&mut self, is_array: bool) -> Option<()> {
        let container = self.open.pop().filter(|container| container.is_array == is_array)?;
        self.end_value(container.unsent);
        Some(())
    }

    fn end_value(&mut self, unsent: Option<Value>) {
        if let Some(value) = unsent {
            self.place(self.open.len(), value, self.path.len());
        }
        self.state = State::Quiet;
        if let Some(parent) = self.open.last_mut() {
            parent.length += 1;
            self.path.truncate(parent.path_length);
            self.state = State::CommaOrEnd;
        }
    }

    /// The string so far if it is new. If it is in the props already, this sends what was added.
    fn take_string(&mut self) -> Option<Value> {
        let text = std::mem::take(&mut self.text);
        if !std::mem::replace(&mut self.text_is_sent, true) {
            return Some(text.into());
        }
        if !text.is_empty() {
            self.emit(Op::Append, self.path.len(), text.into());
        }
        None
    }

    /// Puts a new value into its parent if that is unsent too, and else sends it. `depth` counts the containers
    /// around it.
    fn place(&mut self, depth: usize, value: Value, path_length: usize) {
        let parent = &mut self.open[depth - 1];
        match &mut parent.unsent {
            Some(Value::Array(items)) => items.push(value),
            Some(Value::Object(members)) => drop(members.insert(parent.name.clone(), value)),
            _ => self.emit(Op::Set, path_length, value),
        }
    }

    /// Sends the values that began in this push and are still open, as one operation.
    fn flush(&mut self) {
        if self.state == State::InString
            && let Some(text) = self.take_string()
        {
            self.place(self.open.len(), text, self.path.len());
        }
        for depth in (1..self.open.len()).rev() {
            let Some(contents) = self.open[depth].unsent.take() else { break };
            self.place(depth, contents, self.open[depth].path_length);
        }
    }

    fn emit(&mut self, op: Op, path_length: usize, value: Value) {
        let path = self.path[..path_length].to_owned();
        self.operations.push(PatchOperation { op: op.into(), path, value: Some(Json(value)) });
    }
}

#[cfg(test)]
mod tests;
