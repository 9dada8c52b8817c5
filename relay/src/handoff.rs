//! Tells the integrator's server that a visitor wants a person, until it acknowledges.
//!
//! A delivery is stored in the same commit as the request, so no crash can lose it. It may arrive twice.

use std::sync::Arc;
use std::time::Duration;

use chat_proto::v1::message::Role;
use chat_proto::{Body, OptionalJson};
use serde_json::{Value, json};

use crate::clock;
use crate::relay::Shared;
use crate::session::{Notice, Session};
use crate::store::{Delivery, SessionKey, StoreError};
use crate::tools::webhook::Webhook;

const TIMEOUT: Duration = Duration::from_secs(10);
const MAX_PAUSE_SECONDS: u64 = 300;
const BATCH: u32 = 16;
/// Under what web frameworks take as a body by default. The operator routes have the rest.
const MAX_TRANSCRIPT_BYTES: usize = 80_000;
/// JSON may take six bytes for one.
const MAX_CUT_ENTRY_BYTES: usize = MAX_TRANSCRIPT_BYTES / 8;

pub fn delivery(notice: &Notice, key: &SessionKey, session: &Session) -> Delivery {
    let mut body = json!(key);
    body["ordinal"] = session.head().to_string().into();
    match notice {
        Notice::Requested { reason } => {
            body["type"] = "handoff.requested".into();
            body["reason"] = reason.as_str().into();
            (body["transcript"], body["truncated"]) = transcript(session);
        }
        Notice::Message { id, text } => {
            body["type"] = "handoff.message".into();
            body["message"] = json!({ "id": id, "role": "user", "content": text });
        }
    }
    Delivery { id: uuid::Uuid::new_v4().to_string(), body: body.to_string(), attempts: 0 }
}

/// The latest entries that fit, and whether any were left out.
fn transcript(session: &Session) -> (Value, Value) {
    let entries = session.timeline().entities().iter().rev().filter_map(|entity| match &entity.body {
        Body::Message(message) if message.role() != Role::Reasoning => Some(
            json!({ "id": message.id, "role": message.role().as_str_name(), "content": message.content }),
        ),
        Body::Widget(widget) => {
            Some(json!({ "id": widget.id, "widget": widget.widget, "props": widget.props.value() }))
        }
        _ => None,
    });
    let (mut fitting, mut bytes) = (Vec::new(), 0);
    for mut entry in entries {
        bytes += entry.to_string().len();
        if bytes <= MAX_TRANSCRIPT_BYTES {
            fitting.push(entry);
            continue;
        }
        // The person must get something to go on, also when the latest entry alone is too long.
        if fitting.is_empty() {
            match entry.get_mut("content") {
                Some(Value::String(text)) => text.truncate(text.floor_char_boundary(MAX_CUT_ENTRY_BYTES)),
                _ => entry["props"] = json!({}),
            }
            fitting.push(entry);
        }
        break;
    }
    fitting.reverse();
    (fitting.into(), (bytes > MAX_TRANSCRIPT_BYTES).into())
}

pub async fn deliver_forever(shared: Arc<Shared>) {
    loop {
        if let Some(webhook) = &shared.settings().config.handoff
            && let Err(error) = deliver_due(&shared, webhook).await
        {
            tracing::warn!(%error, "handoff deliveries are held up");
        }
        tokio::time::timeout(Duration::from_secs(1), shared.deliveries_waiting.notified()).await.ok();
    }
}

async fn deliver_due(shared: &Shared, webhook: &Webhook) -> Result<(), StoreError> {
    let now = clock::now();
    let due = shared.store.claim_deliveries(now, now + 2 * TIMEOUT.as_millis() as u64, BATCH).await?;
    if due.len() == BATCH as usize {
        shared.deliveries_waiting.notify_one();
    }
    let attempts = due.into_iter().map(|Delivery { id, body, attempts }| async move {
        let status = tokio::time::timeout(TIMEOUT, webhook.post(&id, body))
            .await
            .ok()
            .and_then(Result::ok)
            .map(|answer| answer.status());
        let retry_at = (!status.is_some_and(|status| status.is_success())).then(|| {
            tracing::warn!(id, attempts, ?status, "the handoff webhook did not acknowledge");
            clock::now() + pause_seconds(attempts) * 1000
        });
        shared.store.settle_delivery(&id, retry_at).await
    });
    futures::future::join_all(attempts).await.into_iter().collect()
}

fn pause_seconds(attempts: u32) -> u64 {
    2_u64.saturating_pow(attempts).min(MAX_PAUSE_SECONDS)
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_pause_doubles_from_a_second_to_five_minutes() {
        assert_eq!([0, 8, 9, u32::MAX].map(super::pause_seconds), [1, 256, 300, 300]);
    }
}
