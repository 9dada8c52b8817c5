//! Short ways to build and read JSON, written once so that the page does not carry a copy for each use.

use chat_proto::v1::Failure;
use serde_json::{Map, Value};

#[cfg(target_arch = "wasm32")]
pub use crate::browser::json::{encode, parse};

#[inline(never)]
pub fn text(text: &str) -> Value {
    Value::String(text.into())
}

/// Takes the values out of `members`.
#[inline(never)]
pub fn object(members: &mut [(&str, Value)]) -> Value {
    let mut object = Map::new();
    for (key, value) in members {
        object.insert((*key).into(), value.take());
    }
    Value::Object(object)
}

#[inline(never)]
pub fn join(parts: &[&str]) -> String {
    let mut joined = String::new();
    for part in parts {
        joined.push_str(part);
    }
    joined
}

#[cfg(not(target_arch = "wasm32"))]
pub fn encode(value: &Value) -> String {
    value.to_string()
}

#[cfg(not(target_arch = "wasm32"))]
pub fn parse(json: &str) -> Option<Value> {
    chat_proto::json::parse(json).ok()
}

/// Null if `json` is not JSON.
#[inline(never)]
pub fn decode(json: &str) -> Value {
    parse(json).unwrap_or_default()
}

#[inline(never)]
pub fn failure(code: &str, message: &[&str]) -> Failure {
    Failure { code: code.into(), message: join(message), retryable: false }
}

/// Reads members that may be missing or of another type, as that type's empty value.
pub trait Fields {
    fn member(&self, key: &str) -> &Value;
    fn take_member(&mut self, key: &str) -> Value;
    fn set_member(&mut self, key: &str, value: Value);
    fn items(&self) -> &[Value];

    fn text(&self, key: &str) -> &str {
        self.member(key).as_str().unwrap_or_default()
    }

    fn flag(&self, key: &str) -> bool {
        matches!(self.member(key), Value::Bool(true))
    }

    fn number(&self, key: &str) -> u64 {
        self.member(key).as_f64().unwrap_or_default() as u64
    }
}

impl Fields for Value {
    #[inline(never)]
    fn member(&self, key: &str) -> &Value {
        self.get(key).unwrap_or(&Value::Null)
    }

    #[inline(never)]
    fn take_member(&mut self, key: &str) -> Value {
        self.get_mut(key).map(Value::take).unwrap_or_default()
    }

    #[inline(never)]
    fn set_member(&mut self, key: &str, value: Value) {
        match self {
            Value::Object(members) => drop(members.insert(key.into(), value)),
            _ => *self = object(&mut [(key, value)]),
        }
    }

    fn items(&self) -> &[Value] {
        self.as_array().map_or(&[], Vec::as_slice)
    }
}
