//! The contract between the relay and the browser, compiled into both: wire types, the timeline fold
//! and the schema validator. It does no I/O.

pub mod attachments;
pub mod json;
pub mod patch;
pub mod schema;
mod timeline;
mod ui_event;
pub mod wire;
mod writer;

pub use json::{Json, OptionalJson};
pub use timeline::{Applied, Body, Entity, Kind, Timeline};
pub use ui_event::UiEvent;
pub use wire::{Wire, WireError};
pub use writer::Writer;

/// `sessionstream.v1`: the frames of a socket.
pub mod transport {
    include!(concat!(env!("OUT_DIR"), "/sessionstream.v1.rs"));
    include!(concat!(env!("OUT_DIR"), "/sessionstream.v1.wire.rs"));
}

/// `chatoverlay.v1`: commands, UI events, entities and canonical events.
#[allow(clippy::large_enum_variant, reason = "prost lays out the variants of a oneof")]
pub mod v1 {
    include!(concat!(env!("OUT_DIR"), "/chatoverlay.v1.rs"));
    include!(concat!(env!("OUT_DIR"), "/chatoverlay.v1.wire.rs"));
}
