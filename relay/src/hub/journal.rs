//! A session and its stored log, kept in step.

use std::sync::Arc;

use chat_proto::v1::event::Fact;
use chat_proto::{Wire, v1};
use serde::Deserialize;
use serde_json::Value;

use crate::session::{Commit, Session};
use crate::store::{Append, LogId, SessionKey, Store, StoreError, StoredEvent};

const MAX_TITLE_CHARACTERS: usize = 60;

#[derive(Default)]
pub struct Journal {
    pub session: Session,
    log: Option<LogId>,
    has_title: bool,
}

impl Journal {
    pub async fn load(store: &dyn Store, key: &SessionKey) -> Result<Self, StoreError> {
        let Some(log) = store.load(key, 0).await? else { return Ok(Self::default()) };
        let mut journal = Self { log: Some(log.id), ..Self::default() };
        for stored in log.events {
            let event = decode(&stored)?;
            journal.has_title |= title(&event).is_some();
            journal.session.apply(stored.ordinal, &event);
        }
        Ok(journal)
    }

    /// After an error the session is ahead of its log, and must be loaded again.
    pub async fn save(
        &mut self,
        store: &dyn Store,
        key: &Arc<SessionKey>,
        commit: &Commit,
    ) -> Result<(), StoreError> {
        let Some(first) = commit.events.first() else { return Ok(()) };
        let events = commit.events.iter().map(|new| StoredEvent {
            ordinal: new.ordinal,
            delta_of: new.delta_of,
            body: new.event.to_json().to_string(),
        });
        let title = commit.events.iter().filter(|_| !self.has_title).find_map(|new| title(&new.event));
        self.has_title |= title.is_some();
        let append = Append {
            key: key.clone(),
            log: self.log,
            expected_head: first.ordinal - 1,
            events: events.collect(),
            finished: commit.finished.clone(),
            title,
            at: first.event.at,
        };
        self.log = Some(store.append(append).await?);
        Ok(())
    }
}

fn decode(stored: &StoredEvent) -> Result<v1::Event, StoreError> {
    let damaged = |cause: String| {
        StoreError::Unavailable(format!("stored event {} is damaged: {cause}", stored.ordinal))
    };
    // A provider's message may nest as deep as the parser allows, and the event wraps it further.
    let mut parser = serde_json::Deserializer::from_str(&stored.body);
    parser.disable_recursion_limit();
    let json = Value::deserialize(&mut parser).map_err(|error| damaged(error.to_string()))?;
    v1::Event::from_json(json).map_err(|error| damaged(error.message()))
}

/// The start of a message, which costs no model call.
fn title(event: &v1::Event) -> Option<String> {
    let Some(Fact::MessageAccepted(message)) = &event.fact else { return None };
    let words: Vec<_> = message
        .text
        .split(|c: char| c.is_whitespace() || c.is_control())
        .filter(|word| !word.is_empty())
        .collect();
    let line = words.join(" ");
    Some(match line.char_indices().nth(MAX_TITLE_CHARACTERS) {
        Some((end, _)) => format!("{}…", line[..end].trim_end()),
        None => line,
    })
}
