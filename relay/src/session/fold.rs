//! Applies a canonical event to the session, and projects it into the UI events that clients may see.
//!
//! Nothing here reads the clock or the profile, and deltas change only what the event that ends them
//! restates. That is why a replay without the deltas gives the same session.

use chat_proto::v1::event::Fact;
use chat_proto::v1::{message, run, run_ended, widget};
use chat_proto::{Body, Json, Kind, OptionalJson, UiEvent, patch, v1};

use super::{ActiveRun, PendingCall, Session, Step};

impl Session {
    /// Returns the UI events, which the timeline already holds.
    pub fn apply(&mut self, ordinal: u64, event: &v1::Event) -> Vec<UiEvent> {
        self.head = ordinal;
        let Some(fact) = &event.fact else { return Vec::new() };
        let mut shown = self.project(fact, event.at);
        if !matches!(fact, Fact::MessageGrew(_) | Fact::WidgetGrew(_)) {
            shown.extend(self.changed_status(fact).map(UiEvent::StatusSet));
        }
        for ui_event in &shown {
            self.timeline.apply(ordinal, ui_event);
        }
        shown
    }

    fn project(&mut self, fact: &Fact, at: u64) -> Vec<UiEvent> {
        match fact {
            Fact::MessageGrew(patch) => return vec![UiEvent::MessagePatch(patch.clone())],
            Fact::WidgetGrew(patch) => return vec![UiEvent::WidgetPatch(patch.clone())],
            Fact::SuggestionsOffered(offer) => return vec![UiEvent::SuggestionsSet(offer.clone())],
            Fact::RunStarted(started) => return self.run_started(started),
            Fact::MessageWritten(message) => return self.message_written(message),
            Fact::WidgetWritten(written) => return self.widget_written(written),
            Fact::CallRequested(requested) => return self.call_requested(requested, at),
            Fact::CallFinished(result) => return self.call_finished(result),
            Fact::RunEnded(ended) => return self.run_ended(ended),
            Fact::VersionSelected(select) => return self.version_selected(select),
            Fact::MessageRated(rate) => return self.message_rated(rate),
            Fact::SessionRenamed(_) => {}
            Fact::ContextPatched(change) => {
                patch::merge(&mut self.context, change.patch.value());
                return vec![UiEvent::ContextSet(v1::Context { context: Json::field(self.context.clone()) })];
            }
            Fact::MessageExchanged(message) => {
                self.queue.pop_front_if(|accepted| accepted.id == message.id);
                self.history.note_exchange(message);
                return vec![UiEvent::MessageUpsert(message.clone())];
            }
            Fact::HandoffChanged(changed) => {
                self.handoff = changed.handoff();
                // The run before is no longer there to be retried.
                self.last_run = None;
            }
            Fact::PageSeen(seen) => {
                let its_calls =
                    self.calls.iter_mut().filter(|pending| pending.call.client_id == seen.client_id);
                its_calls.for_each(|pending| pending.page_seen_at = at);
            }
            Fact::CommandAccepted(command) => drop(self.command_ids.insert(command.id.clone(), self.head)),
            Fact::MessageAccepted(message) => self.queue.push_back(message.clone()),
            Fact::PageDeclared(declared) => self.pages.declare(declared),
            Fact::CallAnswered(answer) => self.history.answer(answer),
            Fact::StepStarted(started) => self.step_started(started),
            Fact::ReplyFinished(reply) => {
                self.run.as_mut().and_then(|run| run.step.take());
                self.history.reply(reply);
            }
        }
        Vec::new()
    }

    fn run_started(&mut self, started: &v1::RunStarted) -> Vec<UiEvent> {
        let (id, client_id) = (started.run_id.clone(), started.client_id.clone());
        self.run = Some(ActiveRun { id, client_id, steps: 0, step: None });
        if !started.regenerates.is_empty() {
            return self.fork_for_answer(&started.regenerates);
        }
        let Some(accepted) = self.queue.pop_front_if(|accepted| accepted.id == started.message_id) else {
            self.history.forget_partial_reply();
            return Vec::new();
        };
        let mut context = self.context.clone();
        if accepted.context.value().is_object() {
            patch::merge(&mut context, accepted.context.value());
        }
        let edits = if accepted.replaces.is_empty() { None } else { self.fork_for_edit(&accepted) };
        self.branches.begin_exchange(&accepted.id, self.history.turns().len());
        self.history.prompt(accepted.text.clone(), context, &accepted.attachments);
        vec![UiEvent::MessageUpsert(v1::Message {
            id: accepted.id,
            role: message::Role::User.into(),
            content: accepted.text,
            status: message::Status::Complete.into(),
            attachments: accepted.attachments,
            edits,
            ..Default::default()
        })]
    }

    fn step_started(&mut self, started: &v1::StepStarted) {
        let Some(run) = &mut self.run else { return };
        run.steps += 1;
        run.step = Some(Step {
            id: started.step_id.clone(),
            owner: started.owner.clone(),
            open_message: None,
            open_widgets: Vec::new(),
            last_message: String::new(),
            text: String::new(),
        });
    }

    fn step_mut(&mut self) -> Option<&mut Step> {
        self.run.as_mut()?.step.as_mut()
    }

