//! Which page runs a browser call, and what becomes of the call when that page goes away.

use chat_proto::v1;
use chat_proto::v1::event::Fact;

use super::change::Change;
use super::{PendingCall, Presence, Session, failure};
use crate::Profile;

const DEFAULT_TIMEOUT_MS: u32 = 30_000;
const MAX_TIMEOUT_MS: u32 = 15 * 60_000;

impl Session {
    /// When [`super::Input::Tick`] is next due.
    pub fn deadline(&self, profile: &Profile, presence: &Presence) -> Option<u64> {
        let due = |pending: &PendingCall| {
            [pending.expires_at(profile, presence), pending.vouch_at(profile, presence)]
        };
        self.calls.iter().flat_map(due).flatten().min()
    }
}

impl PendingCall {
    fn is_with_page(&self) -> bool {
        self.runs_in_page() && !self.call.needs_approval
    }

    /// A page enforces its own timeouts; this is for the page that has gone or hangs.
    fn expires_at(&self, profile: &Profile, presence: &Presence) -> Option<u64> {
        let timeout = if self.terms.timeout_ms == 0 { DEFAULT_TIMEOUT_MS } else { self.terms.timeout_ms };
        let overdue = self.requested_at + u64::from(timeout.min(MAX_TIMEOUT_MS));
        let gone = presence.away_since(&self.call.client_id).map(|since| since.max(self.page_seen_at));
        self.is_with_page().then(|| gone.unwrap_or(overdue) + grace_ms(profile))
    }

    /// When other relays must next be told that its page is connected to this one.
    fn vouch_at(&self, profile: &Profile, presence: &Presence) -> Option<u64> {
        let is_here = !presence.sees_all && presence.away_since(&self.call.client_id).is_none();
        (self.is_with_page() && is_here).then(|| self.page_seen_at + grace_ms(profile) / 3 + 1)
    }
}

fn grace_ms(profile: &Profile) -> u64 {
    profile.grace.as_millis() as u64
}

impl Change<'_> {
    /// The page that asked, unless it is known to have gone for good.
    pub(super) fn choose_page(&self, asker: &str, call: &v1::ToolCall) -> String {
        let (asker, presence) = (self.session.pages.current_id(asker), self.env.presence);
        let long_ago = |since: u64| since + grace_ms(self.env.profile) <= self.env.now;
        let gone = presence.sees_all && presence.away_since(asker).is_some_and(long_ago);
        self.stand_in(asker, call).filter(|_| gone).unwrap_or_else(|| asker.into())
    }

    /// Another connected page on the same device that can run the call.
    fn stand_in(&self, absent: &str, call: &v1::ToolCall) -> Option<String> {
        let absent = self.session.pages.current(absent)?;
        let page = self.session.pages.latest_first().find(|page| {
            let is_here =
                page.client_id != absent.client_id && self.env.presence.away_since(&page.client_id).is_none();
            is_here && page.shares_device_with(absent) && page.abilities.can_run(call)
        });
        page.map(|page| page.client_id.clone())
    }

    /// The successor knows from the journal whether each call had started.
    pub(super) fn hand_calls_to_successors(&mut self) {
        for mut pending in self.calls_where(PendingCall::runs_in_page) {
            let successor = self.session.pages.current_id(&pending.call.client_id);
            if successor != pending.call.client_id {
                pending.call.client_id = successor.into();
                self.request_call(pending.call, pending.terms);
            }
        }
    }

    pub(super) fn expire_calls(&mut self) {
        let super::Env { now, profile, presence, .. } = self.env;
        let is_due = |time: Option<u64>| time.is_some_and(|time| time <= now);
        while let Some(pending) =
            self.session.calls.iter().find(|pending| is_due(pending.vouch_at(profile, presence)))
        {
            self.emit(Fact::PageSeen(v1::PageSeen { client_id: pending.call.client_id.clone() }));
        }
        for mut pending in self.calls_where(|pending| is_due(pending.expires_at(profile, presence))) {
            let away_since = presence.away_since(&pending.call.client_id);
            let never_delivered = presence.sees_all
                && !pending.has_moved
                && away_since.is_some_and(|since| since < pending.requested_at);
            let stand_in = self.stand_in(&pending.call.client_id, &pending.call);
            let error = match (pending.terms.repeatable || never_delivered, away_since, stand_in) {
                (true, Some(_), Some(stand_in)) => {
                    pending.call.client_id = stand_in;
                    self.request_call(pending.call, pending.terms);
                    continue;
                }
                (true, Some(_), None) => {
                    failure("CLIENT_UNAVAILABLE", "The page that could run this call was closed.")
                }
                (true, None, _) => failure("TIMEOUT", "The page did not answer in time."),
                (false, ..) => failure(
                    "OUTCOME_UNKNOWN",
                    "The page never reported back. The call may have taken effect.",
                ),
            };
            self.fail_call(&pending, error);
        }
    }
}
