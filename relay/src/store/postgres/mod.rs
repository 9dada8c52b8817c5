//! The store in PostgreSQL, which any number of relays may share.
//!
//! Every operation is one statement, so no relay ever holds a transaction open.

mod batches;
mod connect;
mod files;
mod jobs;
mod wakeups;

use std::sync::Arc;

use async_trait::async_trait;
use tokio_postgres::Row;
use tokio_postgres::types::ToSql;

use self::batches::{Batches, Job};
pub use self::connect::PostgresSettings;
use self::connect::{Connections, unavailable};
use self::jobs::{Charge, Load};
use self::wakeups::Wakeups;
use super::{
    Append, Cluster, Delivery, Log, LogId, Moved, Position, Selection, SessionKey, SessionSummary, Store,
    StoreError, filter_sql,
};

/// How long work outlives its relay before another ends or resumes it.
const LEASE: &str = "10 seconds";

pub struct Postgres {
    connections: Connections,
    appends: Batches<Append>,
    catch_ups: Batches<Load>,
    charges: Batches<Charge>,
    peers: Arc<Peers>,
}

struct Peers {
    connections: Connections,
    wakeups: Wakeups,
}

impl Postgres {
    pub async fn connect(settings: &PostgresSettings) -> Result<Self, StoreError> {
        let tls = settings.tls().map_err(|error| unavailable(&error))?;
        let connections =
            Connections::open(settings, tls.clone()).await.map_err(|error| unavailable(&*error))?;
        let wakeups = Wakeups::start(connections.clone(), settings.clone(), tls);
        let peers = Arc::new(Peers { connections: connections.clone(), wakeups });
        Ok(Self {
            appends: Batches::start(connections.clone()),
            catch_ups: Batches::start(connections.clone()),
            charges: Batches::start(connections.clone()),
            connections,
            peers,
        })
    }

    async fn query_selection(
        &self,
        selection: &Selection,
        sql: fn(String) -> String,
    ) -> Result<Vec<Row>, StoreError> {
        let (filter, parameters) = filter_sql(selection);
        let parameters: Vec<_> = parameters.into_iter().map(|text| text as &(dyn ToSql + Sync)).collect();
        self.connections.query(&sql(filter), &parameters).await
    }
}

#[async_trait]
impl Store for Postgres {
    async fn load(&self, key: &SessionKey, after: u64) -> Result<Option<Log>, StoreError> {
        let load = Load { key: key.clone(), after };
        match after {
            // A whole log may be long, and would hold up the answers that this relay follows.
            0 => Ok(Load::run(&self.connections, vec![load]).await?.remove(0)),
            _ => self.catch_ups.run(load).await,
        }
    }

    async fn append(&self, append: Append) -> Result<LogId, StoreError> {
        let key = append.key.clone();
        self.appends.run(append).await?.inspect(|_| self.peers.wakeups.send(key))
    }

    async fn list(&self, selection: Selection) -> Result<Vec<SessionSummary>, StoreError> {
        let sql =
            |filter| format!("SELECT app, principal, name, title, updated_at FROM chat_sessions {filter}");
        let summary = |row: &Row| SessionSummary {
            key: key(row),
            title: row.get(3),
            updated_at: row.get::<_, i64>(4) as u64,
        };
        Ok(self.query_selection(&selection, sql).await?.iter().map(summary).collect())
    }

    async fn erase(&self, selection: Selection) -> Result<Vec<SessionKey>, StoreError> {
        let sql = |filter| {
            format!(
                "DELETE FROM chat_sessions WHERE id IN (SELECT id FROM chat_sessions {filter} FOR UPDATE) RETURNING app, principal, name"
            )
        };
        let erased: Vec<_> = self.query_selection(&selection, sql).await?.iter().map(key).collect();
        erased.iter().for_each(|key| self.peers.wakeups.send(key.clone()));
        Ok(erased)
    }

    async fn transfer(&self, from: &str, to: &str) -> Result<Vec<Moved>, StoreError> {
        let sql = "UPDATE chat_sessions moved SET principal = $2, name = CASE
                     WHEN EXISTS (SELECT FROM chat_sessions WHERE principal = $2 AND app = old.app AND name = old.name)
                     THEN gen_random_uuid()::text ELSE old.name END
                   FROM chat_sessions old WHERE old.id = moved.id AND moved.principal = $1
                   RETURNING moved.app, moved.principal, moved.name, old.name";
        let moved = |row: &Row| {
            let moved = Moved {
                from: SessionKey { principal: from.into(), session_id: row.get(3), ..key(row) },
                to: key(row),
            };
            self.peers.wakeups.send(moved.from.clone());
            self.peers.wakeups.send(moved.to.clone());
            moved
        };
        Ok(self.connections.query(sql, &[&from, &to]).await?.iter().map(moved).collect())
    }

    async fn usage(&self, day: u32, accounts: &[String]) -> Result<Vec<i64>, StoreError> {
        let sql = "SELECT coalesce(tokens, 0) FROM unnest($2::text[]) WITH ORDINALITY AS asked (name, place)
                   LEFT JOIN chat_usage ON day = $1 AND account = name ORDER BY place";
        Ok(self
            .connections
            .query(sql, &[&(day as i32), &accounts])
            .await?
            .iter()
            .map(|row| row.get(0))
            .collect())
    }

