//! Drives one session: input, commit, publish, start the work. In that order, so that whatever a client
//! has seen, and whatever a tool has been asked to do, is on disk.

mod reading;

use std::sync::Arc;
use std::time::Duration;

use chat_proto::UiEvent;
use chat_proto::transport::SnapshotFrame;
use chat_proto::transport::server_frame::Frame;
use futures::future::BoxFuture;
use tokio::sync::mpsc;
use tokio::time::Instant;

use super::audience::{Audience, encode_frame};
use super::crew::Crew;
use super::journal::Journal;
use super::seating::Seating;
use super::{Door, Errand, Request, Sign, admission};
use crate::relay::Shared;
use crate::session::{Commit, Env, Input, Presence};
use crate::store::{SessionKey, StoreError};
use crate::{Profile, Refusal, clock, handoff};

/// Long enough to outlast a page load.
const IDLE_TIME: Duration = Duration::from_secs(30);
const WRITE_ATTEMPTS: usize = 12;

struct Room {
    shared: Arc<Shared>,
    key: SessionKey,
    /// The guest whose session it was until a sign-in.
    former_principal: Option<String>,
    door: Door,
    journal: Journal,
    presence: Presence,
    audience: Audience,
    crew: Crew,
    /// Set once the session can no longer be trusted. Every answer is then this refusal.
    failure: Option<Refusal>,
}

pub async fn run(
    shared: Arc<Shared>,
    key: SessionKey,
    door: Door,
    mut requests: mpsc::Receiver<Box<Request>>,
) {
    let mut room = Room {
        presence: Presence::new(clock::now(), shared.cluster.is_none()),
        crew: Crew::new(door.mailbox.clone()),
        journal: Journal::default(),
        audience: Audience::default(),
        failure: None,
        former_principal: None,
        shared,
        key,
        door,
    };
    // Futures are boxed here and below so that a room at rest stays small.
    room.failure = Box::pin(room.open()).await.err();
    room.serve(&mut requests).await;
    requests.close();
    room.shared.rooms.remove_if_closed(&room.key);
}

impl Room {
    async fn open(&mut self) -> Result<(), Refusal> {
        self.reload().await?;
        self.recover().await
    }

    async fn serve(&mut self, requests: &mut mpsc::Receiver<Box<Request>>) {
        // A token of its own, since each poll takes the token's lock.
        let closing = self.shared.closing.child_token().cancelled_owned();
        let alarm = tokio::time::sleep(IDLE_TIME);
        tokio::pin!(closing, alarm);
        loop {
            let deadline = self.deadline();
            let is_idle =
                deadline.is_none() && self.audience.is_empty() && self.crew.is_idle() || self.may_rest();
            if is_idle || deadline.is_some() {
                alarm.as_mut().reset(Instant::now() + deadline.map_or(IDLE_TIME, clock::until));
            }
            let request = tokio::select! {
                Some(request) = requests.recv() => Some(*request),
                Some(client_id) = self.audience.departure() => {
                    self.presence.disconnected(&client_id, clock::now());
                    None
                }
                () = &mut alarm, if is_idle || deadline.is_some() => match deadline {
                    Some(_) => Some(Request::Report(Input::Tick)),
                    None if self.audience.is_empty() => return,
                    None => {
                        self.rest();
                        None
                    }
                },
                () = &mut closing => return,
            };
            if request.is_some() && self.journal.is_resting() {
                self.failure = Box::pin(self.wake()).await.err();
            }
            // Nobody would make such a request again, so after one fails the room must close.
            if let Some(request) = request
                && self.answer(request).await.is_err()
            {
                return;
            }
            // One at rest stays, or each return of its page would read the whole log.
            let is_blank = self.journal.session.head() == 0 && !self.journal.is_resting();
            let is_unused = is_blank && self.audience.is_empty() && requests.is_empty();
            if is_unused || self.failure.is_some() {
                return;
            }
        }
    }

    fn deadline(&self) -> Option<u64> {
        self.journal.session.deadline(&*self.profile().ok()?, &self.presence)
    }

