//! The one fold of UI events into entities: on the relay for snapshots, in the browser for live state.
//!
//! Invariant: the snapshot at any ordinal, plus the later events, equals all the events.
//! The cost of an event follows the event, not the history.

use serde_json::{Map, Value};

use crate::transport::{SnapshotEntity, SnapshotFrame};
use crate::v1::{message, message_patch};
use crate::{Json, OptionalJson, UiEvent, Wire, WireError, patch, v1};

macro_rules! entity_kinds {
    ($($kind:ident,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Kind {
            $($kind,)*
        }

        #[derive(Clone, Debug, PartialEq)]
        #[allow(clippy::large_enum_variant, reason = "boxing would cost an allocation for each entity")]
        pub enum Body {
            $($kind(v1::$kind),)*
        }

        const KIND_COUNT: usize = [$(Kind::$kind,)*].len();

        impl Kind {
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$kind => stringify!($kind),)*
                }
            }
        }

        impl Body {
            pub fn kind(&self) -> Kind {
                match self {
                    $(Self::$kind(_) => Kind::$kind,)*
                }
            }

            pub fn to_json(&self) -> Value {
                match self {
                    $(Self::$kind(payload) => payload.to_json(),)*
                }
            }

            fn to_any(&self) -> Json {
                match self {
                    $(Self::$kind(payload) => payload.to_any(),)*
                }
            }

            fn decode(kind: &str, payload: Value) -> Result<Self, WireError> {
                match kind {
                    $(stringify!($kind) => Wire::from_json(payload).map(Self::$kind),)*
                    _ => Err(WireError { field: "kind", expected: "one of ", choices: &[$(stringify!($kind),)*] }),
                }
            }
        }
    };
}

entity_kinds! { Message, Widget, ToolCall, Run, Suggestions, Context, }

