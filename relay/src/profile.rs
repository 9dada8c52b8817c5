//! What one `app` gets: its model, its prompt, and the tools, widgets and commands that it allows.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use chat_proto::v1::WidgetDeclaration;
use wildmatch::WildMatch;

use crate::provider::{FileKind, Provider};
use crate::tools::ServerTool;

#[derive(Clone)]
pub struct Profile {
    pub provider: Arc<dyn Provider>,
    pub system_prompt: String,
    pub max_steps: u32,
    /// Open to tokens whose `apps` claim does not name it.
    pub public: bool,
    /// `None` allows every tool that is not withheld, the page's too.
    pub tool_patterns: Option<Vec<WildMatch>>,
    /// Server tools that belong to private profiles.
    pub withheld_tools: Vec<String>,
    /// The manifest. `None` allows the page's own widgets.
    pub widgets: Option<Vec<WidgetDeclaration>>,
    /// Server tools that visitors may run as product commands.
    pub commands: Vec<String>,
    pub suggestions: Vec<String>,
    /// The files that visitors may attach.
    pub attachments: Vec<FileKind>,
    pub welcome: String,
    /// How long a call waits for a page that has gone.
    pub grace: Duration,
    /// Whether a person can be reached.
    pub handoff: bool,
    /// The most that one request can cost. `None` for a model that costs nothing.
    pub max_billed_tokens: Option<u32>,
    /// Every server tool of the relay, allowed here or not.
    pub server_tools: Arc<BTreeMap<String, ServerTool>>,
}

impl Profile {
    /// A profile with the default of every setting.
    pub fn new(provider: Arc<dyn Provider>) -> Self {
        Self {
            provider,
            system_prompt: String::new(),
            max_steps: 8,
            public: false,
            tool_patterns: None,
            withheld_tools: Vec::new(),
            widgets: None,
            commands: Vec::new(),
            suggestions: Vec::new(),
            attachments: FileKind::ALL.into(),
            welcome: String::new(),
            grace: Duration::from_secs(30),
            handoff: false,
            max_billed_tokens: None,
            server_tools: Arc::default(),
        }
    }

    pub fn allows_tool(&self, name: &str) -> bool {
        match &self.tool_patterns {
            Some(patterns) => patterns.iter().any(|pattern| pattern.matches(name)),
            None => !self.withheld_tools.iter().any(|withheld| withheld == name),
        }
    }

    /// Whether its `tools` or `commands` single the tool out, as a bare `*` does not.
    pub(crate) fn lists_tool(&self, name: &str) -> bool {
        let mut patterns = self.tool_patterns.iter().flatten();
        patterns.any(|pattern| pattern.matches(name) && pattern.pattern_chars() != ['*'])
            || self.commands.iter().any(|command| command == name)
    }

    pub fn server_tool(&self, name: &str) -> Option<&ServerTool> {
        self.server_tools.get(name).filter(|_| self.allows_tool(name))
    }

    pub fn command(&self, name: &str) -> Option<&ServerTool> {
        self.server_tools.get(name).filter(|_| self.commands.iter().any(|command| command == name))
    }
}
