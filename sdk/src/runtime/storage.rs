//! What outlives a page and what other tabs share: the partition, its records, and the cached timeline.
//!
//! A key is the relay, partition, app, configured session and the record's own name, each ending in a line
//! break. Format 1 is the version of the database and of the storage keys that the driver uses.

use chat_proto::transport::SnapshotFrame;
use chat_proto::v1::Failure;
use chat_proto::v1::run::Handoff;
use chat_proto::{Timeline, Wire};
use serde_json::Value;

use super::Runtime;
use crate::connection::Connection;
use crate::fields::{Fields, decode, encode, failure, join, object, text};
use crate::identity::Step;
use crate::store::ordinal;
use crate::{Effect, Millis};

/// Saving costs as much as the history is long, so it waits for a pause, and for the run to end.
const SAVE_DELAY: Millis = 200;

pub(super) fn user_changed() -> Failure {
    failure("CANCELLED", &["The user changed before the relay had answered."])
}

impl Runtime {
    /// Opens the partition and the session that identity has settled on.
    pub(super) fn follow_identity(&mut self) {
        if self.state.identity.partition != self.state.partition {
            if !self.state.partition.is_empty() {
                self.close_partition(self.state.identity.lapsed);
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

    /// Drops all that belonged to the person who has left. Commands held since the number `since` are not theirs.
    fn close_partition(&mut self, since: u32) {
        let Self { out, state, .. } = self;
        let reason = user_changed();
        state.outbox.clear(since, &reason, out);
        for id in std::mem::take(&mut state.authorizations) {
            out.reject(&id, &reason);
        }
        for mut act in std::mem::take(&mut state.acts.0) {
            // Its card is the last person's, whoever clicked it.
            state.outbox.forget(&act.id);
            act.end(Err(reason.clone()), out);
        }
        state.broker.clear(out);
        state.connection.close(out);
        if !state.prefix.is_empty() {
            // This tab may have written after another one erased.
            out.effect(Effect::Erase { prefix: std::mem::take(&mut state.prefix) });
        }
        (state.loaded, state.cached, state.save_at) = (false, Value::Null, None);
        state.carried = Value::Null;
        state.partition.clear();
        state.session.clear();
        out.notice("forget", &mut []);
        out.notice("session", &mut [text("")]);
        self.show(SnapshotFrame::default(), false);
    }

    /// Signs out in this tab. `owner` is the call that asked, in the tab where it was made.
    pub(super) fn reset(&mut self, owner: Option<&str>) {
        self.state.identity.forget(&mut self.out);
        self.close_partition(u32::MAX);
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
            let orphaned = state.instance.is_gone(record.text("client"));
            match record.text("kind") {
                "command" => state.outbox.adopt(record, orphaned, out),
                "call" => state.broker.adopt(record, orphaned),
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
            let record = snapshot_text(&state.session, &state.store.timeline);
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

/// The timeline as a `SnapshotFrame`, written one entity at a time. A JSON tree of it all would take many
/// times the timeline's own memory, and WASM never gives memory back.
fn snapshot_text(session: &str, timeline: &Timeline) -> String {
    let mut json = encode(&object(&mut [
        ("sessionId", text(session)),
        ("snapshotOrdinal", ordinal(timeline.ordinal())),
    ]));
    json.pop();
    json.push_str(",\"entities\":[");
    for (index, entity) in timeline.entities().iter().enumerate() {
        json.push_str(if index == 0 { "" } else { "," });
        json.push_str(&encode(&object(&mut [
            ("kind", text(entity.body.kind().name())),
            ("id", text(entity.body.id())),
            ("createdOrdinal", ordinal(entity.created_ordinal)),
            ("lastEventOrdinal", ordinal(entity.updated_ordinal)),
            ("payload", entity.body.to_json()),
        ])));
    }
    json.push_str("]}");
    json
}
