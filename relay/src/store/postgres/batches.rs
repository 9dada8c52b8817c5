//! Whatever is queued, for every session, goes to the database as one statement.
//!
//! Each kind of job uses one connection at a time, so a crowd of one kind cannot keep the others waiting.

use tokio::sync::{mpsc, oneshot};

use super::connect::Connections;
use crate::store::StoreError;

const MAX_BATCH: usize = 256;

pub trait Job: Sized + Send + 'static {
    type Outcome: Send;

    /// One outcome for each job, in their order.
    fn run(
        connections: &Connections,
        batch: Vec<Self>,
    ) -> impl Future<Output = Result<Vec<Self::Outcome>, StoreError>> + Send;
}

type Answer<Outcome> = oneshot::Sender<Result<Outcome, StoreError>>;

pub struct Batches<Kind: Job>(mpsc::Sender<(Kind, Answer<Kind::Outcome>)>);

impl<Kind: Job> Batches<Kind> {
    pub fn start(connections: Connections) -> Self {
        let (sender, mut queue) = mpsc::channel::<(Kind, Answer<Kind::Outcome>)>(16 * MAX_BATCH);
        tokio::spawn(async move {
            let mut queued = Vec::new();
            while queue.recv_many(&mut queued, MAX_BATCH).await > 0 {
                let (batch, answers): (Vec<_>, Vec<_>) = queued.drain(..).unzip();
                let answers = answers.into_iter();
                match Kind::run(&connections, batch).await {
                    Ok(outcomes) => {
                        answers.zip(outcomes).for_each(|(to, outcome)| drop(to.send(Ok(outcome))))
                    }
                    Err(error) => answers.for_each(|to| drop(to.send(Err(error.clone())))),
                }
            }
        });
        Self(sender)
    }

    pub async fn run(&self, job: Kind) -> Result<Kind::Outcome, StoreError> {
        let (answer, outcome) = oneshot::channel();
        self.0.send((job, answer)).await.ok();
        outcome.await.unwrap_or_else(|_| Err(StoreError::Unavailable("the store has stopped".into())))
    }
}
