//! The overlay's runtime: every decision that a page makes about its conversation.
//!
//! [`Runtime`] joins pure state machines. It takes an [`Input`] and the time, and gives back [`Effect`]s
//! for a driver and notices for the JavaScript facade. It never calls out, so the integrator's code
//! never runs while Rust holds state. The `browser` module is the driver that ships; tests bring their own.

mod acts;
mod broker;
#[cfg(target_arch = "wasm32")]
mod browser;
mod config;
mod connection;
mod context;
mod effect;
mod event_stream;
mod fields;
mod identity;
mod instance;
mod outbox;
mod output;
mod registry;
mod runtime;
mod store;

pub use config::Config;
pub use effect::{Channel, Delta, Effect, Input, Millis, Reply, Route};
pub use event_stream::EventStream;
pub use runtime::Runtime;
