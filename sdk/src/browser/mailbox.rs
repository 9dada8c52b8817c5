//! The runtime's side of js/src/overlay/mailbox.ts, which takes its notices and hands it a frame's texts.

use wasm_bindgen::prelude::*;

/// In bytes. A longer text is worth an allocation of its own.
const ROOM: usize = 4096;

#[wasm_bindgen]
extern "C" {
    pub type Mailbox;
    #[wasm_bindgen(method)]
    fn order(this: &Mailbox, memory: &JsValue, within: &str, key: &str, address: usize, room: usize);
    /// Takes the JSON of a list of notices.
    #[wasm_bindgen(method)]
    pub fn post(this: &Mailbox, notices: &str);
}

#[repr(C)]
pub struct Text {
    length: u16,
    bytes: [u8; ROOM],
}

impl Text {
    #[inline(always)]
    pub fn get(&self) -> &str {
        // SAFETY: the mailbox writes whole UTF-8 and its length, and nobody else writes.
        unsafe { str::from_utf8_unchecked(&self.bytes[..self.length.into()]) }
    }
}

/// Some members of an event, which the mailbox fills in before each `append`. A missing one is empty. The first
/// two end the `text` notice, which spares them the way back.
pub struct Texts<const COUNT: usize>(*mut [Text; COUNT]);

impl<const COUNT: usize> Texts<COUNT> {
    /// A path is the name of the frame's member that holds the text, or none, and then the text's own.
    pub fn order(mailbox: &Mailbox, paths: &[[&str; 2]; COUNT]) -> Self {
        // Never freed: each runtime has a memory of its own.
        let texts = Box::into_raw(Box::new([const { Text { length: 0, bytes: [0; ROOM] } }; COUNT]));
        for (index, [within, key]) in paths.iter().enumerate() {
            let address = texts.expose_provenance() + index * size_of::<Text>();
            mailbox.order(&wasm_bindgen::memory(), within, key, address, ROOM);
        }
        Self(texts)
    }

    pub fn get(&self) -> &[Text; COUNT] {
        // SAFETY: only the mailbox writes there, and never while Rust runs.
        unsafe { &*self.0 }
    }
}
