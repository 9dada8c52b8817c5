//! The stored index: for each file, the vectors of its passages. It holds none of their text.
//!
//! Files are spread over shards by path, so a change rewrites one shard and a search holds one at a time.
//! The index can always be rebuilt, so a shard that cannot be read counts as empty.

use std::collections::BTreeMap;

use chat_storage::Stamp;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh64::xxh64;

pub const SHARDS: usize = 32;
/// Raise it when the layout or the cutting of passages changes, or the vectors do by more than rounding.
const VERSION: u32 = 1;

#[derive(Default, Serialize, Deserialize)]
pub struct Shard {
    pub files: BTreeMap<String, IndexedFile>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct IndexedFile {
    /// The state of the file that `vectors` covers in full. `None` means that it must be read again.
    pub stamp: Option<Stamp>,
    /// By the `fingerprint` of a passage, so an edit keeps the vectors of the passages around it.
    pub vectors: BTreeMap<u64, Vec<f32>>,
    /// Why it has no passages, if it is not text.
    pub unreadable: Option<String>,
}

pub fn fingerprint(text: &str) -> u64 {
    xxh64(text.as_bytes(), 0)
}

pub fn shard_of(path: &str) -> usize {
    (fingerprint(path) % SHARDS as u64) as usize
}

impl Shard {
    /// Empty unless the bytes were written by this version for this model.
    pub fn decode(bytes: &[u8], model: &str) -> Self {
        match postcard::take_from_bytes::<(u32, &str)>(bytes) {
            Ok((header, rest)) if header == (VERSION, model) => {
                postcard::from_bytes(rest).unwrap_or_default()
            }
            _ => Self::default(),
        }
    }

    pub fn encode(&self, model: &str) -> Vec<u8> {
        postcard::to_allocvec(&(VERSION, model, self)).expect("maps and vectors of known length serialize")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shard_is_read_only_when_whole_and_of_the_same_version_and_model() {
        let file = IndexedFile { vectors: [(7, vec![0.5, -1.0])].into(), ..Default::default() };
        let mut bytes = Shard { files: [("/a.md".into(), file)].into() }.encode("full");
        assert_eq!(Shard::decode(&bytes, "full").files["/a.md"].vectors[&7], [0.5, -1.0]);

        assert!(Shard::decode(&bytes, "quantized").files.is_empty());
        for end in 0..bytes.len() {
            assert!(Shard::decode(&bytes[..end], "full").files.is_empty());
        }
        bytes[0] += 1;
        assert!(Shard::decode(&bytes, "full").files.is_empty());
    }
}
