//! Checks a client's command and turns it into events. Every refusal comes before the first event.

use chat_proto::v1::event::Fact;
use chat_proto::v1::run_ended::Outcome;
use chat_proto::{Kind, OptionalJson, Wire, patch, v1};
use serde_json::Value;

use super::change::Change;
use super::pages::Abilities;
use crate::{Refusal, declaration};

const MAX_TEXT_CHARACTERS: usize = 32_000;
const MAX_CONTEXT_BYTES: usize = 64 * 1024;
const MAX_DECLARED_BYTES: usize = 256 * 1024;
const MAX_QUEUED_MESSAGES: usize = 50;
/// Each change of status repeats the queue to every client.
const MAX_QUEUED_BYTES: usize = 64 * 1024;
const MAX_LABEL_BYTES: usize = 200;

impl Change<'_> {
    pub(super) fn command(&mut self, command: &v1::Command) -> Result<(), Refusal> {
        if !self.begin_command(&command.id) {
            return Ok(());
        }
        let timeline = &self.session.timeline;
        if [Kind::Message, Kind::ToolCall].into_iter().any(|kind| timeline.get(kind, &command.id).is_some()) {
            return Err(Refusal::conflict(
                "This command's id is the id of a message or a call. Use a new one.",
            ));
        }
        let payload = command.payload.value().clone();
        match command.name.as_str() {
            "chat.submit" => self.submit(command, Wire::from_json(payload)?),
            "chat.stop" => {
                self.stop(&Wire::from_json(payload)?);
                Ok(())
            }
            "chat.retry" => {
                self.retry(command, &Wire::from_json(payload)?);
                Ok(())
            }
            "chat.regenerate" => self.regenerate(command, &Wire::from_json(payload)?),
            "chat.select" => self.select_version(Wire::from_json(payload)?),
            "message.rate" => self.rate(Wire::from_json(payload)?),
            "session.rename" => self.rename(&Wire::from_json(payload)?),
            "context.patch" => self.patch_context(Wire::from_json(payload)?),
            "session.capabilities" => self.declare_page(command, Wire::from_json(payload)?),
            "tool.result" => self.page_result(command, Wire::from_json(payload)?),
            "tool.approval" => self.settle_approval(command, &Wire::from_json(payload)?),
            "widget.action" => self.widget_action(command, Wire::from_json(payload)?),
            _ => self.product_command(command),
        }
    }

    fn submit(&mut self, command: &v1::Command, mut submit: v1::ChatSubmit) -> Result<(), Refusal> {
        let is_edit = !submit.replaces.is_empty();
        if is_edit {
            self.check_edit(&mut submit)?;
        }
        if submit.attachments.is_empty() || !submit.text.is_empty() {
            check_text(&submit.text)?;
        }
        if !submit.context.value().is_null() {
            check_context(submit.context.value())?;
        }
        let queued_bytes: usize = self.session.queue.iter().map(|queued| queued.text.len()).sum();
        if self.session.queue.len() >= MAX_QUEUED_MESSAGES || queued_bytes >= MAX_QUEUED_BYTES {
            let wait = std::time::Duration::from_secs(5);
            return Err(Refusal::rate_limited("Too many messages are waiting for an answer.", wait));
        }
        if is_edit {
            self.leave_branch()?;
        }
        self.emit(Fact::MessageAccepted(v1::MessageAccepted {
            id: command.id.clone(),
            text: submit.text,
            context: submit.context,
            attachments: submit.attachments,
            replaces: submit.replaces,
            client_id: command.client_id.clone(),
        }));
        self.deny_approvals_for_message();
        Ok(())
    }

    fn stop(&mut self, stop: &v1::ChatStop) {
        if self.session.run.as_ref().is_some_and(|run| stop.run_id.is_empty() || stop.run_id == run.id) {
            self.end_run(Outcome::Stopped, None);
        }
    }

    fn retry(&mut self, command: &v1::Command, retry: &v1::ChatRetry) {
        let unfinished = self.session.last_run.as_ref().is_some_and(|(id, ended)| {
            ended.outcome() != Outcome::Complete && (retry.run_id.is_empty() || retry.run_id == *id)
        });
        if unfinished && self.session.run.is_none() && self.session.queue.is_empty() {
            self.start_run(String::new(), command.client_id.clone());
        }
    }

    fn patch_context(&mut self, change: v1::ContextPatch) -> Result<(), Refusal> {
        let mut context = self.session.context.clone();
        patch::merge(&mut context, change.patch.value());
        check_context(&context)?;
        if context != self.session.context {
            self.emit(Fact::ContextPatched(change));
        }
        Ok(())
    }

    fn declare_page(
        &mut self,
        command: &v1::Command,
        mut declared: v1::SessionCapabilities,
    ) -> Result<(), Refusal> {
        if command.payload.value().to_string().len() > MAX_DECLARED_BYTES {
            let message =
                format!("A page's tools, widgets and actions may take up to {MAX_DECLARED_BYTES} bytes.");
            return Err(Refusal::too_large(message));
        }
        let labels = declared
            .replaces
            .iter()
            .chain([&declared.device_id])
            .chain(declared.tools.iter().map(|tool| &tool.consent));
        if labels.map(String::len).max() > Some(MAX_LABEL_BYTES) {
            return Err(Refusal::invalid(format!(
                "An id or a consent's name may have up to {MAX_LABEL_BYTES} bytes."
            )));
        }
        let abilities = Abilities {
            tools: std::mem::take(&mut declared.tools),
            widgets: std::mem::take(&mut declared.widgets),
            actions: std::mem::take(&mut declared.actions),
        };
        // Each page of a site declares the same again: store and check that once.
        let mut pages = self.session.pages.latest_first();
        let twin = pages.find(|page| !page.client_id.is_empty() && *page.abilities == abilities);
        let same_as = twin.map(|page| page.client_id.clone()).unwrap_or_default();
        drop(pages);
        if same_as.is_empty() {
            Abilities { tools: declared.tools, widgets: declared.widgets, actions: declared.actions } =
                abilities;
            declaration::check_page(&declared).map_err(|cause| {
                Refusal::invalid(format!("The page's declarations were refused: {cause}."))
            })?;
        }
        let client_id = command.client_id.clone();
        self.emit(Fact::PageDeclared(v1::PageDeclared { client_id, declared: Some(declared), same_as }));
        self.hand_calls_to_successors();
        Ok(())
    }
}

pub(super) fn check_text(text: &str) -> Result<(), Refusal> {
    if text.trim().is_empty() {
        return Err(Refusal::invalid("The message is empty: it needs some `text`."));
    }
    if text.chars().count() > MAX_TEXT_CHARACTERS {
        return Err(Refusal::too_large(format!(
            "A message may have up to {MAX_TEXT_CHARACTERS} characters."
        )));
    }
    Ok(())
}

fn check_context(context: &Value) -> Result<(), Refusal> {
    if !context.is_object() {
        return Err(Refusal::invalid("The context, or a patch to it, must be a JSON object."));
    }
    if context.to_string().len() > MAX_CONTEXT_BYTES {
        return Err(Refusal::too_large(format!(
            "The context may take up to {MAX_CONTEXT_BYTES} bytes as JSON."
        )));
    }
    Ok(())
}
