//! Logs go to standard error, and hold neither message text nor secrets.

use std::io::IsTerminal;

use tracing::Level;
use tracing_subscriber::filter::{EnvFilter, LevelFilter, filter_fn};
use tracing_subscriber::prelude::*;

#[derive(Clone, Copy, Default, PartialEq, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum LogFormat {
    #[default]
    Text,
    Json,
}

/// `RUST_LOG` sets the level, `info` by default.
pub fn init_logs() {
    init_logs_as(LogFormat::Text);
}

pub fn init_logs_as(format: LogFormat) {
    let level = EnvFilter::builder().with_default_directive(LevelFilter::INFO.into()).from_env_lossy();
    // Libraries log whole requests and frames, some of them at `warn`, so no level lets them through.
    let own = filter_fn(|event| {
        event.target().starts_with("chat_")
            || (event.target().starts_with("axum") && *event.level() == Level::ERROR)
    });
    let lines = tracing_subscriber::fmt::layer().with_writer(std::io::stderr);
    let lines = match format {
        LogFormat::Text => lines.with_ansi(std::io::stderr().is_terminal()).boxed(),
        LogFormat::Json => lines.json().flatten_event(true).with_span_list(false).boxed(),
    };
    // A program that embeds the relay may have set up its own.
    tracing_subscriber::registry().with(level).with(lines.with_filter(own)).try_init().ok();
}
