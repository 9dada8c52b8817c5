//! The relay's HTTP routes.

mod attachments;
mod body;
mod caller;
mod cdn;
mod commands;
mod events;
mod export;
mod feed;
mod operator;
mod origin;
mod server;
mod sessions;
mod socket;
mod visitors;

use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::{StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router, middleware};
use chat_proto::Wire;

pub use self::server::accept_forever;
use crate::Refusal;
use crate::relay::Shared;

const OPENAPI: &str = include_str!("openapi.json");

fn routes(shared: &Arc<Shared>) -> Router {
    let assistant = Router::new()
        .route("/visitors", post(visitors::create))
        .route("/visitors/claim", post(visitors::claim))
        .route("/commands", post(commands::accept))
        .route("/me", get(sessions::export_all).delete(sessions::erase_all))
        .route("/ws", get(socket::open))
        .route("/sessions", get(sessions::list))
        .route("/sessions/{id}", get(sessions::show).delete(sessions::erase))
        .route(
            "/sessions/{id}/attachments/{attachment}",
            post(attachments::upload).get(attachments::download).delete(attachments::discard),
        )
        .route("/sessions/{id}/events", get(events::open))
        .fallback(async || Refusal::not_found("The relay has no such route."))
        .method_not_allowed_fallback(async || {
            Refusal::new(405, "METHOD_NOT_ALLOWED", "This route takes another method.")
        })
        .layer(middleware::from_fn_with_state(shared.clone(), origin::guard))
        .layer(origin::cors());
    let routes = Router::new()
        .nest("/assistant", assistant)
        .nest("/operator", operator::routes(shared))
        .layer(middleware::from_fn(see_through))
        .layer(middleware::map_response_with_state(shared.clone(), count_refusal))
        .route("/metrics", get(operator::metrics))
        .route("/openapi.json", get(async || ([(header::CONTENT_TYPE, "application/json")], OPENAPI)))
        .route("/healthz", get(async || "ok"))
        .route("/readyz", get(readiness))
        .with_state(shared.clone());
    match &shared.settings().config.cdn {
        Some(folder) => routes.nest_service("/cdn", cdn::routes(folder)),
        None => routes,
    }
}

/// A handler is dropped when its caller hangs up, as a page does that is left. One that changes something must
/// not stop halfway, with a conversation erased or moved in the store and still open in its room.
async fn see_through(request: Request, next: Next) -> Response {
    if request.method().is_safe() {
        return next.run(request).await;
    }
    let outcome = tokio::spawn(next.run(request)).await;
    outcome.unwrap_or_else(|_| Refusal::unavailable("The request broke off.").into_response())
}

async fn count_refusal(State(shared): State<Arc<Shared>>, response: Response) -> Response {
    if response.status().as_u16() >= 400 {
        shared.metrics.refused(response.status().as_u16());
    }
    response
}

async fn readiness(State(shared): State<Arc<Shared>>) -> Result<&'static str, Refusal> {
    if shared.draining.is_cancelled() {
        return Err(Refusal::unavailable("The relay is shutting down."));
    }
    shared.store.check().await?;
    Ok("ready")
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        tracing::debug!(code = self.code, "a request was refused");
        let status = StatusCode::from_u16(self.status).unwrap_or(StatusCode::BAD_REQUEST);
        let retry_after = self.retry_after.map(|wait| [(header::RETRY_AFTER, wait.as_secs().to_string())]);
        let challenge = (self.status == 401).then_some([(header::WWW_AUTHENTICATE, "Bearer")]);
        (status, retry_after, challenge, Json(self.to_failure().to_json())).into_response()
    }
}
