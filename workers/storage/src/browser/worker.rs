//! A call from the page, and what goes back.

use js_sys::Function;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use wasm_bindgen::JsValue;

use crate::{Code, Error, Result};

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Caller {
    Model,
    Host,
}

#[derive(Deserialize)]
pub struct Request {
    pub op: String,
    pub root: String,
    pub caller: Caller,
    #[serde(default)]
    pub args: Value,
}

impl Request {
    pub fn parse(request: JsValue) -> Result<Self> {
        let mut request: Self = serde_wasm_bindgen::from_value(request)
            .map_err(|error| Error::invalid(format!("The arguments are not JSON: {error}")))?;
        // JavaScript says `undefined`, and some models `null`, for an argument that is left out.
        match &mut request.args {
            Value::Object(args) => args.retain(|_, value| !value.is_null()),
            Value::Null => request.args = json!({}),
            _ => {}
        }
        Ok(request)
    }

    pub fn args<T: DeserializeOwned>(&self) -> Result<T> {
        T::deserialize(&self.args)
            .map_err(|error| Error::invalid(format!("Bad arguments for {}: {error}", self.op)))
    }
}

pub fn reply(output: &impl Serialize) -> Result<JsValue> {
    output
        .serialize(&serde_wasm_bindgen::Serializer::json_compatible())
        .map_err(|error| Error::new(Code::ToolFailed, error.to_string()))
}

pub fn report(progress: &Function, message: &str, done: usize, total: usize) {
    if let Ok(step) = reply(&json!({ "message": message, "done": done, "total": total })) {
        // Progress is a courtesy: the work goes on without it.
        let _ = progress.call1(&JsValue::NULL, &step);
    }
}
