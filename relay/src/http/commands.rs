//! `POST /commands`

use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use chat_proto::{Wire, v1};
use serde_json::{Value, json};

use super::body::JsonBody;
use super::caller::{Caller, check_client_id, check_id};
use crate::relay::Shared;
use crate::{Refusal, hub};

/// The token is checked after the body is read, so that a browser still sending it gets the answer.
pub async fn accept(
    State(shared): State<Arc<Shared>>,
    caller: Result<Caller, Refusal>,
    body: Result<JsonBody, Refusal>,
) -> Result<(StatusCode, Json<Value>), Refusal> {
    let (caller, command) = (caller?, v1::Command::from_json(body?.0)?);
    check_id("id", &command.id)?;
    check_id("name", &command.name)?;
    check_client_id(&command.client_id)?;
    let ordinal =
        hub::command(&shared, &caller.session(&command.app, &command.session_id)?, &command).await?;
    Ok((StatusCode::ACCEPTED, Json(json!({ "id": command.id, "ordinal": ordinal.to_string() }))))
}
