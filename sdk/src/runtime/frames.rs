//! Frames from the server: into the store, and from there to whoever waits for them.

use chat_proto::transport::{SnapshotFrame, UiEventFrame};
use chat_proto::{Body, OptionalJson, UiEvent, Wire};
use serde_json::Value;

use super::{Runtime, State};
use crate::broker::journal_key;
use crate::connection::Phase;
use crate::fields::{Fields, encode, failure, join, text};
use crate::store::{skip, unreadable};
use crate::{Delta, Millis, Reply};

impl Runtime {
    pub(super) fn receive(&mut self, stream: u32, mut frame: Value, is_translated: bool) {
        let Self { out, state, .. } = self;
        if stream != state.connection.stream {
            return;
        }
        state.connection.heard(out);
        let needs_mapping = out.config.mapped && !is_translated;
        if !is_translated || out.config.custom_stream {
            out.diagnose("frame", &frame);
        }
        let Some((kind, body)) = frame.as_object_mut().and_then(|frame| frame.iter_mut().next()) else {
            return self.missed("frame", "it is not a JSON object");
        };
        match kind.as_str() {
            "uiEvent" | "ui_event" | "snapshot" if needs_mapping => {
                out.notice("map", &mut [stream.into(), text(kind), body.take()]);
            }
            "uiEvent" | "ui_event" => match UiEventFrame::from_json(body.take()) {
                Ok(frame) => match UiEvent::decode(&frame.name, frame.payload.into_value()) {
                    Ok(Some(_)) if frame.event_ordinal == 0 && state.store.hydrated => {
                        self.missed(&frame.name, "it has no eventOrdinal")
                    }
                    Ok(Some(mut event)) => self.event(&frame.session_id, frame.event_ordinal, &mut event),
                    Ok(None) => skip(&frame.name, "the event is unknown", out),
                    Err(error) => self.missed(&frame.name, &error.message()),
                },
                Err(error) => self.missed("event", &error.message()),
            },
            "snapshot" => match SnapshotFrame::from_json(body.take()) {
                Ok(snapshot) => self.snapshot(snapshot),
                Err(error) => self.missed("snapshot", &error.message()),
            },
            "ping" => state.connection.pong(body.text("nonce"), out),
            "error" => match body.text("code") {
                "subscribe_denied" => {
                    self.closed(stream, &Reply { status: 403, body: encode(body), retry_after: 0 })
                }
                // The server closes next, and the snapshot after the reconnect makes up for it.
                "hydration_buffer_overflow" | "request_queue_full" => {}
                code => out.error(&failure(code, &[body.text("message")])),
            },
            _ => {}
        }
    }

    /// The short way for a delta, while all that it does is lengthen a message. Returns the message's index,
    /// and the driver posts the `text` notice. After `None` the frame must go to `handle`.
    pub fn append(&mut self, now: Millis, delta: &Delta) -> Option<usize> {
        let State { connection, unsaved, loaded, .. } = &self.state;
        // With the save in hand and the stream open, `advance` would find nothing to start.
        let is_steady = unsaved == loaded && connection.phase != Phase::Opening;
        if !is_steady || delta.stream != connection.stream || self.is_foreign(delta.session) {
            return None;
        }
        let Self { out, state, .. } = self;
        let index = state.store.timeline.append(delta.ordinal, delta.id, delta.text)?;
        out.now = out.now.max(now);
        state.connection.heard(out);
        Some(index)
    }

    fn missed(&mut self, name: &str, reason: &str) {
        unreadable(name, reason, &mut self.out);
        self.state.connection.missed(&self.out);
    }

    fn is_foreign(&self, session: &str) -> bool {
        !session.is_empty() && !self.state.session.is_empty() && session != self.state.session
    }

    fn snapshot(&mut self, snapshot: SnapshotFrame) {
        if self.is_foreign(&snapshot.session_id) {
            return;
        }
        // The relay may have restarted, or forgotten a page that was away. Commands do not wait for the
        // first snapshot of a custom stream, so that one says nothing about what has been declared.
        self.state.undeclared |= self.state.store.hydrated || !self.out.config.custom_stream;
        self.show(snapshot, true);
        let Self { out, state, .. } = self;
        state.connection.hydrated(out);
        state.identity.accepted();
        state.outbox.hurry();
        state.broker.prune(&join(&[&state.prefix, "call\n", &state.session, "\n"]), &state.store, out);
        out.trouble_passed();
        let ordinal = state.store.timeline.ordinal();
        state.outbox.reconcile(&|id| state.store.shows_message(id), ordinal.saturating_add(1), out);
        for index in 0..state.store.timeline.entities().len() {
            self.follow_call(index);
        }
        let Self { out, state, .. } = self;
        for act in &mut state.acts.0 {
            if act.accepted.is_some_and(|accepted| accepted <= ordinal) && state.store.call(&act.id).is_none()
            {
                act.end(Ok(Value::Null), out);
            }
        }
        for id in std::mem::take(&mut state.hydrations) {
            out.resolve(&id, Value::Null);
        }
        self.save_soon();
    }

    /// Replaces the timeline. That alone runs nothing, so it also serves for the cache.
    pub(super) fn show(&mut self, snapshot: SnapshotFrame, hydrated: bool) {
        let Self { out, registry, state } = self;
        state.store.replace(snapshot, hydrated, out);
        registry.check_all(&state.store.timeline, out);
        state.broker.reveal(None, &state.store, out);
        state.outbox.changed = true;
    }

    fn event(&mut self, session: &str, ordinal: u64, event: &mut UiEvent) {
        if self.is_foreign(session) {
            return;
        }
        let Self { out, registry, state } = self;
        let Some(index) = state.store.apply(ordinal, event, registry, out) else { return };
        match event {
            UiEvent::MessageUpsert(_) | UiEvent::StatusSet(_) => {
                state.outbox.reconcile(&|id| state.store.shows_message(id), ordinal, out);
                state.outbox.changed = true;
            }
            UiEvent::ToolRequest(_) | UiEvent::ToolResult(_) => {
                if let Body::ToolCall(call) = &state.store.timeline.entities()[index].body
                    && call.result.is_some()
                {
                    state.broker.reveal(Some(&call.id), &state.store, out);
                    out.notice("ended", &mut [index.into()]);
                }
                self.follow_call(index);
            }
            _ => {}
        }
        self.save_soon();
    }

    fn follow_call(&mut self, index: usize) {
        let Self { out, state, .. } = self;
        let entity = &state.store.timeline.entities()[index];
        // A bare store has no session of its own, and runs nothing.
        if let Body::ToolCall(call) = &entity.body
            && !state.session.is_empty()
        {
            let key = journal_key(&state.prefix, &state.session, &call.id, entity.created_ordinal);
            state.broker.observe(call, key, out);
            if let Some(result) = &call.result {
                state.acts.ended(result, out);
            }
        }
    }
}
