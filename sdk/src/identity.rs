//! Who is chatting: the token, the conversation, and the partition of storage that is theirs.
//!
//! All tabs share one record for each relay, read and written under a lock:
//! `{ who, partition, visitors: { userId: { token, made } }, sessions: { app: id }, chosen: { app: id } }`.
//! A new person gets a new partition and the old one is erased. Only a guest who signs in keeps theirs.
//!
//! The host's user can change with no page load, so its last token is never a fallback. The host is asked
//! again for each command and after each click. If it cannot answer, nothing goes out until it does.

use chat_proto::v1::Failure;
use serde_json::Value;

use crate::fields::{Fields, decode, encode, failure, join, object, text};
use crate::output::{NEVER, Output};
use crate::{Effect, Millis, Reply, Route};

/// A visitor token lasts 90 days, so anyone who comes back within 83 keeps their conversation.
const RENEW_AFTER: Millis = 7 * 24 * 3_600_000;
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

    fn recall(&mut self, out: &mut Output) {
        self.step = Step::Recalling;
        out.effect(Effect::Recall);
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

    pub fn recalled(&mut self, stored: String, out: &mut Output) {
        if self.step != Step::Recalling {
            return out.effect(Effect::Remember(None));
        }
        let record = Some(decode(&stored))
            .filter(|record| record.text("partition") != self.revoked)
            .unwrap_or_default();
        let user = join(&["\n", &out.config.user_id]);
        if self.presumed {
            if record.text("who").ends_with(&user) {
                self.record = record;
                self.adopt(out);
            }
            out.effect(Effect::Remember(None));
            return self.wait(0, out);
        }
        let who = match &self.subject {
            Some(subject) => join(&["user ", subject, &user]),
            None => join(&["guest", &user]),
        };
        (self.stored, self.confirmed) = (Some(stored), self.question);
        self.is_someone_else |= self.record.text("who") != who;
        if record.is_object() {
            if record.text("who") != who && self.record.text("who") == who {
                self.stored = None;
            } else {
                self.record = record;
            }
        }
        let before = self.record.text("who");
        if before != who {
            let was_guest = before == "guest\n" || before.strip_prefix("guest") == Some(&user);
            if !(was_guest && self.subject.is_some()) {
                if !before.is_empty() {
                    out.notice("departed", &mut []);
                }
                out.effect(Effect::Erase { prefix: join(&[&out.config.relay, "\n"]) });
                self.record.set_member("partition", text(&out.next_id()));
                self.record.set_member("sessions", Value::Null);
            }
            self.record.set_member("who", text(&who));
            self.latest = None;
        }
        self.advance(out);
    }

    /// Takes the next step with the lock held.
    fn advance(&mut self, out: &mut Output) {
        if let Some(choice) = self.choice.take() {
            self.set_entry("sessions", &out.config.app, text(&choice));
            self.set_entry("chosen", &out.config.app, text(&choice));
        }
        let user = out.config.user_id.clone();
        let has_own = self.record.member("visitors").member(&user).is_object();
        let owner = if has_own || self.subject.is_none() { user.as_str() } else { "" };
        let visitor = self.record.member("visitors").member(owner).clone();
        let mut guest_token = visitor.text("token");
        if guest_token == self.spent && !guest_token.is_empty() {
            guest_token = "";
            // A refused token stays stored until there is a new one, as the refusal may be a proxy's mistake.
            if self.subject.is_some() {
                self.set_entry("visitors", owner, Value::Null);
            }
        }
        self.adopt(out);
        let routes = out.config.relay_routes;
        if self.subject.is_none() {
            self.token = guest_token.into();
            let is_old = !self.renewal_tried && out.now > visitor.number("made") + RENEW_AFTER;
            if routes && (guest_token.is_empty() || is_old) {
                // Messages are stored under the partition from now on, and the page may not outlive the request.
                if self.stored.is_some() {
                    out.effect(Effect::NoteIdentity(encode(&self.record)));
                }
                // The lock stays held, so that tabs which start together become one visitor.
                return self.request(Route::Visitors, String::new(), out);
            }
        }
        if !self.session.is_empty() && self.record.member("chosen").text(&out.config.app) == self.session {
            self.latest = Some(String::new());
        }
        let needs_latest = self.subject.is_some() || self.session.is_empty();
        if routes && self.subject.is_some() && !guest_token.is_empty() {
            self.request(Route::Claim, encode(&object(&mut [("token", text(guest_token))])), out);
            self.spent = guest_token.into();
        } else if routes && needs_latest && self.latest.is_none() && out.config.session_id.is_empty() {
            self.request(Route::Sessions, String::new(), out);
        } else {
            if out.config.session_id.is_empty() {
                let latest = self.latest.replace(String::new()).unwrap_or_default();
                if !latest.is_empty() || self.session.is_empty() {
                    self.session = if latest.is_empty() { out.next_id() } else { latest };
                    self.set_entry("sessions", &out.config.app, text(&self.session));
                }
            }
            (self.step, self.failures) = (Step::Ready, 0);
        }
        self.remember(out);
    }

    fn adopt(&mut self, out: &Output) {
        self.partition = self.record.text("partition").into();
        self.session = match out.config.session_id.as_str() {
            "" if self.choice.is_some() => return,
            "" => self.record.member("sessions").text(&out.config.app).into(),
            given => given.into(),
        };
    }

    fn set_entry(&mut self, table: &str, key: &str, value: Value) {
        let mut entries = self.record.take_member(table);
        entries.set_member(key, value);
        self.record.set_member(table, entries);
    }

    fn remember(&mut self, out: &mut Output) {
        let record = encode(&self.record);
        let stored = self.stored.take().filter(|stored| *stored != record);
        out.effect(Effect::Remember(stored.is_some().then_some(record)));
        if stored.is_some_and(|stored| decode(&stored).text("who") != self.record.text("who")) {
            out.broadcast(&object(&mut [("kind", text("identity"))]));
        }
    }

    fn request(&mut self, route: Route, body: String, out: &mut Output) {
        (self.step, self.awaited) = (Step::Requesting(route), out.request(route, &self.token, body));
    }

    pub fn replied(&mut self, reply: &Reply, out: &mut Output) {
        let Step::Requesting(route) = self.step else { return };
        let (body, failure) = (decode(&reply.body), reply.failure(&out.config.relay));
        if route == Route::Visitors {
            let is_renewal = !self.token.is_empty();
            self.renewal_tried = true;
            if !body.text("token").is_empty() {
                let visitor = object(&mut [("token", text(body.text("token"))), ("made", out.now.into())]);
                self.set_entry("visitors", &out.config.user_id, visitor);
                if !is_renewal {
                    self.latest = Some(String::new());
                }
            } else if matches!(reply.status, 404 | 405) {
                // Other sessionstream servers have no visitors, and take no token.
                out.config.relay_routes = false;
            } else if !is_renewal {
                self.remember(out);
                return self.failed(reply, &failure, out);
            }
            return self.advance(out);
        }
        if failure.retryable || reply.refuses_token() {
            if route == Route::Claim && (failure.retryable || self.refusals == 0) {
                // A second refusal may be of the guest's token, which must not lock the user out.
                self.spent.clear();
            } else if route == Route::Claim {
                return self.recall(out);
            }
            return self.failed(reply, &failure, out);
        }
        if route == Route::Sessions {
            let sessions = body.member("sessions").items();
            let was_claimed =
                !self.spent.is_empty() && sessions.iter().any(|one| one.text("id") == self.session);
            let latest = sessions.first().filter(|_| !was_claimed).map_or("", |latest| latest.text("id"));
            self.latest = Some(latest.into());
        }
        self.recall(out);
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
