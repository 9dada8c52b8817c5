//! Model providers: four real wires and a scripted stand-in, behind the one trait in `model`.

mod attached;
mod crowded;
mod merged;
mod model;
mod nesting;
mod ollama;
mod reader;
mod remote;
mod scripted;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

pub use attached::{Attached, Content, FileKind};
pub use merged::Merged;
pub use model::*;
use serde::{Deserialize, Serialize};

pub const DEFAULT_CONTEXT_TOKENS: u32 = 100_000;
pub const DEFAULT_FIRST_TOKEN_TIMEOUT: Duration = Duration::from_secs(120);
pub const DEFAULT_SILENCE_TIMEOUT: Duration = Duration::from_secs(60);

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
    if settings.kind == ProviderKind::Scripted {
        return Ok(Arc::new(scripted::Scripted::load(settings.script.as_deref())?));
    }
    let remote = remote::Remote::new(&settings)?;
    let model: Arc<dyn Provider> = match ollama::root(&settings) {
        Some(root) => Arc::new(ollama::Ollama::new(root, &settings, remote)),
        None => Arc::new(remote),
    };
    let model = Arc::new(nesting::Shallow(model));
    // Anthropic alone sets no limit on the number of tools.
    Ok(if settings.kind == ProviderKind::Anthropic { model } else { Arc::new(crowded::Crowded(model)) })
}
