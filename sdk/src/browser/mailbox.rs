//! The runtime's side of js/src/overlay/mailbox.ts, which takes its notices and hands it a frame's texts.

use wasm_bindgen::prelude::*;

/// In bytes. A longer text is worth an allocation of its own.
const ROOM: usize = 4096;

#[wasm_bindgen]
extern "C" {
    pub type Mailbox;
    #[wasm_bindgen(method)]
    fn order(this: &Mailbox, memory: &JsValue, within: &str, key: &str, address: usize, room: usize);
    /// Fills the [`Texts`]. A missing member is empty. False if one is no text, is too long, or has half a
    /// surrogate pair.
    #[wasm_bindgen(method)]
    pub fn copy(this: &Mailbox, frame: &JsValue) -> bool;
    /// Takes the JSON of a list of notices.
    #[wasm_bindgen(method)]
    pub fn post(this: &Mailbox, notices: &str);
    /// Posts a `text` notice that ends in the first two texts, which spares them the way back.
    #[wasm_bindgen(method, js_name = postText)]
    pub fn post_text(this: &Mailbox, index: usize);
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

/// Some members of a frame, fetched in one call and with no allocation. A mailbox serves one of these.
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
        // SAFETY: only `copy` writes there, and it never runs during a fold.
        unsafe { &*self.0 }
    }
}
