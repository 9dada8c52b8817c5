//! A principal's conversations: list, read, erase.

use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use chat_proto::Wire;
use serde_json::{Value, json};

use super::caller::{Caller, PathId, Scope};
use crate::relay::Shared;
use crate::{Refusal, hub};

const MAX_LISTED: u32 = 500;

pub async fn list(
    State(shared): State<Arc<Shared>>,
    caller: Caller,
    scope: Scope,
) -> Result<Json<Value>, Refusal> {
    let sessions = shared.store.list(caller.app(&scope.app)?, &caller.identity.principal, MAX_LISTED).await?;
    let sessions = sessions
        .iter()
        .map(|session| json!({ "id": session.id, "title": session.title, "updatedAt": session.updated_at }));
    Ok(Json(json!({ "sessions": sessions.collect::<Value>() })))
}

pub async fn show(
    State(shared): State<Arc<Shared>>,
    caller: Caller,
    scope: Scope,
    PathId(id): PathId,
) -> Result<Json<Value>, Refusal> {
    Ok(Json(hub::snapshot(&shared, &caller.session(&scope.app, &id)?).await?.to_json()))
}

pub async fn erase(
    State(shared): State<Arc<Shared>>,
    caller: Caller,
    scope: Scope,
    PathId(id): PathId,
) -> Result<StatusCode, Refusal> {
    hub::erase(&shared, &caller.session(&scope.app, &id)?).await?;
    Ok(StatusCode::NO_CONTENT)
}
