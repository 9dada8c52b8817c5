//! A config in force: its profiles joined to their tools, and the limiters made from its numbers.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, HashMap};
use std::net::IpAddr;
use std::num::NonZeroU32;
use std::sync::Arc;

use crate::auth::Identity;
use crate::config::Limits;
use crate::declaration::shortened;
use crate::limits::Rate;
use crate::{Config, ConfigError, Profile, Refusal, ServerTool, tools};

pub struct Settings {
    pub config: Config,
    profiles: HashMap<String, Arc<Profile>>,
    pub rates: Arc<Rates>,
}

pub struct Rates {
    pub messages: Rate<String>,
    pub requests: Rate<String>,
    pub visitors: Rate<IpAddr>,
    own_kilobytes: Rate<String>,
    address_kilobytes: Rate<IpAddr>,
}

impl Rates {
    fn new(limits: &Limits) -> Self {
        Self {
            messages: Rate::new(limits.messages_per_minute, "You are sending messages quickly."),
            requests: Rate::new(limits.requests_per_minute(), "This page is sending too many requests."),
            own_kilobytes: Rate::new(limits.kilobytes_per_minute(1), "This page is sending too much data."),
            address_kilobytes: Rate::new(
                limits.kilobytes_per_minute(4),
                "Your network is sending too much data.",
            ),
            visitors: Rate::new(
                limits.visitors_per_minute,
                "Many new visitors are arriving from your network.",
            ),
        }
    }

    /// Requests under a kilobyte are free, so Stop always gets through.
    pub fn spend_bytes(&self, principal: &String, address: IpAddr, bytes: usize) -> Result<(), Refusal> {
        let Some(kilobytes) = NonZeroU32::new((bytes / 1024) as u32) else { return Ok(()) };
        self.own_kilobytes.spend_many(principal, kilobytes)?;
        self.address_kilobytes.spend_many(&address, kilobytes)
    }

    pub fn forget_idle_keys(&self) {
        self.own_kilobytes.forget_idle_keys();
        self.address_kilobytes.forget_idle_keys();
        self.messages.forget_idle_keys();
        self.requests.forget_idle_keys();
        self.visitors.forget_idle_keys();
    }
}

impl Settings {
    pub fn new(
        mut config: Config,
        functions: &[ServerTool],
        from_mcp: Vec<ServerTool>,
        previous: Option<&Self>,
    ) -> Result<Self, ConfigError> {
        let mut server_tools = BTreeMap::new();
        for tool in [tools::summarize_tool()].iter().chain(&config.tools).chain(functions) {
            if server_tools.insert(tool.name.clone(), tool.clone()).is_some() {
                return Err(ConfigError::new(format!(
                    "two server tools are named {:?}; rename one",
                    tool.name
                )));
            }
        }
        for tool in from_mcp {
            match server_tools.entry(tool.name.clone()) {
                Entry::Vacant(place) => drop(place.insert(tool)),
                Entry::Occupied(_) => {
                    tracing::warn!(tool = tool.name, "an MCP tool is skipped, since its name is taken")
                }
            }
        }
        for command in config.profiles.values().flat_map(|profile| &profile.commands) {
            if let Some(stand_in) = config.mcp.iter().find_map(|server| server.stand_in(command)) {
                server_tools.entry(command.clone()).or_insert(stand_in);
            }
        }
        let server_tools = Arc::new(server_tools);
        let mut profiles = HashMap::new();
        for (name, profile) in &config.profiles {
            if let Some(command) =
                profile.commands.iter().find(|command| !server_tools.contains_key(*command))
            {
                let problem = format!(
                    "profile {name:?} lists the command {command:?}, but no server tool has that name"
                );
                return Err(ConfigError::new(problem));
            }
            let mut profile = profile.clone();
            (profile.server_tools, profile.handoff) = (server_tools.clone(), config.operator_key.is_some());
            if profile.public && profile.tool_patterns.is_none() {
                let tools = server_tools.keys().filter(|tool| is_private(tool, &config));
                profile.withheld_tools = tools.cloned().collect();
            }
            for tool in &profile.withheld_tools {
                tracing::info!(
                    profile = name,
                    tool,
                    "only private profiles list this tool, so it is withheld"
                );
            }
            profiles.insert(name.clone(), Arc::new(profile));
        }
        if let Some(previous) = previous {
            config.host_tokens.keep_keys_of(&previous.config.host_tokens);
        }
        // A reload must not hand everyone a fresh allowance.
        let kept = previous.filter(|previous| previous.config.limits == config.limits);
        let rates =
            kept.map_or_else(|| Arc::new(Rates::new(&config.limits)), |previous| previous.rates.clone());
        Ok(Self { config, profiles, rates })
    }

    pub fn profile(&self, app: &str) -> Result<&Arc<Profile>, Refusal> {
        self.profiles.get(app).ok_or_else(|| closed_app(app))
    }

    pub fn admit(&self, identity: &Identity, app: &str) -> Result<(), Refusal> {
        let open = self.profile(app)?.public || identity.apps.iter().any(|named| named == app);
        open.then_some(()).ok_or_else(|| closed_app(app))
    }
}

/// A tool that only private profiles list is not meant for every visitor.
fn is_private(tool: &str, config: &Config) -> bool {
    let is_listed = |public| config.profiles.values().any(|it| it.public == public && it.lists_tool(tool));
    tool != tools::SUMMARIZE && is_listed(false) && !is_listed(true)
}

/// The same for a profile that is missing, so that private ones cannot be found by guessing.
fn closed_app(app: &str) -> Refusal {
    let message = format!(
        "No profile {:?} is open to this token. It must exist, and be `public = true` or named in the token's `apps` claim.",
        shortened(app)
    );
    Refusal::new(403, "APP_NOT_ALLOWED", message)
}