    /// Each kind has a future of its own size: nearly all are reports, and theirs is by far the smallest.
    fn answer(&mut self, request: Request) -> BoxFuture<'_, Result<(), Refusal>> {
        match request {
            Request::Report(input) => Box::pin(async move { self.drive(&input).await.map(drop) }),
            Request::Client { principal, errand } => Box::pin(async move {
                // Whoever asks may have seen later events on another relay. A failure stays, and is their answer.
                if self.shared.cluster.is_some() {
                    self.catch_up().await.ok();
                }
                // A guest has lost the session. With no answer, it asks again at the door that is now its own.
                if self.former_principal != Some(principal) {
                    self.run_errand(errand).await;
                }
                Ok(())
            }),
            Request::CatchUp(answer) => Box::pin(async move {
                self.catch_up().await?;
                // A relay that was shutting down may have left messages queued.
                self.drive(&Input::Tick).await?;
                answer.map(|answer| answer.send(Ok(())));
                Ok(())
            }),
            Request::Recover => Box::pin(async move {
                self.catch_up().await?;
                self.recover().await
            }),
            Request::Rekey(key) => {
                self.rekey(key);
                Box::pin(self.open())
            }
            Request::Close => Box::pin(async { Err(Refusal::unavailable("The conversation has moved.")) }),
        }
    }

    async fn run_errand(&mut self, errand: Errand) {
        match errand {
            Errand::Command(input, answer) => {
                let outcome = self.command(&input).await;
                // A refused command gives back the seats that it took.
                if self.crew.is_idle() {
                    self.crew.seating = Seating::default();
                }
                answer.send(outcome).ok();
            }
            Errand::Snapshot(answer) => drop(answer.send(self.snapshot())),
            Errand::Subscribe(outlet, answer) => {
                let joined = self.snapshot().map(|snapshot| {
                    self.presence.connected(&outlet.client_id, clock::now());
                    (encode_frame(Frame::Snapshot(snapshot)), self.audience.join(outlet))
                });
                answer.send(joined).ok();
                // After a restart every open page subscribes at once, and few of them will write.
                if self.journal.is_as_loaded() && self.may_rest() {
                    self.rest();
                }
            }
        }
    }

    async fn command(&mut self, input: &Input) -> Result<u64, Refusal> {
        if let Input::Command(command) = input {
            self.presence.seen(&command.client_id, clock::now());
            admission::admit(
                &self.shared,
                &self.key,
                &*self.profile()?,
                &self.journal,
                &mut self.crew,
                command,
            )
            .await?;
        }
        self.drive(input).await
    }

    /// Ends or resumes work whose owner has died, before anyone sees it spin, and starts what is queued.
    async fn recover(&mut self) -> Result<(), Refusal> {
        let mut lost = self.owners();
        match self.shared.cluster.clone().filter(|_| !lost.is_empty()) {
            Some(cluster) => lost = cluster.lost_owners(&lost).await.map_err(|error| self.fail(error))?,
            None => lost.retain(|owner| *owner != self.crew.owner),
        }
        // In the instant of a transfer, the work may be that of the room which is about to take this one's place.
        if !lost.is_empty() && self.shared.rooms.settled_key(&self.door).await.as_ref() != Some(&self.key) {
            return Ok(());
        }
        if lost.contains(&self.crew.owner) {
            self.crew.renew();
        }
        self.drive(&Input::OwnersLost(lost)).await.map(drop)
    }

    /// Returns the ordinal to acknowledge.
    async fn drive(&mut self, input: &Input) -> Result<u64, Refusal> {
        let profile = self.profile()?;
        for _ in 0..WRITE_ATTEMPTS {
            let draining = self.shared.draining.is_cancelled();
            let env = Env {
                now: clock::now(),
                owner: &self.crew.owner,
                profile: &profile,
                presence: &self.presence,
                draining,
            };
            let commit = self.journal.session.handle(input, env)?;
            match self.save(&commit).await {
                Ok(()) => {
                    self.publish(&commit.ui_events);
                    self.follow(&profile);
                    return Ok(commit.repeats.unwrap_or(self.journal.session.head()));
                }
                Err(StoreError::Conflict) => Box::pin(self.reload()).await?,
                Err(error) => return Err(self.fail(error)),
            }
        }
        Err(self.fail(StoreError::Conflict))
    }

    async fn save(&mut self, commit: &Commit) -> Result<(), StoreError> {
        let (shared, session, started) = (&self.shared, &self.journal.session, Instant::now());
        let notices = commit.notices.iter().filter(|_| shared.settings().config.handoff.is_some());
        let deliveries = notices.map(|notice| handoff::delivery(notice, &self.key, session)).collect();
        let lease = shared.cluster.as_ref().and_then(|_| self.crew.lease(session));
        self.journal.save(&*shared.store, &self.key, commit, lease, deliveries).await?;
        shared.metrics.committed(&self.key.app, commit, started.elapsed());
        if !commit.notices.is_empty() {
            shared.deliveries_waiting.notify_one();
        }
        Ok(())
    }

    fn publish(&self, ui_events: &[(u64, UiEvent)]) {
        if self.journal.session.needs_snapshot(ui_events) {
            return self.audience.publish(self.snapshot().into_iter().map(Frame::Snapshot).map(encode_frame));
        }
        let frames =
            ui_events.iter().map(|(ordinal, event)| event.to_frame_text(&self.key.session_id, *ordinal));
        self.audience.publish(frames.map(Into::into));
    }

    fn follow(&mut self, profile: &Arc<Profile>) {
        self.crew.follow(&self.journal.session, &self.key, profile, &self.shared);
        if self.shared.cluster.is_some() {
            let working_owner = (!self.crew.is_idle()).then(|| self.crew.owner.clone());
            *self.door.sign() = Sign {
                position: self.journal.position(),
                owners: self.owners(),
                working_owner,
                is_resting: false,
            };
        }
    }

    fn owners(&self) -> Vec<String> {
        self.journal.session.work().map(|work| work.owner.into()).collect()
    }

    fn snapshot(&self) -> Result<SnapshotFrame, Refusal> {
        Ok(self.journal.session.snapshot(&self.key.session_id, &*self.profile()?))
    }

    fn profile(&self) -> Result<Arc<Profile>, Refusal> {
        self.failure.clone().map_or_else(|| self.shared.settings().profile(&self.key.app).cloned(), Err)
    }

    fn fail(&mut self, error: StoreError) -> Refusal {
        self.failure.insert(error.into()).clone()
    }
}
