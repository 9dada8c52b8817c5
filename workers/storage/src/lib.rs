//! What the worker modules share: paths that cannot leave their root, text decoding, and OPFS.
//!
//! Everything outside `browser` is pure and tested natively.

#[cfg(target_arch = "wasm32")]
mod browser;
mod error;
mod path;
mod stamp;
pub mod text;

#[cfg(target_arch = "wasm32")]
pub use browser::*;
pub use error::{Code, Error, Result};
pub use path::Path;
pub use stamp::Stamp;
