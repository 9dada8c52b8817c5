//! The `embed` and `search` tasks, in a WASM module of their own so that only their users fetch it.
//!
//! Everything outside `browser` is pure and tested natively.

#[cfg(target_arch = "wasm32")]
mod browser;
pub mod index;
pub mod model;
pub mod passages;
pub mod wordpiece;