impl Body {
    /// A session has one run, one set of suggestions and one context, so their ids are fixed.
    pub fn id(&self) -> &str {
        match self {
            Self::Message(message) => &message.id,
            Self::Widget(widget) => &widget.id,
            Self::ToolCall(call) => &call.id,
            Self::Run(_) => "run",
            Self::Suggestions(_) => "suggestions",
            Self::Context(_) => "context",
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Entity {
    pub created_ordinal: u64,
    pub updated_ordinal: u64,
    pub body: Body,
}

/// What an event did. An index points into [`Timeline::entities`], where no event moves an entity.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Applied {
    Created(usize),
    Updated(usize),
    /// The event changes no entity: an `error`, or a change to one that does not exist.
    Nothing,
    /// The timeline already holds it.
    Stale,
}

/// Gets a widget's index, the widget as an operation has left it, and that operation's place in its patch.
pub type Watch<'a> = dyn FnMut(usize, &v1::Widget, usize) + 'a;

#[derive(Clone, Debug, Default)]
pub struct Timeline {
    /// In the order of creation.
    entities: Vec<Entity>,
    /// For each kind, id → index. A JSON map, as the page carries its code anyway.
    places: [Map<String, Value>; KIND_COUNT],
    /// The entity that was changed last, which the next event is likely to change again.
    recent: usize,
    snapshot_ordinal: Option<u64>,
    ordinal: u64,
}

impl Timeline {
    /// Also returns the kind of each entity that had to be skipped, and why.
    pub fn from_snapshot(snapshot: SnapshotFrame) -> (Self, Vec<(String, WireError)>) {
        let (mut entities, mut skipped) = (Vec::<Entity>::new(), Vec::new());
        for entity in snapshot.entities.into_iter().filter(|entity| !entity.tombstone) {
            let mut payload = entity.payload.map_or(Value::Object(Map::new()), |payload| payload.0);
            if let Value::Object(fields) = &mut payload {
                fields.insert("id".into(), entity.id.into());
            }
            match Body::decode(&entity.kind, payload) {
                Ok(body) => {
                    let (created_ordinal, updated_ordinal) =
                        (entity.created_ordinal, entity.last_event_ordinal);
                    // Other servers may list entities in any order; ours always hits the end.
                    let place = entities.partition_point(|other| other.created_ordinal <= created_ordinal);
                    entities.insert(place, Entity { created_ordinal, updated_ordinal, body });
                }
                Err(error) => skipped.push((entity.kind, error)),
            }
        }
        let ordinal = snapshot.snapshot_ordinal;
        let mut timeline = Self { snapshot_ordinal: Some(ordinal), ordinal, ..Self::default() };
        for entity in entities {
            timeline.put(entity);
        }
        (timeline, skipped)
    }

    /// `ordinal` is the last event that the snapshot covers, whether or not that one was shown.
    pub fn to_snapshot(&self, session_id: &str, ordinal: u64) -> SnapshotFrame {
        let entities = self.entities.iter().map(|entity| SnapshotEntity {
            kind: entity.body.kind().name().into(),
            id: entity.body.id().into(),
            created_ordinal: entity.created_ordinal,
            last_event_ordinal: entity.updated_ordinal,
            tombstone: false,
            payload: Some(entity.body.to_any()),
        });
        SnapshotFrame {
            session_id: session_id.into(),
            snapshot_ordinal: ordinal,
            entities: entities.collect(),
        }
    }

    /// The ordinal of the last event or snapshot.
    pub fn ordinal(&self) -> u64 {
        self.ordinal
    }

    pub fn entities(&self) -> &[Entity] {
        &self.entities
    }

    pub fn position(&self, kind: Kind, id: &str) -> Option<usize> {
        if self
            .entities
            .get(self.recent)
            .is_some_and(|Entity { body, .. }| body.kind() == kind && body.id() == id)
        {
            return Some(self.recent);
        }
        Some(self.places[kind as usize].get(id)?.as_u64()? as usize)
    }

    pub fn get(&self, kind: Kind, id: &str) -> Option<&Body> {
        Some(&self.entities[self.position(kind, id)?].body)
    }

    fn is_stale(&self, ordinal: u64) -> bool {
        self.snapshot_ordinal.is_some_and(|snapshot| ordinal <= snapshot) || ordinal < self.ordinal
    }

    /// Folds a `message.patch` that appends to a message, and returns its index. If there is no such message,
    /// or the patch is stale, nothing happens.
    pub fn append(&mut self, ordinal: u64, id: &str, text: &str) -> Option<usize> {
        let index = self.position(Kind::Message, id)?;
        if self.is_stale(ordinal) {
            return None;
        }
        let entity = &mut self.entities[index];
        let Body::Message(message) = &mut entity.body else { return None };
        message.content.push_str(text);
        (entity.updated_ordinal, self.ordinal, self.recent) = (ordinal, ordinal, index);
        Some(index)
    }

    pub fn apply(&mut self, ordinal: u64, event: &UiEvent) -> Applied {
        self.apply_watched(ordinal, event, &mut |_, _, _| {})
    }

    /// [`Self::apply`], with a call to `watch` after each operation that a widget takes.
    pub fn apply_watched(&mut self, ordinal: u64, event: &UiEvent, watch: &mut Watch) -> Applied {
        if self.is_stale(ordinal) {
            return Applied::Stale;
        }
        self.ordinal = ordinal;
        let body = match event {
            UiEvent::MessageUpsert(message) => Body::Message(message.clone()),
            UiEvent::WidgetUpsert(widget) => {
                let mut widget = widget.clone();
                if widget.props.value().is_null() {
                    widget.props = Some(Json(Value::Object(Map::new())));
                }
                Body::Widget(widget)
            }
            UiEvent::ToolRequest(call) => Body::ToolCall(call.clone()),
            UiEvent::StatusSet(run) => Body::Run(run.clone()),
            UiEvent::SuggestionsSet(suggestions) => Body::Suggestions(suggestions.clone()),
            UiEvent::ContextSet(context) => Body::Context(context.clone()),
            UiEvent::MessagePatch(patch)
                if patch.mode() == message_patch::Mode::Append
                    && let Some(index) = self.append(ordinal, &patch.id, &patch.text_patch) =>
            {
                return Applied::Updated(index);
            }
            // Text must not be lost because a server left out the upsert before it.
            UiEvent::MessagePatch(patch) if self.position(Kind::Message, &patch.id).is_none() => {
                Body::Message(v1::Message {
                    id: patch.id.clone(),
                    role: message::Role::Assistant.into(),
                    content: patch.text_patch.clone(),
                    status: message::Status::Streaming.into(),
                    ..Default::default()
                })
            }
            UiEvent::MessagePatch(patch) => return self.change(Kind::Message, &patch.id, event, watch),
            UiEvent::WidgetPatch(patch) => return self.change(Kind::Widget, &patch.id, event, watch),
            UiEvent::WidgetComplete(end) => return self.change(Kind::Widget, &end.id, event, watch),
            UiEvent::ToolResult(result) => return self.change(Kind::ToolCall, &result.id, event, watch),
            UiEvent::Error(_) => return Applied::Nothing,
        };
        self.put(Entity { created_ordinal: ordinal, updated_ordinal: ordinal, body })
    }

    /// Puts `branch` in place of the messages, widgets and calls from `index` on, and returns those.
    /// No event says this, so whoever follows the timeline needs a new snapshot.
    pub fn swap_branch(&mut self, index: usize, mut branch: Vec<Entity>) -> Vec<Entity> {
        let mut taken = Vec::new();
        for entity in self.entities.split_off(index) {
            self.places[entity.body.kind() as usize].swap_remove(entity.body.id());
            match entity.body.kind() {
                Kind::Message | Kind::Widget | Kind::ToolCall => taken.push(entity),
                Kind::Run | Kind::Suggestions | Kind::Context => branch.push(entity),
            }
        }
        branch.sort_by_key(|entity| entity.created_ordinal);
        for entity in branch {
            self.put(entity);
        }
        taken
    }

    fn put(&mut self, entity: Entity) -> Applied {
        let (kind, id) = (entity.body.kind(), entity.body.id());
        if let Some(index) = self.position(kind, id) {
            let created_ordinal = self.entities[index].created_ordinal;
            self.entities[index] = Entity { created_ordinal, ..entity };
            return Applied::Updated(index);
        }
        let index = self.entities.len();
        self.places[kind as usize].insert(id.into(), index.into());
        self.entities.push(entity);
        Applied::Created(index)
    }

    fn change(&mut self, kind: Kind, id: &str, event: &UiEvent, watch: &mut Watch) -> Applied {
        let Some(index) = self.position(kind, id) else { return Applied::Nothing };
        self.recent = index;
        let entity = &mut self.entities[index];
        entity.updated_ordinal = self.ordinal;
        match (&mut entity.body, event) {
            (Body::Message(message), UiEvent::MessagePatch(patch)) => {
                message.content = patch.text_patch.clone();
            }
            (Body::Widget(widget), UiEvent::WidgetPatch(change)) => {
                for (place, operation) in change.patch.iter().enumerate() {
                    if patch::apply(&mut widget.props.get_or_insert_default().0, operation) {
                        watch(index, widget, place);
                    }
                }
            }
            (Body::Widget(widget), UiEvent::WidgetComplete(end)) => {
                let unspecified = end.status() == v1::widget::Status::Unspecified;
                widget.set_status(if unspecified { v1::widget::Status::Ready } else { end.status() });
            }
            (Body::ToolCall(call), UiEvent::ToolResult(result)) => {
                call.needs_approval = false;
                call.result = Some(result.clone());
            }
            _ => {}
        }
        Applied::Updated(index)
    }
}
