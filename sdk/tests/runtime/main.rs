//! The runtime under a virtual clock, with the browser and the relay played in memory.

mod broker;
mod connection;
mod context;
mod event_stream;
mod frames;
mod host;
mod identity;
mod limits;
mod outbox;
mod page;
mod world;
