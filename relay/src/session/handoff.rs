//! A person takes the conversation over, and hands it back. Meanwhile the model is not called.

use chat_proto::Kind;
use chat_proto::v1::event::Fact;
use chat_proto::v1::run::Handoff;
use chat_proto::v1::run_ended::Outcome;
use chat_proto::v1::{self, message};

use super::change::Change;
use super::commands::check_text;
use super::failure;
use crate::Refusal;

pub const HANDOFF_COMMAND: &str = "handoff.request";

#[derive(Clone, Debug)]
pub enum OperatorInput {
    /// The same id again has no effect.
    Reply {
        id: String,
        text: String,
    },
    Release,
}

/// What the handoff webhook must be told.
#[derive(Clone, Debug, PartialEq)]
pub enum Notice {
    Requested { reason: String },
    Message { id: String, text: String },
}

impl Change<'_> {
    pub(super) fn request_handoff(&mut self, call: v1::ToolCall, terms: v1::CallRequested, reason: String) {
        let pending = self.request_call(call, terms);
        if !self.env.profile.handoff {
            return self.fail_call(
                &pending,
                failure("SERVER_UNAVAILABLE", "Nobody is set up to take over this chat."),
            );
        }
        self.succeed_call(&pending);
        if self.session.handoff == Handoff::None {
            self.pause_model(Handoff::Requested);
            self.notify(Notice::Requested { reason });
        }
    }

    pub(super) fn operator(&mut self, input: &OperatorInput) -> Result<(), Refusal> {
        if self.session.head == 0 {
            return Err(Refusal::not_found("There is no such conversation."));
        }
        match input {
            OperatorInput::Release if self.session.handoff == Handoff::None => {}
            OperatorInput::Release => self.set_handoff(Handoff::None),
            OperatorInput::Reply { id, text } => {
                let id = format!("operator-{id}");
                check_text(text)?;
                if self.session.timeline.get(Kind::Message, &id).is_none() {
                    self.pause_model(Handoff::Joined);
                    self.write_whole_message(id, message::Role::Operator, text.clone());
                }
            }
        }
        Ok(())
    }

    /// While a person has the conversation, queued messages go to them.
    pub(super) fn pass_messages_on(&mut self) {
        while let Some(v1::MessageAccepted { id, text, .. }) = self.session.queue.front().cloned() {
            self.write_whole_message(id.clone(), message::Role::User, text.clone());
            self.notify(Notice::Message { id, text });
        }
    }

    fn pause_model(&mut self, handoff: Handoff) {
        if self.session.run.is_some() {
            self.end_run(Outcome::Stopped, None);
        }
        if self.session.handoff != handoff {
            self.set_handoff(handoff);
        }
        self.clear_suggestions();
    }

    fn set_handoff(&mut self, handoff: Handoff) {
        self.emit(Fact::HandoffChanged(v1::HandoffChanged { handoff: handoff.into() }));
    }

    fn write_whole_message(&mut self, id: String, role: message::Role, content: String) {
        let (role, status) = (role.into(), message::Status::Complete.into());
        let queued = self.session.queue.front().filter(|queued| queued.id == id);
        let attachments = queued.map(|queued| queued.attachments.clone()).unwrap_or_default();
        let message = v1::Message { id, role, content, status, attachments, ..Default::default() };
        self.emit(Fact::MessageExchanged(message));
    }
}
