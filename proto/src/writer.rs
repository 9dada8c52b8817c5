//! Writes the fields of a message as protobuf-JSON: into a tree, or straight into text.

use serde_json::{Map, Value};

use crate::{Json, Wire};

pub trait Writer {
    fn value(&mut self, key: &str, value: Value);
    fn json(&mut self, key: &str, json: Option<&Json>);
    fn string(&mut self, key: &str, text: &str);
    fn message<T: Wire>(&mut self, key: &str, message: Option<&T>);
    fn messages<T: Wire>(&mut self, key: &str, messages: &[T]);

    fn strings(&mut self, key: &str, texts: &[String]) {
        self.value(key, texts.into());
    }

    fn boolean(&mut self, key: &str, flag: bool) {
        self.value(key, flag.into());
    }

    fn uint32(&mut self, key: &str, number: u32) {
        self.value(key, number.into());
    }

    fn uint64(&mut self, key: &str, number: u64) {
        self.value(key, number.to_string().into());
    }

    fn choice(&mut self, key: &str, number: i32, choices: &[&str]) {
        match choices.get(number as usize) {
            Some(name) => self.string(key, name),
            None => self.value(key, number.into()),
        }
    }

    /// The fields of a `google.protobuf.Any` that holds the message.
    fn any<T: Wire>(&mut self, message: &T)
    where
        Self: Sized,
    {
        self.string("@type", T::TYPE_URL);
        message.write(self);
    }
}

impl Writer for Map<String, Value> {
    fn value(&mut self, key: &str, value: Value) {
        self.insert(key.into(), value);
    }

    fn json(&mut self, key: &str, json: Option<&Json>) {
        if let Some(json) = json {
            self.value(key, json.0.clone());
        }
    }

    fn string(&mut self, key: &str, text: &str) {
        self.value(key, text.into());
    }

    fn message<T: Wire>(&mut self, key: &str, message: Option<&T>) {
        if let Some(message) = message {
            self.value(key, message.to_json());
        }
    }

    fn messages<T: Wire>(&mut self, key: &str, messages: &[T]) {
        self.value(key, messages.iter().map(T::to_json).collect());
    }
}

/// For the relay, where a tree would cost more than the rest of a delta's work.
pub(crate) struct Text(Vec<u8>);

const INFALLIBLE: &str = "JSON is UTF-8, and a vector takes any write";

impl Text {
    pub fn of_object(fields: impl FnOnce(&mut Self)) -> String {
        let mut text = Self(Vec::with_capacity(256));
        text.enclosed(*b"{}", fields);
        String::from_utf8(text.0).expect(INFALLIBLE)
    }

    pub fn object(&mut self, key: &str, fields: impl FnOnce(&mut Self)) {
        self.key(key).enclosed(*b"{}", fields);
    }

    fn enclosed(&mut self, [open, close]: [u8; 2], members: impl FnOnce(&mut Self)) {
        self.0.push(open);
        members(self);
        self.0.push(close);
    }

    fn next_member(&mut self) -> &mut Self {
        if !matches!(self.0.last(), Some(b'{' | b'[')) {
            self.0.push(b',');
        }
        self
    }

    /// Keys are field names, which need no escapes.
    fn key(&mut self, key: &str) -> &mut Self {
        self.next_member().enclosed(*b"\"\"", |text| text.0.extend_from_slice(key.as_bytes()));
        self.0.push(b':');
        self
    }
}

impl Writer for Text {
    fn value(&mut self, key: &str, value: Value) {
        self.json(key, Some(&Json(value)));
    }

    fn json(&mut self, key: &str, json: Option<&Json>) {
        if let Some(json) = json {
            serde_json::to_writer(&mut self.key(key).0, &json.0).expect(INFALLIBLE);
        }
    }

    fn string(&mut self, key: &str, text: &str) {
        serde_json::to_writer(&mut self.key(key).0, text).expect(INFALLIBLE);
    }

    fn message<T: Wire>(&mut self, key: &str, message: Option<&T>) {
        if let Some(message) = message {
            self.object(key, |fields| message.write(fields));
        }
    }

    fn messages<T: Wire>(&mut self, key: &str, messages: &[T]) {
        self.key(key).enclosed(*b"[]", |list| {
            for message in messages {
                list.next_member().enclosed(*b"{}", |fields| message.write(fields));
            }
        });
    }
}
