//! The part that needs a web worker: OPFS, Web Locks and the calls from the page.

mod blob;
mod exception;
mod folder;
mod lock;
mod root;
pub mod worker;

pub use blob::{check_whole_size, read_bytes, read_range, read_whole};
pub use folder::{Content, Entry, Folder, SCRATCH_SUFFIX};
pub use lock::{Lock, patiently};
pub use root::{FoundFile, Root};
