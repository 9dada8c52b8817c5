//! A session's frames as server-sent events, for networks that refuse sockets.

use std::convert::Infallible;
use std::sync::Arc;

use axum::extract::State;
use axum::http::header;
use axum::response::sse::{Event, Sse};
use axum::response::{IntoResponse, Response};
use chat_proto::transport::SubscribeRequest;

use super::caller::{Address, Caller, PathId, Scope};
use super::feed::{Due, Feed};
use crate::Refusal;
use crate::relay::Shared;

pub async fn open(
    State(shared): State<Arc<Shared>>,
    caller: Caller,
    scope: Scope,
    address: Address,
    PathId(session_id): PathId,
) -> Result<Response, Refusal> {
    let mut feed = Feed::open(shared, caller, scope, address)?;
    let [snapshot, subscribed] =
        feed.subscribe(&SubscribeRequest { session_id, since_snapshot_ordinal: 0 }).await?;
    let event = |frame: &str| Ok::<_, Infallible>(Event::default().data(frame));
    let events = async_stream::stream! {
        for frame in [feed.hello(), snapshot, subscribed] {
            yield event(&frame);
        }
        loop {
            match feed.next().await {
                Due::Frames(frames) => for frame in frames.iter() {
                    yield event(frame);
                },
                Due::Ping(ping) => yield event(&ping),
                Due::End(_) => break,
            }
        }
    };
    // Proxies would otherwise hold events back, to buffer or compress them.
    let unbuffered =
        [(header::CACHE_CONTROL.as_str(), "no-store, no-transform"), ("x-accel-buffering", "no")];
    Ok((unbuffered, Sse::new(events)).into_response())
}
