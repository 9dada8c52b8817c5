//! Who is chatting: the token, the conversation, and the partition of storage that is theirs.
//!
//! The host's user can change with no page load, so its last token is never a fallback. The host is asked
//! again for each command and after each click. If it cannot answer, nothing goes out until it does.

mod record;

use chat_proto::v1::Failure;
use serde_json::Value;

use crate::fields::failure;
use crate::output::{NEVER, Output};
use crate::{Effect, Millis, Reply, Route};

const HOST_PATIENCE: Millis = 30_000;
/// A sign-out follows a click, and takes the host a moment or, on a bad network, longer.
const LOOKS_AFTER_CLICK: [Millis; 2] = [2_000, 15_000];
/// A host that has failed is asked again for about a minute, and then when the user acts.
const HOST_ATTEMPTS: u32 = 10;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Step {
    #[default]
    Idle,
    /// The host's token function is running.
    Asking,
    Recalling,
    Requesting(Route),
    Waiting,
    Ready,
    SignedOut,
}

#[derive(Default)]
pub struct Identity {
    pub step: Step,
    pub token: String,
    /// Empty until known. Known before the token is, if this browser has been here.
    pub partition: String,
    pub session: String,
    /// The question to the host, or the request, whose answer is awaited.
    pub awaited: u32,
    /// Why the step is `SignedOut`.
    pub failure: Failure,
    /// Set when the person changes, for the runtime to take.
    pub is_someone_else: bool,
    /// The number of the last question whose answer `partition` reflects. Ids and questions share one counter.
    pub confirmed: u32,
    /// The number at which the host last failed.
    pub lapsed: u32,
    question: u32,
    lapses: u32,
    /// When to ask the host unprompted. Zero for never.
    looks: [Millis; 2],
    record: Value,
    /// The record as it is stored, or `None` if that one is another person's and must be left alone.
    stored: Option<String>,
    /// The subject of the host's token. `None` for a guest.
    subject: Option<String>,
    /// The host could not say who is there, so the last person's data is only being shown.
    presumed: bool,
    /// The relay has been asked for the latest conversation. Empty if there is none.
    latest: Option<String>,
    /// The conversation that the user has chosen, until the record says so.
    choice: Option<String>,
    /// A visitor token that the relay refused, or whose conversations have moved to the user.
    spent: String,
    /// The partition that was signed out of. Its record may still be read, until the erasure reaches this tab.
    revoked: String,
    renewal_tried: bool,
    refusals: u32,
    failures: u32,
    deadline: Millis,
}

impl Identity {
    pub fn deadline(&self) -> Millis {
        let own = match self.step {
            Step::Asking | Step::Waiting | Step::SignedOut => self.deadline,
            _ => NEVER,
        };
        if self.looks[0] == 0 { own } else { own.min(self.looks[0]) }
    }

    /// The user did something in the page, which may have been to sign out.
    pub fn watch(&mut self, out: &Output) {
        if self.subject.is_some() {
            self.looks = [out.now + LOOKS_AFTER_CLICK[0], out.now + LOOKS_AFTER_CLICK[1]];
        }
    }

    /// Has the host say whether the token at hand is still its user's.
    pub fn confirm(&mut self, out: &mut Output) {
        if self.step == Step::Ready && out.config.host_tokens {
            self.check(out);
        }
    }

    /// Finds out anew who is there, unless that is under way.
    pub fn check(&mut self, out: &mut Output) {
        if matches!(self.step, Step::Asking | Step::Recalling | Step::Requesting(_)) {
            return;
        }
        if !out.config.host_tokens {
            return self.recall(out);
        }
        (self.step, self.awaited, self.deadline) = (Step::Asking, out.next_number(), out.now + HOST_PATIENCE);
        out.notice("token", &mut [self.awaited.into()]);
    }

    /// This browser stays with that conversation, even when another is more recent.
    pub fn choose(&mut self, session: &str, out: &mut Output) {
        (self.session, self.choice) = (session.into(), Some(session.into()));
        self.check(out);
    }

    pub fn expire(&mut self, out: &mut Output) {
        if self.looks[0] <= out.now {
            self.looks = [self.looks[1], 0];
        }
        match self.step {
            Step::Asking if self.deadline <= out.now => self.host_failed("it took over 30 s", false, out),
            _ => self.check(out),
        }
    }

    /// An empty token means a guest.
    pub fn host_answered(&mut self, token: &str, subject: &str, out: &mut Output) {
        self.subject = (!token.is_empty()).then(|| subject.into());
        (self.token, self.presumed) = (token.into(), false);
        (self.question, self.lapses) = (self.awaited, 0);
        self.recall(out);
    }

    pub fn host_failed(&mut self, reason: &str, offline: bool, out: &mut Output) {
        let failure = failure("TOKEN_FAILED", &["The `token` function failed: ", reason]);
        self.lapsed = out.next_number();
        if !offline {
            self.sign_out(&failure, out);
            if !self.partition.is_empty() && self.lapses < HOST_ATTEMPTS {
                self.deadline = out.backoff(&mut self.lapses, 0);
            }
        } else if self.partition.is_empty() && !self.presumed {
            self.presumed = true;
            self.recall(out);
        } else {
            out.trouble(&failure);
            self.wait(0, out);
        }
    }

    fn failed(&mut self, reply: &Reply, failure: &Failure, out: &mut Output) {
        if reply.refuses_token() {
            self.step = Step::Ready;
            self.refused(out);
        } else if failure.retryable {
            out.trouble(failure);
            self.wait(reply.retry_after, out);
        } else {
            self.sign_out(failure, out);
        }
    }

    fn wait(&mut self, at_least: Millis, out: &mut Output) {
        (self.step, self.deadline) = (Step::Waiting, out.backoff(&mut self.failures, at_least));
    }

    fn sign_out(&mut self, failure: &Failure, out: &mut Output) {
        (self.step, self.refusals, self.deadline) = (Step::SignedOut, 0, NEVER);
        self.failure = failure.clone();
        out.trouble(failure);
    }

    pub fn accepted(&mut self) {
        self.refusals = 0;
    }

    /// The relay refused the token. A new one gets one chance.
    pub fn refused(&mut self, out: &mut Output) {
        if self.step == Step::Asking {
            self.token.clear();
        }
        if self.step != Step::Ready {
            return;
        }
        let token = std::mem::take(&mut self.token);
        if self.subject.is_none() {
            self.spent = token;
        }
        self.refusals += 1;
        if self.refusals == 1 {
            return self.check(out);
        }
        let message = "The relay refuses the token. Sign in again, or check the `token` option.";
        self.sign_out(&failure("UNAUTHORIZED", &[message]), out);
    }

    pub fn forget(&mut self, out: &mut Output) {
        if matches!(self.step, Step::Recalling | Step::Requesting(Route::Visitors)) {
            out.effect(Effect::Remember(None));
        }
        self.revoked = std::mem::take(self).partition;
    }
}
