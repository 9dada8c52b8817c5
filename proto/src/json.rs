//! Free-form JSON: how it is parsed at a boundary, and how it sits in a protobuf message.

use prost::bytes::{Buf, BufMut};
use prost::encoding::{DecodeContext, WireType};
use prost_types::value::Kind;
use serde_json::Value;

/// Parses JSON from outside. Half a surrogate pair, which `JSON.stringify` writes for a string that was
/// cut inside an emoji, becomes U+FFFD.
pub fn parse(text: &str) -> Result<Value, serde_json::Error> {
    serde_json::from_slice(text.as_bytes()).or_else(|_| serde_json::from_slice(&mend_surrogates(text)))
}

fn mend_surrogates(text: &str) -> Vec<u8> {
    let mut bytes = text.as_bytes().to_vec();
    let half = |bytes: &[u8]| match bytes {
        [b'\\', b'u', b'd' | b'D', b'8' | b'9' | b'a' | b'b' | b'A' | b'B', _, _, ..] => Some(Half::High),
        [b'\\', b'u', b'd' | b'D', b'c'..=b'f' | b'C'..=b'F', _, _, ..] => Some(Half::Low),
        _ => None,
    };
    let mut at = 0;
    while at < bytes.len() {
        at += match half(&bytes[at..]) {
            Some(Half::High) if half(&bytes[at + 6..]) == Some(Half::Low) => 12,
            Some(_) => {
                bytes[at + 2..at + 6].copy_from_slice(b"fffd");
                6
            }
            None if bytes[at] == b'\\' => 2,
            None => 1,
        };
    }
    bytes
}

#[derive(PartialEq)]
enum Half {
    High,
    Low,
}

/// A `google.protobuf.Value` field, held as JSON so that key order and whole numbers survive.
/// A `google.protobuf.Any` is held as the object that protobuf-JSON writes for it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Json(pub Value);

impl Json {
    /// The field for `value`: absent if it is null.
    pub fn field(value: Value) -> Option<Self> {
        (!value.is_null()).then_some(Self(value))
    }
}

/// Reads an absent field as null.
pub trait OptionalJson {
    fn value(&self) -> &Value;
    fn into_value(self) -> Value;
}

impl OptionalJson for Option<Json> {
    fn value(&self) -> &Value {
        self.as_ref().map_or(&Value::Null, |json| &json.0)
    }

    fn into_value(self) -> Value {
        self.map_or(Value::Null, |json| json.0)
    }
}

/// Prost asks this of every field type. Both the wire and the store use protobuf-JSON.
impl prost::Message for Json {
    fn encode_raw(&self, buffer: &mut impl BufMut) {
        to_protobuf(&self.0).encode_raw(buffer);
    }

    fn merge_field(
        &mut self,
        tag: u32,
        wire_type: WireType,
        buffer: &mut impl Buf,
        context: DecodeContext,
    ) -> Result<(), prost::DecodeError> {
        let mut merged = to_protobuf(&self.0);
        merged.merge_field(tag, wire_type, buffer, context)?;
        self.0 = from_protobuf(merged);
        Ok(())
    }

    fn encoded_len(&self) -> usize {
        to_protobuf(&self.0).encoded_len()
    }

    fn clear(&mut self) {
        self.0 = Value::Null;
    }
}

fn to_protobuf(value: &Value) -> prost_types::Value {
    match value {
        Value::Null => Kind::NullValue(0).into(),
        Value::Bool(flag) => (*flag).into(),
        Value::Number(number) => number.as_f64().unwrap_or_default().into(),
        Value::String(text) => text.as_str().into(),
        Value::Array(items) => items.iter().map(to_protobuf).collect::<Vec<_>>().into(),
        Value::Object(members) => {
            let fields = members.iter().map(|(key, member)| (key.clone(), to_protobuf(member))).collect();
            Kind::StructValue(prost_types::Struct { fields }).into()
        }
    }
}

fn from_protobuf(value: prost_types::Value) -> Value {
    match value.kind {
        None | Some(Kind::NullValue(_)) => Value::Null,
        Some(Kind::BoolValue(flag)) => flag.into(),
        Some(Kind::NumberValue(number)) => number.into(),
        Some(Kind::StringValue(text)) => text.into(),
        Some(Kind::ListValue(list)) => list.values.into_iter().map(from_protobuf).collect(),
        Some(Kind::StructValue(object)) => {
            object.fields.into_iter().map(|(key, member)| (key, from_protobuf(member))).collect()
        }
    }
}
