//! The page instances of a session, and what each can do.

use std::sync::Arc;

use chat_proto::v1;

/// The latest ones are kept. A forgotten page still finishes its calls, and declares again when it reloads.
const MAX_PAGES: usize = 512;
const MAX_PREDECESSORS: usize = 32;

#[derive(Debug, Default, PartialEq)]
pub struct Abilities {
    pub tools: Vec<v1::ToolDeclaration>,
    pub widgets: Vec<v1::WidgetDeclaration>,
    pub actions: Vec<v1::ActionDeclaration>,
}

pub struct Page {
    pub client_id: String,
    pub device_id: String,
    pub abilities: Arc<Abilities>,
    /// Earlier instances in the same tab, latest first.
    predecessors: Vec<String>,
}

#[derive(Default)]
pub struct Pages(Vec<Page>);

impl Pages {
    pub fn declare(&mut self, event: &v1::PageDeclared) {
        let v1::SessionCapabilities { tools, widgets, actions, replaces, device_id, .. } =
            event.declared.clone().unwrap_or_default();
        let twin = self.0.iter().find(|page| !event.same_as.is_empty() && page.client_id == event.same_as);
        let abilities = twin
            .map_or_else(|| Arc::new(Abilities { tools, widgets, actions }), |twin| twin.abilities.clone());
        let mut predecessors = replaces.clone();
        let is_superseded =
            |page: &mut Page| page.client_id == event.client_id || replaces.contains(&page.client_id);
        predecessors.extend(self.0.extract_if(.., is_superseded).flat_map(|page| page.predecessors));
        predecessors.truncate(MAX_PREDECESSORS);
        if self.0.len() == MAX_PAGES {
            self.0.remove(0);
        }
        self.0.push(Page { client_id: event.client_id.clone(), device_id, abilities, predecessors });
    }

    /// That instance, or the one that took its place.
    pub fn current(&self, client_id: &str) -> Option<&Page> {
        self.latest_first()
            .find(|page| page.client_id == client_id || page.predecessors.iter().any(|id| id == client_id))
    }

    pub fn current_id<'a>(&'a self, client_id: &'a str) -> &'a str {
        self.current(client_id).map_or(client_id, |page| &page.client_id)
    }

    pub fn latest_first(&self) -> impl Iterator<Item = &Page> {
        self.0.iter().rev()
    }
}

impl Page {
    pub fn shares_device_with(&self, other: &Self) -> bool {
        !self.device_id.is_empty() && self.device_id == other.device_id
    }
}

impl Abilities {
    pub fn can_run(&self, call: &v1::ToolCall) -> bool {
        match call.purpose() {
            v1::tool_call::Purpose::Model => self.tools.iter().any(|tool| tool.name == call.tool),
            v1::tool_call::Purpose::Resolve => self.widgets.iter().any(|widget| widget.name == call.tool),
            v1::tool_call::Purpose::Action => self.actions.iter().any(|action| action.name == call.tool),
        }
    }
}
