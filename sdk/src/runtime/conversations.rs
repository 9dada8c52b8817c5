//! Moving between a person's conversations, and forgetting a deleted one. Every tab follows.

use chat_proto::{Body, Kind, OptionalJson};

use super::Runtime;
use crate::Effect;
use crate::fields::{failure, join, object, text};

impl Runtime {
    /// `is_own` unless another tab chose.
    pub(super) fn choose(&mut self, session: &str, is_own: bool) {
        let Self { out, state, .. } = self;
        state.outbox.leave(&state.session, out);
        if session != state.session {
            for mut act in std::mem::take(&mut state.acts.0) {
                act.end(
                    Err(failure("INTERRUPTED", &["The conversation was left before the outcome was known."])),
                    out,
                );
            }
            if state.carried.is_null()
                && let Some(Body::Context(left)) = state.store.timeline.get(Kind::Context, "context")
            {
                state.carried = left.context.value().clone();
            }
        }
        state.identity.choose(session, out);
        self.tell_tabs("chosen", session, is_own);
    }

    /// The conversation has been left, and the relay has erased it. Empty for all of them.
    pub(super) fn deleted(&mut self, session: &str, is_own: bool) {
        let Self { out, state, .. } = self;
        state.outbox.discard_session(session, out);
        if session.is_empty() {
            out.effect(Effect::Erase { prefix: join(&[&out.config.relay, "\n", &state.partition, "\n"]) });
        } else {
            // Only one timeline is cached. If it is the open conversation's, it is written again.
            out.effect(Effect::Erase { prefix: join(&[&state.prefix, "timeline\n"]) });
            out.effect(Effect::Erase { prefix: join(&[&state.prefix, "call\n", session, "\n"]) });
        }
        self.save_soon();
        self.tell_tabs("deleted", session, is_own);
    }

    fn tell_tabs(&mut self, kind: &str, session: &str, is_own: bool) {
        if is_own {
            let prefix = text(&self.state.prefix);
            self.out.broadcast(&object(&mut [
                ("kind", text(kind)),
                ("prefix", prefix),
                ("id", text(session)),
            ]));
        }
    }
}
