//! A frame from JavaScript as an input. Nearly all frames are text deltas, so those are read field by field,
//! with no JSON tree in between. Whatever is not plainly one takes the general way.

use chat_proto::v1::MessagePatch;
use js_sys::JSON;
use wasm_bindgen::prelude::*;

use super::json;
use crate::Input;

#[wasm_bindgen]
extern "C" {
    type Fields;
    #[wasm_bindgen(method, getter, js_name = uiEvent)]
    fn ui_event(this: &Fields) -> Option<Fields>;
    #[wasm_bindgen(method, getter)]
    fn payload(this: &Fields) -> Option<Fields>;
    #[wasm_bindgen(method, getter)]
    fn name(this: &Fields) -> JsValue;
    #[wasm_bindgen(method, getter)]
    fn mode(this: &Fields) -> JsValue;
    #[wasm_bindgen(method, getter)]
    fn id(this: &Fields) -> JsValue;
    #[wasm_bindgen(method, getter, js_name = textPatch)]
    fn text_patch(this: &Fields) -> JsValue;
    #[wasm_bindgen(method, getter, js_name = sessionId)]
    fn session_id(this: &Fields) -> JsValue;
    #[wasm_bindgen(method, getter, js_name = eventOrdinal)]
    fn event_ordinal(this: &Fields) -> JsValue;
}

// rustfmt drops the values, which Rust itself does not allow here.
#[rustfmt::skip]
#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(thread_local_v2, static_string)]
    static MESSAGE_PATCH: js_sys::JsString = "message.patch";
    #[wasm_bindgen(thread_local_v2, static_string)]
    static APPEND: js_sys::JsString = "append";
}

/// `is_translated` says that the integrator's code made it, or has seen it already.
pub fn input(stream: u32, frame: &JsValue, takes_deltas: bool, is_translated: bool) -> Input {
    if takes_deltas && let Some(delta) = delta(stream, frame.unchecked_ref()) {
        return delta;
    }
    // The integrator's objects may hold dates, functions and the like, which only `stringify` knows what to do with.
    let plain =
        if is_translated { JSON::stringify(frame).ok().and_then(|json| json::read(&json)) } else { None };
    Input::Frame {
        stream,
        frame: json::import(plain.as_ref().unwrap_or(frame)).unwrap_or_default(),
        is_translated,
    }
}

fn delta(stream: u32, frame: &Fields) -> Option<Input> {
    let event = frame.is_object().then(|| frame.ui_event())??;
    let payload = event.payload().filter(|_| MESSAGE_PATCH.with(|name| event.name() == ***name))?;
    let mode = payload.mode();
    if !mode.is_undefined() && APPEND.with(|append| mode != ***append) {
        return None;
    }
    Some(Input::Delta {
        stream,
        session: event.session_id().as_string().unwrap_or_default(),
        ordinal: event.event_ordinal().as_string()?.parse().ok()?,
        patch: MessagePatch {
            id: payload.id().as_string()?,
            text_patch: payload.text_patch().as_string()?,
            mode: 0,
        },
    })
}
