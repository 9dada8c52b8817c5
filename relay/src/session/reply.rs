//! The model's reply: text and widgets as they stream, then its calls.
//!
//! Calls start only once the reply has ended, so one that was cut off never runs.

use chat_proto::v1::event::Fact;
use chat_proto::v1::run_ended::Outcome;
use chat_proto::v1::tool_call::{Execution, Purpose};
use chat_proto::v1::tool_declaration::{Approval, Visibility};
use chat_proto::v1::{message, widget};
use chat_proto::{Json, OptionalJson, v1};
use serde_json::{Value, json};

use super::change::Change;
use super::failure;
use super::toolbox::{self, Offer, Toolbox};
use crate::declaration;
use crate::provider::{ModelCall, Reply};
use crate::tools::ServerTool;

const MAX_CALLS_PER_REPLY: usize = 32;

#[derive(Clone, Debug, PartialEq)]
pub enum Progress {
    Text(message::Role, String),
    /// The call at `index` is a direct widget.
    WidgetStarted {
        index: usize,
        tool: String,
    },
    WidgetGrew {
        index: usize,
        patch: Vec<v1::PatchOperation>,
    },
    Finished(Reply),
    Failed(v1::Failure),
}

/// Where a call stands in the reply.
struct Place<'a> {
    step_id: &'a str,
    index: usize,
    parent_message_id: &'a str,
}

impl Place<'_> {
    fn widget(&self, declared: &v1::WidgetDeclaration, status: widget::Status, props: Value) -> v1::Widget {
        v1::Widget {
            id: widget_id(self.step_id, self.index),
            widget: declared.name.clone(),
            version: declared.version.clone(),
            parent_message_id: self.parent_message_id.into(),
            status: status.into(),
            props: Some(Json(props)),
        }
    }

    fn call(&self, tool: &str, args: Value) -> (v1::ToolCall, v1::CallRequested) {
        let id = format!("{}-call-{}", self.step_id, self.index);
        let call = v1::ToolCall { id, tool: tool.into(), args: Some(Json(args)), ..Default::default() };
        (call, v1::CallRequested { index: self.index as u32, ..Default::default() })
    }
}

fn widget_id(step_id: &str, index: usize) -> String {
    format!("{step_id}-widget-{index}")
}

