//! Model providers: four real wires and a scripted stand-in, behind the one trait in `model`.

mod attached;
mod model;
mod remote;
mod scripted;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

pub use attached::{Attached, Content, FileKind};
pub use model::*;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ProviderKind {
    /// Any Chat Completions server.
    #[serde(rename = "openai-chat")]
    OpenAiChat,
    /// OpenAI's Responses API.
    #[serde(rename = "openai")]
    OpenAi,
    Anthropic,
    Gemini,
    Scripted,
}

/// Has no `Debug`, so that the key cannot reach a log.
#[derive(Clone)]
pub struct ProviderSettings {
    pub kind: ProviderKind,
    pub model: String,
    pub base_url: Option<String>,
    pub api_key: Option<String>,
    pub script: Option<PathBuf>,
    pub max_output_tokens: Option<u32>,
    pub context_tokens: Option<u32>,
    pub reasoning: Option<String>,
    pub first_token_timeout: Duration,
    pub silence_timeout: Duration,
}

/// Settings that cannot work. The text names the cause and the fix.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct SetupError(String);

/// Checks the settings and builds the provider. Sends nothing.
pub fn connect(settings: ProviderSettings) -> Result<Arc<dyn Provider>, SetupError> {
    match settings.kind {
        ProviderKind::Scripted => Ok(Arc::new(scripted::Scripted::load(settings.script.as_deref())?)),
        _ => Ok(Arc::new(remote::Remote::new(&settings)?)),
    }
}
