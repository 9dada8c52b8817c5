//! The store in one SQLite file, for one relay.

mod append;
mod files;
mod open;
mod writer;

use std::path::Path;
use std::sync::Arc;

use async_trait::async_trait;
use rusqlite::{Connection, OptionalExtension, params, params_from_iter};
use tokio::sync::Mutex;

pub use self::open::backup;
use self::writer::{Pace, Writer};
use super::{
    Append, Cluster, Delivery, Log, LogId, Moved, Selection, SessionKey, SessionSummary, Store, StoreError,
    StoredEvent, filter_sql,
};

pub struct Sqlite {
    /// In WAL mode it never waits for the writer.
    reader: Arc<Mutex<Connection>>,
    writer: Writer,
}

impl Sqlite {
    pub fn open(path: &Path) -> Result<Self, StoreError> {
        let open = || -> Result<Self, Box<dyn std::error::Error>> {
            let lock = open::lock(path)?;
            let writer = Writer::start(open::for_writing(path)?, lock)?;
            Ok(Self { reader: Arc::new(Mutex::new(Connection::open(path)?)), writer })
        };
        open().map_err(|error| StoreError::Unavailable(format!("cannot open {}: {error}", path.display())))
    }

    async fn read<T: Send + 'static>(
        &self,
        read: impl FnOnce(&Connection) -> rusqlite::Result<T> + Send + 'static,
    ) -> Result<T, StoreError> {
        // Readers wait here, since each would otherwise hold a thread while it waits.
        let mut connection = self.reader.clone().lock_owned().await;
        let reading = tokio::task::spawn_blocking(move || read(&*connection.transaction()?));
        let unavailable = |error: &dyn std::error::Error| StoreError::Unavailable(error.to_string());
        reading.await.map_err(|error| unavailable(&error))?.map_err(|error| unavailable(&error))
    }
}

#[async_trait]
impl Store for Sqlite {
    async fn load(&self, key: &SessionKey, after: u64) -> Result<Option<Log>, StoreError> {
        let key = key.clone();
        self.read(move |database| {
            let Some(id) = find(database, &key)? else { return Ok(None) };
            let events = database
                .prepare_cached(
                    "SELECT ordinal, delta_of, body FROM events WHERE session = ?1 AND ordinal > ?2 UNION ALL
                     SELECT ordinal, delta_of, body FROM recent_deltas WHERE session = ?1 AND ordinal > ?2
                     ORDER BY ordinal",
                )?
                .query_map([id.0, after as i64], |row| {
                    let delta_of = row.get::<_, Option<i64>>(1)?.map(i64::cast_unsigned);
                    Ok(StoredEvent { ordinal: row.get::<_, i64>(0)? as u64, delta_of, body: row.get(2)? })
                })?
                .collect::<Result<_, _>>()?;
            Ok(Some(Log { id, events }))
        })
        .await
    }

    async fn append(&self, append: Append) -> Result<LogId, StoreError> {
        let is_deltas = append.events.iter().all(|event| event.delta_of.is_some());
        let pace = if is_deltas { Pace::Unhurried } else { Pace::AtOnce };
        self.writer
            .write_at(pace, move |database| append::write(database, &append))
            .await?
            .ok_or(StoreError::Conflict)
    }

    async fn list(&self, selection: Selection) -> Result<Vec<SessionSummary>, StoreError> {
        self.read(move |database| {
            Ok(select(database, &selection)?.into_iter().map(|(_, session)| session).collect())
        })
        .await
    }

    async fn erase(&self, selection: Selection) -> Result<Vec<SessionKey>, StoreError> {
        let erase = move |database: &Connection| {
            append::file_deltas(database)?;
            let mut erased = Vec::new();
            for (LogId(id), session) in select(database, &selection)? {
                database.execute("DELETE FROM events WHERE session = ?", [id])?;
                database.execute("DELETE FROM files WHERE session = ?", [id])?;
                database.execute("DELETE FROM deliveries WHERE session = ?", [id])?;
                database.execute("DELETE FROM sessions WHERE id = ?", [id])?;
                erased.push(session.key);
            }
            Ok(erased)
        };
        let erased = self.writer.write(erase).await?;
        if !erased.is_empty() {
            self.writer.purge_journal().await?;
        }
        Ok(erased)
    }

    async fn transfer(&self, from: &str, to: &str) -> Result<Vec<Moved>, StoreError> {
        let (owned, to) = (Selection { principal: Some(from.into()), ..Selection::default() }, to.to_owned());
        let transfer = move |database: &Connection| {
            let mut moves = Vec::new();
            for (id, SessionSummary { key: from, .. }) in select(database, &owned)? {
                let mut to = SessionKey { principal: to.clone(), ..from.clone() };
                if find(database, &to)?.is_some() {
                    to.session_id = uuid::Uuid::new_v4().to_string();
                }
                let update = "UPDATE sessions SET principal = ?, name = ? WHERE id = ?";
                database.execute(update, params![to.principal, to.session_id, id.0])?;
                moves.push(Moved { from, to });
            }
            Ok(moves)
        };
        self.writer.write(transfer).await
    }

