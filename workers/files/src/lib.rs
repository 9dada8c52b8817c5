//! Lists, reads and changes the files under one OPFS folder.
//!
//! The modules here decide, and are pure; `browser` carries their decisions out.

#[cfg(target_arch = "wasm32")]
mod browser;
pub mod diff;
pub mod edit;
pub mod retention;
pub mod version;
pub mod window;
