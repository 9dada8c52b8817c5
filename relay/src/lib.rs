//! The Chat Overlay relay: it holds the conversations and the model keys, and decides what happens next.
//!
//! ```no_run
//! use chat_relay::{Config, Relay, ServerTool, ToolInput};
//! use serde_json::json;
//!
//! # async fn run() -> Result<(), Box<dyn std::error::Error>> {
//! let config = Config::load("relay.toml".as_ref())?;
//! let listener = tokio::net::TcpListener::bind(config.listen()).await?;
//! let hours = ServerTool::new("shop.hours", "Opening hours", json!({}), |_: ToolInput| async {
//!     Ok(json!({ "weekdays": "9:00 to 18:00" }))
//! })?;
//! let relay = Relay::builder(config).tool(hours.read_only()).build().await?;
//! relay.serve(listener, axum::Router::new(), chat_relay::shutdown_signal()).await?;
//! # Ok(())
//! # }
//! ```

mod attachments;
mod auth;
mod budget;
mod clock;
mod config;
mod declaration;
mod handoff;
mod http;
mod hub;
mod limits;
mod logs;
mod metrics;
mod outbound;
mod partial_json;
mod patterns;
mod profile;
pub mod provider;
mod refusal;
mod relay;
pub mod session;
mod settings;
pub mod store;
mod tools;
mod upkeep;

pub use config::{CONFIG_TEMPLATE, Config, ConfigError};
pub use logs::{LogFormat, init_logs, init_logs_as};
pub use profile::Profile;
pub use refusal::Refusal;
pub use relay::{Builder, Relay, StartError, shutdown_signal};
pub use tools::{InvalidTool, ServerTool, ToolError, ToolInput};
