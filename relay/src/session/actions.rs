//! What the user does outside the composer: widget actions and product commands.
//!
//! Each becomes a call with the command's id. It needs no approval, since the user asked for it.

use std::time::Duration;

use chat_proto::v1::tool_call::{Execution, Purpose};
use chat_proto::v1::widget;
use chat_proto::{Json, OptionalJson, Wire, v1};
use serde_json::{Value, json};

use super::change::Change;
use super::handoff::HANDOFF_COMMAND;
use super::toolbox;
use crate::Refusal;
use crate::declaration::{self, shortened};

const MAX_PENDING_ACTIONS: usize = 32;
const MAX_DATA_BYTES: usize = 64 * 1024;

impl Change<'_> {
    pub(super) fn widget_action(
        &mut self,
        command: &v1::Command,
        action: v1::WidgetAction,
    ) -> Result<(), Refusal> {
        let session = &self.session;
        let widget = session
            .widget(&action.widget_id)
            .ok_or_else(|| Refusal::not_found("This conversation has no such widget."))?;
        if widget.status() != widget::Status::Ready {
            return Err(Refusal::conflict("This widget is not ready, so it takes no actions."));
        }
        let is_settling =
            session.calls.iter().any(|other| other.terms.settles_widget && other.call.widget_id == widget.id);
        if is_settling || session.settled_widgets.contains(&widget.id) {
            return Err(Refusal::conflict("This card has already been answered."));
        }
        let abilities = session.abilities_of(&command.client_id);
        let versions =
            toolbox::widgets(self.env.profile, &abilities).iter().filter(|known| known.name == widget.widget);
        let declared = versions
            .max_by_key(|known| known.version == widget.version)
            .and_then(|known| known.actions.iter().find(|known| known.name == action.action))
            .ok_or_else(|| {
                Refusal::invalid(format!(
                    "The widget {} declares no action {:?}.",
                    widget.widget,
                    shortened(&action.action)
                ))
            })?;
        let handler = if declared.command.is_empty() { &declared.name } else { &declared.command };
        let mut call = action_call(command, handler, action.data.value())?;
        check_data(&declared.name, declared.input.value(), &call)?;
        (call.widget_id, call.action_name) = (action.widget_id, action.action);
        let terms = v1::CallRequested { settles_widget: declared.settles, ..Default::default() };
        self.route(command, call, terms)
    }

    pub(super) fn product_command(&mut self, command: &v1::Command) -> Result<(), Refusal> {
        let call = action_call(command, &command.name, command.payload.value())?;
        if call.tool != HANDOFF_COMMAND
            && self.env.profile.command(&call.tool).is_none()
            && !self.session.abilities_of(&command.client_id).can_run(&call)
        {
            let message = format!(
                "There is no command {:?}. A product command needs an entry in the page's `actions` or the profile's `commands`.",
                shortened(&command.name)
            );
            return Err(Refusal::new(400, "UNKNOWN_COMMAND", message));
        }
        self.route(command, call, v1::CallRequested::default())
    }

    /// Only the profile can send a command to a server tool. What a page declares stays in the page.
    fn route(
        &mut self,
        command: &v1::Command,
        mut call: v1::ToolCall,
        mut terms: v1::CallRequested,
    ) -> Result<(), Refusal> {
        if self.session.calls.iter().filter(|pending| !pending.belongs_to_run()).count()
            >= MAX_PENDING_ACTIONS
        {
            return Err(Refusal::rate_limited("Earlier actions are still running.", Duration::from_secs(1)));
        }
        let abilities = self.session.abilities_of(&command.client_id);
        // A site with a help desk of its own handles this command like any other.
        let has_own_handler = self.env.profile.command(&call.tool).is_some() || abilities.can_run(&call);
        if call.tool == HANDOFF_COMMAND && (self.env.profile.handoff || !has_own_handler) {
            let v1::HandoffRequest { reason } = Wire::from_json(call.args.value().clone())?;
            self.request_handoff(call, terms, reason);
        } else if let Some(tool) = self.env.profile.command(&call.tool) {
            check_data(&call.tool, &tool.input, &call)?;
            terms.unique_id = self.new_id("action");
            (terms.owner, terms.repeatable) = (self.env.owner.into(), tool.read_only);
            self.request_call(call, terms);
        } else if let Some(action) = abilities.actions.iter().find(|action| action.name == call.tool) {
            check_data(&call.tool, action.input.value(), &call)?;
            call.set_execution(Execution::Client);
            call.client_id = self.choose_page(&command.client_id, &call);
            self.request_call(call, terms);
        } else {
            // With no handler it is only recorded, for the model's next turn.
            let pending = self.request_call(call, terms);
            self.succeed_call(&pending);
        }
        Ok(())
    }
}

fn action_call(command: &v1::Command, handler: &str, data: &Value) -> Result<v1::ToolCall, Refusal> {
    if data.to_string().len() > MAX_DATA_BYTES {
        return Err(Refusal::too_large(format!(
            "An action's data may take up to {MAX_DATA_BYTES} bytes as JSON."
        )));
    }
    Ok(v1::ToolCall {
        id: command.id.clone(),
        tool: handler.into(),
        args: Some(Json(if data.is_null() { json!({}) } else { data.clone() })),
        purpose: Purpose::Action.into(),
        ..Default::default()
    })
}

fn check_data(name: &str, schema: &Value, call: &v1::ToolCall) -> Result<(), Refusal> {
    declaration::validate(schema, call.args.value())
        .map_err(|cause| Refusal::invalid(format!("The data of {name} was refused: {cause}")))
}
