//! What outlives a page and what other tabs share: the partition, its records, and the cached timeline.
//!
//! A key is the relay, partition, app, configured session and the record's own name, each ending in a line
//! break. Format 1 is the version of the database and of the storage keys that the driver uses.

use chat_proto::Wire;
use chat_proto::transport::SnapshotFrame;
use chat_proto::v1::run::Handoff;
use serde_json::Value;

use super::Runtime;
use crate::connection::Connection;
use crate::fields::{Fields, decode, encode, failure, join, object, text};
use crate::identity::Step;
use crate::{Effect, Millis};

/// Saving costs as much as the history is long, so it waits for a pause, and for the run to end.
const SAVE_DELAY: Millis = 200;

impl Runtime {
    /// Opens the partition and the session that identity has settled on.
    pub(super) fn follow_identity(&mut self) {
        if self.state.identity.partition != self.state.partition {
            if !self.state.partition.is_empty() {
                self.close_partition();
            }
            let Self { out, state, .. } = self;
            state.partition = state.identity.partition.clone();
            out.notice("partition", &mut [text(&state.partition)]);
            if !state.partition.is_empty() {
                let config = &out.config;
                state.prefix = join(&[
                    &config.relay,
                    "\n",
                    &state.partition,
                    "\n",
                    &config.app,
                    "\n",
                    &config.session_id,
                    "\n",
                ]);
                out.effect(Effect::Load { prefix: state.prefix.clone() });
                state.outbox.open(&state.prefix, out);
            }
        }
        let Self { out, state, .. } = self;
        // A guest who signs in keeps the session, but the stream is still the guest's.
        if state.identity.session != state.session || std::mem::take(&mut state.identity.is_someone_else) {
            state.connection.close(out);
            state.connection = Connection::default();
            (state.undeclared, state.has_declared) = (true, false);
        }
        if state.identity.session != state.session {
            let previous = std::mem::replace(&mut state.session, state.identity.session.clone());
            out.notice("session", &mut [text(&state.session)]);
            if !previous.is_empty() {
                self.show(SnapshotFrame::default(), false);
            }
        }
        if !self.state.cached.is_null() && !self.state.session.is_empty() {
            let cached = SnapshotFrame::from_json(self.state.cached.take()).unwrap_or_default();
            if cached.session_id == self.state.session && !self.state.store.hydrated {
                self.show(cached, false);
            }
        }
    }

    /// Drops all that belonged to the person who has left.
    fn close_partition(&mut self) {
        let Self { out, state, .. } = self;
        let reason = failure("CANCELLED", &["The user changed before the relay had answered."]);
        state.outbox.clear(&reason, out);
        for mut act in std::mem::take(&mut state.acts.0) {
            act.end(Err(reason.clone()), out);
        }
        state.broker.clear(out);
        state.connection.close(out);
        if !state.prefix.is_empty() {
            // This tab may have written after another one erased.
            out.effect(Effect::Erase { prefix: std::mem::take(&mut state.prefix) });
        }
        (state.loaded, state.cached, state.save_at) = (false, Value::Null, None);
        state.partition.clear();
        state.session.clear();
        out.notice("forget", &mut []);
        out.notice("session", &mut [text("")]);
        self.show(SnapshotFrame::default(), false);
    }

    /// Signs out in this tab. `owner` is the call that asked, in the tab where it was made.
    pub(super) fn reset(&mut self, owner: Option<&str>) {
        self.state.identity.forget(&mut self.out);
        self.close_partition();
        let Self { out, state, .. } = self;
        // The host may still hand out the old token for a moment, which would bring the old transcript back.
        state.wanted = (state.wanted && !out.config.host_tokens) || !state.hydrations.is_empty();
        state.busy = Some(false);
        out.effect(Effect::NoteBusy(false));
        if let Some(id) = owner {
            out.effect(Effect::Remember(Some(String::new())));
            out.effect(Effect::Erase { prefix: join(&[&out.config.relay, "\n"]) });
            out.broadcast(&object(&mut [("kind", text("reset"))]));
            out.effect(Effect::Flush { id: id.into() });
        }
    }

    pub(super) fn loaded(&mut self, prefix: &str, records: Vec<String>) {
        let Self { out, state, .. } = self;
        if prefix != state.prefix {
            return;
        }
        state.loaded = true;
        for record in records {
            let record = decode(&record);
            match record.text("kind") {
                "command" => {
                    let orphaned = state.instance.is_gone(record.text("client"));
                    state.outbox.adopt(record, orphaned, out);
                }
                "call" => state.broker.adopt(record),
                _ => state.cached = record,
            }
        }
        for id in std::mem::take(&mut state.inherited) {
            if state.outbox.position(&id).is_none() {
                out.reject(
                    &id,
                    &failure("INTERRUPTED", &["The page was left before the outcome was known."]),
                );
            }
        }
    }

    pub(super) fn heard(&mut self, message: Value) {
        let Self { out, state, .. } = self;
        let is_ours = !state.prefix.is_empty() && message.text("prefix") == state.prefix;
        match message.text("kind") {
            "reset" => self.reset(None),
            "identity" if state.identity.step != Step::Idle => state.identity.check(out),
            "command" if is_ours && !state.store.shows_message(message.text("id")) => {
                state.outbox.adopt(message, false, out)
            }
            "chosen" if is_ours => self.choose(message.text("id"), false),
            "deleted" if is_ours => self.deleted(message.text("id"), false),
            "settled" if is_ours => {
                let (id, refusal) = (message.text("id"), message.member("failure"));
                state.outbox.forget(id);
                if refusal.is_object() {
                    let refusal = failure(refusal.text("code"), &[refusal.text("message")]);
                    out.reject(id, &refusal);
                    self.fail_act(id, refusal);
                } else if state.acts.awaited(id).is_none() {
                    out.resolve(id, Value::Null);
                }
            }
            _ => {}
        }
    }

    pub(super) fn save_soon(&mut self) {
        let state = &mut self.state;
        state.unsaved = state.loaded;
        if state.unsaved && state.save_at.is_none() && !state.store.is_streaming() {
            state.save_at = Some(self.out.now + SAVE_DELAY);
        }
    }

    pub(super) fn save(&mut self) {
        let Self { out, state, .. } = self;
        state.save_at = None;
        if std::mem::take(&mut state.unsaved) && state.store.hydrated {
            let timeline = &state.store.timeline;
            let record = encode(&timeline.to_snapshot(&state.session, timeline.ordinal()).to_json());
            out.effect(Effect::Put { key: join(&[&state.prefix, "timeline\n"]), record });
        }
    }

    pub(super) fn note_busy(&mut self) {
        let state = &mut self.state;
        let awaits_person = state.store.run().is_some_and(|run| run.handoff() != Handoff::None);
        let busy = state.is_busy() || awaits_person;
        if state.busy != Some(busy) && (busy || state.store.hydrated) {
            state.busy = Some(busy);
            self.out.effect(Effect::NoteBusy(busy));
        }
    }
}
