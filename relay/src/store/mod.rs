//! The contract that a database meets: an append-only log for each session.
//!
//! - An append is all or nothing, and durable once it returns.
//! - It succeeds only at the head that the writer last saw, so two writers never interleave.
//! - A stored session's id is never used again, so a writer cannot mistake a new log for an erased one.

mod sqlite;

use std::sync::Arc;

use async_trait::async_trait;

pub use self::sqlite::Sqlite;

/// Nobody can name another principal's session, so a page may choose any session id.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct SessionKey {
    pub app: String,
    pub principal: String,
    pub session_id: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct LogId(pub i64);

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StoredEvent {
    pub ordinal: u64,
    /// For a delta, the ordinal of the event that began its message or widget.
    pub delta_of: Option<u64>,
    /// The protobuf-JSON of a `chatoverlay.v1.Event`.
    pub body: String,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Log {
    pub id: LogId,
    pub events: Vec<StoredEvent>,
}

#[derive(Clone, Debug)]
pub struct Append {
    pub key: Arc<SessionKey>,
    /// `None` creates the session.
    pub log: Option<LogId>,
    pub expected_head: u64,
    /// Not empty.
    pub events: Vec<StoredEvent>,
    /// The deltas of these ordinals are deleted, those of this append included.
    pub finished: Vec<u64>,
    pub title: Option<String>,
    pub at: u64,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SessionSummary {
    pub id: String,
    pub title: String,
    /// Milliseconds since the Unix epoch.
    pub updated_at: u64,
}

/// A session that changed hands. It is renamed if the new principal already has one with its id.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Moved {
    pub from: SessionKey,
    pub to: SessionKey,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum StoreError {
    #[error("another writer changed the session")]
    Conflict,
    #[error("{0}")]
    Unavailable(String),
}

#[async_trait]
pub trait Store: Send + Sync {
    /// The events above `after`, in order, or `None` if there is no such session.
    async fn load(&self, key: &SessionKey, after: u64) -> Result<Option<Log>, StoreError>;
    async fn append(&self, append: Append) -> Result<LogId, StoreError>;
    /// The latest first.
    async fn list(&self, app: &str, principal: &str, limit: u32) -> Result<Vec<SessionSummary>, StoreError>;
    async fn erase(&self, key: &SessionKey) -> Result<(), StoreError>;
    /// Gives all of one principal's sessions to another.
    async fn transfer(&self, from: &str, to: &str) -> Result<Vec<Moved>, StoreError>;
    /// The secret of that name. The first caller's `candidate` becomes it.
    async fn secret(&self, name: &'static str, candidate: Vec<u8>) -> Result<Vec<u8>, StoreError>;
    /// Whether the database answers.
    async fn check(&self) -> Result<(), StoreError>;
}
