//! Group commit: whatever is queued, for every session, goes to the database as one statement.

use tokio::sync::{mpsc, oneshot};

use super::LEASE;
use super::connect::Connections;
use crate::store::{Append, LogId, StoreError};

const MAX_BATCH: usize = 256;

type Job = (Append, oneshot::Sender<Result<LogId, StoreError>>);

pub struct Writer(mpsc::Sender<Job>);

impl Writer {
    pub fn start(connections: Connections) -> Self {
        let (sender, mut queue) = mpsc::channel::<Job>(16 * MAX_BATCH);
        tokio::spawn(async move {
            let mut batch = Vec::new();
            while queue.recv_many(&mut batch, MAX_BATCH).await > 0 {
                // Every relay locks sessions in the same order, so two batches cannot deadlock.
                batch.sort_by(|(one, _), (other, _)| one.key.cmp(&other.key));
                match write(&connections, &batch).await {
                    Ok(outcomes) => batch
                        .drain(..)
                        .zip(outcomes)
                        .for_each(|((_, done), outcome)| drop(done.send(outcome))),
                    Err(error) => batch.drain(..).for_each(|(_, done)| drop(done.send(Err(error.clone())))),
                }
            }
        });
        Self(sender)
    }

    pub async fn append(&self, append: Append) -> Result<LogId, StoreError> {
        let (done, outcome) = oneshot::channel();
        self.0.send((append, done)).await.ok();
        outcome.await.unwrap_or_else(|_| Err(StoreError::Unavailable("the writer has stopped".into())))
    }
}

async fn write(
    connections: &Connections,
    batch: &[Job],
) -> Result<Vec<Result<LogId, StoreError>>, StoreError> {
    let appends: Vec<_> = batch.iter().map(|(append, _)| append).collect();
    let appends = serde_json::to_string(&appends).expect("appends are plain data");
    let rows = connections
        .query("SELECT unnest(chat_append($1::text::jsonb, $2::text::interval))", &[&appends, &LEASE])
        .await?;
    let outcomes = rows.iter().map(|row| match row.get(0) {
        0_i64 => Err(StoreError::Conflict),
        -1 => Err(StoreError::LeaseLost),
        id => Ok(LogId(id)),
    });
    Ok(outcomes.collect())
}
