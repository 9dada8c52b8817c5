//! Brings a room's session in line with its stored log, and lets it go while nobody needs it.

use chat_proto::transport::server_frame::Frame;

use super::Room;
use crate::Refusal;
use crate::hub::{Journal, deliver, encode_frame};
use crate::store::{Moved, SessionKey};

impl Room {
    pub(super) async fn catch_up(&mut self) -> Result<(), Refusal> {
        let profile = self.profile()?;
        match self.journal.catch_up(&*self.shared.store, &self.key).await.map_err(|error| self.fail(error))? {
            Some(shown) => self.publish(&shown),
            None => self.reload().await?,
        }
        self.follow(&profile);
        Ok(())
    }

    /// Takes running work along with a session that another relay has given to a user who signed in.
    async fn follow_transfer_by_peer(&mut self) -> Result<(), Refusal> {
        let cluster = self.shared.cluster.clone().filter(|_| !self.crew.is_idle());
        let Some((cluster, (log, _))) = cluster.zip(self.journal.position()) else { return Ok(()) };
        let Some(to) = cluster.key_of(log).await.map_err(|error| self.fail(error))? else { return Ok(()) };
        // If the transfer was this relay's own, the door has moved with it.
        if self.shared.rooms.settled_key(&self.door).await.as_ref() == Some(&self.key) {
            // One letter is for this room, whose mailbox may be full.
            tokio::spawn(deliver(self.shared.rooms.relocate(Moved { from: self.key.clone(), to })));
        }
        Ok(())
    }

    pub(super) fn rekey(&mut self, key: SessionKey) {
        if key != self.key {
            self.audience.cut_off_all();
            self.former_principal = Some(std::mem::replace(&mut self.key, key).principal);
        }
    }

    pub(super) async fn reload(&mut self) -> Result<(), Refusal> {
        let loaded = Journal::load(&*self.shared.store, &self.key).await.map_err(|error| self.fail(error))?;
        let log = |journal: &Journal| journal.position().map(|(log, _)| log);
        // A new log counts its ordinals afresh, and ids are made from them.
        if log(&self.journal).is_some() && log(&self.journal) != log(&loaded) {
            // It may only have been transferred, with word of that still on its way.
            self.follow_transfer_by_peer().await?;
            if let Some(key) = self.shared.rooms.settled_key(&self.door).await.filter(|key| *key != self.key)
            {
                self.rekey(key);
                return Box::pin(self.reload()).await;
            }
            self.crew.renew();
        }
        self.journal = loaded;
        if !self.audience.is_empty() {
            self.audience.publish([encode_frame(Frame::Snapshot(self.snapshot()?))].into_iter());
        }
        Ok(())
    }

    /// Whether only a request can change the session, so that it need not be in memory until one comes.
    pub(super) fn may_rest(&self) -> bool {
        let session = &self.journal.session;
        self.crew.is_idle()
            && session.head() > 0
            && session.work().next().is_none()
            && self.deadline().is_none()
    }

    pub(super) fn rest(&mut self) {
        self.journal.rest();
        self.door.sign().is_resting = true;
    }

    pub(super) async fn wake(&mut self) -> Result<(), Refusal> {
        self.door.sign().is_resting = false;
        self.journal.wake(&*self.shared.store, &self.key).await?;
        if self.journal.is_resting() { self.reload().await } else { Ok(()) }
    }
}
