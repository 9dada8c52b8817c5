//! What should be running for a session, read from its state.

use std::sync::Arc;

use chat_proto::OptionalJson;
use serde_json::Value;

use super::Session;
use super::pages::Abilities;
use super::toolbox::Toolbox;
use crate::Profile;
use crate::provider::{ModelRequest, Turn};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Work<'a> {
    /// A step's id or a call's.
    pub id: &'a str,
    pub owner: &'a str,
}

pub struct ModelJob {
    pub request: ModelRequest,
    /// The tools whose arguments are shown as they stream.
    pub direct_widgets: Vec<String>,
}

pub struct ToolJob {
    /// Unique among all sessions.
    pub unique_id: String,
    pub tool: String,
    pub args: Value,
    pub context: Value,
    pub history: Vec<Arc<Turn>>,
}

impl Session {
    pub fn work(&self) -> impl Iterator<Item = Work<'_>> {
        let step = self.step().map(|step| Work { id: &step.id, owner: &step.owner });
        let owned = self.calls.iter().filter(|pending| !pending.terms.owner.is_empty());
        step.into_iter()
            .chain(owned.map(|pending| Work { id: &pending.call.id, owner: &pending.terms.owner }))
    }

    /// `None` unless `id` is the step under way.
    pub fn model_job(&self, id: &str, profile: &Profile) -> Option<ModelJob> {
        self.step().filter(|step| step.id == id)?;
        let abilities = self.asking_abilities();
        let toolbox = Toolbox::new(profile, &abilities);
        let request = ModelRequest {
            system: profile.system_prompt.clone(),
            history: self.history.turns().to_vec(),
            tools: toolbox.specs(profile),
        };
        Some(ModelJob { request, direct_widgets: toolbox.direct_widgets() })
    }

    /// `None` unless `id` is a pending call.
    pub fn tool_job(&self, id: &str) -> Option<ToolJob> {
        let pending = self.pending(id)?;
        let prompt = self.history.last_prompt().filter(|_| pending.belongs_to_run());
        Some(ToolJob {
            unique_id: if pending.belongs_to_run() { id } else { &pending.terms.unique_id }.into(),
            tool: pending.call.tool.clone(),
            args: pending.call.args.value().clone(),
            context: prompt.map_or(&self.context, |prompt| &prompt.context).clone(),
            history: self.history.turns().to_vec(),
        })
    }

    pub(super) fn abilities_of(&self, client_id: &str) -> Arc<Abilities> {
        self.pages.current(client_id).map(|page| page.abilities.clone()).unwrap_or_default()
    }

    /// Those of the page that started the run.
    pub(super) fn asking_abilities(&self) -> Arc<Abilities> {
        self.run.as_ref().map(|run| self.abilities_of(&run.client_id)).unwrap_or_default()
    }
}
