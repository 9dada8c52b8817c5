//! Protobuf-JSON for the generated messages.
//!
//! Output has lowerCamelCase keys, 64-bit integers as decimal strings, and every scalar, zero or not.
//! Input may also use snake_case keys and plain numbers. Unknown fields are ignored, so that peers can
//! add some; an unknown enum value is an error, since no default is safe for, say, a tool's visibility.

use std::fmt;

use serde_json::{Map, Value};

use crate::Json;
use crate::writer::{Text, Writer};

pub trait Wire: Sized {
    const TYPE_URL: &str;

    fn read(input: &mut Reader) -> Self;
    fn write(&self, output: &mut impl Writer);

    /// Null reads as the empty message.
    fn from_json(value: Value) -> Result<Self, WireError> {
        let mut input = Reader::new("", value);
        let message = Self::read(&mut input);
        input.error.map_or(Ok(message), Err)
    }

    fn to_json(&self) -> Value {
        let mut output = Map::new();
        self.write(&mut output);
        Value::Object(output)
    }

    fn to_text(&self) -> String {
        Text::of_object(|fields| self.write(fields))
    }

    /// The message as a `google.protobuf.Any`.
    fn to_any(&self) -> Json {
        let mut output = Map::new();
        output.any(self);
        Json(Value::Object(output))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WireError {
    /// Empty for the message itself.
    pub field: &'static str,
    pub expected: &'static str,
    /// The allowed values, for an enum.
    pub choices: &'static [&'static str],
}

impl WireError {
    pub fn message(&self) -> String {
        let field = if self.field.is_empty() { "the message" } else { self.field };
        let mut message = String::from(field) + " must be " + self.expected;
        // `join` would add half a kilobyte to the page.
        for (index, choice) in self.choices.iter().enumerate() {
            message = message + if index == 0 { "" } else { ", " } + choice;
        }
        message
    }
}

impl fmt::Display for WireError {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.message())
    }
}

impl std::error::Error for WireError {}

/// Hands out the fields of one object. It keeps the first error and goes on with defaults, which spares
/// every message an early return for each field.
pub struct Reader {
    fields: Map<String, Value>,
    error: Option<WireError>,
}

impl Reader {
    fn new(field: &'static str, value: Value) -> Self {
        let mut reader = Self { fields: Map::new(), error: None };
        match value {
            Value::Object(fields) => reader.fields = fields,
            Value::Null => {}
            _ => reader.fail(field, "an object"),
        }
        reader
    }

    fn fail(&mut self, field: &'static str, expected: &'static str) {
        self.error.get_or_insert(WireError { field, expected, choices: &[] });
    }

    fn take(&mut self, key: &str) -> Option<Value> {
        if let Some(value) = self.fields.get_mut(key) {
            return Some(value.take());
        }
        let same = |other: &str| {
            let letters = other.bytes().filter(|byte| *byte != b'_');
            other.len() > key.len() && letters.eq(key.bytes().map(|byte| byte.to_ascii_lowercase()))
        };
        self.fields.iter_mut().find(|(other, _)| same(other)).map(|(_, value)| value.take())
    }

    fn text(&mut self, key: &'static str, value: Value) -> String {
        match value {
            Value::String(text) => return text,
            Value::Null => {}
            _ => self.fail(key, "a string"),
        }
        String::new()
    }

    fn list(&mut self, key: &'static str) -> Vec<Value> {
        match self.take(key) {
            Some(Value::Array(items)) => return items,
            None | Some(Value::Null) => {}
            _ => self.fail(key, "a list"),
        }
        Vec::new()
    }

    fn nested<T: Wire>(&mut self, key: &'static str, value: Value) -> T {
        let mut inner = Self::new(key, value);
        let message = T::read(&mut inner);
        self.error = self.error.or(inner.error);
        message
    }

    pub(crate) fn string(&mut self, key: &'static str) -> String {
        let value = self.take(key).unwrap_or_default();
        self.text(key, value)
    }

    pub(crate) fn strings(&mut self, key: &'static str) -> Vec<String> {
        let mut texts = Vec::new();
        for item in self.list(key) {
            texts.push(self.text(key, item));
        }
        texts
    }

    pub(crate) fn boolean(&mut self, key: &'static str) -> bool {
        match self.take(key) {
            Some(Value::Bool(flag)) => return flag,
            None | Some(Value::Null) => {}
            _ => self.fail(key, "true or false"),
        }
        false
    }

    pub(crate) fn uint64(&mut self, key: &'static str) -> u64 {
        let number = match self.take(key) {
            None | Some(Value::Null) => Some(0),
            Some(Value::String(digits)) => digits.parse().ok(),
            Some(other) => other.as_u64(),
        };
        number.unwrap_or_else(|| {
            self.fail(key, "a whole number, not negative");
            0
        })
    }

    pub(crate) fn uint32(&mut self, key: &'static str) -> u32 {
        self.uint64(key).try_into().unwrap_or_else(|_| {
            self.fail(key, "below 2^32");
            0
        })
    }

    pub(crate) fn choice(&mut self, key: &'static str, choices: &'static [&'static str]) -> i32 {
        let index = match self.take(key) {
            None | Some(Value::Null) => Some(0),
            Some(Value::String(name)) => choices.iter().position(|choice| *choice == name),
            Some(other) => {
                other.as_u64().filter(|index| *index < choices.len() as u64).map(|index| index as usize)
            }
        };
        index.unwrap_or_else(|| {
            self.error.get_or_insert(WireError { field: key, expected: "one of ", choices });
            0
        }) as i32
    }

    pub(crate) fn json(&mut self, key: &'static str) -> Option<Json> {
        self.take(key).map(Json)
    }

    pub(crate) fn message<T: Wire>(&mut self, key: &'static str) -> Option<T> {
        let value = self.take(key).filter(|value| !value.is_null())?;
        Some(self.nested(key, value))
    }

    pub(crate) fn messages<T: Wire>(&mut self, key: &'static str) -> Vec<T> {
        let mut messages = Vec::new();
        for item in self.list(key) {
            messages.push(self.nested(key, item));
        }
        messages
    }
}
