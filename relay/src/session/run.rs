//! The life of a run: steps of the model and rounds of calls, until an answer, a stop or a failure.

use chat_proto::v1::event::Fact;
use chat_proto::v1::run_ended::Outcome;
use chat_proto::v1::{message, widget};
use chat_proto::{Body, Kind, v1};

use super::change::Change;
use super::{PendingCall, failure};

impl Change<'_> {
    /// Takes every step that waits for nothing.
    pub(super) fn advance(&mut self) {
        if self.session.is_handed_off() {
            return self.pass_messages_on();
        }
        loop {
            let Some(run) = &self.session.run else {
                match self.session.queue.front().filter(|_| !self.env.draining) {
                    Some(next) => self.start_run(next.id.clone(), next.client_id.clone()),
                    None => return,
                }
                continue;
            };
            if run.step.is_some() || self.session.calls.iter().any(PendingCall::belongs_to_run) {
                return;
            }
            if !self.session.history.awaits_reply() {
                self.end_run(Outcome::Complete, None);
            } else if run.steps >= self.env.profile.max_steps {
                self.fail_run(
                    "STEP_LIMIT",
                    "The assistant took many steps without finishing. Retry to let it go on.",
                );
            } else {
                let (step_id, owner) = (self.new_id("step"), self.env.owner.into());
                self.emit(Fact::StepStarted(v1::StepStarted { step_id, owner }));
            }
        }
    }

    pub(super) fn start_run(&mut self, message_id: String, client_id: String) {
        let run_id = self.new_id("run");
        self.emit(Fact::RunStarted(v1::RunStarted { run_id, message_id, client_id, ..Default::default() }));
        self.clear_suggestions();
    }

    pub(super) fn clear_suggestions(&mut self) {
        let shown = self.session.timeline.get(Kind::Suggestions, "suggestions");
        if matches!(shown, Some(Body::Suggestions(shown)) if !shown.suggestions.is_empty())
            || self.session.shows_starters(self.env.profile)
        {
            self.emit(Fact::SuggestionsOffered(v1::Suggestions::default()));
        }
    }

    pub(super) fn fail_run(&mut self, code: &str, message: &str) {
        self.end_run(Outcome::Failed, Some(v1::Failure { retryable: true, ..failure(code, message) }));
    }

    /// Closes whatever the run left open, so that nothing spins and every call has its result.
    pub(super) fn end_run(&mut self, outcome: Outcome, error: Option<v1::Failure>) {
        self.close_message(match outcome {
            Outcome::Complete => message::Status::Complete,
            Outcome::Stopped => message::Status::Stopped,
            Outcome::Failed => message::Status::Failed,
        });
        self.close_streaming_widgets();
        for pending in self.calls_where(PendingCall::belongs_to_run) {
            let message = match pending.call.needs_approval || pending.terms.repeatable {
                true => "The answer was stopped before this call finished.",
                false => "The answer was stopped while this call ran, so it may have taken effect.",
            };
            self.fail_call(&pending, failure("CANCELLED", message));
        }
        self.emit(Fact::RunEnded(v1::RunEnded { outcome: outcome.into(), error }));
        // The status waits for the next event, which is the queued message's run unless that is put off.
        if self.env.draining && !self.session.queue.is_empty() {
            self.emit(Fact::PageSeen(v1::PageSeen::default()));
        }
    }

    pub(super) fn owners_lost(&mut self, owners: &[String]) {
        if self.session.step().is_some_and(|step| owners.contains(&step.owner)) {
            self.fail_run("RUN_INTERRUPTED", "The answer was interrupted because the server restarted.");
        }
        for mut pending in self.calls_where(|pending| owners.contains(&pending.terms.owner)) {
            if pending.terms.repeatable {
                pending.terms.owner = self.env.owner.into();
                self.request_call(pending.call, pending.terms);
            } else {
                let message =
                    "The server restarted while this call ran. It may or may not have taken effect.";
                self.fail_call(&pending, failure("OUTCOME_UNKNOWN", message));
            }
        }
    }

    pub(super) fn close_message(&mut self, status: message::Status) {
        let open = self.session.step().and_then(|step| self.session.message(step.open_message.as_ref()?));
        if let Some(open) = open {
            self.emit(Fact::MessageWritten(v1::Message { status: status.into(), ..open.clone() }));
        }
    }

    pub(super) fn close_streaming_widgets(&mut self) {
        for id in self.session.step().map(|step| step.open_widgets.clone()).unwrap_or_default() {
            self.fail_widget(&id);
        }
    }

    pub(super) fn fail_widget(&mut self, id: &str) {
        if let Some(open) = self.session.widget(id) {
            self.write_widget(v1::Widget { status: widget::Status::Error.into(), ..open.clone() });
        }
    }

    pub(super) fn write_widget(&mut self, widget: v1::Widget) {
        self.emit(Fact::WidgetWritten(v1::WidgetWritten { widget: Some(widget) }));
    }
}