    fn message_written(&mut self, message: &v1::Message) -> Vec<UiEvent> {
        if let Some(step) = self.step_mut() {
            let streaming = message.status() == message::Status::Streaming;
            step.open_message = streaming.then(|| message.id.clone());
            if message.role() == message::Role::Assistant && !streaming {
                step.last_message.clone_from(&message.id);
                step.text.push_str(&message.content);
            }
        }
        vec![UiEvent::MessageUpsert(message.clone())]
    }

    fn widget_written(&mut self, written: &v1::WidgetWritten) -> Vec<UiEvent> {
        let Some(widget) = &written.widget else { return Vec::new() };
        if let Some(step) = self.step_mut() {
            step.open_widgets.retain(|id| *id != widget.id);
            step.open_widgets
                .extend((widget.status() == widget::Status::Streaming).then(|| widget.id.clone()));
        }
        let mut shown = Vec::new();
        // After streaming, clients already hold the props.
        if self.widget(&widget.id).is_none_or(|known| known.props != widget.props) {
            shown.push(UiEvent::WidgetUpsert(widget.clone()));
        }
        if !matches!(widget.status(), widget::Status::Draft | widget::Status::Streaming) {
            shown.push(UiEvent::WidgetComplete(v1::WidgetComplete {
                id: widget.id.clone(),
                status: widget.status,
            }));
        }
        shown
    }

    fn call_requested(&mut self, requested: &v1::CallRequested, at: u64) -> Vec<UiEvent> {
        let mut terms = requested.clone();
        let Some(call) = terms.call.take() else { return Vec::new() };
        if call.approved && !call.consent.is_empty() {
            self.consents.insert(call.consent.clone());
        }
        let pending =
            PendingCall { call: call.clone(), terms, requested_at: at, page_seen_at: at, has_moved: false };
        match self.calls.iter_mut().find(|known| known.call.id == call.id) {
            Some(known) => *known = PendingCall { has_moved: !known.call.needs_approval, ..pending },
            None => self.calls.push(pending),
        }
        vec![UiEvent::ToolRequest(call)]
    }

    fn call_finished(&mut self, result: &v1::ToolResult) -> Vec<UiEvent> {
        for pending in self.calls.extract_if(.., |pending| pending.call.id == result.id) {
            if !pending.belongs_to_run() {
                self.history.note_action(&pending.call, result, &self.timeline);
            }
            if pending.terms.settles_widget && result.ok {
                self.settled_widgets.insert(pending.call.widget_id);
            }
        }
        vec![UiEvent::ToolResult(result.clone())]
    }

    fn run_ended(&mut self, ended: &v1::RunEnded) -> Vec<UiEvent> {
        let Some(run) = self.run.take() else { return Vec::new() };
        if let Some(step) = run.step {
            self.history.partial_reply(step.text);
        }
        self.last_run = Some((run.id, ended.clone()));
        ended.error.iter().cloned().map(UiEvent::Error).collect()
    }

    /// The `Run` entity as it should now be, if that differs from what clients hold.
    fn changed_status(&self, fact: &Fact) -> Option<v1::Run> {
        // Without a run these are followed by one at once; the state in between would only flicker.
        let run_follows = match fact {
            Fact::MessageAccepted(_) => self.run.is_none(),
            Fact::RunEnded(_) => !self.queue.is_empty(),
            _ => false,
        };
        let known = match self.timeline.get(Kind::Run, "run") {
            Some(Body::Run(known)) => known,
            _ => &v1::Run::default(),
        };
        let mut current = v1::Run { handoff: self.handoff.into(), ..Default::default() };
        if let Some(run) = &self.run {
            current.run_id.clone_from(&run.id);
            current.set_status(match &run.step {
                _ if self.calls.iter().any(PendingCall::belongs_to_run) => run::Status::Tool,
                Some(step) if self.is_writing(step, fact) => run::Status::Streaming,
                _ if matches!(fact, Fact::StepStarted(_) | Fact::RunStarted(_)) => run::Status::Thinking,
                _ => known.status(),
            });
        } else if let Some((id, ended)) = &self.last_run {
            current.run_id.clone_from(id);
            current.failure.clone_from(&ended.error);
            let failed = ended.outcome() == run_ended::Outcome::Failed;
            current.set_status(if failed { run::Status::Error } else { run::Status::Idle });
        }
        let queued = self.queue.iter();
        current.queued =
            queued.map(|next| v1::QueuedMessage { id: next.id.clone(), text: next.text.clone() }).collect();
        (current != *known && !run_follows).then_some(current)
    }

    fn is_writing(&self, step: &Step, fact: &Fact) -> bool {
        !step.open_widgets.is_empty()
            || matches!(fact, Fact::MessageWritten(message) if message.role() == message::Role::Assistant)
    }

    pub(super) fn message(&self, id: &str) -> Option<&v1::Message> {
        let Body::Message(message) = self.timeline.get(Kind::Message, id)? else { return None };
        Some(message)
    }

    pub(super) fn widget(&self, id: &str) -> Option<&v1::Widget> {
        let Body::Widget(widget) = self.timeline.get(Kind::Widget, id)? else { return None };
        Some(widget)
    }
}
