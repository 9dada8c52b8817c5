//! What the model may call in a run: the profile's server tools, widgets, and the asking page's tools.

use std::collections::BTreeMap;

use chat_proto::{OptionalJson, v1};

use super::pages::Abilities;
use crate::provider::ToolSpec;
use crate::tools::{SUMMARIZE, ServerTool};
use crate::{Profile, declaration};

#[derive(Clone, Copy)]
pub enum Offer<'a> {
    Server(&'a ServerTool),
    Page(&'a v1::ToolDeclaration),
    Widget(&'a v1::WidgetDeclaration),
}

/// By the name that the model uses.
pub struct Toolbox<'a>(BTreeMap<String, Offer<'a>>);

impl<'a> Toolbox<'a> {
    pub fn new(profile: &'a Profile, page: &'a Abilities) -> Self {
        let page_tools = page
            .tools
            .iter()
            .filter(|tool| profile.allows_tool(&tool.name) && !profile.server_tools.contains_key(&tool.name));
        let widgets = widgets(profile, page).iter().filter(|widget| can_resolve(widget, profile, page));
        let server_tools = profile.server_tools.values().filter(|tool| profile.allows_tool(&tool.name));
        // Later entries win, so a page shadows nothing, and of a widget's versions the last is offered.
        let offers = page_tools
            .map(|tool| (tool.name.clone(), Offer::Page(tool)))
            .chain(widgets.map(|widget| (format!("show_{}", widget.name), Offer::Widget(widget))))
            .chain(server_tools.map(|tool| (tool.name.clone(), Offer::Server(tool))));
        Self(offers.collect())
    }

    pub fn find(&self, name: &str) -> Option<Offer<'a>> {
        self.0.get(name).copied()
    }

    /// The widgets whose props are the call's arguments, by the model's name for them.
    pub fn direct_widgets(&self) -> Vec<String> {
        let direct = |offer: &Offer| matches!(offer, Offer::Widget(widget) if is_direct(widget));
        self.0.iter().filter(|(_, offer)| direct(offer)).map(|(name, _)| name.clone()).collect()
    }

    pub fn specs(&self, profile: &Profile) -> Vec<ToolSpec> {
        // A plain chat sends no tools, because some models refuse any request that has one.
        if profile.tool_patterns.is_none() && self.0.keys().all(|name| name == SUMMARIZE) {
            return Vec::new();
        }
        let spec = |(name, offer): (&String, &Offer)| {
            let (description, input) = match offer {
                Offer::Server(tool) => (tool.description.clone(), &tool.input),
                Offer::Page(tool) => (tool.description.clone(), tool.input.value()),
                Offer::Widget(widget) => (
                    format!("Shows a card to the user. {}", widget.description).trim_end().into(),
                    if is_direct(widget) { widget.schema.value() } else { widget.request.value() },
                ),
            };
            ToolSpec { name: name.clone(), description, input: declaration::tool_input(input) }
        };
        self.0.iter().map(spec).collect()
    }
}

/// A profile with a manifest takes no others.
pub fn widgets<'a>(profile: &'a Profile, page: &'a Abilities) -> &'a [v1::WidgetDeclaration] {
    profile.widgets.as_ref().unwrap_or(&page.widgets)
}

pub fn is_direct(widget: &v1::WidgetDeclaration) -> bool {
    widget.request.value().is_null() && widget.resolver.is_empty()
}

/// A resolver runs with no approval, so only a read-only server tool that needs none may be one.
fn can_resolve(widget: &v1::WidgetDeclaration, profile: &Profile, page: &Abilities) -> bool {
    match widget.resolver.as_str() {
        _ if is_direct(widget) => true,
        "" => page.widgets.iter().any(|own| own.name == widget.name),
        resolver => {
            profile.server_tool(resolver).is_some_and(|tool| tool.read_only && !tool.needs_approval())
        }
    }
}
