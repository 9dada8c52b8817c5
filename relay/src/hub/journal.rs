//! A session and its stored log, kept in step.

use chat_proto::v1::event::Fact;
use chat_proto::v1::run::Handoff;
use chat_proto::{UiEvent, Wire, v1};
use serde::Deserialize;
use serde_json::Value;

use crate::session::{Commit, Session, one_line};
use crate::store::{Append, Delivery, Lease, LogId, Position, SessionKey, Store, StoreError, StoredEvent};

const MAX_TITLE_CHARACTERS: usize = 60;

#[derive(Default)]
pub struct Journal {
    pub session: Session,
    log: Option<LogId>,
    has_title: bool,
    /// Deltas aside, since they are deleted again.
    pub stored_bytes: usize,
    /// The head when it was loaded. Zero once it has rested.
    loaded_head: u64,
    /// While it rests, `session` is empty and this is the head that it had.
    resting_head: Option<u64>,
}

impl Journal {
    pub async fn load(store: &dyn Store, key: &SessionKey) -> Result<Self, StoreError> {
        let Some(log) = store.load(key, 0).await? else { return Ok(Self::default()) };
        let mut journal = Self { log: Some(log.id), ..Self::default() };
        log.events.iter().try_for_each(|stored| journal.replay(stored).map(drop))?;
        journal.loaded_head = journal.session.head();
        Ok(journal)
    }

    pub fn is_as_loaded(&self) -> bool {
        self.session.head() == self.loaded_head
    }

    pub fn is_resting(&self) -> bool {
        self.resting_head.is_some()
    }

    /// Frees the session's memory. It must have no work, whose deltas would not be there to replay.
    pub fn rest(&mut self) {
        *self = Self { log: self.log, resting_head: Some(self.session.head()), ..Self::default() };
    }

    /// Brings the session back as its followers last saw it. It goes on resting if the log is no longer the same one.
    pub async fn wake(&mut self, store: &dyn Store, key: &SessionKey) -> Result<(), StoreError> {
        let log = store.load(key, 0).await?.filter(|log| Some(log.id) == self.log);
        let Some((log, head)) = log.zip(self.resting_head) else { return Ok(()) };
        self.resting_head = None;
        let mut seen = log.events.iter().take_while(|stored| stored.ordinal <= head);
        seen.try_for_each(|stored| self.replay(stored).map(drop))
    }

    pub fn position(&self) -> Position {
        self.log.map(|log| (log, self.session.head()))
    }

    /// Applies what others have appended, and returns its UI events. `None` if the log is no longer the same one.
    pub async fn catch_up(
        &mut self,
        store: &dyn Store,
        key: &SessionKey,
    ) -> Result<Option<Vec<(u64, UiEvent)>>, StoreError> {
        let log = store.load(key, self.session.head()).await?;
        let id = log.as_ref().map(|log| log.id);
        if self.log.is_some() && self.log != id {
            return Ok(None);
        }
        self.log = id;
        let mut shown = Vec::new();
        for stored in log.iter().flat_map(|log| &log.events) {
            shown.extend(self.replay(stored)?.into_iter().map(|event| (stored.ordinal, event)));
        }
        Ok(Some(shown))
    }

    /// After an error the session is ahead of its log, and must be loaded again.
    pub async fn save(
        &mut self,
        store: &dyn Store,
        key: &SessionKey,
        commit: &Commit,
        lease: Option<Lease>,
        deliveries: Vec<Delivery>,
    ) -> Result<(), StoreError> {
        let Some(first) = commit.events.first() else { return Ok(()) };
        let events = commit.events.iter().map(|new| StoredEvent {
            ordinal: new.ordinal,
            delta_of: new.delta_of,
            body: new.event.to_text(),
        });
        let title = commit.events.iter().find_map(|new| title(&new.event, self.has_title));
        self.has_title |= title.is_some();
        let handed_off = commit.events.iter().rev().find_map(|new| match &new.event.fact {
            Some(Fact::HandoffChanged(changed)) => Some(changed.handoff() != Handoff::None),
            _ => None,
        });
        let append = Append {
            key: key.clone(),
            log: self.log,
            expected_head: first.ordinal - 1,
            events: events.collect(),
            finished: commit.finished.clone(),
            title,
            handed_off,
            deliveries,
            lease,
            at: first.event.at,
        };
        self.stored_bytes += append.events.iter().map(lasting_bytes).sum::<usize>();
        self.log = Some(store.append(append).await?);
        Ok(())
    }

    fn replay(&mut self, stored: &StoredEvent) -> Result<Vec<UiEvent>, StoreError> {
        let event = decode(stored)?;
        self.stored_bytes += lasting_bytes(stored);
        self.has_title = self.has_title || title(&event, false).is_some();
        Ok(self.session.apply(stored.ordinal, &event))
    }
}

fn lasting_bytes(stored: &StoredEvent) -> usize {
    if stored.delta_of.is_some() { 0 } else { stored.body.len() }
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

/// The user's choice, or else the start of the first message, which costs no model call.
fn title(event: &v1::Event, has_title: bool) -> Option<String> {
    let line = match event.fact.as_ref()? {
        Fact::SessionRenamed(rename) => return Some(rename.title.clone()),
        Fact::MessageAccepted(message) if !has_title => match message.attachments.first() {
            Some(file) if message.text.is_empty() => file.name.clone(),
            _ => one_line(&message.text),
        },
        _ => return None,
    };
    Some(match line.char_indices().nth(MAX_TITLE_CHARACTERS) {
        Some((end, _)) => format!("{}…", line[..end].trim_end()),
        None => line,
    })
}
