//! The contract that a database meets: an append-only log for each session, and the little around it.
//!
//! - An append is all or nothing, and durable once it returns. After `Unavailable` it may or may not be stored.
//! - It succeeds only at the head that the writer last saw, so two writers never interleave.
//! - A log's id is never used again, so a writer cannot mistake a new log for an erased one.

mod files;
mod postgres;
mod sqlite;

use std::path::PathBuf;
use std::sync::Arc;

use async_trait::async_trait;
use serde::{Deserialize, Serialize};

pub use self::files::{Files, StoredFile};
pub use self::postgres::{Postgres, PostgresSettings};
pub use self::sqlite::{Sqlite, backup};

#[derive(Clone, PartialEq)]
pub enum Database {
    Sqlite(PathBuf),
    Postgres(Box<PostgresSettings>),
}

impl Database {
    /// Migrates it if it is of an older format.
    pub async fn open(&self) -> Result<Box<dyn Store>, StoreError> {
        Ok(match self {
            Self::Sqlite(path) => Box::new(Sqlite::open(path)?),
            Self::Postgres(settings) => Box::new(Postgres::connect(settings).await?),
        })
    }
}

/// Nobody can name another principal's session, so a page may choose any session id.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SessionKey {
    pub app: String,
    pub principal: String,
    pub session_id: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct LogId(pub i64);

/// Which log a session has, and its head. `None` for a session that does not exist.
pub type Position = Option<(LogId, u64)>;

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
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

#[derive(Clone, Debug, Serialize)]
pub struct Append {
    pub key: SessionKey,
    /// `None` creates the session.
    pub log: Option<LogId>,
    pub expected_head: u64,
    /// Not empty.
    pub events: Vec<StoredEvent>,
    /// The deltas of these ordinals are deleted, those of this append included.
    pub finished: Vec<u64>,
    pub title: Option<String>,
    pub handed_off: Option<bool>,
    pub deliveries: Vec<Delivery>,
    pub lease: Option<Lease>,
    pub at: u64,
}

/// The right of an owner to go on with its work. Only a [`Cluster`] heeds it.
#[derive(Clone, Debug, Serialize)]
pub struct Lease {
    pub owner: String,
    /// If true, the append fails unless the lease is still live. If false, the append takes it.
    pub held: bool,
}

/// A webhook body that is kept until its receiver acknowledges it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Delivery {
    pub id: String,
    pub body: String,
    pub attempts: u32,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct SessionSummary {
    #[serde(flatten)]
    pub key: SessionKey,
    pub title: String,
    /// Milliseconds since the Unix epoch.
    pub updated_at: u64,
}

/// The sessions that meet every condition that is set.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    pub principal: Option<String>,
    pub app: Option<String>,
    pub session_id: Option<String>,
    pub unchanged_since: Option<u64>,
    pub only_handed_off: bool,
    /// Leaves out sessions in which nobody has written yet.
    pub only_titled: bool,
    /// The latest so many.
    pub limit: Option<u32>,
}

impl From<&SessionKey> for Selection {
    fn from(key: &SessionKey) -> Self {
        let SessionKey { app, principal, session_id } = key.clone();
        Self { principal: Some(principal), app: Some(app), session_id: Some(session_id), ..Self::default() }
    }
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
    #[error("the writer's lease has run out")]
    LeaseLost,
    #[error("{0}")]
    Unavailable(String),
}

#[async_trait]
pub trait Store: Files + Send + Sync {
    /// The events above `after`, in order, or `None` if there is no such session.
    async fn load(&self, key: &SessionKey, after: u64) -> Result<Option<Log>, StoreError>;
    async fn append(&self, append: Append) -> Result<LogId, StoreError>;
    /// The latest first.
    async fn list(&self, selection: Selection) -> Result<Vec<SessionSummary>, StoreError>;
    /// Takes their events, files and deliveries with them.
    async fn erase(&self, selection: Selection) -> Result<Vec<SessionKey>, StoreError>;
    /// Gives all of one principal's sessions to another.
    async fn transfer(&self, from: &str, to: &str) -> Result<Vec<Moved>, StoreError>;

    /// The tokens that each account has used on that day.
    async fn usage(&self, day: u32, accounts: &[String]) -> Result<Vec<i64>, StoreError>;
    /// Adds to each account. A negative amount corrects an estimate. Returns their totals as this write left them.
    async fn charge(&self, day: u32, accounts: &[String], tokens: i64) -> Result<Vec<i64>, StoreError>;
    async fn forget_usage(&self, before_day: u32) -> Result<(), StoreError>;

    /// Deliveries that are due at `now`, oldest first. Nobody is given them again before `until`.
    async fn claim_deliveries(&self, now: u64, until: u64, limit: u32) -> Result<Vec<Delivery>, StoreError>;
    /// Deletes the delivery, or with `retry_at` counts a failed attempt.
    async fn settle_delivery(&self, id: &str, retry_at: Option<u64>) -> Result<(), StoreError>;

    /// The secret of that name. The first caller's `candidate` becomes it.
    async fn secret(&self, name: &'static str, candidate: Vec<u8>) -> Result<Vec<u8>, StoreError>;
    /// Whether the database takes writes.
    async fn check(&self) -> Result<(), StoreError>;
    /// Called last, to leave the database in order.
    async fn close(&self) {}
    /// `None` if no other relay can use this database.
    fn cluster(&self) -> Option<Arc<dyn Cluster>>;
}

/// What relays that share a database need beyond [`Store`].
#[async_trait]
pub trait Cluster: Send + Sync {
    async fn positions(&self, keys: &[SessionKey]) -> Result<Vec<Position>, StoreError>;
    /// Whose that log is now. `None` if it has been erased.
    async fn key_of(&self, log: LogId) -> Result<Option<SessionKey>, StoreError>;
    /// Waits for word that other relays changed some sessions. Word may be lost, so also poll `positions`.
    async fn changed(&self) -> Vec<SessionKey>;
    /// Extends those of the leases that are still live, by the database's clock.
    async fn renew_leases(&self, owners: &[String]) -> Result<(), StoreError>;
    /// Those of the owners whose lease has run out. It stays run out.
    async fn lost_owners(&self, owners: &[String]) -> Result<Vec<String>, StoreError>;
}

/// The `WHERE … ORDER BY … LIMIT` of a selection, in SQL that both engines read, and its parameters.
/// Conditions that are not set are left out, so that the planner can use the index.
fn filter_sql(selection: &Selection) -> (String, Vec<&String>) {
    let (mut sql, mut parameters) = (String::from("WHERE true"), Vec::new());
    for (column, value) in
        [("principal", &selection.principal), ("app", &selection.app), ("name", &selection.session_id)]
    {
        if let Some(value) = value {
            parameters.push(value);
            sql += &format!(" AND {column} = ${}", parameters.len());
        }
    }
    if let Some(time) = selection.unchanged_since {
        sql += &format!(" AND updated_at < {time}");
    }
    if selection.only_handed_off {
        sql += " AND handed_off";
    }
    if selection.only_titled {
        sql += " AND title <> ''";
    }
    sql += " ORDER BY updated_at DESC, id DESC";
    if let Some(limit) = selection.limit {
        sql += &format!(" LIMIT {limit}");
    }
    (sql, parameters)
}

/// The migrations that a database of that version still needs. Released ones are never edited.
fn pending<'a>(migrations: &'a [&'a str], version: usize) -> Result<&'a [&'a str], String> {
    migrations
        .get(version..)
        .ok_or_else(|| format!("a newer relay wrote it (format {version}); upgrade this one"))
}
