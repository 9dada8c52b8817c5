//! MCP servers as a source of server tools.
//!
//! Each server has a task that keeps it connected. Its tools stay on offer while it is down, and their
//! calls fail. A server that a reload removes lasts until its running calls have ended.

mod call;
mod connect;
mod link;

use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::sync::Notify;
use tokio_util::sync::{CancellationToken, DropGuard};
use tokio_util::task::TaskTracker;
use url::Url;
use wildmatch::WildMatch;

use self::link::Link;
use super::ServerTool;

/// How long the relay's start waits for the servers' tools.
const START_WAIT: Duration = Duration::from_secs(5);

#[derive(Clone, PartialEq)]
pub struct McpSettings {
    pub name: String,
    pub transport: Transport,
    /// Patterns over the server's own names.
    pub allowed: Vec<WildMatch>,
    /// If set, it replaces what the server says of its tools.
    pub read_only: Option<Vec<WildMatch>>,
    pub approval: Option<bool>,
    pub timeout: Duration,
    pub send_principal: bool,
    pub show_output: bool,
}

#[derive(Clone, PartialEq)]
pub enum Transport {
    Http { url: Url, token: Option<String> },
    Child { program: PathBuf, args: Vec<String>, folder: PathBuf, variables: Vec<(String, String)> },
}

impl McpSettings {
    /// A stand-in for a tool that this server may have but has not listed, so that a command for it fails
    /// and is not taken for one without a handler.
    pub fn stand_in(&self, name: &str) -> Option<ServerTool> {
        let own_name = name.strip_prefix(&self.name)?.strip_prefix('.')?;
        let tool = ServerTool::new(name, "Unavailable just now.", serde_json::Value::Null, |_| async {
            Err(call::unreachable())
        });
        tool.ok().filter(|_| matches(&self.allowed, own_name)).map(|tool| tool.approval(false))
    }
}

#[derive(Default)]
pub struct McpServers {
    servers: Mutex<Vec<Arc<Server>>>,
    /// Signalled when a server's tools have changed.
    pub changed: Arc<Notify>,
    tasks: TaskTracker,
    closing: CancellationToken,
}

struct Server {
    link: Arc<Link>,
    _disconnect: DropGuard,
}

impl McpServers {
    /// Keeps the servers whose settings are the same, and starts the new ones.
    pub fn follow(&self, wanted: &[McpSettings]) {
        let mut servers = self.servers.lock().expect("no holder panics");
        let keep_or_start = |settings: &McpSettings| {
            let kept = servers.iter().find(|server| server.link.settings == *settings);
            kept.cloned().unwrap_or_else(|| self.start(settings))
        };
        *servers = wanted.iter().map(keep_or_start).collect();
    }

    fn start(&self, settings: &McpSettings) -> Arc<Server> {
        let link = Arc::new(Link::new(settings.clone(), self.changed.clone()));
        let stop = self.closing.child_token();
        self.tasks.spawn(link.clone().keep_connected(stop.clone()));
        Arc::new(Server { link, _disconnect: stop.drop_guard() })
    }

    /// Resolves when each server has been tried once, or soon.
    pub async fn tried(&self) {
        let servers = self.servers.lock().expect("no holder panics").clone();
        let attempts = futures::future::join_all(servers.iter().map(|server| server.link.tried.cancelled()));
        tokio::time::timeout(START_WAIT, attempts).await.ok();
    }

    pub fn tools(&self) -> Vec<ServerTool> {
        let servers = self.servers.lock().expect("no holder panics");
        let tools_of = |server: &Arc<Server>| {
            let listed = server.link.tools.borrow();
            listed.iter().map(|tool| server.clone().offer(tool)).collect::<Vec<_>>()
        };
        servers.iter().flat_map(tools_of).collect()
    }

    /// Resolves once every child process has ended.
    pub async fn close(&self) {
        self.closing.cancel();
        self.tasks.close();
        self.tasks.wait().await;
    }
}

impl Server {
    fn offer(self: Arc<Self>, listed: &link::Listed) -> ServerTool {
        let (own_name, settings) = (listed.own_name.clone(), &self.link.settings);
        let (approval, timeout, shows_output) = (settings.approval, settings.timeout, settings.show_output);
        let run = move |input| {
            let (server, own_name) = (self.clone(), own_name.clone());
            async move { call::run(&server.link, own_name, input).await }
        };
        let tool = ServerTool::new(&listed.name, &listed.description, serde_json::Value::Null, run);
        let tool = tool.expect("it was checked when it was listed");
        let (input, read_only) = (listed.input.clone(), listed.read_only);
        ServerTool { input, read_only, shows_output, checks_own_arguments: true, approval, timeout, ..tool }
    }
}

fn matches(patterns: &[WildMatch], name: &str) -> bool {
    patterns.iter().any(|pattern| pattern.matches(name))
}
