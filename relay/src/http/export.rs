//! Everything that the relay holds of one principal, as one JSON document.

use std::sync::Arc;

use axum::body::Body;
use axum::http::header;
use axum::response::{IntoResponse, Response};
use chat_proto::Wire;
use serde_json::json;

use crate::Refusal;
use crate::hub::Journal;
use crate::relay::Shared;
use crate::store::{Selection, StoreError};

#[derive(Clone, Copy, PartialEq)]
pub enum Reader {
    /// Sees the timelines.
    Owner,
    /// Also sees the canonical events: page context, provider messages, raw tool output.
    Operator,
}

/// One session is in memory at a time. If the database fails midway, the response breaks off.
pub async fn export(shared: Arc<Shared>, principal: String, reader: Reader) -> Result<Response, Refusal> {
    let sessions =
        shared.store.list(Selection { principal: Some(principal.clone()), ..Selection::default() }).await?;
    let parts = async_stream::try_stream! {
        yield format!(r#"{{"principal":{},"sessions":["#, json!(principal));
        for (index, summary) in sessions.iter().enumerate() {
            let session = Journal::load(&*shared.store, &summary.key).await?.session;
            let snapshot = session.timeline().to_snapshot(&summary.key.session_id, session.head()).to_json();
            let separator = if index == 0 { "" } else { "," };
            yield format!(r#"{separator}{{"session":{},"snapshot":{snapshot}"#, json!(summary));
            if reader == Reader::Operator {
                let events = shared.store.load(&summary.key, 0).await?.map(|log| log.events).unwrap_or_default();
                let bodies: Vec<_> = events.into_iter().map(|event| event.body).collect();
                yield format!(r#","events":[{}]"#, bodies.join(","));
            }
            yield "}".into();
        }
        yield "]}".into();
    };
    let parts = futures::TryStreamExt::inspect_err(
        parts,
        |error: &StoreError| tracing::error!(%error, "an export broke off"),
    );
    Ok(([(header::CONTENT_TYPE, "application/json")], Body::from_stream(parts)).into_response())
}
