//! `relay.toml` as it is written. Values that are checked later keep their place in the file.

use std::collections::BTreeMap;
use std::num::NonZeroU32;

use serde::Deserialize;
use serde_json::Value;
use toml::Spanned;

use super::limits::Limits;
use crate::LogFormat;
use crate::provider::{FileKind, ProviderKind};

pub type Text = Spanned<String>;

#[derive(Deserialize, Default)]
#[serde(default, deny_unknown_fields)]
pub struct File {
    pub listen: Option<Text>,
    pub database: Option<Text>,
    pub database_password_env: Option<Text>,
    pub origins: Vec<Text>,
    pub trusted_proxies: Vec<Text>,
    pub heartbeat_seconds: Option<NonZeroU32>,
    pub drain_seconds: Option<u32>,
    pub retention_days: Option<NonZeroU32>,
    pub log_format: LogFormat,
    pub cdn: Option<Text>,
    pub operator: Option<Keyed>,
    pub metrics: Option<Keyed>,
    pub handoff: Option<Handoff>,
    pub auth: Auth,
    pub limits: Limits,
    pub profiles: BTreeMap<Text, Profile>,
    pub tools: BTreeMap<Text, Tool>,
    pub mcp: BTreeMap<Text, Mcp>,
}

#[derive(Deserialize, Default)]
#[serde(default, deny_unknown_fields)]
pub struct Auth {
    pub secret_env: Option<Text>,
    pub jwks_url: Option<Text>,
    pub issuer: Option<String>,
    pub audience: Option<String>,
    pub anonymous: Option<Spanned<bool>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Keyed {
    pub key_env: Text,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Handoff {
    pub url: Text,
    pub secret_env: Text,
}

macro_rules! profile {
    ($($key:ident: $type:ty,)*) => {
        #[derive(Clone, Deserialize, Default)]
        #[serde(default, deny_unknown_fields)]
        pub struct Profile {
            pub extends: Option<Text>,
            /// Not inherited: extending a public profile must not publish a private one.
            pub public: Option<bool>,
            $(pub $key: Option<$type>,)*
        }

        impl Profile {
            pub fn inherit(self, base: &Self) -> Self {
                Self { extends: base.extends.clone(), public: self.public, $($key: self.$key.or_else(|| base.$key.clone()),)* }
            }
        }
    };
}

profile! {
    provider: ProviderKind,
    model: String,
    base_url: Text,
    api_key_env: Text,
    script: Text,
    system_prompt: String,
    max_steps: NonZeroU32,
    max_output_tokens: NonZeroU32,
    context_tokens: NonZeroU32,
    reasoning: String,
    first_token_timeout_seconds: NonZeroU32,
    silence_timeout_seconds: NonZeroU32,
    tool_grace_seconds: NonZeroU32,
    tools: Vec<String>,
    widgets: Text,
    commands: Vec<String>,
    suggestions: Vec<String>,
    attachments: Vec<FileKind>,
    welcome: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Tool {
    pub url: Text,
    pub secret_env: Text,
    #[serde(default)]
    pub description: String,
    #[serde(default)]
    pub input: Value,
    #[serde(default)]
    pub read_only: bool,
    pub show_output: Option<bool>,
    pub approval: Option<Approval>,
    pub timeout_seconds: Option<NonZeroU32>,
}

#[derive(Deserialize, Default)]
#[serde(default, deny_unknown_fields)]
pub struct Mcp {
    pub url: Option<Text>,
    pub token_env: Option<Text>,
    pub command: Option<String>,
    pub args: Vec<String>,
    pub env: Vec<Text>,
    pub tools: Vec<String>,
    pub read_only: Option<Vec<String>>,
    pub approval: Option<Approval>,
    pub timeout_seconds: Option<NonZeroU32>,
    pub send_principal: bool,
    pub show_output: bool,
}

#[derive(Clone, Copy, Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
pub enum Approval {
    Always,
    Never,
}
