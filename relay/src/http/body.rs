//! A request's body, within limits of size, depth and time.

use std::time::Duration;

use axum::extract::{FromRequest, Request};
use futures::StreamExt;
use serde_json::Value;
use tokio::time::error::Elapsed;
use tokio::time::timeout;

use crate::Refusal;
use crate::declaration::check_depth;

const MAX_BYTES: usize = 1024 * 1024;
/// A browser that is still sending sees a network error in place of our answer, and would try again.
/// So this much of an oversized body is read and dropped.
const MAX_DRAINED_BYTES: usize = 64 * MAX_BYTES;
const MAX_TIME: Duration = Duration::from_secs(60);
const MAX_UPLOAD_TIME: Duration = Duration::from_secs(300);

pub struct JsonBody(pub Value);

impl<State: Sync> FromRequest<State> for JsonBody {
    type Rejection = Refusal;

    async fn from_request(request: Request, _: &State) -> Result<Self, Refusal> {
        let bytes = timeout(MAX_TIME, read(request, MAX_BYTES)).await.map_err(timed_out)??;
        let text = str::from_utf8(&bytes).map_err(bad_json)?;
        let value = chat_proto::json::parse(text.trim_start_matches('\u{feff}')).map_err(bad_json)?;
        check_depth(&value).map_err(bad_json)?;
        Ok(Self(value))
    }
}

pub async fn read_upload(request: Request, max_bytes: usize) -> Result<Vec<u8>, Refusal> {
    timeout(MAX_UPLOAD_TIME, read(request, max_bytes)).await.map_err(timed_out)?
}

fn timed_out(_: Elapsed) -> Refusal {
    Refusal::new(408, "REQUEST_TIMEOUT", "The request's body arrived too slowly.")
}

async fn read(request: Request, max_bytes: usize) -> Result<Vec<u8>, Refusal> {
    let (mut chunks, mut bytes, mut length) = (request.into_body().into_data_stream(), Vec::new(), 0);
    while let Some(chunk) = chunks.next().await.filter(|_| length <= MAX_DRAINED_BYTES) {
        let chunk = chunk.map_err(bad_json)?;
        length += chunk.len();
        if length <= max_bytes {
            bytes.extend_from_slice(&chunk);
        }
    }
    if length > max_bytes {
        return Err(Refusal::too_large(format!("A request may have up to {max_bytes} bytes.")));
    }
    Ok(bytes)
}

fn bad_json(cause: impl std::fmt::Display) -> Refusal {
    Refusal::new(400, "BAD_JSON", format!("The body is not usable JSON: {cause}."))
}
