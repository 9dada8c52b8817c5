//! Attached files, as rows of the database.

use async_trait::async_trait;
use chat_proto::v1;
use rusqlite::{Connection, OptionalExtension, Row, params};

use super::{Sqlite, find};
use crate::store::{Files, SessionKey, StoreError, StoredFile};

#[async_trait]
impl Files for Sqlite {
    async fn add_file(
        &self,
        key: &SessionKey,
        file: StoredFile,
        allowance: i64,
        at: u64,
    ) -> Result<bool, StoreError> {
        let sql = "INSERT OR IGNORE INTO files SELECT ?1, ?2, ?3, ?4, ?5, ?6, ?7 WHERE ?1 IS NOT NULL AND ?5 + (
                     SELECT total(size) FROM sessions JOIN files ON session = sessions.id WHERE principal = ?8) <= ?9";
        let (key, StoredFile { about, bytes }) = (key.clone(), file);
        let add = move |database: &Connection| {
            let (session, v1::Attachment { id, name, media_type, size }) = (session(database, &key)?, about);
            let row =
                params![session, id, name, media_type, size, at as i64, bytes, key.principal, allowance];
            Ok(database.execute(sql, row)? > 0)
        };
        self.writer.write(add).await
    }

    async fn file(&self, key: &SessionKey, id: &str) -> Result<Option<StoredFile>, StoreError> {
        let sql = "SELECT id, name, media_type, size, bytes FROM files WHERE session = ? AND id = ?";
        let (key, id) = (key.clone(), id.to_owned());
        let file = |row: &Row| Ok(StoredFile { about: about(row)?, bytes: row.get(4)? });
        self.read(move |database| database.query_row(sql, (session(database, &key)?, id), file).optional())
            .await
    }

    async fn files(&self, key: &SessionKey) -> Result<Vec<v1::Attachment>, StoreError> {
        let (sql, key) =
            ("SELECT id, name, media_type, size FROM files WHERE session = ? ORDER BY rowid", key.clone());
        self.read(move |database| {
            database.prepare(sql)?.query_map([session(database, &key)?], about)?.collect()
        })
        .await
    }

    async fn mark_files_sent(&self, key: &SessionKey, ids: Vec<String>) -> Result<(), StoreError> {
        let sql =
            "UPDATE files SET unsent_since = NULL WHERE session = ? AND id = ? AND unsent_since IS NOT NULL";
        let key = key.clone();
        let mark = move |database: &Connection| {
            let session = session(database, &key)?;
            ids.iter().try_for_each(|id| database.execute(sql, (session, id)).map(drop))
        };
        self.writer.write(mark).await
    }

    async fn discard_file(&self, key: &SessionKey, id: &str) -> Result<(), StoreError> {
        let sql = "DELETE FROM files WHERE session = ? AND id = ? AND unsent_since IS NOT NULL";
        let (key, id) = (key.clone(), id.to_owned());
        self.writer
            .write(move |database| database.execute(sql, (session(database, &key)?, id)).map(drop))
            .await
    }

    async fn forget_unsent_files(&self, uploaded_before: u64) -> Result<(), StoreError> {
        let sql = "DELETE FROM files WHERE unsent_since < ?";
        self.writer.write(move |database| database.execute(sql, [uploaded_before as i64]).map(drop)).await
    }
}

fn session(database: &Connection, key: &SessionKey) -> rusqlite::Result<Option<i64>> {
    Ok(find(database, key)?.map(|log| log.0))
}

fn about(row: &Row) -> rusqlite::Result<v1::Attachment> {
    Ok(v1::Attachment { id: row.get(0)?, name: row.get(1)?, media_type: row.get(2)?, size: row.get(3)? })
}
