//! `POST /commands`

use std::sync::Arc;

use axum::Json;
use axum::extract::{FromRequest, Request, State};
use axum::http::StatusCode;
use chat_proto::{Wire, v1};
use serde_json::{Value, json};

use super::body::{JsonBody, refuse};
use super::caller::{Address, Caller, check_client_id, check_id};
use crate::relay::Shared;
use crate::session::Input;
use crate::{Refusal, attachments, hub};

pub async fn accept(
    State(shared): State<Arc<Shared>>,
    caller: Result<Caller, Refusal>,
    Address(address): Address,
    request: Request,
) -> Result<(StatusCode, Json<Value>), Refusal> {
    let caller = match caller {
        Ok(caller) => caller,
        Err(refusal) => return Err(refuse(request, refusal).await),
    };
    let JsonBody { body, bytes } = JsonBody::from_request(request, &shared).await?;
    shared.settings().rates.spend_bytes(&caller.identity.principal, address, bytes)?;
    let mut command = v1::Command::from_json(body)?;
    check_id("id", &command.id)?;
    check_id("name", &command.name)?;
    check_client_id(&command.client_id)?;
    let (key, id) = (caller.session(&command.app, &command.session_id)?, command.id.clone());
    attachments::vouch(&shared, &key, &mut command).await?;
    let ordinal = hub::command(&shared, &key, &Input::Command(command)).await?;
    Ok((StatusCode::ACCEPTED, Json(json!({ "id": id, "ordinal": ordinal.to_string() }))))
}
