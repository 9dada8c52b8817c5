//! Reading files. A `File` is a snapshot that locks nothing: if its file has changed since, reading is `Busy`.

use std::ops::Range;

use js_sys::{Date, Uint8Array};
use wasm_bindgen_futures::JsFuture;
use web_sys::{Blob, File};

use crate::{Code, Error, Result, Stamp};

const MAX_WHOLE_MB: u64 = 64;

pub async fn read_bytes(blob: &Blob) -> Result<Vec<u8>> {
    match JsFuture::from(blob.array_buffer()).await.map_err(Error::from) {
        // Chromium says this of a file that is being replaced, too. Only looking for it again can tell.
        Err(error) if error.code == Code::NotFound => Err(Error::in_use()),
        buffer => Ok(Uint8Array::new(&buffer?).to_vec()),
    }
}

/// The part of `range` that the blob has.
pub async fn read_range(blob: &Blob, range: Range<u64>) -> Result<Vec<u8>> {
    read_bytes(&blob.slice_with_f64_and_f64(range.start as f64, range.end as f64)?).await
}

/// For work that needs all of a user's file in memory at once.
pub async fn read_whole(blob: &Blob) -> Result<Vec<u8>> {
    check_whole_size(blob.size() as u64)?;
    read_bytes(blob).await
}

pub fn check_whole_size(bytes: u64) -> Result<()> {
    if bytes > MAX_WHOLE_MB << 20 {
        let message = format!("This needs all of the text in memory, which is limited to {MAX_WHOLE_MB} MB.");
        return Err(Error::new(Code::TooLarge, message));
    }
    Ok(())
}

impl Stamp {
    pub fn of(file: &File) -> Self {
        Self { size: file.size() as u64, modified: file.last_modified() as u64 }
    }

    pub fn is_settled(self) -> bool {
        self.is_settled_at(Date::now() as u64)
    }
}
