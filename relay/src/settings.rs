//! A config in force: its profiles joined to their tools, and the limiters made from its numbers.

use std::collections::{BTreeMap, HashMap};
use std::net::IpAddr;
use std::num::NonZeroU32;
use std::sync::Arc;

use crate::auth::Identity;
use crate::declaration::shortened;
use crate::limits::Rate;
use crate::{Config, ConfigError, Profile, Refusal, ServerTool, tools};

/// A message may bring many other requests with it: tool results, context, reconnects.
const REQUESTS_PER_MESSAGE: NonZeroU32 = NonZeroU32::new(30).unwrap();
const MIN_REQUESTS_PER_MINUTE: NonZeroU32 = NonZeroU32::new(600).unwrap();

pub struct Settings {
    pub config: Config,
    profiles: HashMap<String, Arc<Profile>>,
    pub messages: Rate<String>,
    pub requests: Rate<String>,
    pub visitors: Rate<IpAddr>,
}

impl Settings {
    pub fn new(config: Config, functions: &[ServerTool]) -> Result<Self, ConfigError> {
        let mut server_tools = BTreeMap::new();
        for tool in [tools::summarize_tool()].iter().chain(&config.tools).chain(functions) {
            if server_tools.insert(tool.name.clone(), tool.clone()).is_some() {
                return Err(ConfigError::new(format!(
                    "two server tools are named {:?}; rename one",
                    tool.name
                )));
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
            profiles.insert(
                name.clone(),
                Arc::new(Profile { server_tools: server_tools.clone(), ..profile.clone() }),
            );
        }
        let limits = &config.limits;
        let requests =
            limits.messages_per_minute.saturating_mul(REQUESTS_PER_MESSAGE).max(MIN_REQUESTS_PER_MINUTE);
        Ok(Self {
            messages: Rate::new(limits.messages_per_minute, "You are sending messages quickly."),
            requests: Rate::new(requests, "This page is sending too many requests."),
            visitors: Rate::new(
                limits.visitors_per_minute,
                "Many new visitors are arriving from your network.",
            ),
            profiles,
            config,
        })
    }

    pub fn profile(&self, app: &str) -> Result<&Arc<Profile>, Refusal> {
        self.profiles.get(app).ok_or_else(|| closed_app(app))
    }

    pub fn admit(&self, identity: &Identity, app: &str) -> Result<(), Refusal> {
        let open = self.profile(app)?.public || identity.apps.iter().any(|named| named == app);
        open.then_some(()).ok_or_else(|| closed_app(app))
    }

    pub fn forget_idle_keys(&self) {
        self.messages.forget_idle_keys();
        self.requests.forget_idle_keys();
        self.visitors.forget_idle_keys();
    }
}

/// The same for a profile that is missing, so that private ones cannot be found by guessing.
fn closed_app(app: &str) -> Refusal {
    let message = format!(
        "No profile {:?} is open to this token. It must exist, and be `public = true` or named in the token's `apps` claim.",
        shortened(app)
    );
    Refusal::new(403, "APP_NOT_ALLOWED", message)
}
