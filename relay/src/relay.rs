//! Puts the parts together, serves them, and shuts them down without cutting answers short.

use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::serve::ListenerExt;
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;
use tokio_util::task::{AbortOnDropHandle, TaskTracker};

use crate::auth::VisitorTokens;
use crate::hub::Rooms;
use crate::limits::Seats;
use crate::settings::Settings;
use crate::store::{Sqlite, Store, StoreError};
use crate::{Config, ConfigError, ServerTool, http};

/// How long connections get to take their last frames.
const CLOSING_TIME: Duration = Duration::from_secs(2);

/// What every request and session can reach.
pub(crate) struct Shared {
    settings: Arc<Settings>,
    pub store: Box<dyn Store>,
    pub visitors: VisitorTokens,
    pub rooms: Rooms,
    pub sockets: Seats<IpAddr>,
    /// Rooms with work under way and open sockets, for shutdown to wait on.
    pub busy_rooms: TaskTracker,
    pub open_sockets: TaskTracker,
    /// No new answer starts.
    pub draining: CancellationToken,
    /// Rooms and streams end.
    pub closing: CancellationToken,
}

impl Shared {
    pub fn settings(&self) -> Arc<Settings> {
        self.settings.clone()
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

    /// Opens the database, and migrates it if it is of an older format.
    pub async fn build(self) -> Result<Relay, StartError> {
        let settings = Arc::new(Settings::new(self.config, &self.tools)?);
        let store = Box::new(Sqlite::open(&settings.config.database)?);
        let mut candidate = vec![0; 32];
        getrandom::fill(&mut candidate).expect("the system has a source of randomness");
        let visitors = VisitorTokens::new(&store.secret("visitor-tokens", candidate).await?);
        Ok(Relay(Arc::new(Shared {
            settings,
            store,
            visitors,
            rooms: Rooms::default(),
            sockets: Seats::default(),
            busy_rooms: TaskTracker::new(),
            open_sockets: TaskTracker::new(),
            draining: CancellationToken::new(),
            closing: CancellationToken::new(),
        })))
    }
}

pub struct Relay(Arc<Shared>);

impl Relay {
    pub fn builder(config: Config) -> Builder {
        Builder { config, tools: Vec::new() }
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
        let _upkeep = AbortOnDropHandle::new(tokio::spawn(upkeep(shared.clone())));
        // Frames are small, and each must leave at once.
        let listener = listener.tap_io(|socket| drop(socket.set_nodelay(true)));
        let routes = http::routes(&shared).merge(others).into_make_service_with_connect_info::<SocketAddr>();
        let server =
            axum::serve(listener, routes).with_graceful_shutdown(shared.closing.clone().cancelled_owned());
        let server = AbortOnDropHandle::new(tokio::spawn(server.into_future()));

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
        shared.closing.cancel();
        shared.open_sockets.close();
        tokio::time::timeout(CLOSING_TIME, async { tokio::join!(server, shared.open_sockets.wait()) })
            .await
            .ok();
        Ok(())
    }
}

async fn upkeep(shared: Arc<Shared>) {
    loop {
        tokio::time::sleep(Duration::from_secs(60)).await;
        shared.settings().forget_idle_keys();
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
