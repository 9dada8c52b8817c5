//! The events that one input yields, gathered into one commit.

use chat_proto::v1::event::Fact;
use chat_proto::{Kind, UiEvent, v1};

use super::{Env, Notice, Session};

/// To be stored whole, and only then published.
#[derive(Debug, Default)]
pub struct Commit {
    pub events: Vec<NewEvent>,
    /// The ordinals at which the messages and widgets began that have now ended. Their deltas can go.
    pub finished: Vec<u64>,
    pub ui_events: Vec<(u64, UiEvent)>,
    pub notices: Vec<Notice>,
    /// For a repeated command, where it was first accepted. The head may be an event that no client is shown.
    pub repeats: Option<u64>,
}

#[derive(Debug)]
pub struct NewEvent {
    pub ordinal: u64,
    /// For a delta, the ordinal at which its message or widget began.
    pub delta_of: Option<u64>,
    pub event: v1::Event,
}

/// The other modules of `session` put the decisions on this type.
pub(super) struct Change<'a> {
    pub session: &'a mut Session,
    pub env: Env<'a>,
    /// Recorded with the first event, so a command can still be refused until then.
    command_id: Option<String>,
    commit: Commit,
}

impl<'a> Change<'a> {
    pub fn new(session: &'a mut Session, env: Env<'a>) -> Self {
        // Most commits hold one delta. A vector would set aside kilobytes, for four events.
        let commit =
            Commit { events: Vec::with_capacity(1), ui_events: Vec::with_capacity(1), ..Commit::default() };
        Self { session, env, command_id: None, commit }
    }

    /// False for a repeat, which must have no effect.
    pub fn begin_command(&mut self, id: &str) -> bool {
        self.commit.repeats = self.session.command_ids.get(id).copied();
        self.command_id = self.commit.repeats.is_none().then(|| id.into());
        self.command_id.is_some()
    }

    pub fn emit(&mut self, fact: Fact) {
        self.record_command();
        let began = |kind, id: &str| {
            let timeline = &self.session.timeline;
            Some(timeline.entities()[timeline.position(kind, id)?].created_ordinal)
        };
        let delta_of = match &fact {
            Fact::MessageGrew(patch) => began(Kind::Message, &patch.id),
            Fact::WidgetGrew(patch) => began(Kind::Widget, &patch.id),
            _ => None,
        };
        self.commit.finished.extend(match &fact {
            Fact::MessageWritten(message) => began(Kind::Message, &message.id),
            Fact::WidgetWritten(v1::WidgetWritten { widget: Some(widget) }) => {
                began(Kind::Widget, &widget.id)
            }
            _ => None,
        });
        let (ordinal, event) = (self.session.head + 1, v1::Event { at: self.env.now, fact: Some(fact) });
        let shown = self.session.apply(ordinal, &event);
        self.commit.ui_events.extend(shown.into_iter().map(|ui_event| (ordinal, ui_event)));
        self.commit.events.push(NewEvent { ordinal, delta_of, event });
    }

    pub fn notify(&mut self, notice: Notice) {
        self.commit.notices.push(notice);
    }

    /// An id that no other session or incarnation has, for the next event to introduce.
    pub fn new_id(&self, prefix: &str) -> String {
        format!("{prefix}-{}-{}", self.env.owner, self.session.head + 1)
    }

    pub fn finish(mut self) -> Commit {
        self.record_command();
        self.commit
    }

    fn record_command(&mut self) {
        if let Some(id) = self.command_id.take() {
            self.emit(Fact::CommandAccepted(v1::CommandAccepted { id }));
        }
    }
}
