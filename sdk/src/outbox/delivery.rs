//! Sends the head of the outbox, one request at a time, and judges the answer.
//!
//! The relay ignores an id that it has seen, so tabs need no lock to deliver each command once and in order.

use chat_proto::v1::Failure;
use serde_json::Value;

use super::{Entry, Outbox, SUBMIT};
use crate::fields::{encode, object, text};
use crate::output::{NEVER, Output};
use crate::{Millis, Reply, Route};

/// A longer wait is a daily budget, behind which nothing should queue.
const LONGEST_RATE_LIMIT: Millis = 60_000;

/// What became of a request.
pub enum Delivery {
    Accepted { id: String, ordinal: Option<u64> },
    Refused { id: String, failure: Failure },
    TokenRefused,
    Delayed,
}

impl Entry {
    /// It steers a run that is under way, so it need not wait for the rate limit on messages.
    fn is_urgent(&self) -> bool {
        !self.shared || self.name == "chat.stop" || self.name == "tool.approval"
    }
}

impl Outbox {
    pub fn hurry(&mut self) {
        self.retry_at = 0;
    }

    /// Sends the next command if it is time, and returns when to look again.
    pub fn pump(&mut self, session: &str, token: &str, out: &mut Output) -> Millis {
        if self.request != 0 {
            return NEVER;
        }
        self.changed |= self.limit.take_if(|(_, until)| *until <= out.now).is_some();
        let limit_ends = self.limit.as_ref().map_or(NEVER, |(_, until)| *until);
        let may_go =
            |entry: &&Entry| entry.is_due() && entry.held == 0 && (limit_ends == NEVER || entry.is_urgent());
        let Some(entry) = self.entries.iter().find(may_go) else { return limit_ends };
        let wanted_at =
            self.entries.iter().filter(may_go).map(|entry| entry.not_before).min().unwrap_or_default();
        let due = wanted_at.max(self.retry_at);
        if due > out.now {
            return due;
        }
        let command = object(&mut [
            ("id", text(&entry.id)),
            ("name", text(&entry.name)),
            ("sessionId", text(entry.session(session))),
            ("app", text(&out.config.app)),
            ("clientId", text(&entry.client)),
            ("payload", entry.payload.clone()),
        ]);
        out.diagnose("command", &command);
        if out.config.custom_send {
            self.request = out.next_number();
            out.notice("send", &mut [self.request.into(), command]);
        } else {
            self.request = out.request(Route::Commands, token, encode(&command));
        }
        (self.sending, self.changed) = (entry.id.clone(), true);
        NEVER
    }

    pub fn replied(&mut self, reply: &Reply, ordinal: Option<u64>, out: &mut Output) -> Delivery {
        (self.request, self.changed) = (0, true);
        let id = std::mem::take(&mut self.sending);
        let Some(index) = self.position(&id) else { return Delivery::Delayed };
        if reply.refuses_token() {
            return Delivery::TokenRefused;
        }
        if reply.is_ok() {
            self.failures = 0;
            self.unshare(index, Value::Null, out);
            let entry = &mut self.entries[index];
            entry.accepted = ordinal;
            if entry.name != SUBMIT || ordinal.is_none() || !entry.session.is_empty() {
                self.entries.remove(index);
            }
            return Delivery::Accepted { id, ordinal };
        }
        let failure = reply.failure(&out.config.relay);
        if !failure.retryable || (reply.status == 429 && reply.retry_after > LONGEST_RATE_LIMIT) {
            self.entries[index].limit_ends = if failure.retryable { out.now + reply.retry_after } else { 0 };
            self.refuse(index, failure.clone(), out);
            return Delivery::Refused { id, failure };
        }
        if reply.status != 0 {
            out.trouble(&failure);
        }
        let retry_at = out.backoff(&mut self.failures, reply.retry_after);
        if reply.status == 429 && !self.entries[index].is_urgent() {
            self.limit = Some((failure, retry_at));
        } else {
            self.retry_at = retry_at;
        }
        Delivery::Delayed
    }

    /// Retries count as waiting, so that a message does not flicker, and can be cancelled, during an outage.
    pub(super) fn is_sending(&self, entry: &Entry) -> bool {
        entry.accepted.is_some() || (entry.id == self.sending && self.failures == 0)
    }
}
