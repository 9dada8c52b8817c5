//! The sessions that are in memory. Each lives in a room: one task that takes its inputs in turn.
//!
//! A room opens on first use and closes when idle, or when it can no longer trust its state. A request
//! that meets a closing room is sent again to a new one; commands are idempotent, so that is safe.
//! An idle room that still has followers rests: it keeps them, and lets the session go until its next request.
//! On a shared database, several relays may each have a room for the same session.

mod admission;
mod audience;
mod crew;
mod journal;
pub mod peers;
mod room;
mod seating;
mod step;

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard};

use chat_proto::transport::SnapshotFrame;
use tokio::sync::{RwLock, mpsc, oneshot};
use tokio_tungstenite::tungstenite::Utf8Bytes;

pub use self::audience::{Frames, Outlet, Subscription, encode_frame};
pub use self::journal::Journal;
use crate::Refusal;
use crate::relay::Shared;
use crate::session::Input;
use crate::store::{Moved, Position, Selection, SessionKey, StoreError};

const MAILBOX_SIZE: usize = 64;
const DELIVERY_ATTEMPTS: usize = 3;

type Answer<T> = oneshot::Sender<Result<T, Refusal>>;
/// Boxed, since a channel sets aside room for 32 at once.
type Mailbox = mpsc::Sender<Box<Request>>;

enum Errand {
    Command(Input, Answer<u64>),
    Subscribe(Outlet, Answer<(Utf8Bytes, Subscription)>),
    Snapshot(Answer<SnapshotFrame>),
}

enum Request {
    Client {
        principal: String,
        errand: Errand,
    },
    /// From the room's own work.
    Report(Input),
    /// The stored log may have changed without this room.
    CatchUp(Option<Answer<()>>),
    /// Work of this session may have lost its owner.
    Recover,
    /// The session now belongs to another principal.
    Rekey(SessionKey),
    Close,
}

#[derive(Clone)]
struct Door {
    mailbox: Mailbox,
    sign: Arc<Mutex<Sign>>,
}

/// What a room shows of itself, so that it need not be woken to be asked.
#[derive(Clone, Default)]
struct Sign {
    position: Position,
    /// Everyone who has work in the session.
    owners: Vec<String>,
    /// The room's own name, while it has work.
    working_owner: Option<String>,
    is_resting: bool,
}

impl Door {
    fn sign(&self) -> MutexGuard<'_, Sign> {
        self.sign.lock().expect("no holder panics")
    }

    async fn send(&self, request: Request) {
        self.mailbox.send(Box::new(request)).await.ok();
    }
}

#[derive(Default)]
pub struct Rooms {
    doors: Mutex<HashMap<SessionKey, Door>>,
    /// Shared by the transfers whose sessions may have moved in the store, and their doors not yet.
    transfers: RwLock<()>,
}

impl Rooms {
    pub fn count(&self) -> usize {
        self.lock().len()
    }

    pub fn count_resting(&self) -> usize {
        self.lock().values().filter(|door| door.sign().is_resting).count()
    }

    fn lock(&self) -> MutexGuard<'_, HashMap<SessionKey, Door>> {
        self.doors.lock().expect("no holder panics")
    }

    /// Where that door is once the transfers under way have ended. `None` if one has displaced it.
    async fn settled_key(&self, door: &Door) -> Option<SessionKey> {
        drop(self.transfers.write().await);
        self.lock()
            .iter()
            .find(|(_, known)| known.mailbox.same_channel(&door.mailbox))
            .map(|(key, _)| key.clone())
    }

    /// Moves a session's door. Returns what its room, and one that it displaces, must be told.
    fn relocate(&self, Moved { from, to }: Moved) -> Vec<(Door, Request)> {
        let mut rooms = self.lock();
        let (moved, displaced) = (rooms.remove(&from), rooms.remove(&to));
        rooms.extend(moved.clone().map(|door| (to.clone(), door)));
        let rekey = moved.map(|door| (door, Request::Rekey(to)));
        rekey.into_iter().chain(displaced.map(|door| (door, Request::Close))).collect()
    }

    fn remove_if_closed(&self, key: &SessionKey) {
        let mut rooms = self.lock();
        if rooms.get(key).is_some_and(|door| door.mailbox.is_closed()) {
            rooms.remove(key);
        }
    }
}

/// Returns the ordinal to acknowledge, once the command is stored.
pub async fn command(shared: &Arc<Shared>, key: &SessionKey, input: &Input) -> Result<u64, Refusal> {
    ask(shared, key, |answer| Errand::Command(input.clone(), answer)).await
}

/// Returns the snapshot frame. Every later event goes to the outlet until the subscription is dropped.
pub async fn subscribe(
    shared: &Arc<Shared>,
    key: &SessionKey,
    outlet: &Outlet,
) -> Result<(Utf8Bytes, Subscription), Refusal> {
    ask(shared, key, |answer| Errand::Subscribe(outlet.clone(), answer)).await
}

pub async fn snapshot(shared: &Arc<Shared>, key: &SessionKey) -> Result<SnapshotFrame, Refusal> {
    ask(shared, key, Errand::Snapshot).await
}

/// Returns how many sessions there were. Their work ends, and those who follow them get an empty snapshot.
pub async fn erase(shared: &Arc<Shared>, selection: Selection) -> Result<usize, Refusal> {
    let erased = shared.store.erase(selection).await?;
    for key in &erased {
        let Some(door) = shared.rooms.lock().get(key).cloned() else { continue };
        let (answer, caught_up) = oneshot::channel();
        door.send(Request::CatchUp(Some(answer))).await;
        caught_up.await.ok();
    }
    Ok(erased.len())
}

/// Gives one principal's sessions to another. An answer that is running goes on.
pub async fn transfer(shared: &Arc<Shared>, from: &str, to: &str) -> Result<(), Refusal> {
    let under_way = shared.rooms.transfers.read().await;
    let moves = shared.store.transfer(from, to).await?;
    let letters = moves.into_iter().flat_map(|moved| shared.rooms.relocate(moved)).collect();
    drop(under_way);
    deliver(letters).await;
    Ok(())
}

async fn deliver(letters: Vec<(Door, Request)>) {
    for (door, request) in letters {
        door.send(request).await;
    }
}

async fn ask<T>(
    shared: &Arc<Shared>,
    key: &SessionKey,
    errand: impl Fn(Answer<T>) -> Errand,
) -> Result<T, Refusal> {
    for _ in 0..DELIVERY_ATTEMPTS {
        let (answer, answered) = oneshot::channel();
        let request = Request::Client { principal: key.principal.clone(), errand: errand(answer) };
        open(shared, key).send(request).await;
        if let Ok(outcome) = answered.await {
            return outcome;
        }
    }
    Err(Refusal::unavailable("The conversation cannot be opened just now."))
}

fn open(shared: &Arc<Shared>, key: &SessionKey) -> Door {
    let mut rooms = shared.rooms.lock();
    if let Some(door) = rooms.get(key).filter(|door| !door.mailbox.is_closed()) {
        return door.clone();
    }
    let (mailbox, requests) = mpsc::channel(MAILBOX_SIZE);
    let door = Door { mailbox, sign: Arc::default() };
    rooms.insert(key.clone(), door.clone());
    tokio::spawn(room::run(shared.clone(), key.clone(), door.clone(), requests));
    door
}

impl From<StoreError> for Refusal {
    fn from(error: StoreError) -> Self {
        tracing::error!(%error, "the database is unavailable");
        Self::unavailable("The conversation cannot be saved or read just now.")
    }
}
