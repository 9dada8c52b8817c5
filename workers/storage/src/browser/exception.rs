//! Browser exceptions as tool errors, and back.

use js_sys::Reflect;
use wasm_bindgen::JsValue;

use crate::{Code, Error};

impl From<JsValue> for Error {
    fn from(exception: JsValue) -> Self {
        let field = |name: &str| {
            Reflect::get(&exception, &name.into())
                .ok()
                .and_then(|value| value.as_string())
                .unwrap_or_default()
        };
        match field("name").as_str() {
            "NotFoundError" => Self::not_found(),
            // The last is what Safari throws for a file that is held.
            "NoModificationAllowedError" | "NotReadableError" | "InvalidStateError" => Self::in_use(),
            "QuotaExceededError" => Self::storage_full(),
            "TypeMismatchError" => {
                Self::new(Code::Conflict, "A file and a folder cannot have the same name.")
            }
            name => Self::new(Code::ToolFailed, format!("The browser refused: {name}: {}", field("message"))),
        }
    }
}

impl From<Error> for JsValue {
    fn from(error: Error) -> Self {
        serde_wasm_bindgen::to_value(&error).expect("an error is two strings")
    }
}

impl Error {
    pub fn not_found() -> Self {
        Self::new(Code::NotFound, "There is no such file or folder.")
    }

    pub(super) fn in_use() -> Self {
        Self::new(Code::Busy, "Another tab or worker is using this file. Try again when it is done.")
    }

    pub(super) fn storage_full() -> Self {
        Self::new(
            Code::StorageFull,
            "This site's storage is full, so nothing was changed. Remove some files.",
        )
    }
}
