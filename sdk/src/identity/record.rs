//! Brings the stored record in line with who is there, and asks the relay for what it lacks: a visitor token,
//! the claim of a guest's conversations, or the latest conversation.
//!
//! All tabs share one record for each relay, read and written under a lock:
//! `{ who, partition, visitors: { userId: { token, made } }, sessions: { app: id }, chosen: { app: id } }`.
//! A new person gets a new partition and the old one is erased. Only a guest who signs in keeps theirs.

use serde_json::Value;

use super::{Identity, Step};
use crate::fields::{Fields, decode, encode, join, object, text};
use crate::output::Output;
use crate::{Effect, Millis, Reply, Route};

/// A visitor token lasts 90 days, so anyone who comes back within 83 keeps their conversation.
const RENEW_AFTER: Millis = 7 * 24 * 3_600_000;

impl Identity {
    pub(super) fn recall(&mut self, out: &mut Output) {
        self.step = Step::Recalling;
        out.effect(Effect::Recall);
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
}
