//! Group commit: one thread writes all that is queued, for every session, in one transaction.
//!
//! A commit costs a disk flush whatever it holds, so the busier the relay, the cheaper each write.

use std::time::{Duration, Instant};

use rusqlite::{Connection, TransactionBehavior};
use tokio::sync::{mpsc, oneshot};

use super::StoreError;

const MAX_BATCH: usize = 1024;
/// The deltas of one beat arrive over about this long. The first would otherwise get a flush of its own.
const LINGER: Duration = Duration::from_millis(4);
/// A commit of this many writes shows a crowd. For a while after it, commits keep apart, so that more share each.
const CROWD: usize = 16;
const CROWDED_FOR: Duration = Duration::from_millis(100);
const CROWDED_SPACING: Duration = Duration::from_millis(6);

/// Runs inside the transaction, and returns what to do once that has committed.
type Job = Box<dyn FnOnce(&Connection) -> rusqlite::Result<Box<dyn FnOnce(&Connection)>> + Send>;

#[derive(Clone, Copy, PartialEq)]
pub enum Pace {
    AtOnce,
    /// It may wait a moment for others.
    Unhurried,
}

pub struct Writer(mpsc::Sender<(Pace, Job)>);

impl Writer {
    /// `lock` is held until the last write has ended.
    pub fn start(mut connection: Connection, lock: std::fs::File) -> std::io::Result<Self> {
        let (sender, mut queue) = mpsc::channel::<(Pace, Job)>(4 * MAX_BATCH);
        std::thread::Builder::new().name("sqlite-writer".into()).spawn(move || {
            let (mut batch, mut crowded_until, mut next_turn) = (Vec::new(), Instant::now(), Instant::now());
            while queue.blocking_recv_many(&mut batch, MAX_BATCH) > 0 {
                let wait = match batch.iter().all(|(pace, _)| *pace == Pace::Unhurried) {
                    true => LINGER,
                    false => next_turn.min(crowded_until).saturating_duration_since(Instant::now()),
                };
                if batch.len() < MAX_BATCH && !wait.is_zero() {
                    std::thread::sleep(wait);
                    batch.extend(std::iter::from_fn(|| queue.try_recv().ok()).take(MAX_BATCH));
                }
                next_turn = Instant::now() + CROWDED_SPACING;
                if batch.len() >= CROWD {
                    crowded_until = Instant::now() + CROWDED_FOR;
                }
                if let Err(error) = commit(&mut connection, batch.drain(..).map(|(_, job)| job)) {
                    tracing::error!(%error, "the database refused a write");
                }
            }
            drop((connection, lock));
        })?;
        Ok(Self(sender))
    }

    /// Returns once the write is on disk.
    pub async fn write<T: Send + 'static>(
        &self,
        write: impl FnOnce(&Connection) -> rusqlite::Result<T> + Send + 'static,
    ) -> Result<T, StoreError> {
        self.write_at(Pace::AtOnce, write).await
    }

    pub async fn write_at<T: Send + 'static>(
        &self,
        pace: Pace,
        write: impl FnOnce(&Connection) -> rusqlite::Result<T> + Send + 'static,
    ) -> Result<T, StoreError> {
        self.submit(pace, write, |_| ()).await
    }

    /// Deleted text stays in the write-ahead log until that is emptied. While a backup reads, it cannot be,
    /// and is overwritten later.
    pub async fn purge_journal(&self) -> Result<(), StoreError> {
        let purge = "PRAGMA busy_timeout = 200; PRAGMA wal_checkpoint(TRUNCATE); PRAGMA busy_timeout = 5000";
        self.submit(Pace::AtOnce, |_| Ok(()), |database| drop(database.execute_batch(purge))).await
    }

    async fn submit<T: Send + 'static>(
        &self,
        pace: Pace,
        write: impl FnOnce(&Connection) -> rusqlite::Result<T> + Send + 'static,
        after_commit: impl FnOnce(&Connection) + Send + 'static,
    ) -> Result<T, StoreError> {
        let (done, committed) = oneshot::channel();
        let job: Job = Box::new(move |connection| {
            let value = write(connection)?;
            Ok(Box::new(move |connection| {
                after_commit(connection);
                done.send(value).ok();
            }))
        });
        let failed = || StoreError::Unavailable("the write was not committed".into());
        self.0.send((pace, job)).await.map_err(|_| failed())?;
        committed.await.map_err(|_| failed())
    }
}

/// On an error the rest of the batch is dropped, which tells each caller.
fn commit(connection: &mut Connection, batch: impl Iterator<Item = Job>) -> rusqlite::Result<()> {
    let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    let acknowledgements = batch.map(|job| job(&transaction)).collect::<rusqlite::Result<Vec<_>>>()?;
    transaction.commit()?;
    acknowledgements.into_iter().for_each(|acknowledge| acknowledge(connection));
    Ok(())
}
