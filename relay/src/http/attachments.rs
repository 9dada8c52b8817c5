//! `/sessions/{id}/attachments/{attachment}`: upload, download, and take back before sending.

use std::sync::Arc;

use axum::Json;
use axum::extract::{FromRequestParts, Path, Query, Request, State};
use axum::http::request::Parts;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use chat_proto::Wire;
use chat_proto::attachments::MAX_FILE_BYTES;
use serde::Deserialize;
use serde_json::Value;

use super::body::{read_upload, refuse};
use super::caller::{Caller, Scope, check_id};
use crate::relay::Shared;
use crate::store::SessionKey;
use crate::{Refusal, attachments};

/// The caller's own session, and the id of a file in it.
pub struct Place(SessionKey, String);

impl FromRequestParts<Arc<Shared>> for Place {
    type Rejection = Refusal;

    async fn from_request_parts(parts: &mut Parts, shared: &Arc<Shared>) -> Result<Self, Refusal> {
        let caller = Caller::from_request_parts(parts, shared).await?;
        let scope = Scope::from_request_parts(parts, shared).await?;
        let ids = Path::<(String, String)>::from_request_parts(parts, shared).await;
        let Path((session_id, id)) = ids.map_err(|error| Refusal::invalid(error.body_text()))?;
        check_id("attachment", &id)?;
        Ok(Self(caller.session(&scope.app, &session_id)?, id))
    }
}

#[derive(Deserialize)]
struct Named {
    name: String,
}

pub async fn upload(
    State(shared): State<Arc<Shared>>,
    place: Result<Place, Refusal>,
    request: Request,
) -> Result<(StatusCode, Json<Value>), Refusal> {
    let Place(key, id) = match place {
        Ok(place) => place,
        Err(refusal) => return Err(refuse(request, refusal).await),
    };
    let named = Query::<Named>::try_from_uri(request.uri());
    let bytes = read_upload(request, MAX_FILE_BYTES, &shared).await?;
    let Query(Named { name }) = named.map_err(|error| Refusal::invalid(error.body_text()))?;
    Ok((StatusCode::CREATED, Json(attachments::upload(&shared, &key, id, &name, bytes).await?.to_json())))
}

/// A browser that is led here saves the file. It never shows it, or runs anything in it.
pub async fn download(State(shared): State<Arc<Shared>>, Place(key, id): Place) -> Result<Response, Refusal> {
    let file = shared.store.file(&key, &id).await?;
    let file = file.ok_or_else(|| Refusal::not_found("This conversation has no such attachment."))?;
    let headers = [
        (header::CONTENT_TYPE, file.about.media_type.as_str()),
        (header::CONTENT_DISPOSITION, "attachment"),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::CONTENT_SECURITY_POLICY, "sandbox; default-src 'none'"),
    ];
    Ok((headers, file.bytes).into_response())
}

pub async fn discard(
    State(shared): State<Arc<Shared>>,
    Place(key, id): Place,
) -> Result<StatusCode, Refusal> {
    shared.store.discard_file(&key, &id).await?;
    Ok(StatusCode::NO_CONTENT)
}
