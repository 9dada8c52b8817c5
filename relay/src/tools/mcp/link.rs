//! Keeps one MCP server connected, and its list of tools current.

use std::sync::Arc;
use std::time::{Duration, Instant};

use rmcp::model::Tool;
use rmcp::{Peer, RoleClient};
use serde_json::Value;
use tokio::sync::{Notify, watch};
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

use super::connect::{self, Client};
use super::{McpSettings, Transport, matches};
use crate::declaration::{self, MAX_DESCRIPTION_BYTES, shortened};

/// `npx` may have to download the server first.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(60);
const LIST_TIMEOUT: Duration = Duration::from_secs(30);
/// Listing also shows whether an HTTP server is still there.
const LIST_PERIOD: Duration = Duration::from_secs(60);
const MIN_PAUSE: Duration = Duration::from_millis(250);
const MAX_PAUSE: Duration = Duration::from_secs(15);
const MAX_PAGES: usize = 100;
/// Providers take 128 in a request.
const MAX_TOOLS: usize = 100;
const MAX_SCHEMA_BYTES: usize = 64 * 1024;

pub struct Link {
    pub settings: McpSettings,
    /// `None` while the server is down.
    pub peer: watch::Sender<Option<Peer<RoleClient>>>,
    /// The latest list, which outlasts its session.
    pub tools: watch::Sender<Vec<Listed>>,
    /// Asks for a new list, or while the server is down for a new attempt.
    pub recheck: Arc<Notify>,
    /// Set once the first attempt has an outcome.
    pub tried: CancellationToken,
    changed: Arc<Notify>,
}

/// A tool that is allowed, and fit for any provider.
pub struct Listed {
    pub name: String,
    pub own_name: String,
    pub description: String,
    pub input: Value,
    pub read_only: bool,
}

impl Link {
    pub fn new(settings: McpSettings, changed: Arc<Notify>) -> Self {
        let (peer, tools, recheck, tried) = Default::default();
        Self { settings, peer, tools, recheck, tried, changed }
    }

    pub async fn keep_connected(self: Arc<Self>, stop: CancellationToken) {
        let (mut pause, mut last_cause) = (MIN_PAUSE, String::new());
        loop {
            let started = Instant::now();
            let Some(cause) = self.hold_session(&stop, &mut last_cause).await else { return };
            self.tried.cancel();
            let cause = match &self.settings.transport {
                // The URL may hold a secret of its own.
                Transport::Http { url, .. } => cause.replace(url.as_str(), "…"),
                Transport::Child { .. } => cause,
            };
            if cause != last_cause {
                tracing::warn!(server = self.settings.name, cause, "an MCP server is unavailable");
                last_cause = cause;
            }
            pause = if started.elapsed() > MAX_PAUSE { MIN_PAUSE } else { (pause * 2).min(MAX_PAUSE) };
            let waiting = async {
                tokio::time::sleep(MIN_PAUSE).await;
                timeout(pause - MIN_PAUSE, self.recheck.notified()).await.ok();
            };
            stop.run_until_cancelled(waiting).await;
        }
    }

    /// Says why the session ended or never began, or `None` if it was stopped.
    async fn hold_session(&self, stop: &CancellationToken, last_cause: &mut String) -> Option<String> {
        let opening = connect::open(&self.settings.transport, Client { tools_changed: self.recheck.clone() });
        let session = match stop.run_until_cancelled(timeout(CONNECT_TIMEOUT, opening)).await? {
            Ok(Ok(session)) => session,
            Ok(Err(cause)) => return Some(cause),
            Err(_) => return Some("it did not answer the handshake".into()),
        };
        let (peer, hang_up) = (session.peer().clone(), session.cancellation_token());
        let mut ended = std::pin::pin!(futures::future::maybe_done(session.waiting()));
        let cause = tokio::select! {
            () = &mut ended => Some("it closed the connection".into()),
            cause = self.follow_tools(peer, last_cause) => Some(cause),
            () = stop.cancelled() => None,
        };
        self.peer.send_replace(None);
        hang_up.cancel();
        ended.await;
        cause
    }

    /// Returns when a listing fails.
    async fn follow_tools(&self, peer: Peer<RoleClient>, last_cause: &mut String) -> String {
        let mut known = None;
        loop {
            let tools = match timeout(LIST_TIMEOUT, peer.list_all_tools_with_max_pages(MAX_PAGES)).await {
                Ok(Ok(list)) => list.items,
                Ok(Err(error)) => return error.to_string(),
                Err(_) => return "it did not list its tools in time".into(),
            };
            if known.as_ref() != Some(&tools) {
                self.adopt(&tools);
                self.peer.send_replace(Some(peer.clone()));
                self.tried.cancel();
                last_cause.clear();
                known = Some(tools);
            }
            tokio::time::sleep(MIN_PAUSE).await;
            timeout(LIST_PERIOD, self.recheck.notified()).await.ok();
        }
    }

    fn adopt(&self, tools: &[Tool]) {
        let McpSettings { name: server, allowed, .. } = &self.settings;
        let mut usable = Vec::new();
        for tool in tools.iter().filter(|tool| matches(allowed, &tool.name)) {
            match self.check(tool, usable.len()) {
                Ok(listed) => usable.push(listed),
                Err(cause) => {
                    tracing::warn!(server, tool = shortened(&tool.name), cause, "an MCP tool is skipped")
                }
            }
        }
        for pattern in allowed.iter().filter(|pattern| !tools.iter().any(|tool| pattern.matches(&tool.name)))
        {
            tracing::warn!(server, %pattern, "the MCP server has no such tool");
        }
        let count = usable.len();
        self.tools.send_replace(usable);
        self.changed.notify_one();
        tracing::info!(server, tools = count, "an MCP server listed its tools");
    }

    fn check(&self, tool: &Tool, earlier: usize) -> Result<Listed, String> {
        let name = format!("{}.{}", self.settings.name, tool.name);
        let description = tool.description.as_deref().unwrap_or_default();
        let description = description[..description.floor_char_boundary(MAX_DESCRIPTION_BYTES)].to_owned();
        let input = Value::Object((*tool.input_schema).clone());
        if earlier == MAX_TOOLS {
            return Err(format!("a server may offer {MAX_TOOLS} tools; narrow its `tools`"));
        }
        if input.to_string().len() > MAX_SCHEMA_BYTES {
            return Err(format!("its schema is over {MAX_SCHEMA_BYTES} bytes"));
        }
        declaration::check_tool(&name, &description, &input)?;
        let read_only = match &self.settings.read_only {
            Some(patterns) => matches(patterns, &tool.name),
            None => tool.annotations.as_ref().and_then(|hints| hints.read_only_hint) == Some(true),
        };
        Ok(Listed { name, own_name: tool.name.to_string(), description, input, read_only })
    }
}
