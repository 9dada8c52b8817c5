//! A frame from JavaScript. Nearly all frames are text deltas, so those are read as six texts, with no
//! allocation. Whatever is not plainly one takes the general way, as a JSON tree.

use js_sys::JSON;
use wasm_bindgen::prelude::*;

use super::json;
use super::mailbox::Text;
use crate::{Delta, Input};

/// The members of a `UiEventFrame` that [`delta`] needs. The mailbox expects this shape.
pub const DELTA_PATHS: [[&str; 2]; 6] = [
    ["", "eventOrdinal"],
    ["payload", "textPatch"],
    ["payload", "id"],
    ["payload", "mode"],
    ["", "name"],
    ["", "sessionId"],
];

pub fn input(stream: u32, frame: &JsValue, is_translated: bool) -> Input {
    // The integrator's objects may hold dates, functions and the like, which only `stringify` knows what to do with.
    let plain =
        if is_translated { JSON::stringify(frame).ok().and_then(|json| json::read(&json)) } else { None };
    Input::Frame {
        stream,
        frame: json::import(plain.as_ref().unwrap_or(frame)).unwrap_or_default(),
        is_translated,
    }
}

#[inline(always)]
pub fn delta(stream: u32, [ordinal, text, id, mode, name, session]: &[Text; 6]) -> Option<Delta<'_>> {
    let (ordinal, text) = (ordinal.get(), text.get());
    // A text that seems empty may be under its snake-case name. The facade gets the ordinal's very digits,
    // so they must be as Rust would write them.
    let is_plain = !text.is_empty() && matches!(ordinal.as_bytes(), [b'1'..=b'9', ..]);
    if !is_plain || name.get() != "message.patch" || !matches!(mode.get(), "append" | "") {
        return None;
    }
    Some(Delta { stream, session: session.get(), ordinal: ordinal.parse().ok()?, id: id.get(), text })
}
