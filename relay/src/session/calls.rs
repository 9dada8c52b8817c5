//! A call from request to result: its approval, its outcome, and what the model is told.
//!
//! Invariant: each call gets exactly one result. Later ones are ignored.

use chat_proto::v1::event::Fact;
use chat_proto::v1::run_ended::Outcome;
use chat_proto::v1::tool_call::Purpose;
use chat_proto::v1::tool_declaration::Visibility;
use chat_proto::v1::widget;
use chat_proto::{Json, Kind, OptionalJson, v1};
use serde_json::{Value, json};

use super::change::Change;
use super::history::{MAX_RESULT_BYTES, capped};
use super::{PendingCall, failure};
use crate::{Refusal, ToolError, declaration};

const MAX_SUGGESTIONS: usize = 6;
const MAX_SUGGESTION_BYTES: usize = 200;

impl Change<'_> {
    pub(super) fn calls_where(&self, wanted: impl Fn(&PendingCall) -> bool) -> Vec<PendingCall> {
        self.session.calls.iter().filter(|pending| wanted(pending)).cloned().collect()
    }

    pub(super) fn request_call(&mut self, call: v1::ToolCall, terms: v1::CallRequested) -> PendingCall {
        self.emit(Fact::CallRequested(v1::CallRequested { call: Some(call.clone()), ..terms.clone() }));
        PendingCall { call, terms, requested_at: self.env.now, page_seen_at: self.env.now, has_moved: false }
    }

    /// The pending call with that id, or `None` if it has ended.
    fn addressed_call(&self, id: &str) -> Result<Option<PendingCall>, Refusal> {
        self.session
            .timeline
            .get(Kind::ToolCall, id)
            .ok_or_else(|| Refusal::not_found("This conversation has no such call."))?;
        Ok(self.session.pending(id).cloned())
    }

    pub(super) fn settle_approval(
        &mut self,
        command: &v1::Command,
        answer: &v1::ToolApproval,
    ) -> Result<(), Refusal> {
        let Some(pending) = self.addressed_call(&answer.id)?.filter(|pending| pending.call.needs_approval)
        else {
            return Ok(());
        };
        let consent = &pending.call.consent;
        let same_question = |other: &PendingCall| {
            let twin = other.terms.only_needs_consent && other.call.consent == *consent;
            other.call.id == answer.id
                || (other.call.needs_approval
                    && twin
                    && (answer.approved || pending.terms.only_needs_consent))
        };
        for pending in self.calls_where(same_question) {
            match answer.approved {
                true => self.release(pending, &command.client_id),
                false => {
                    self.fail_call(&pending, failure("DENIED", "The user declined, so this did not run."))
                }
            }
        }
        Ok(())
    }

    fn release(&mut self, mut pending: PendingCall, approver: &str) {
        (pending.call.needs_approval, pending.call.approved) = (false, true);
        let pages = &self.session.pages;
        if !pending.runs_in_page() {
            pending.terms.owner = self.env.owner.into();
        } else if let (Some(approver), Some(assigned)) =
            (pages.current(approver), pages.current(&pending.call.client_id))
            && self.env.presence.away_since(&assigned.client_id).is_some()
            && approver.shares_device_with(assigned)
            && approver.abilities.can_run(&pending.call)
        {
            pending.call.client_id.clone_from(&approver.client_id);
        }
        self.request_call(pending.call, pending.terms);
    }

    /// A user who writes instead of answering has moved on.
    pub(super) fn deny_approvals_for_message(&mut self) {
        let waiting = self.calls_where(|pending| pending.call.needs_approval);
        for pending in &waiting {
            self.fail_call(
                pending,
                failure("DENIED", "The user wrote a new message instead, so this did not run."),
            );
        }
        if !waiting.is_empty() && !self.session.calls.iter().any(PendingCall::belongs_to_run) {
            self.end_run(Outcome::Complete, None);
        }
    }

    pub(super) fn page_result(
        &mut self,
        command: &v1::Command,
        mut result: v1::ToolResult,
    ) -> Result<(), Refusal> {
        let Some(pending) = self.addressed_call(&result.id)? else { return Ok(()) };
        let sender = self.session.pages.current_id(&command.client_id);
        if !pending.runs_in_page() || !(sender.is_empty() || sender == pending.call.client_id) {
            return Err(Refusal::conflict("This call is not assigned to the page that answered it."));
        }
        if pending.call.needs_approval && result.ok {
            return Err(Refusal::conflict("This call still waits for the user's approval."));
        }
        if result.ok {
            result.error = None;
        } else {
            result.output = None;
            result.error.get_or_insert_with(|| failure("TOOL_FAILED", "The tool failed."));
        }
        if pending.terms.visibility() == Visibility::LocalOnly {
            (result.output, result.meta) = (None, None);
            result.error.iter_mut().for_each(|error| error.message.clear());
        }
        self.finish_call(&pending, result);
        Ok(())
    }

    pub(super) fn server_tool_done(&mut self, call_id: &str, result: &Result<Value, ToolError>) {
        let owned = self.session.pending(call_id).filter(|pending| pending.terms.owner == self.env.owner);
        let Some(pending) = owned.cloned() else { return };
        let mut output = match result {
            Ok(output) => output.clone(),
            Err(error) => return self.fail_call(&pending, failure(&error.code, &error.message)),
        };
        let is_texts = |list: &Value| list.as_array().is_some_and(|items| items.iter().all(Value::is_string));
        if let Some(suggestions) =
            output.get("suggestions").filter(|list| is_texts(list)).and_then(Value::as_array)
        {
            self.suggest(suggestions.iter().filter_map(Value::as_str));
            if pending.call.purpose() == Purpose::Resolve {
                output.as_object_mut().and_then(|props| props.shift_remove("suggestions"));
            }
        }
        let meta = Some(Json(json!({ "durationMs": self.env.now.saturating_sub(pending.requested_at) })));
        let result =
            v1::ToolResult { id: call_id.into(), ok: true, output: Json::field(output), error: None, meta };
        self.finish_call(&pending, result);
    }

    pub(super) fn suggest<'a>(&mut self, texts: impl Iterator<Item = &'a str>) {
        let fitting = texts.filter(|text| !text.trim().is_empty() && text.len() <= MAX_SUGGESTION_BYTES);
        let suggestions: Vec<_> = fitting.take(MAX_SUGGESTIONS).map(String::from).collect();
        if !suggestions.is_empty() {
            self.emit(Fact::SuggestionsOffered(v1::Suggestions { suggestions, ..Default::default() }));
        }
    }

    pub(super) fn succeed_call(&mut self, pending: &PendingCall) {
        self.finish_call(
            pending,
            v1::ToolResult { id: pending.call.id.clone(), ok: true, ..Default::default() },
        );
    }

    pub(super) fn fail_call(&mut self, pending: &PendingCall, error: v1::Failure) {
        self.finish_call(
            pending,
            v1::ToolResult { id: pending.call.id.clone(), error: Some(error), ..Default::default() },
        );
    }

    pub(super) fn finish_call(&mut self, pending: &PendingCall, mut result: v1::ToolResult) {
        let told = match pending.call.purpose() {
            Purpose::Action => return self.emit(Fact::CallFinished(result)),
            Purpose::Resolve => self.fill_widget(pending, &mut result),
            Purpose::Model if pending.terms.visibility() == Visibility::ModelVisible => {
                result.output.value().clone()
            }
            Purpose::Model => {
                json!({ "ok": true, "note": "The output is shown to the user and withheld from you." })
            }
        };
        let mut error = result.error.clone();
        if pending.terms.visibility() != Visibility::ModelVisible {
            error.iter_mut().for_each(|error| error.message.clear());
        }
        let shows_output = self.env.profile.server_tool(&pending.call.tool).is_some_and(|it| it.shows_output);
        if !pending.runs_in_page() && !shows_output {
            withhold_output(&mut result);
        }
        self.emit(Fact::CallFinished(result));
        self.answer_model(pending.terms.index, error.as_ref().map_or(Ok(&told), Err));
    }

    /// Moves a resolver's output into its widget, and returns what the model should know of it.
    fn fill_widget(&mut self, pending: &PendingCall, result: &mut v1::ToolResult) -> Value {
        let props = result.output.take().into_value();
        if result.ok
            && let Err(cause) = declaration::validate(pending.terms.props_schema.value(), &props)
        {
            result.ok = false;
            result.error = Some(failure(
                "TOOL_FAILED",
                format!("The resolved props break the widget's schema: {cause}"),
            ));
        }
        match self.session.widget(&pending.call.widget_id).filter(|_| result.ok) {
            Some(draft) => {
                let status = widget::Status::Ready.into();
                self.write_widget(v1::Widget { status, props: Some(Json(props.clone())), ..draft.clone() });
            }
            None => self.fail_widget(&pending.call.widget_id),
        }
        json!({ "shown": true, "props": props })
    }

    pub(super) fn answer_model(&mut self, index: u32, outcome: Result<&Value, &v1::Failure>) {
        let content = match outcome {
            Ok(Value::Null) => json!({ "ok": true }).to_string(),
            Ok(output) => output.to_string(),
            Err(error) => json!({ "ok": false, "code": error.code, "message": error.message }).to_string(),
        };
        let content = capped(content, MAX_RESULT_BYTES);
        self.emit(Fact::CallAnswered(v1::CallAnswered { index, ok: outcome.is_ok(), content }));
    }
}

/// Leaves what the page shows of a server tool's result: how it ended, and what an answer may cite.
fn withhold_output(result: &mut v1::ToolResult) {
    let citation = |source: &Value| {
        let fields = ["title", "url", "path", "line"].into_iter();
        fields.filter_map(|name| Some((name, source.get(name)?.clone()))).collect::<Value>()
    };
    let sources = result.output.value()["sources"].as_array();
    result.output =
        sources.map(|all| Json(json!({ "sources": all.iter().map(citation).collect::<Value>() })));
    // Such a message is often an exception's. One with a code of its own was written to be read.
    if let Some(error) = result.error.as_mut().filter(|error| error.code == "TOOL_FAILED") {
        error.message = "The tool failed.".into();
    }
}
