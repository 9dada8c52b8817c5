//! JSON by way of the browser's own parser and writer, which spares the page `serde_json`'s and their number tables.
//! A tree leaves WASM as one text, since a call for each value costs several times as much; the browser still
//! writes its numbers and escapes. Half a surrogate pair becomes U+FFFD as its string crosses into WASM.

use js_sys::{Array, Object};
use serde_json::{Map, Number, Value};
use wasm_bindgen::prelude::*;

/// As in `serde_json`, so that the page takes what the relay takes.
const MAX_DEPTH: u32 = 128;

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(catch, js_namespace = JSON, js_name = parse)]
    fn parse_text(json: &JsValue) -> Result<JsValue, JsValue>;
    #[wasm_bindgen(js_namespace = JSON, js_name = stringify)]
    fn number_text(number: f64) -> String;
    #[wasm_bindgen(js_namespace = JSON, js_name = stringify)]
    fn quoted(text: &str) -> String;

    type Members;
    #[wasm_bindgen(method, indexing_getter)]
    fn get(this: &Members, key: &JsValue) -> JsValue;
}

pub fn parse(json: &str) -> Option<Value> {
    import(&read(&json.into())?)
}

pub fn read(json: &JsValue) -> Option<JsValue> {
    parse_text(json).ok()
}

pub fn import(value: &JsValue) -> Option<Value> {
    import_within(value, MAX_DEPTH)
}

pub fn encode(value: &Value) -> String {
    let mut json = String::new();
    write(value, &mut json);
    json
}

fn import_within(value: &JsValue, depth: u32) -> Option<Value> {
    if let Some(text) = value.as_string() {
        return Some(Value::String(text));
    }
    if !value.is_object() {
        return Some(match value.as_f64() {
            Some(number) if number as i64 as f64 == number => Value::Number((number as i64).into()),
            Some(number) => Number::from_f64(number).map_or(Value::Null, Value::Number),
            None => value.as_bool().map_or(Value::Null, Value::Bool),
        });
    }
    let depth = depth.checked_sub(1)?;
    if Array::is_array(value) {
        let (source, mut items) = (value.unchecked_ref::<Array>(), Vec::new());
        for index in 0..source.length() {
            items.push(import_within(&source.get(index), depth)?);
        }
        return Some(Value::Array(items));
    }
    let keys = Object::keys(value.unchecked_ref::<Object>());
    let count = keys.length();
    let mut members = Map::with_capacity(count as usize);
    for index in 0..count {
        let key = keys.get(index);
        members.insert(key.as_string()?, import_within(&value.unchecked_ref::<Members>().get(&key), depth)?);
    }
    Some(Value::Object(members))
}

pub fn export(value: &Value) -> JsValue {
    read(&encode(value).into()).unwrap_or_default()
}

fn write(value: &Value, json: &mut String) {
    match value {
        Value::Null => json.push_str("null"),
        Value::Bool(flag) => json.push_str(if *flag { "true" } else { "false" }),
        Value::Number(number) => json.push_str(&number_text(number.as_f64().unwrap_or_default())),
        Value::String(text) => quote(text, json),
        Value::Array(items) => {
            json.push('[');
            for (index, item) in items.iter().enumerate() {
                json.push_str(if index == 0 { "" } else { "," });
                write(item, json);
            }
            json.push(']');
        }
        Value::Object(members) => {
            json.push('{');
            for (index, (key, member)) in members.iter().enumerate() {
                json.push_str(if index == 0 { "" } else { "," });
                quote(key, json);
                json.push(':');
                write(member, json);
            }
            json.push('}');
        }
    }
}

fn quote(text: &str, json: &mut String) {
    if text.bytes().any(|byte| matches!(byte, ..b' ' | b'"' | b'\\')) {
        return json.push_str(&quoted(text));
    }
    json.push('"');
    json.push_str(text);
    json.push('"');
}
