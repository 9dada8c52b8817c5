//! Tasks on text, given directly or read from OPFS. All but `browser` is pure.

#[cfg(target_arch = "wasm32")]
mod browser;
pub mod grep;
pub mod tokenize;
pub mod transcode;