    async fn charge(&self, day: u32, accounts: &[String], tokens: i64) -> Result<Vec<i64>, StoreError> {
        self.charges.run(Charge { day: day as i32, accounts: accounts.to_vec(), tokens }).await
    }

    /// Old leases go with it.
    async fn forget_usage(&self, before_day: u32) -> Result<(), StoreError> {
        let sql = "WITH leases AS (DELETE FROM chat_leases WHERE expires_at < now() - interval '1 minute')
                   DELETE FROM chat_usage WHERE day < $1";
        self.connections.query(sql, &[&(before_day as i32)]).await.map(drop)
    }

    async fn claim_deliveries(&self, now: u64, until: u64, limit: u32) -> Result<Vec<Delivery>, StoreError> {
        let sql = "WITH due AS (SELECT id, due_at FROM chat_deliveries WHERE due_at <= $1 ORDER BY due_at LIMIT $3 FOR UPDATE SKIP LOCKED),
                   claimed AS (UPDATE chat_deliveries d SET due_at = $2 FROM due WHERE d.id = due.id RETURNING d.id, body, attempts, due.due_at)
                   SELECT id, body, attempts FROM claimed ORDER BY due_at";
        let rows = self.connections.query(sql, &[&(now as i64), &(until as i64), &i64::from(limit)]).await?;
        Ok(rows
            .iter()
            .map(|row| Delivery { id: row.get(0), body: row.get(1), attempts: row.get::<_, i32>(2) as u32 })
            .collect())
    }

    async fn settle_delivery(&self, id: &str, retry_at: Option<u64>) -> Result<(), StoreError> {
        let retry = "UPDATE chat_deliveries SET due_at = $2, attempts = attempts + 1 WHERE id = $1";
        match retry_at {
            Some(time) => self.connections.query(retry, &[&id, &(time as i64)]).await.map(drop),
            None => {
                self.connections.query("DELETE FROM chat_deliveries WHERE id = $1", &[&id]).await.map(drop)
            }
        }
    }

    async fn secret(&self, name: &'static str, candidate: Vec<u8>) -> Result<Vec<u8>, StoreError> {
        let keep_first = "INSERT INTO chat_secrets VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET value = chat_secrets.value RETURNING value";
        Ok(self.connections.query(keep_first, &[&name, &candidate]).await?[0].get(0))
    }

    async fn check(&self) -> Result<(), StoreError> {
        self.secret("write-check", Vec::new()).await.map(drop)
    }

    fn cluster(&self) -> Option<Arc<dyn Cluster>> {
        Some(self.peers.clone())
    }
}

#[async_trait]
impl Cluster for Peers {
    async fn positions(&self, keys: &[SessionKey]) -> Result<Vec<Position>, StoreError> {
        let sql = "SELECT id, head FROM unnest($1::text[], $2::text[], $3::text[]) WITH ORDINALITY AS asked (app, principal, name, place)
                   LEFT JOIN chat_sessions USING (app, principal, name) ORDER BY place";
        let [apps, principals, names] = key_columns(keys.iter());
        let position = |row: &Row| Some((LogId(row.get::<_, Option<i64>>(0)?), row.get::<_, i64>(1) as u64));
        Ok(self.connections.query(sql, &[&apps, &principals, &names]).await?.iter().map(position).collect())
    }

    async fn key_of(&self, log: LogId) -> Result<Option<SessionKey>, StoreError> {
        let sql = "SELECT app, principal, name FROM chat_sessions WHERE id = $1";
        Ok(self.connections.query(sql, &[&log.0]).await?.first().map(key))
    }

    async fn changed(&self) -> Vec<SessionKey> {
        self.wakeups.receive().await
    }

    async fn renew_leases(&self, owners: &[String]) -> Result<(), StoreError> {
        let sql = "UPDATE chat_leases SET expires_at = clock_timestamp() + $2::text::interval
                   WHERE owner = ANY($1) AND expires_at > clock_timestamp()";
        self.connections.query(sql, &[&owners, &LEASE]).await.map(drop)
    }

    async fn lost_owners(&self, owners: &[String]) -> Result<Vec<String>, StoreError> {
        let sql = "SELECT name FROM unnest($1::text[]) AS name
                   WHERE NOT EXISTS (SELECT FROM chat_leases WHERE owner = name AND expires_at > clock_timestamp())";
        Ok(self.connections.query(sql, &[&owners]).await?.iter().map(|row| row.get(0)).collect())
    }
}

fn key(row: &Row) -> SessionKey {
    SessionKey { app: row.get(0), principal: row.get(1), session_id: row.get(2) }
}

/// The apps, principals and names, to pass to `unnest`.
fn key_columns<'a>(keys: impl Iterator<Item = &'a SessionKey>) -> [Vec<&'a String>; 3] {
    keys.map(|key| (&key.app, &key.principal, &key.session_id)).collect::<(Vec<_>, Vec<_>, Vec<_>)>().into()
}