    async fn usage(&self, day: u32, accounts: &[String]) -> Result<Vec<i64>, StoreError> {
        let accounts = accounts.to_vec();
        self.read(move |database| {
            let mut used = database
                .prepare_cached("SELECT coalesce(sum(tokens), 0) FROM usage WHERE day = ? AND account = ?")?;
            accounts.iter().map(|account| used.query_row((day, account), |row| row.get(0))).collect()
        })
        .await
    }

    async fn charge(&self, day: u32, accounts: &[String], tokens: i64) -> Result<Vec<i64>, StoreError> {
        let accounts = accounts.to_vec();
        let charge = move |database: &Connection| {
            let mut add = database.prepare_cached(
                "INSERT INTO usage VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET tokens = tokens + ?3 RETURNING tokens",
            )?;
            accounts.iter().map(|account| add.query_row((day, account, tokens), |row| row.get(0))).collect()
        };
        self.writer.write(charge).await
    }

    async fn forget_usage(&self, before_day: u32) -> Result<(), StoreError> {
        self.writer
            .write(move |database| {
                database.execute("DELETE FROM usage WHERE day < ?", [before_day]).map(drop)
            })
            .await
    }

    async fn claim_deliveries(&self, now: u64, until: u64, limit: u32) -> Result<Vec<Delivery>, StoreError> {
        let claim = move |database: &Connection| {
            let due: Vec<Delivery> = database
                .prepare_cached("SELECT id, body, attempts FROM deliveries WHERE due_at <= ? ORDER BY due_at, rowid LIMIT ?")?
                .query_map((now as i64, limit), |row| Ok(Delivery { id: row.get(0)?, body: row.get(1)?, attempts: row.get(2)? }))?
                .collect::<Result<_, _>>()?;
            for delivery in &due {
                database
                    .execute("UPDATE deliveries SET due_at = ? WHERE id = ?", (until as i64, &delivery.id))?;
            }
            Ok(due)
        };
        self.writer.write(claim).await
    }

    async fn settle_delivery(&self, id: &str, retry_at: Option<u64>) -> Result<(), StoreError> {
        let id = id.to_owned();
        let settle = move |database: &Connection| match retry_at {
            Some(time) => database.execute(
                "UPDATE deliveries SET due_at = ?, attempts = attempts + 1 WHERE id = ?",
                (time as i64, id),
            ),
            None => database.execute("DELETE FROM deliveries WHERE id = ?", [id]),
        };
        self.writer.write(settle).await.map(drop)
    }

    async fn secret(&self, name: &'static str, candidate: Vec<u8>) -> Result<Vec<u8>, StoreError> {
        let keep_first =
            "INSERT INTO secrets VALUES (?, ?) ON CONFLICT DO UPDATE SET value = value RETURNING value";
        self.writer
            .write(move |database| database.query_row(keep_first, (name, candidate), |row| row.get(0)))
            .await
    }

    async fn check(&self) -> Result<(), StoreError> {
        let probe = "INSERT OR REPLACE INTO secrets VALUES ('write-check', randomblob(8))";
        self.writer.write(move |database| database.execute(probe, []).map(drop)).await
    }

    /// After this the database file is whole without its write-ahead log.
    async fn close(&self) {
        self.writer.purge_journal().await.ok();
    }

    fn cluster(&self) -> Option<Arc<dyn Cluster>> {
        None
    }
}

fn find(database: &Connection, key: &SessionKey) -> rusqlite::Result<Option<LogId>> {
    database
        .prepare_cached("SELECT id FROM sessions WHERE principal = ? AND app = ? AND name = ?")?
        .query_row([&key.principal, &key.app, &key.session_id], |row| row.get(0).map(LogId))
        .optional()
}

fn select(database: &Connection, selection: &Selection) -> rusqlite::Result<Vec<(LogId, SessionSummary)>> {
    let (filter, parameters) = filter_sql(selection);
    database
        .prepare(&format!("SELECT id, app, principal, name, title, updated_at FROM sessions {filter}"))?
        .query_map(params_from_iter(parameters), |row| {
            let key = SessionKey { app: row.get(1)?, principal: row.get(2)?, session_id: row.get(3)? };
            Ok((
                LogId(row.get(0)?),
                SessionSummary { key, title: row.get(4)?, updated_at: row.get::<_, i64>(5)? as u64 },
            ))
        })?
        .collect()
}
