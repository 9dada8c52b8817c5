//! Drives one session: input, commit, publish, start the work. In that order, so that whatever a client
//! has seen, and whatever a tool has been asked to do, is on disk.

use std::sync::Arc;
use std::time::Duration;

use chat_proto::transport::SnapshotFrame;
use chat_proto::transport::server_frame::Frame;
use chat_proto::v1;
use tokio::sync::mpsc;
use tokio::time::Instant;

use super::audience::{Audience, encode_frame};
use super::crew::Crew;
use super::journal::Journal;
use super::{Mailbox, Request};
use crate::relay::Shared;
use crate::session::{Env, Input, Presence};
use crate::store::{SessionKey, StoreError};
use crate::{Profile, Refusal, clock};

/// Long enough to outlast a page load.
const IDLE_TIME: Duration = Duration::from_secs(30);
const WRITE_ATTEMPTS: usize = 8;

struct Room {
    shared: Arc<Shared>,
    key: Arc<SessionKey>,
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
    mailbox: Mailbox,
    mut requests: mpsc::Receiver<Box<Request>>,
) {
    let mut room = Room {
        shared,
        key: Arc::new(key),
        journal: Journal::default(),
        presence: Presence::new(clock::now()),
        audience: Audience::default(),
        crew: Crew::new(mailbox),
        failure: None,
    };
    Box::pin(room.open()).await;
    room.serve(&mut requests).await;
    requests.close();
    room.shared.rooms.remove_if_closed(&room.key);
}

impl Room {
    /// Ends what an earlier room left running before anyone sees it, and starts what it left queued.
    async fn open(&mut self) {
        if self.reload().await.is_ok() {
            let owners = self.journal.session.work().map(|work| work.owner.into()).collect();
            self.report(&Input::OwnersLost(owners)).await;
        }
    }

    async fn serve(&mut self, requests: &mut mpsc::Receiver<Box<Request>>) {
        let closing = self.shared.closing.clone().cancelled_owned();
        let alarm = tokio::time::sleep(IDLE_TIME);
        tokio::pin!(closing, alarm);
        loop {
            let deadline =
                self.profile().ok().and_then(|profile| self.journal.session.deadline(self.env(&profile)));
            let is_idle = deadline.is_none() && self.audience.is_empty() && self.crew.is_idle();
            if is_idle || deadline.is_some() {
                alarm.as_mut().reset(Instant::now() + deadline.map_or(IDLE_TIME, clock::until));
            }
            // The futures are boxed so that a room at rest stays small.
            tokio::select! {
                Some(request) = requests.recv() => Box::pin(self.answer(*request)).await,
                Some(client_id) = self.audience.departure() => self.presence.disconnected(&client_id, clock::now()),
                () = &mut alarm, if deadline.is_some() || is_idle => match deadline {
                    Some(_) => Box::pin(self.report(&Input::Tick)).await,
                    None => return,
                },
                () = &mut closing => return,
            }
            let is_unused =
                self.journal.session.head() == 0 && self.audience.is_empty() && requests.is_empty();
            if self.failure.is_some() || is_unused {
                return;
            }
        }
    }

    async fn answer(&mut self, request: Request) {
        match request {
            Request::Report(input) => self.report(&input).await,
            Request::Command(command, answer) => drop(answer.send(self.command(command).await)),
            Request::Snapshot(answer) => drop(answer.send(self.snapshot())),
            Request::Erase(answer) => drop(answer.send(self.erase().await)),
            Request::Subscribe(outlet, answer) => {
                let joined = self.snapshot().map(|snapshot| {
                    self.presence.connected(&outlet.client_id, clock::now());
                    (encode_frame(Frame::Snapshot(snapshot)), self.audience.join(outlet))
                });
                answer.send(joined).ok();
            }
            Request::Rekey(key) => {
                self.audience.cut_off_all();
                self.key = Arc::new(key);
                self.reload().await.ok();
            }
            Request::Close => self.failure = Some(Refusal::unavailable("The conversation has moved.")),
        }
    }

    async fn command(&mut self, command: v1::Command) -> Result<u64, Refusal> {
        self.presence.seen(&command.client_id, clock::now());
        // A repeat is only a lost acknowledgement, so it is neither counted nor refused.
        if matches!(command.name.as_str(), "chat.submit" | "chat.retry")
            && !self.journal.session.has_accepted(&command.id)
        {
            if self.shared.draining.is_cancelled() {
                return Err(Refusal::unavailable("The assistant is restarting."));
            }
            self.shared.settings().messages.spend(&self.key.principal)?;
        }
        self.drive(&Input::Command(command)).await?;
        Ok(self.journal.session.head())
    }

    /// Nobody would send this input again, so if it is lost the room must close.
    async fn report(&mut self, input: &Input) {
        if let Err(refusal) = self.drive(input).await {
            self.failure = Some(refusal);
        }
    }

    async fn drive(&mut self, input: &Input) -> Result<(), Refusal> {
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
            match self.journal.save(&*self.shared.store, &self.key, &commit).await {
                Ok(()) => {
                    let frames = commit
                        .ui_events
                        .iter()
                        .map(|(ordinal, event)| event.to_frame(&self.key.session_id, *ordinal));
                    self.audience.publish(frames.map(Frame::UiEvent));
                    self.crew.follow(&self.journal.session, &self.key, &profile, &self.shared);
                    return Ok(());
                }
                Err(StoreError::Conflict) => self.reload().await?,
                Err(error) => return Err(self.fail(error)),
            }
        }
        Err(self.fail(StoreError::Conflict))
    }

    async fn reload(&mut self) -> Result<(), Refusal> {
        self.journal =
            Journal::load(&*self.shared.store, &self.key).await.map_err(|error| self.fail(error))?;
        self.show_afresh()
    }

    async fn erase(&mut self) -> Result<(), Refusal> {
        self.shared.store.erase(&self.key).await?;
        self.journal = Journal::default();
        // The ordinals start again, and ids are made from them.
        self.crew.renew();
        // A log that could not be read can still be erased.
        self.failure = None;
        self.show_afresh()
    }

    fn show_afresh(&mut self) -> Result<(), Refusal> {
        if !self.audience.is_empty() {
            self.audience.publish([Frame::Snapshot(self.snapshot()?)].into_iter());
        }
        Ok(())
    }

    fn snapshot(&self) -> Result<SnapshotFrame, Refusal> {
        Ok(self.journal.session.snapshot(&self.key.session_id, &*self.profile()?))
    }

    fn profile(&self) -> Result<Arc<Profile>, Refusal> {
        self.failure.clone().map_or_else(|| self.shared.settings().profile(&self.key.app).cloned(), Err)
    }

    fn env<'a>(&'a self, profile: &'a Profile) -> Env<'a> {
        let draining = self.shared.draining.is_cancelled();
        Env { now: clock::now(), owner: &self.crew.owner, profile, presence: &self.presence, draining }
    }

    fn fail(&mut self, error: StoreError) -> Refusal {
        self.failure.insert(error.into()).clone()
    }
}
