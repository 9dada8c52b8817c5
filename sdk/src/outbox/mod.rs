//! Commands that the relay has not acknowledged yet, in the order in which they were given.
//!
//! A command is held until the host has confirmed who gave it. Meanwhile it is stored, and other tabs hear of
//! it only if the browser is offline, which may outlast this tab. Each then holds it until its own host answers.

mod delivery;
mod sharing;

use chat_proto::Wire;
use chat_proto::v1::Failure;
use serde_json::Value;

use crate::Millis;
use crate::fields::{Fields, encode, failure, object, text};
use crate::output::Output;
pub use delivery::Delivery;

/// The relay's limit, less room for the envelope. A proxy may cut a larger request off without a status.
pub const MAX_PAYLOAD_BYTES: usize = (1 << 20) - 2048;
const MAX_ENTRIES: usize = 1_000;

pub const SUBMIT: &str = "chat.submit";
const CAPABILITIES: &str = "session.capabilities";

#[derive(Default)]
pub struct Entry {
    id: String,
    name: String,
    payload: Value,
    /// Zero, or the number after which the host must have been asked who is there.
    pub held: u32,
    /// Other tabs know of it, even if it is held.
    is_told: bool,
    /// The page instance that asked.
    client: String,
    /// The conversation that it is for. Empty for the open one, until the user leaves that.
    pub session: String,
    order: u64,
    /// Stored, and shown to other tabs. What only this page can vouch for is not.
    shared: bool,
    not_before: Millis,
    /// A refused message stays until the user cancels it.
    failure: Option<Failure>,
    /// When the limit that refused it ends, or zero.
    limit_ends: Millis,
    /// The relay's head after it took this message, which stays listed until the timeline shows it.
    accepted: Option<u64>,
}

impl Entry {
    pub fn new(id: &str, name: &str, payload: Value, shared: bool) -> Self {
        Self { id: id.into(), name: name.into(), payload, shared, ..Self::default() }
    }

    fn is_due(&self) -> bool {
        self.failure.is_none() && self.accepted.is_none()
    }

    fn session<'a>(&'a self, open: &'a str) -> &'a str {
        if self.session.is_empty() { open } else { &self.session }
    }
}

#[derive(Default)]
pub struct Outbox {
    entries: Vec<Entry>,
    /// Where entries are stored. Empty until it is known whose they are.
    prefix: String,
    /// The request under way, or zero.
    pub request: u32,
    sending: String,
    failures: u32,
    retry_at: Millis,
    /// Why the head waits, and until when, if it met the rate limit.
    limit: Option<(Failure, Millis)>,
    pub changed: bool,
}

impl Outbox {
    pub fn has_work(&self) -> bool {
        self.entries.iter().any(Entry::is_due)
    }

    pub fn has_message(&self) -> bool {
        self.entries.iter().any(|entry| entry.name == SUBMIT && entry.failure.is_none())
    }

    pub fn position(&self, id: &str) -> Option<usize> {
        self.entries.iter().position(|entry| entry.id == id)
    }

    /// The user leaves `session`. What waits must still go there.
    pub fn leave(&mut self, session: &str, out: &mut Output) {
        for index in (0..self.entries.len()).rev() {
            let entry = &mut self.entries[index];
            if entry.accepted.is_some() {
                self.entries.remove(index);
            } else if entry.session.is_empty() {
                entry.session = session.into();
                self.share(index, out);
            }
        }
    }

    /// Drops what waits for a conversation that has been left and deleted, or for any if `session` is empty.
    pub fn discard_session(&mut self, session: &str, out: &mut Output) {
        for index in (0..self.entries.len()).rev() {
            let own = &self.entries[index].session;
            if !own.is_empty() && (session.is_empty() || own == session) {
                self.discard(index, &failure("CANCELLED", &["The conversation was deleted."]), out);
            }
        }
    }

    /// The person has changed. What was held since the number `since` is the new one's. An earlier message
    /// could be either's, so the new one must not read it, but is told that it was not sent.
    /// With `u32::MAX`, nothing stays.
    pub fn clear(&mut self, since: u32, reason: &Failure, out: &mut Output) {
        for entry in std::mem::take(self).entries {
            // One that names a conversation names the last person's. Another tab's is for that tab to judge.
            let may_be_theirs = entry.held != 0
                && since != u32::MAX
                && entry.session.is_empty()
                && entry.client == out.config.client_id;
            if may_be_theirs && entry.held > since {
                self.insert(entry);
            } else if may_be_theirs && entry.name == SUBMIT {
                out.reject(&entry.id, &failure("USER_CHANGED", &[&reason.message]));
            } else {
                out.reject(&entry.id, reason);
            }
        }
        self.changed = true;
    }

    /// Lets go of what was given before the question `confirmed`, and returns whether any is still held.
    pub fn release(&mut self, confirmed: u32, is_offline: bool, out: &mut Output) -> bool {
        let mut holds = false;
        for index in 0..self.entries.len() {
            let entry = &mut self.entries[index];
            if entry.held == 0 {
                continue;
            }
            if entry.held < confirmed {
                (entry.held, self.changed) = (0, true);
            }
            holds |= entry.held != 0;
            if (entry.held == 0 || is_offline) && !entry.is_told {
                (entry.is_told, self.changed) = (true, true);
                self.share(index, out);
            }
        }
        holds
    }

