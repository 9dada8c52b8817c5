//! The timeline of the open session, and the notices that keep the facade's copy equal to it.
//!
//! A notice carries only what is new: a delta is its text, and a widget patch its operations.

use chat_proto::transport::SnapshotFrame;
use chat_proto::v1::{self, message_patch, run};
use chat_proto::{Applied, Body, Entity, Kind, OptionalJson, Timeline, UiEvent, patch};
use serde_json::Value;

use crate::fields::{Fields, failure, object, text};
use crate::output::Output;
use crate::registry::Registry;

#[derive(Default)]
pub struct Store {
    pub timeline: Timeline,
    /// The timeline came from the relay, not from the cache.
    pub hydrated: bool,
}

impl Store {
    pub fn replace(&mut self, snapshot: SnapshotFrame, hydrated: bool, out: &mut Output) {
        let (timeline, skipped) = Timeline::from_snapshot(snapshot);
        for (kind, error) in skipped {
            // A kind that is unknown is a newer server's, and no fault.
            let report = if error.field == "kind" { skip } else { unreadable };
            report(&kind, &error.message(), out);
        }
        out.notice("timeline", &mut [ordinal(timeline.ordinal()), hydrated.into()]);
        for (index, entity) in timeline.entities().iter().enumerate() {
            announce(index, entity, out);
        }
        *self = Self { timeline, hydrated };
    }

    /// Folds an event, and returns the index of the entity that it changed. A patch's values move to its notice.
    pub fn apply(
        &mut self,
        at: u64,
        event: &mut UiEvent,
        registry: &mut Registry,
        out: &mut Output,
    ) -> Option<usize> {
        // The facade gets only the operations that the fold takes, so it needs no rules of its own.
        let mut taken = Vec::new();
        let applied = self.timeline.apply_watched(at, event, &mut |index, widget, place| {
            if let UiEvent::WidgetPatch(change) = &*event {
                registry.check_patch(index, widget, &change.patch[place], out);
                taken.push(place);
            }
        });
        let (index, is_new) = match (applied, &*event) {
            (Applied::Created(index), _) => (index, true),
            (Applied::Updated(index), _) => (index, false),
            (Applied::Nothing, UiEvent::Error(failure)) => {
                out.error(failure);
                return None;
            }
            _ => return None,
        };
        let entity = &self.timeline.entities()[index];
        match (event, &entity.body) {
            (UiEvent::MessagePatch(delta), _) if !is_new && delta.mode() == message_patch::Mode::Append => {
                out.notice("text", &mut [index.into(), ordinal(at), text(&delta.text_patch)]);
            }
            (UiEvent::WidgetPatch(change), Body::Widget(widget)) => {
                let mut operations = Vec::new();
                for place in taken {
                    let operation = &mut change.patch[place];
                    let path = patch::segments(&operation.path).unwrap_or_default();
                    let value = operation.value.take().into_value();
                    operations.push(Value::Array(vec![operation.op.into(), path.as_slice().into(), value]));
                }
                out.notice("patch", &mut [index.into(), ordinal(at), Value::Array(operations)]);
                if widget.status() == v1::widget::Status::Ready {
                    registry.check_widget(index, entity, out);
                }
            }
            _ => {
                announce(index, entity, out);
                registry.check_widget(index, entity, out);
            }
        }
        Some(index)
    }

    pub fn run(&self) -> Option<&v1::Run> {
        match self.timeline.get(Kind::Run, "run") {
            Some(Body::Run(run)) => Some(run),
            _ => None,
        }
    }

    pub fn active_run(&self) -> Option<&v1::Run> {
        self.run().filter(|run| !matches!(run.status(), run::Status::Idle | run::Status::Error))
    }

    pub fn is_streaming(&self) -> bool {
        self.run().is_some_and(|run| matches!(run.status(), run::Status::Thinking | run::Status::Streaming))
    }

    pub fn queued(&self) -> &[v1::QueuedMessage] {
        self.run().map_or(&[], |run| &run.queued)
    }

    pub fn has_messages(&self) -> bool {
        self.timeline.entities().iter().any(|entity| matches!(entity.body, Body::Message(_)))
    }

    pub fn shows_message(&self, id: &str) -> bool {
        self.timeline.position(Kind::Message, id).is_some()
            || self.queued().iter().any(|queued| queued.id == id)
    }

    pub fn widget(&self, id: &str) -> Option<&v1::Widget> {
        match self.timeline.get(Kind::Widget, id) {
            Some(Body::Widget(widget)) => Some(widget),
            _ => None,
        }
    }

    pub fn call(&self, id: &str) -> Option<&v1::ToolCall> {
        match self.timeline.get(Kind::ToolCall, id) {
            Some(Body::ToolCall(call)) => Some(call),
            _ => None,
        }
    }
}

fn announce(index: usize, entity: &Entity, out: &mut Output) {
    let mut fields = entity.body.to_json();
    fields.set_member("createdOrdinal", ordinal(entity.created_ordinal));
    fields.set_member("updatedOrdinal", ordinal(entity.updated_ordinal));
    out.notice("entity", &mut [index.into(), text(entity.body.kind().name()), fields]);
}

pub fn ordinal(ordinal: u64) -> Value {
    Value::String(ordinal.to_string())
}

/// Notes an event or an entity that this version does not know.
pub fn skip(name: &str, reason: &str, out: &mut Output) {
    out.diagnose("skipped", &object(&mut [("name", text(name)), ("reason", text(reason))]));
}

/// Reports a frame, an event or an entity that is malformed.
pub fn unreadable(name: &str, reason: &str, out: &mut Output) {
    out.error(&failure("BAD_FRAME", &["The server sent an unreadable ", name, ": ", reason]));
}
