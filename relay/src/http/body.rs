//! A request's body, within limits of size, depth and time.

use std::num::NonZeroU32;
use std::sync::Arc;
use std::time::Duration;

use axum::body::BodyDataStream;
use axum::extract::{FromRequest, FromRequestParts, Request};
use futures::StreamExt;
use serde_json::Value;
use tokio::time::error::Elapsed;
use tokio::time::timeout;

use super::caller::Address;
use crate::Refusal;
use crate::declaration::check_depth;
use crate::relay::Shared;

const MAX_BYTES: usize = 1024 * 1024;
/// A browser that is still sending sees a network error in place of our answer, and would try again.
/// So this much of an oversized body is read and dropped.
const MAX_DRAINED_BYTES: usize = 64 * MAX_BYTES;
/// What one address may hold in memory with bodies that it has not finished.
const MAX_ARRIVING_MEBIBYTES: NonZeroU32 = NonZeroU32::new(128).unwrap();
/// Ordinary commands are smaller, so a neighbour's uploads never hold them up.
const UNCOUNTED_BYTES: usize = 64 * 1024;
const MAX_TIME: Duration = Duration::from_secs(60);
const MAX_UPLOAD_TIME: Duration = Duration::from_secs(300);

pub struct JsonBody {
    pub body: Value,
    /// Its size as it was sent.
    pub bytes: usize,
}

impl FromRequest<Arc<Shared>> for JsonBody {
    type Rejection = Refusal;

    async fn from_request(request: Request, shared: &Arc<Shared>) -> Result<Self, Refusal> {
        let bytes = timeout(MAX_TIME, read(request, MAX_BYTES, shared)).await.map_err(timed_out)??;
        let text = str::from_utf8(&bytes).map_err(bad_json)?;
        let value = chat_proto::json::parse(text.trim_start_matches('\u{feff}')).map_err(bad_json)?;
        check_depth(&value).map_err(bad_json)?;
        Ok(Self { body: value, bytes: bytes.len() })
    }
}

pub async fn read_upload(
    request: Request,
    max_bytes: usize,
    shared: &Arc<Shared>,
) -> Result<Vec<u8>, Refusal> {
    timeout(MAX_UPLOAD_TIME, read(request, max_bytes, shared)).await.map_err(timed_out)?
}

/// Gives the refusal back once the body has been read and dropped.
pub async fn refuse(request: Request, refusal: Refusal) -> Refusal {
    timeout(MAX_TIME, drain(request.into_body().into_data_stream())).await.ok();
    refusal
}

fn timed_out(_: Elapsed) -> Refusal {
    Refusal::new(408, "REQUEST_TIMEOUT", "The request's body arrived too slowly.")
}

async fn read(request: Request, max_bytes: usize, shared: &Arc<Shared>) -> Result<Vec<u8>, Refusal> {
    let (mut parts, body) = request.into_parts();
    let Address(address) = Address::from_request_parts(&mut parts, shared).await?;
    let (mut chunks, mut bytes, mut seats) = (body.into_data_stream(), Vec::new(), Vec::new());
    let refusal = 'reading: loop {
        let Some(chunk) = chunks.next().await else { return Ok(bytes) };
        bytes.extend_from_slice(&chunk.map_err(bad_json)?);
        if bytes.len() > max_bytes {
            break Refusal::too_large(format!("A request may have up to {max_bytes} bytes."));
        }
        while bytes.len() > UNCOUNTED_BYTES + seats.len() * MAX_BYTES {
            let Some(seat) = shared.arriving_mebibytes.take(address, MAX_ARRIVING_MEBIBYTES) else {
                let cause = "Your network is sending too much at once.";
                break 'reading Refusal::rate_limited(cause, Duration::from_secs(5));
            };
            seats.push(seat);
        }
    };
    drop((bytes, seats));
    drain(chunks).await;
    Err(refusal)
}

async fn drain(mut chunks: BodyDataStream) {
    let mut length = 0;
    while length <= MAX_DRAINED_BYTES
        && let Some(Ok(chunk)) = chunks.next().await
    {
        length += chunk.len();
    }
}

fn bad_json(cause: impl std::fmt::Display) -> Refusal {
    Refusal::new(400, "BAD_JSON", format!("The body is not usable JSON: {cause}."))
}
