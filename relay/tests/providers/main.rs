//! Providers through their public trait, against canned bytes on loopback.

mod failures;
mod quirks;
mod recordings;
mod requests;
mod scripted;
mod server;
