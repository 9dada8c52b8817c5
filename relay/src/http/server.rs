//! Accepts connections. `axum::serve` would wait for a request's headers for ever.

use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::extract::ConnectInfo;
use axum::serve::Listener;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::net::TcpListener;
use tower::ServiceExt;

use crate::relay::Shared;

/// Also the idle time of a kept connection, so it is above the 60 seconds that load balancers use.
const HEADER_TIMEOUT: Duration = Duration::from_secs(75);
/// Twice what nginx passes on. hyper would hold 400 KB for each sender who never finishes.
const MAX_HEADER_BYTES: usize = 64 * 1024;

pub async fn accept_forever(shared: Arc<Shared>, mut listener: TcpListener, others: Router) {
    let routes: Router = super::routes(&shared).merge(others).with_state(());
    loop {
        let (socket, peer) = Listener::accept(&mut listener).await;
        // Frames are small, and each must leave at once.
        socket.set_nodelay(true).ok();
        // An event stream is only polled when it can be written, so it cannot notice a reader that has stalled.
        #[cfg(target_os = "linux")]
        socket2::SockRef::from(&socket)
            .set_tcp_user_timeout(Some(shared.settings().config.heartbeat * 4))
            .ok();
        let (routes, closing) = (routes.clone(), shared.closing.clone());
        let service = hyper::service::service_fn(move |mut request: hyper::Request<_>| {
            request.extensions_mut().insert(ConnectInfo(peer));
            routes.clone().oneshot(request)
        });
        shared.connections.spawn(async move {
            let mut builder = http1::Builder::new();
            builder
                .timer(TokioTimer::new())
                .header_read_timeout(HEADER_TIMEOUT)
                .max_header_size(MAX_HEADER_BYTES);
            let mut connection =
                std::pin::pin!(builder.serve_connection(TokioIo::new(socket), service).with_upgrades());
            if closing.run_until_cancelled(connection.as_mut()).await.is_none() {
                connection.as_mut().graceful_shutdown();
                connection.await.ok();
            }
        });
    }
}
