//! One append, inside the writer's transaction.
//!
//! `events` is ordered by session, so each session in a commit would cost it a page. Deltas wait in
//! `recent_deltas`, which is small enough to scan, and move on in bulk unless their message ends first.

use rusqlite::{Connection, params};

use crate::store::{Append, LogId};

const MAX_RECENT_DELTAS: i64 = 8192;

/// `None`, with nothing written, if the head is not the expected one.
pub fn write(database: &Connection, append: &Append) -> rusqlite::Result<Option<LogId>> {
    let (key, at) = (&append.key, append.at as i64);
    let head = append.events.last().map_or(append.expected_head, |event| event.ordinal) as i64;
    let claimed = match append.log {
        Some(LogId(id)) => database
            .prepare_cached("UPDATE sessions SET head = ?, updated_at = ? WHERE id = ? AND head = ?")?
            .execute(params![head, at, id, append.expected_head as i64])?,
        None => database
            .prepare_cached("INSERT OR IGNORE INTO sessions (principal, app, name, head, updated_at) VALUES (?, ?, ?, ?, ?)")?
            .execute(params![key.principal, key.app, key.session_id, head, at])?,
    };
    if claimed == 0 {
        return Ok(None);
    }
    let id = append.log.map_or_else(|| database.last_insert_rowid(), |log| log.0);
    for event in &append.events {
        let insert = match event.delta_of {
            Some(_) => "INSERT INTO recent_deltas VALUES (?, ?, ?, ?)",
            None => "INSERT INTO events VALUES (?, ?, ?, ?)",
        };
        let row = params![id, event.ordinal as i64, event.delta_of.map(u64::cast_signed), event.body];
        database.prepare_cached(insert)?.execute(row)?;
        if event.delta_of.is_some() && database.last_insert_rowid() >= MAX_RECENT_DELTAS {
            file_deltas(database)?;
        }
    }
    for began in &append.finished {
        for delete in [
            "DELETE FROM recent_deltas WHERE session = ?1 AND delta_of = ?2",
            "DELETE FROM events WHERE session = ?1 AND ordinal > ?2 AND delta_of = ?2",
        ] {
            database.prepare_cached(delete)?.execute([id, *began as i64])?;
        }
    }
    if append.title.is_some() || append.handed_off.is_some() {
        database
            .prepare_cached("UPDATE sessions SET title = coalesce(?, title), handed_off = coalesce(?, handed_off) WHERE id = ?")?
            .execute(params![append.title, append.handed_off, id])?;
    }
    for delivery in &append.deliveries {
        let insert = "INSERT INTO deliveries (id, session, due_at, body) VALUES (?, ?, ?, ?)";
        database.execute(insert, params![delivery.id, id, at, delivery.body])?;
    }
    Ok(Some(LogId(id)))
}

/// Moves every recent delta to `events`.
pub fn file_deltas(database: &Connection) -> rusqlite::Result<()> {
    database.execute_batch("INSERT INTO events SELECT * FROM recent_deltas; DELETE FROM recent_deltas")
}
