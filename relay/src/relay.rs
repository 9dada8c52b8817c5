//! Puts the parts together, serves them, and shuts them down without cutting answers short.

use std::net::IpAddr;
use std::sync::{Arc, RwLock};
use std::time::Duration;

use axum::Router;
use tokio::net::TcpListener;
use tokio::sync::Notify;
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use crate::auth::VisitorTokens;
use crate::hub::{self, Rooms};
use crate::limits::Seats;
use crate::metrics::Metrics;
use crate::settings::Settings;
use crate::store::{Cluster, Store, StoreError};
use crate::tools::mcp::McpServers;
use crate::{Config, ConfigError, ServerTool, handoff, http, upkeep};

/// How long connections get to take their last frames.
const CLOSING_TIME: Duration = Duration::from_secs(2);

/// What every request and session can reach.
pub(crate) struct Shared {
    settings: RwLock<Arc<Settings>>,
    /// The tools that were given in code. They outlast a reload.
    functions: Vec<ServerTool>,
    mcp: McpServers,
    pub store: Box<dyn Store>,
    pub cluster: Option<Arc<dyn Cluster>>,
    pub visitors: VisitorTokens,
    pub rooms: Rooms,
    pub metrics: Metrics,
    pub sockets: Seats<IpAddr>,
    pub arriving_mebibytes: Seats<IpAddr>,
    pub snapshot_mebibytes: Seats<IpAddr>,
    /// By principal, and under `None` for all.
    pub runs: Seats<Option<String>>,
    pub deliveries_waiting: Notify,
    /// Rooms with work under way and open connections, for shutdown to wait on.
    pub busy_rooms: TaskTracker,
    pub connections: TaskTracker,
    /// No new answer starts.
    pub draining: CancellationToken,
    /// Rooms and streams end.
    pub closing: CancellationToken,
}

impl Shared {
    pub fn settings(&self) -> Arc<Settings> {
        self.settings.read().expect("no holder panics").clone()
    }

    /// Offers the tools that the MCP servers have now.
    fn adopt_mcp_tools(&self) {
        let mut settings = self.settings.write().expect("no holder panics");
        let next = Settings::new(settings.config.clone(), &self.functions, self.mcp.tools(), Some(&settings));
        *settings = Arc::new(next.expect("no MCP tool can spoil a config that is in force"));
    }

    async fn follow_mcp_tools(self: Arc<Self>) {
        loop {
            self.mcp.changed.notified().await;
            self.adopt_mcp_tools();
        }
    }
}

#[derive(Debug, thiserror::Error)]
pub enum StartError {
    #[error(transparent)]
    Config(#[from] ConfigError),
    #[error(transparent)]
    Store(#[from] StoreError),
}

pub struct Builder {
    config: Config,
    tools: Vec<ServerTool>,
}

impl Builder {
    pub fn tool(mut self, tool: ServerTool) -> Self {
        self.tools.push(tool);
        self
    }

    /// Opens the database, and migrates it if it is of an older format. Starts the MCP servers.
    pub async fn build(self) -> Result<Relay, StartError> {
        let settings = Arc::new(Settings::new(self.config, &self.tools, Vec::new(), None)?);
        let store = settings.config.database.open().await?;
        let mut candidate = vec![0; 32];
        getrandom::fill(&mut candidate).expect("the system has a source of randomness");
        let visitors = VisitorTokens::new(store.secret("visitor-tokens", candidate).await?);
        let mcp = McpServers::default();
        mcp.follow(&settings.config.mcp);
        mcp.tried().await;
        let shared = Arc::new(Shared {
            mcp,
            settings: RwLock::new(settings),
            functions: self.tools,
            cluster: store.cluster(),
            store,
            visitors,
            rooms: Rooms::default(),
            metrics: Metrics::default(),
            sockets: Seats::default(),
            arriving_mebibytes: Seats::default(),
            snapshot_mebibytes: Seats::default(),
            runs: Seats::default(),
            deliveries_waiting: Notify::new(),
            busy_rooms: TaskTracker::new(),
            connections: TaskTracker::new(),
            draining: CancellationToken::new(),
            closing: CancellationToken::new(),
        });
        shared.adopt_mcp_tools();
        Ok(Relay(shared))
    }
}

#[derive(Clone)]
pub struct Relay(Arc<Shared>);

impl Relay {
    pub fn builder(config: Config) -> Builder {
        Builder { config, tools: Vec::new() }
    }

    /// Puts a new config in force, with sockets and running answers left as they are. After an error the
    /// old one stays.
    pub fn reload(&self, config: Config) -> Result<(), ConfigError> {
        let mut settings = self.0.settings.write().expect("no holder panics");
        settings.config.check_reloadable_as(&config)?;
        // No server is started or stopped for a config that would be refused.
        Settings::new(config.clone(), &self.0.functions, Vec::new(), Some(&settings))?;
        self.0.mcp.follow(&config.mcp);
        *settings = Arc::new(Settings::new(config, &self.0.functions, self.0.mcp.tools(), Some(&settings))?);
        Ok(())
    }

    /// Serves the relay's routes beside `others`. When `shutdown` resolves, running answers get
    /// `drain_seconds` to finish; then it returns.
    pub async fn serve(
        self,
        listener: TcpListener,
        others: Router,
        shutdown: impl Future<Output = ()>,
    ) -> std::io::Result<()> {
        let shared = self.0;
        tracing::info!("listening on http://{}/assistant", listener.local_addr()?);
        let mut background = JoinSet::new();
        background.spawn(http::accept_forever(shared.clone(), listener, others));
        background.spawn(hub::peers::follow_forever(shared.clone()));
        background.spawn(handoff::deliver_forever(shared.clone()));
        background.spawn(shared.clone().follow_mcp_tools());
        background.spawn(upkeep::run_forever(shared.clone()));

        shutdown.await;
        tracing::info!(answers = shared.busy_rooms.len(), "shutting down");
        shared.draining.cancel();
        shared.busy_rooms.close();
        if tokio::time::timeout(shared.settings().config.drain, shared.busy_rooms.wait()).await.is_err() {
            tracing::warn!(
                answers = shared.busy_rooms.len(),
                "some answers were cut short; visitors can retry them"
            );
        }
        background.shutdown().await;
        shared.closing.cancel();
        shared.connections.close();
        tokio::time::timeout(CLOSING_TIME, shared.connections.wait()).await.ok();
        tokio::join!(shared.store.close(), shared.mcp.close());
        Ok(())
    }
}

/// Resolves on Ctrl-C or SIGTERM.
pub fn shutdown_signal() -> impl Future<Output = ()> {
    // Registered before the first poll, so that a signal just after start-up is not missed.
    #[cfg(unix)]
    let mut terminate = tokio::signal::unix::signal(tokio::signal::unix::SignalKind::terminate())
        .expect("SIGTERM can be handled");
    #[cfg(windows)]
    let mut terminate = tokio::signal::windows::ctrl_close().expect("closing the console can be handled");
    async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = tokio::signal::ctrl_c() => {}
        }
    }
}