impl Change<'_> {
    pub(super) fn model_progress(&mut self, step_id: &str, progress: &[Progress]) {
        for item in progress {
            // After a stop, the model's last words may still be on their way.
            let Some(step) = self.session.step().filter(|step| step.id == step_id) else { return };
            match item {
                Progress::Text(role, text) => self.write_text(*role, text),
                Progress::WidgetStarted { index, tool } => self.start_widget(step_id, *index, tool),
                Progress::WidgetGrew { index, patch } => {
                    let id = widget_id(step_id, *index);
                    if step.open_widgets.contains(&id) {
                        self.emit(Fact::WidgetGrew(v1::WidgetPatch { id, patch: patch.clone() }));
                    }
                }
                Progress::Finished(reply) => self.finish_reply(step_id, reply),
                Progress::Failed(error) => self.end_run(Outcome::Failed, Some(error.clone())),
            }
        }
    }

    fn write_text(&mut self, role: message::Role, text: &str) {
        let open = self.session.step().and_then(|step| self.session.message(step.open_message.as_ref()?));
        if let Some(open) = open.filter(|open| open.role() == role) {
            let patch =
                v1::MessagePatch { id: open.id.clone(), text_patch: text.into(), ..Default::default() };
            return self.emit(Fact::MessageGrew(patch));
        }
        self.close_message(message::Status::Complete);
        self.emit(Fact::MessageWritten(v1::Message {
            id: self.new_id("message"),
            role: role.into(),
            content: text.into(),
            status: message::Status::Streaming.into(),
            ..Default::default()
        }));
    }

    fn start_widget(&mut self, step_id: &str, index: usize, tool: &str) {
        let abilities = self.session.asking_abilities();
        let Some(Offer::Widget(declared)) = Toolbox::new(self.env.profile, &abilities).find(tool) else {
            return;
        };
        if index < MAX_CALLS_PER_REPLY {
            let place = Place { step_id, index, parent_message_id: &self.close_parent_message() };
            self.write_widget(place.widget(declared, widget::Status::Streaming, json!({})));
        }
    }

    fn close_parent_message(&mut self) -> String {
        self.close_message(message::Status::Complete);
        self.session.step().map(|step| step.last_message.clone()).unwrap_or_default()
    }

    fn finish_reply(&mut self, step_id: &str, reply: &Reply) {
        // After a call that was cut, the model is told so and has another go.
        let is_cut = reply.truncated && reply.calls.is_empty() && !reply.text.trim().is_empty();
        if is_cut {
            self.close_message(message::Status::Stopped);
        }
        let parent_message_id = &self.close_parent_message();
        let streamed = self.session.step().map(|step| step.open_widgets.clone()).unwrap_or_default();
        let first_step = self.session.run.as_ref().is_some_and(|run| run.steps == 1);
        let calls = reply.calls.iter().map(|call| v1::RequestedCall {
            id: call.id.clone(),
            name: call.name.clone(),
            arguments: call.arguments.clone().ok().map(Json),
            invalid: call.arguments.clone().err().unwrap_or_default(),
        });
        self.emit(Fact::ReplyFinished(v1::ReplyFinished {
            text: reply.text.clone(),
            calls: calls.collect(),
            native: Json::field(reply.native.clone()),
            input_tokens: reply.usage.input_tokens,
            output_tokens: reply.usage.output_tokens,
        }));
        let abilities = self.session.asking_abilities();
        let toolbox = Toolbox::new(self.env.profile, &abilities);
        for (index, call) in reply.calls.iter().enumerate() {
            self.dispatch(&Place { step_id, index, parent_message_id }, call, toolbox.find(&call.name));
        }
        for id in streamed {
            if self.session.widget(&id).is_some_and(|widget| widget.status() == widget::Status::Streaming) {
                self.fail_widget(&id);
            }
        }
        self.suggest(reply.suggestions.iter().map(String::as_str));
        if is_cut {
            self.end_run(Outcome::Stopped, None);
        } else if reply.calls.is_empty() && reply.text.trim().is_empty() {
            // After showing a widget or running a tool, a model may rightly have nothing to add.
            match first_step || reply.truncated {
                true => self.fail_run("EMPTY_REPLY", "The assistant gave no answer."),
                false => self.end_run(Outcome::Complete, None),
            }
        }
    }

    fn dispatch(&mut self, place: &Place, asked: &ModelCall, offer: Option<Offer>) {
        if place.index >= MAX_CALLS_PER_REPLY {
            let message = format!("Not run: one reply may make up to {MAX_CALLS_PER_REPLY} calls.");
            return self.answer_model(place.index as u32, Err(&failure("TOOL_FAILED", message)));
        }
        let schema = match offer {
            None => &Value::Null,
            Some(Offer::Server(tool)) => &tool.input,
            Some(Offer::Page(tool)) => tool.input.value(),
            Some(Offer::Widget(widget)) if toolbox::is_direct(widget) => widget.schema.value(),
            Some(Offer::Widget(widget)) => widget.request.value(),
        };
        let readable =
            asked.arguments.clone().and_then(|args| declaration::check_depth(&args).map(|()| args));
        let args = readable.clone().and_then(|args| declaration::validate(schema, &args).map(|()| args));
        let invalid = |cause| failure("INVALID_ARGS", format!("The arguments were refused: {cause}"));
        let error = match (offer, args) {
            (Some(Offer::Server(tool)), Ok(args)) => {
                return self.call_server_tool(place.call(&tool.name, args), tool);
            }
            (Some(Offer::Page(tool)), Ok(args)) => {
                return self.call_page_tool(place.call(&tool.name, args), tool);
            }
            (Some(Offer::Widget(widget)), Ok(args)) => return self.show_widget(place, widget, args),
            (Some(Offer::Widget(widget)), Err(cause)) => {
                if toolbox::is_direct(widget)
                    && self.session.widget(&widget_id(place.step_id, place.index)).is_none()
                {
                    self.write_widget(place.widget(widget, widget::Status::Error, json!({})));
                }
                return self.answer_model(place.index as u32, Err(&invalid(cause)));
            }
            (Some(_), Err(cause)) => invalid(cause),
            (None, _) => failure(
                "UNKNOWN_TOOL",
                format!("There is no tool {:?}.", declaration::shortened(&asked.name)),
            ),
        };
        let (call, terms) = place.call(&asked.name, readable.unwrap_or_else(|_| json!({})));
        let pending = self.request_call(call, terms);
        self.fail_call(&pending, error);
    }

    fn call_server_tool(
        &mut self,
        (mut call, mut terms): (v1::ToolCall, v1::CallRequested),
        tool: &ServerTool,
    ) {
        call.description.clone_from(&tool.description);
        call.needs_approval = tool.needs_approval();
        terms.repeatable = tool.read_only;
        if !call.needs_approval {
            terms.owner = self.env.owner.into();
        }
        self.request_call(call, terms);
    }

    fn call_page_tool(
        &mut self,
        (mut call, mut terms): (v1::ToolCall, v1::CallRequested),
        tool: &v1::ToolDeclaration,
    ) {
        let asks = match tool.approval() {
            Approval::UnlessReadOnly => !tool.read_only,
            Approval::Always => true,
            Approval::Never => false,
        };
        if tool.visibility() != Visibility::LocalOnly && !self.session.consents.contains(&tool.consent) {
            call.consent.clone_from(&tool.consent);
        }
        call.description.clone_from(&tool.description);
        call.needs_approval = asks || !call.consent.is_empty();
        terms.only_needs_consent = call.needs_approval && !asks;
        (terms.repeatable, terms.timeout_ms, terms.visibility) =
            (tool.read_only, tool.timeout_ms, tool.visibility);
        self.call_asking_page(call, terms);
    }

    fn call_asking_page(&mut self, mut call: v1::ToolCall, terms: v1::CallRequested) {
        call.set_execution(Execution::Client);
        let asker = self.session.run.as_ref().map_or("", |run| &run.client_id);
        call.client_id = self.choose_page(asker, &call);
        self.request_call(call, terms);
    }

    fn show_widget(&mut self, place: &Place, declared: &v1::WidgetDeclaration, args: Value) {
        if toolbox::is_direct(declared) {
            let mut widget = place.widget(declared, widget::Status::Ready, args);
            if let Some(streamed) = self.session.widget(&widget.id) {
                widget.parent_message_id.clone_from(&streamed.parent_message_id);
            }
            self.write_widget(widget);
            return self.answer_model(place.index as u32, Ok(&json!({ "shown": true })));
        }
        let draft = place.widget(declared, widget::Status::Draft, json!({}));
        let (mut call, mut terms) = place.call(&declared.name, args);
        call.set_purpose(Purpose::Resolve);
        call.widget_id.clone_from(&draft.id);
        terms.props_schema.clone_from(&declared.schema);
        terms.repeatable = true;
        self.write_widget(draft);
        let Some(resolver) = self.env.profile.server_tool(&declared.resolver) else {
            return self.call_asking_page(call, terms);
        };
        // The page wrote the request's schema, so the tool's own must hold as well.
        let checked = declaration::validate(&resolver.input, call.args.value());
        call.tool.clone_from(&resolver.name);
        terms.owner = self.env.owner.into();
        let pending = self.request_call(call, terms);
        if let Err(cause) = checked {
            self.fail_call(&pending, failure("INVALID_ARGS", format!("The request was refused: {cause}")));
        }
    }
}
