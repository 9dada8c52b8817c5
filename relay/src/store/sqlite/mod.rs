//! The store in one SQLite file, for one relay.

mod open;
mod writer;

use std::path::Path;
use std::sync::{Arc, Mutex};

use async_trait::async_trait;
use rusqlite::{Connection, OptionalExtension, params};

use self::writer::Writer;
use super::{Append, Log, LogId, Moved, SessionKey, SessionSummary, Store, StoreError, StoredEvent};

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
        let reader = self.reader.clone();
        let reading = tokio::task::spawn_blocking(move || {
            let mut connection = reader.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
            read(&*connection.transaction()?)
        });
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
                .prepare_cached("SELECT ordinal, delta_of, body FROM events WHERE session = ? AND ordinal > ? ORDER BY ordinal")?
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
        self.writer.write(move |database| write_events(database, &append)).await?.ok_or(StoreError::Conflict)
    }

    async fn list(&self, app: &str, principal: &str, limit: u32) -> Result<Vec<SessionSummary>, StoreError> {
        let arguments = (principal.to_owned(), app.to_owned(), limit);
        self.read(move |database| {
            database
                .prepare_cached(
                    "SELECT name, title, updated_at FROM sessions WHERE principal = ? AND app = ?
                     ORDER BY updated_at DESC, id DESC LIMIT ?",
                )?
                .query_map(arguments, |row| {
                    Ok(SessionSummary {
                        id: row.get(0)?,
                        title: row.get(1)?,
                        updated_at: row.get::<_, i64>(2)? as u64,
                    })
                })?
                .collect()
        })
        .await
    }

    async fn erase(&self, key: &SessionKey) -> Result<(), StoreError> {
        let key = key.clone();
        let erase = move |database: &Connection| {
            if let Some(LogId(id)) = find(database, &key)? {
                database.execute("DELETE FROM events WHERE session = ?", [id])?;
                database.execute("DELETE FROM sessions WHERE id = ?", [id])?;
            }
            Ok(())
        };
        self.writer.write(erase).await
    }

    async fn transfer(&self, from: &str, to: &str) -> Result<Vec<Moved>, StoreError> {
        let (from, to) = (from.to_owned(), to.to_owned());
        let transfer = move |database: &Connection| {
            let owned = database
                .prepare("SELECT id, app, name FROM sessions WHERE principal = ?")?
                .query_map([&from], |row| {
                    Ok((
                        LogId(row.get(0)?),
                        SessionKey { app: row.get(1)?, principal: from.clone(), session_id: row.get(2)? },
                    ))
                })?
                .collect::<Result<Vec<_>, _>>()?;
            let mut moves = Vec::new();
            for (id, from) in owned {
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

    async fn secret(&self, name: &'static str, candidate: Vec<u8>) -> Result<Vec<u8>, StoreError> {
        let keep_first =
            "INSERT INTO secrets VALUES (?, ?) ON CONFLICT DO UPDATE SET value = value RETURNING value";
        self.writer
            .write(move |database| database.query_row(keep_first, (name, candidate), |row| row.get(0)))
            .await
    }

    async fn check(&self) -> Result<(), StoreError> {
        self.read(|database| database.query_row("SELECT count(*) FROM secrets", [], |_| Ok(()))).await
    }
}

fn find(database: &Connection, key: &SessionKey) -> rusqlite::Result<Option<LogId>> {
    database
        .prepare_cached("SELECT id FROM sessions WHERE principal = ? AND app = ? AND name = ?")?
        .query_row([&key.principal, &key.app, &key.session_id], |row| row.get(0).map(LogId))
        .optional()
}

/// `None`, with nothing written, if the head is not the expected one.
fn write_events(database: &Connection, append: &Append) -> rusqlite::Result<Option<LogId>> {
    let (key, at) = (&append.key, append.at as i64);
    let head = append.events.last().map_or(append.expected_head, |event| event.ordinal) as i64;
    let claimed = match append.log {
        Some(LogId(id)) => database
            .prepare_cached("UPDATE sessions SET head = ?, updated_at = ? WHERE id = ? AND head = ? AND principal = ?")?
            .execute(params![head, at, id, append.expected_head as i64, key.principal])?,
        None => database
            .prepare_cached("INSERT OR IGNORE INTO sessions (principal, app, name, head, updated_at) VALUES (?, ?, ?, ?, ?)")?
            .execute(params![key.principal, key.app, key.session_id, head, at])?,
    };
    if claimed == 0 {
        return Ok(None);
    }
    let id = append.log.map_or_else(|| database.last_insert_rowid(), |log| log.0);
    let mut insert = database.prepare_cached("INSERT INTO events VALUES (?, ?, ?, ?)")?;
    for event in &append.events {
        insert.execute(params![
            id,
            event.ordinal as i64,
            event.delta_of.map(u64::cast_signed),
            event.body
        ])?;
    }
    for began in &append.finished {
        let delete = "DELETE FROM events WHERE session = ?1 AND ordinal > ?2 AND delta_of = ?2";
        database.prepare_cached(delete)?.execute([id, *began as i64])?;
    }
    if let Some(title) = &append.title {
        database.prepare_cached("UPDATE sessions SET title = ? WHERE id = ?")?.execute(params![title, id])?;
    }
    Ok(Some(LogId(id)))
}
