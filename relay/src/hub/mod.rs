//! The sessions that are in memory. Each lives in a room: one task that takes its inputs in turn.
//!
//! A room opens on first use and closes when idle, or when it can no longer trust its state. A request
//! that meets a closing room is sent again to a new one; commands are idempotent, so that is safe.

mod audience;
mod crew;
mod journal;
mod room;
mod step;

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard};

use axum::extract::ws::Utf8Bytes;
use chat_proto::transport::SnapshotFrame;
use chat_proto::v1;
use tokio::sync::{mpsc, oneshot};

pub use self::audience::{Frames, Outlet, Subscription, encode_frame};
use crate::Refusal;
use crate::relay::Shared;
use crate::session::Input;
use crate::store::{Moved, SessionKey, StoreError};

const MAILBOX_SIZE: usize = 64;
const DELIVERY_ATTEMPTS: usize = 3;

type Answer<T> = oneshot::Sender<Result<T, Refusal>>;
/// Boxed, since a channel sets aside room for 32 at once.
type Mailbox = mpsc::Sender<Box<Request>>;

enum Request {
    Command(v1::Command, Answer<u64>),
    Subscribe(Outlet, Answer<(Utf8Bytes, Subscription)>),
    Snapshot(Answer<SnapshotFrame>),
    Erase(Answer<()>),
    /// From the room's own work.
    Report(Input),
    /// The session now belongs to another principal.
    Rekey(SessionKey),
    Close,
}

#[derive(Default)]
pub struct Rooms(Mutex<HashMap<SessionKey, Mailbox>>);

impl Rooms {
    fn lock(&self) -> MutexGuard<'_, HashMap<SessionKey, Mailbox>> {
        self.0.lock().expect("no holder panics")
    }

    fn remove_if_closed(&self, key: &SessionKey) {
        let mut rooms = self.lock();
        if rooms.get(key).is_some_and(Mailbox::is_closed) {
            rooms.remove(key);
        }
    }
}

/// Returns the session's head once the command is stored.
pub async fn command(shared: &Arc<Shared>, key: &SessionKey, command: &v1::Command) -> Result<u64, Refusal> {
    ask(shared, key, |answer| Request::Command(command.clone(), answer)).await
}

/// Returns the snapshot frame. Every later event goes to the outlet until the subscription is dropped.
pub async fn subscribe(
    shared: &Arc<Shared>,
    key: &SessionKey,
    outlet: &Outlet,
) -> Result<(Utf8Bytes, Subscription), Refusal> {
    ask(shared, key, |answer| Request::Subscribe(outlet.clone(), answer)).await
}

pub async fn snapshot(shared: &Arc<Shared>, key: &SessionKey) -> Result<SnapshotFrame, Refusal> {
    ask(shared, key, Request::Snapshot).await
}

pub async fn erase(shared: &Arc<Shared>, key: &SessionKey) -> Result<(), Refusal> {
    ask(shared, key, Request::Erase).await
}

/// Gives one principal's sessions to another. An answer that is running goes on.
pub async fn transfer(shared: &Arc<Shared>, from: &str, to: &str) -> Result<(), Refusal> {
    for Moved { from, to } in shared.store.transfer(from, to).await? {
        let (moved, displaced) = {
            let mut rooms = shared.rooms.lock();
            let (moved, displaced) = (rooms.remove(&from), rooms.remove(&to));
            rooms.extend(moved.clone().map(|mailbox| (to.clone(), mailbox)));
            (moved, displaced)
        };
        for (mailbox, request) in [(moved, Request::Rekey(to)), (displaced, Request::Close)] {
            if let Some(mailbox) = mailbox {
                mailbox.send(Box::new(request)).await.ok();
            }
        }
    }
    Ok(())
}

async fn ask<T>(
    shared: &Arc<Shared>,
    key: &SessionKey,
    request: impl Fn(Answer<T>) -> Request,
) -> Result<T, Refusal> {
    for _ in 0..DELIVERY_ATTEMPTS {
        let (answer, answered) = oneshot::channel();
        if mailbox(shared, key).send(Box::new(request(answer))).await.is_ok()
            && let Ok(outcome) = answered.await
        {
            return outcome;
        }
    }
    Err(Refusal::unavailable("The conversation cannot be opened just now."))
}

fn mailbox(shared: &Arc<Shared>, key: &SessionKey) -> Mailbox {
    let mut rooms = shared.rooms.lock();
    if let Some(mailbox) = rooms.get(key).filter(|mailbox| !mailbox.is_closed()) {
        return mailbox.clone();
    }
    let (mailbox, requests) = mpsc::channel(MAILBOX_SIZE);
    rooms.insert(key.clone(), mailbox.clone());
    tokio::spawn(room::run(shared.clone(), key.clone(), mailbox.clone(), requests));
    mailbox
}

impl From<StoreError> for Refusal {
    fn from(error: StoreError) -> Self {
        tracing::error!(%error, "the database is unavailable");
        Self::unavailable("The conversation cannot be saved or read just now.")
    }
}
