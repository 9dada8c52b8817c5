//! Attached files, as rows of the database.

use async_trait::async_trait;
use chat_proto::v1;
use tokio_postgres::Row;
use tokio_postgres::types::ToSql;

use super::Postgres;
use crate::store::{Files, SessionKey, StoreError, StoredFile};

type Parameter<'a> = &'a (dyn ToSql + Sync);

impl Postgres {
    /// In `sql`, the table `own` holds the session's id, and the parameters count from `$4`.
    async fn query_session(
        &self,
        key: &SessionKey,
        sql: &str,
        more: &[Parameter<'_>],
    ) -> Result<Vec<Row>, StoreError> {
        let own =
            "WITH own AS (SELECT id FROM chat_sessions WHERE principal = $1 AND app = $2 AND name = $3)";
        let named: [Parameter; 3] = [&key.principal, &key.app, &key.session_id];
        self.connections.query(&format!("{own} {sql}"), &[&named[..], more].concat()).await
    }
}

#[async_trait]
impl Files for Postgres {
    /// Uploads that run at the same moment do not see each other, so together they can pass the allowance.
    async fn add_file(
        &self,
        key: &SessionKey,
        file: StoredFile,
        allowance: i64,
        at: u64,
    ) -> Result<bool, StoreError> {
        let sql = "INSERT INTO chat_files (session, id, name, media_type, size, uploaded_at, bytes)
                   SELECT id, $4, $5, $6, $7::integer, $8, $9 FROM own WHERE $7::integer + (
                     SELECT coalesce(sum(size), 0) FROM chat_sessions s JOIN chat_files ON session = s.id WHERE principal = $1
                   ) <= $10 ON CONFLICT DO NOTHING RETURNING id";
        let v1::Attachment { id, name, media_type, size } = &file.about;
        let row: [Parameter; 7] =
            [id, name, media_type, &(*size as i32), &(at as i64), &file.bytes, &allowance];
        Ok(!self.query_session(key, sql, &row).await?.is_empty())
    }

    async fn file(&self, key: &SessionKey, id: &str) -> Result<Option<StoredFile>, StoreError> {
        let sql = "SELECT id, name, media_type, size, bytes FROM chat_files WHERE session = (TABLE own) AND id = $4";
        let rows = self.query_session(key, sql, &[&id]).await?;
        Ok(rows.first().map(|row| StoredFile { about: about(row), bytes: row.get(4) }))
    }

    async fn files(&self, key: &SessionKey) -> Result<Vec<v1::Attachment>, StoreError> {
        let sql = "SELECT id, name, media_type, size FROM chat_files WHERE session = (TABLE own) ORDER BY uploaded_at";
        Ok(self.query_session(key, sql, &[]).await?.iter().map(about).collect())
    }

    async fn mark_files_sent(&self, key: &SessionKey, ids: Vec<String>) -> Result<(), StoreError> {
        let sql = "UPDATE chat_files SET sent = true WHERE session = (TABLE own) AND id = ANY($4)";
        self.query_session(key, sql, &[&ids]).await.map(drop)
    }

    async fn discard_file(&self, key: &SessionKey, id: &str) -> Result<(), StoreError> {
        let sql = "DELETE FROM chat_files WHERE session = (TABLE own) AND id = $4 AND NOT sent";
        self.query_session(key, sql, &[&id]).await.map(drop)
    }

    async fn forget_unsent_files(&self, uploaded_before: u64) -> Result<(), StoreError> {
        let sql = "DELETE FROM chat_files WHERE NOT sent AND uploaded_at < $1";
        self.connections.query(sql, &[&(uploaded_before as i64)]).await.map(drop)
    }
}

fn about(row: &Row) -> v1::Attachment {
    v1::Attachment {
        id: row.get(0),
        name: row.get(1),
        media_type: row.get(2),
        size: row.get::<_, i32>(3) as u32,
    }
}
