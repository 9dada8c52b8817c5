//! Everything that the relay holds of one principal, as one JSON document.

use std::sync::Arc;

use axum::body::Body;
use axum::http::header;
use axum::response::{IntoResponse, Response};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use chat_proto::{Entity, Wire};
use serde_json::{Value, json};

use crate::Refusal;
use crate::hub::Journal;
use crate::relay::Shared;
use crate::session::Session;
use crate::store::{Selection, StoreError};

#[derive(Clone, Copy, PartialEq)]
pub enum Reader {
    /// Sees the timelines.
    Owner,
    /// Also sees the canonical events: page context, provider messages, raw tool output.
    Operator,
}

/// One session and one file are in memory at a time. If the database fails midway, the response breaks off.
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
            yield format!(r#","otherBranches":{},"feedback":{},"attachments":["#, other_branches(&session), feedback(&session));
            for (index, about) in shared.store.files(&summary.key).await?.iter().enumerate() {
                let mut entry = about.to_json();
                entry["base64"] = shared.store.file(&summary.key, &about.id).await?.map(|file| BASE64_STANDARD.encode(file.bytes)).into();
                yield format!("{}{entry}", if index == 0 { "" } else { "," });
            }
            yield "]".into();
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

fn other_branches(session: &Session) -> Value {
    let item =
        |entity: &Entity| json!({ "kind": entity.body.kind().name(), "payload": entity.body.to_json() });
    session.hidden_branches().into_iter().map(|branch| branch.iter().map(item).collect::<Value>()).collect()
}

/// Of every branch: an answer that got a thumb down is often regenerated.
fn feedback(session: &Session) -> Value {
    let entities = session.hidden_branches().into_iter().flatten().chain(session.timeline().entities());
    let rated = entities.filter_map(|entity| {
        let chat_proto::Body::Message(message) = &entity.body else { return None };
        let mut entry = message.feedback.as_ref()?.to_json();
        (entry["messageId"], entry["answer"]) = (json!(message.id), json!(message.content));
        Some(entry)
    });
    rated.collect()
}
