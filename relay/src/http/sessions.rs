//! A principal's own conversations: list, read, export, erase.

use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use axum::response::Response;
use chat_proto::Wire;
use serde_json::{Value, json};

use super::caller::{Caller, PathId, Scope};
use super::export::{Reader, export};
use crate::relay::Shared;
use crate::store::Selection;
use crate::{Refusal, hub};

const MAX_LISTED: u32 = 500;

pub async fn list(
    State(shared): State<Arc<Shared>>,
    caller: Caller,
    scope: Scope,
) -> Result<Json<Value>, Refusal> {
    let (app, principal) = (Some(caller.app(&scope.app)?.into()), Some(caller.identity.principal));
    let sessions = shared
        .store
        .list(Selection {
            app,
            principal,
            only_titled: true,
            limit: Some(MAX_LISTED),
            ..Selection::default()
        })
        .await?;
    let sessions = sessions
        .iter()
        .map(|session| json!({ "id": session.key.session_id, "title": session.title, "updatedAt": session.updated_at }));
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
    hub::erase(&shared, (&caller.session(&scope.app, &id)?).into()).await?;
    Ok(StatusCode::NO_CONTENT)
}

pub async fn export_all(State(shared): State<Arc<Shared>>, caller: Caller) -> Result<Response, Refusal> {
    export(shared, caller.identity.principal, Reader::Owner).await
}

pub async fn erase_all(State(shared): State<Arc<Shared>>, caller: Caller) -> Result<StatusCode, Refusal> {
    hub::erase(&shared, Selection { principal: Some(caller.identity.principal), ..Selection::default() })
        .await?;
    Ok(StatusCode::NO_CONTENT)
}