    /// For a command whose outcome nobody awaits.
    pub fn push_own(&mut self, name: &str, payload: Value, shared: bool, out: &mut Output) {
        let _ = self.push(Entry::new(&out.next_id(), name, payload, shared), out);
    }

    /// A command that cannot be sent is also reported and rejected here.
    pub fn push(&mut self, mut entry: Entry, out: &mut Output) -> Result<(), Failure> {
        let is_full = entry.shared && self.entries.len() >= MAX_ENTRIES;
        let is_too_large = encode(&entry.payload).len() > MAX_PAYLOAD_BYTES;
        let after_last = self.entries.last().map_or(0, |last| last.order + 1);
        entry.order = if entry.name == CAPABILITIES { 0 } else { after_last.max(out.now) };
        entry.client = out.config.client_id.clone();
        let index = self.insert(entry);
        let name = &self.entries[index].name;
        let refusal = match (is_too_large, is_full) {
            (true, _) => failure("TOO_LARGE", &[name, " is over the limit of 1 MiB."]),
            (_, true) => failure("OUTBOX_FULL", &["1,000 commands are already waiting for the relay."]),
            _ => {
                self.share(index, out);
                return Ok(());
            }
        };
        self.refuse(index, refusal.clone(), out);
        Err(refusal)
    }

    /// Puts what this page can do ahead of all that may depend on it.
    pub fn declare(&mut self, capabilities: Value, out: &mut Output) {
        if self.entries.first().is_some_and(|first| first.name == CAPABILITIES) {
            self.entries.remove(0);
        }
        self.push_own(CAPABILITIES, capabilities, false, out);
    }

    fn insert(&mut self, entry: Entry) -> usize {
        let before = |other: &Entry| (other.order, &other.id) < (entry.order, &entry.id);
        let place = self.entries.iter().rposition(before).map_or(0, |index| index + 1);
        self.entries.insert(place, entry);
        self.changed = true;
        place
    }

    pub fn cancel(&mut self, id: &str, out: &mut Output) {
        let Some(index) = self.position(id).filter(|index| !self.is_sending(&self.entries[*index])) else {
            return;
        };
        self.discard(index, &failure("CANCELLED", &["The message was cancelled before it was sent."]), out);
    }

    fn discard(&mut self, index: usize, reason: &Failure, out: &mut Output) {
        self.unshare(index, reason.to_json(), out);
        out.reject(&self.entries.remove(index).id, reason);
        self.changed = true;
    }

    fn refuse(&mut self, index: usize, failure: Failure, out: &mut Output) {
        out.error(&failure);
        let is_full = self.entries.len() > MAX_ENTRIES;
        let entry = &mut self.entries[index];
        if entry.name != SUBMIT || is_full {
            return self.discard(index, &failure, out);
        }
        out.reject(&entry.id, &failure);
        entry.failure = Some(failure);
        self.share(index, out);
    }

    /// Drops the messages that the session shows, which also acknowledges them, and those that it should
    /// have shown before `ordinal`.
    pub fn reconcile(&mut self, is_shown: &dyn Fn(&str) -> bool, ordinal: u64, out: &mut Output) {
        for index in (0..self.entries.len()).rev() {
            let entry = &self.entries[index];
            if entry.name == SUBMIT && (is_shown(&entry.id) || entry.accepted.is_some_and(|at| at < ordinal))
            {
                self.unshare(index, Value::Null, out);
                out.resolve(&self.entries.remove(index).id, Value::Null);
                self.changed = true;
            }
        }
    }

    /// The messages of `session`, as `OutboxMessage`s. The host last failed at the number `lapsed`.
    pub fn list(&self, session: &str, lapsed: u32, messages: &mut Vec<Value>) {
        for entry in
            self.entries.iter().filter(|entry| entry.name == SUBMIT && entry.session(session) == session)
        {
            let status = match entry.failure {
                Some(_) => "failed",
                None if self.is_sending(entry) || (entry.held > lapsed && !entry.is_told) => "sending",
                None => "waiting",
            };
            let mut message = listed(&entry.id, entry.payload.text("text"), status);
            let attachments = entry.payload.member("attachments");
            if attachments.is_array() {
                message.set_member("attachments", attachments.clone());
            }
            let refusal = entry.failure.as_ref().map(|failure| (failure, entry.limit_ends));
            let delay = self.limit.as_ref().filter(|_| entry.is_due());
            if let Some((failure, until)) = refusal.or(delay.map(|(failure, until)| (failure, *until))) {
                let mut error = failure.to_json();
                if until > 0 {
                    error.set_member("retryAt", until.into());
                }
                message.set_member("error", error);
            }
            messages.push(message);
        }
    }
}

pub fn listed(id: &str, content: &str, status: &str) -> Value {
    object(&mut [("id", text(id)), ("text", text(content)), ("status", text(status))])
}
