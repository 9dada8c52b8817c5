//! Routes for the site's own staff and systems, each behind a key: handoffs, export, erasure, metrics.

use std::sync::Arc;

use axum::extract::{FromRequestParts, Path, Request, State};
use axum::http::request::Parts;
use axum::http::{HeaderMap, HeaderValue, StatusCode, header};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use chat_proto::Wire;
use serde_json::{Value, json};
use subtle::ConstantTimeEq;

use super::body::JsonBody;
use super::caller::{PathId, bearer, check_id};
use super::export::{Reader, export};
use crate::relay::Shared;
use crate::session::{Input, OperatorInput};
use crate::store::{Selection, SessionKey};
use crate::{Refusal, hub};

const MAX_LISTED: u32 = 1000;

pub fn routes(shared: &Arc<Shared>) -> Router<Arc<Shared>> {
    Router::new()
        .route("/handoffs", get(handoffs))
        .route("/sessions/{app}/{principal}/{sessionId}", get(show))
        .route("/sessions/{app}/{principal}/{sessionId}/messages", post(reply))
        .route("/sessions/{app}/{principal}/{sessionId}/release", post(release))
        .route("/principals/{id}", get(export_principal).delete(erase_principal))
        .layer(middleware::from_fn_with_state(shared.clone(), guard))
}

pub async fn metrics(State(shared): State<Arc<Shared>>, headers: HeaderMap) -> Result<Response, Refusal> {
    check_key(&headers, shared.settings().config.metrics_key.as_deref(), "metrics")?;
    shared.metrics.streams.set(shared.sockets.total().into());
    shared.metrics.sessions.set(shared.rooms.count() as i64);
    shared.metrics.resting_sessions.set(shared.rooms.count_resting() as i64);
    shared.metrics.busy_sessions.set(shared.busy_rooms.len() as i64);
    let content_type = [(header::CONTENT_TYPE, "application/openmetrics-text; version=1.0.0; charset=utf-8")];
    Ok((content_type, shared.metrics.encode()).into_response())
}

async fn guard(State(shared): State<Arc<Shared>>, request: Request, next: Next) -> Result<Response, Refusal> {
    check_key(request.headers(), shared.settings().config.operator_key.as_deref(), "operator")?;
    let mut response = next.run(request).await;
    response.headers_mut().insert(header::CACHE_CONTROL, HeaderValue::from_static("no-store"));
    Ok(response)
}

fn check_key(headers: &HeaderMap, key: Option<&str>, table: &str) -> Result<(), Refusal> {
    let key =
        key.ok_or_else(|| Refusal::not_found(format!("This route is off. Set `key_env` under [{table}].")))?;
    let matches = bearer(headers).is_some_and(|sent| sent.as_bytes().ct_eq(key.as_bytes()).into());
    matches.then_some(()).ok_or_else(|| {
        Refusal::new(401, "UNAUTHORIZED", format!("Send the {table} key as `Authorization: Bearer`."))
    })
}

struct Addressed(SessionKey);

impl<State: Send + Sync> FromRequestParts<State> for Addressed {
    type Rejection = Refusal;

    async fn from_request_parts(parts: &mut Parts, state: &State) -> Result<Self, Refusal> {
        let path = Path::<SessionKey>::from_request_parts(parts, state).await;
        let Path(key) = path.map_err(|error| Refusal::invalid(error.body_text()))?;
        check_id("app", &key.app)?;
        check_id("sessionId", &key.session_id)?;
        check_principal(&key.principal).map(|()| Self(key))
    }
}

/// An erasure that named the bare subject would otherwise succeed, and erase nothing.
fn check_principal(principal: &str) -> Result<(), Refusal> {
    let is_whole = (principal.starts_with("user:") || principal.starts_with("visitor:"))
        && !principal.contains(char::is_control);
    is_whole
        .then_some(())
        .ok_or_else(|| Refusal::invalid("A principal is `user:<subject>` or `visitor:<id>`."))
}

async fn handoffs(State(shared): State<Arc<Shared>>) -> Result<Json<Value>, Refusal> {
    let waiting = Selection { only_handed_off: true, limit: Some(MAX_LISTED), ..Selection::default() };
    Ok(Json(json!({ "sessions": shared.store.list(waiting).await? })))
}

async fn show(State(shared): State<Arc<Shared>>, Addressed(key): Addressed) -> Result<Json<Value>, Refusal> {
    match hub::snapshot(&shared, &key).await? {
        snapshot if snapshot.snapshot_ordinal == 0 => {
            Err(Refusal::not_found("There is no such conversation."))
        }
        snapshot => Ok(Json(snapshot.to_json())),
    }
}

async fn reply(
    State(shared): State<Arc<Shared>>,
    Addressed(key): Addressed,
    JsonBody { body, .. }: JsonBody,
) -> Result<StatusCode, Refusal> {
    let id = match &body["id"] {
        Value::Null => uuid::Uuid::new_v4().to_string(),
        Value::String(id) => id.clone(),
        other => other.to_string(),
    };
    check_id("id", &id)?;
    let text =
        body["text"].as_str().ok_or_else(|| Refusal::invalid("A reply needs `text`, a string."))?.into();
    hub::command(&shared, &key, &Input::Operator(OperatorInput::Reply { id, text }))
        .await
        .map(|_| StatusCode::NO_CONTENT)
}

async fn release(
    State(shared): State<Arc<Shared>>,
    Addressed(key): Addressed,
) -> Result<StatusCode, Refusal> {
    hub::command(&shared, &key, &Input::Operator(OperatorInput::Release))
        .await
        .map(|_| StatusCode::NO_CONTENT)
}

async fn export_principal(
    State(shared): State<Arc<Shared>>,
    PathId(principal): PathId,
) -> Result<Response, Refusal> {
    check_principal(&principal)?;
    export(shared, principal, Reader::Operator).await
}

async fn erase_principal(
    State(shared): State<Arc<Shared>>,
    PathId(principal): PathId,
) -> Result<Json<Value>, Refusal> {
    check_principal(&principal)?;
    let erased =
        hub::erase(&shared, Selection { principal: Some(principal), ..Selection::default() }).await?;
    Ok(Json(json!({ "erased": erased })))
}
