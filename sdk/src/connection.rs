//! The one stream of frames: opening it, noticing that it has died, and coming back.
//!
//! Each round tries a socket and then, if the server never spoke on it, server-sent events. Those also
//! reveal the HTTP status that browsers hide from a refused socket.

use chat_proto::v1::Failure;

use crate::fields::{encode, object, text};
use crate::output::{NEVER, Output};
use crate::{Channel, Effect, Millis, Reply};

/// A stream that lasted this long was no failed attempt, so the next delay starts from the shortest.
const STABLE_AFTER: Millis = 5_000;
/// After an unreadable frame: the wait for a new snapshot, and the least between two, as the cause may last.
const RESYNC_DELAY: Millis = 1_000;
const RESYNC_GAP: Millis = 30_000;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Phase {
    /// Opens as soon as there is a token.
    #[default]
    Closed,
    Opening,
    /// The server has spoken.
    Open,
    /// A snapshot has arrived.
    Live,
    Waiting,
    /// Trying again would not help. Only the user's next action does.
    Refused,
}

/// Why a stream is gone, where others must act on it.
pub enum Loss {
    Passing,
    /// It had been live. The host's user may have changed since.
    Dropped,
    TokenRefused,
}

#[derive(Default)]
pub struct Connection {
    pub phase: Phase,
    /// Zero while there is no stream.
    pub stream: u32,
    /// The first attempt has ended, one way or the other.
    pub tried: bool,
    /// Why the phase is `Refused`.
    pub failure: Failure,
    socket: bool,
    session: String,
    token: String,
    failures: u32,
    live_since: Millis,
    probed: bool,
    /// The timeline lacks something, and a new stream is to be opened at `resync_at`.
    is_behind: bool,
    resync_at: Millis,
    deadline: Millis,
}

impl Connection {
    pub fn deadline(&self) -> Millis {
        match self.phase {
            Phase::Closed | Phase::Refused => NEVER,
            _ if self.is_behind => self.deadline.min(self.resync_at),
            _ => self.deadline,
        }
    }

    /// Only a snapshot can make up for a frame that was lost.
    pub fn missed(&mut self, out: &Output) {
        if !self.is_behind && out.config.reconnect {
            (self.is_behind, self.resync_at) = (true, self.resync_at.max(out.now + RESYNC_DELAY));
        }
    }

    pub fn open(&mut self, session: &str, token: &str, out: &mut Output) {
        (self.session, self.token) = (session.into(), token.into());
        self.attempt(Channel::Socket, out);
    }

    fn attempt(&mut self, channel: Channel, out: &mut Output) {
        let stream = out.next_number();
        (self.phase, self.stream, self.probed) = (Phase::Opening, stream, false);
        if out.config.custom_stream {
            (self.socket, self.tried, self.deadline) = (false, true, NEVER);
            return out.notice("connect", &mut [stream.into(), text(&self.session)]);
        }
        (self.socket, self.deadline) = (channel == Channel::Socket, out.now + out.config.heartbeat / 2);
        out.effect(Effect::Open {
            stream,
            channel,
            session: self.session.clone(),
            token: self.token.clone(),
        });
    }

    pub fn close(&mut self, out: &mut Output) {
        if std::mem::take(&mut self.stream) != 0 {
            if out.config.custom_stream {
                out.notice("disconnect", &mut [])
            } else {
                out.effect(Effect::Close)
            }
        }
        (self.phase, self.is_behind) = (Phase::Closed, false);
    }

    /// Cuts short a delay or a refusal.
    pub fn hurry(&mut self) {
        if matches!(self.phase, Phase::Waiting | Phase::Refused) {
            self.phase = Phase::Closed;
        }
    }

    /// Any frame is a sign of life.
    pub fn heard(&mut self, out: &mut Output) {
        if self.phase == Phase::Opening {
            self.phase = Phase::Open;
            self.send("subscribe", "sessionId", &self.session, out);
        }
        if !out.config.custom_stream {
            (self.probed, self.deadline) = (false, out.now + out.config.heartbeat);
        }
    }

    pub fn hydrated(&mut self, out: &mut Output) {
        (self.phase, self.tried, self.live_since, self.is_behind) = (Phase::Live, true, out.now, false);
    }

    pub fn pong(&self, nonce: &str, out: &mut Output) {
        self.send("pong", "nonce", nonce, out);
    }

    /// A frame is due, so a socket that stays silent is probed early.
    pub fn expect_frame(&mut self, out: &Output) {
        if self.socket && self.phase == Phase::Live {
            self.deadline = self.deadline.min(out.now + out.config.heartbeat / 10);
        }
    }

    fn send(&self, frame: &str, key: &str, value: &str, out: &mut Output) {
        if self.socket {
            out.effect(Effect::Send(encode(&object(&mut [(frame, object(&mut [(key, text(value))]))]))));
        }
    }

    pub fn expire(&mut self, out: &mut Output) -> Loss {
        match self.phase {
            Phase::Waiting => self.phase = Phase::Closed,
            _ if self.is_behind && self.resync_at <= out.now => {
                self.resync_at = out.now + RESYNC_GAP;
                self.close(out);
            }
            Phase::Open | Phase::Live if !self.probed => {
                // Nothing can be sent on an event stream, so there the server's next ping must be awaited.
                let patience = if self.socket { out.config.heartbeat / 4 } else { out.config.heartbeat };
                (self.probed, self.deadline) = (true, out.now + patience);
                self.send("ping", "nonce", "probe", out);
            }
            _ => return self.lost(&Reply::default(), out),
        }
        Loss::Passing
    }

    pub fn lost(&mut self, reply: &Reply, out: &mut Output) -> Loss {
        let phase = self.phase;
        if phase == Phase::Opening && self.socket {
            self.attempt(Channel::EventStream, out);
            return Loss::Passing;
        }
        self.close(out);
        self.tried = true;
        if phase == Phase::Live && out.now - self.live_since >= STABLE_AFTER {
            self.failures = 0;
        }
        (self.phase, self.deadline) = (Phase::Waiting, out.backoff(&mut self.failures, reply.retry_after));
        if reply.refuses_token() {
            return Loss::TokenRefused;
        }
        let no_answer = Reply::default();
        let refusal = if (300..1000).contains(&reply.status) { reply } else { &no_answer };
        let failure = refusal.failure(&out.config.relay);
        if !failure.retryable || !out.config.reconnect {
            out.error(&failure);
            (self.phase, self.failure) = (Phase::Refused, failure);
            return Loss::Passing;
        }
        if phase == Phase::Live {
            return Loss::Dropped;
        }
        // An outage shows in the connection's state. It is an error only if the relay was never reached.
        if refusal.status != 0 || (self.live_since == 0 && !out.config.custom_stream) {
            out.trouble(&failure);
        }
        Loss::Passing
    }
}
