//! The embedding module with relaxed SIMD, which doubles its speed on 8-bit weights.
//!
//! A browser that lacks one instruction refuses a whole module, so this is a second one. As a crate of its
//! own, it does not overwrite the first in Cargo's cache.

pub use chat_embed::*;
