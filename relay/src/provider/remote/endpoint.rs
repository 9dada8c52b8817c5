//! A profile's settings, checked once and turned into a rig model with its request options.

use rig_core::catalog::Catalog;
use rig_core::completion::CompletionRequest;
use rig_core::completion::options::{CacheRetention, Effort, Reasoning};
use rig_core::providers::anthropic::AnthropicConfig;
use rig_core::providers::gemini::GeminiConfig;
use rig_core::providers::openai::wire::{self as openai, OpenAIConfig};
use serde_json::{Value, json};
use url::Url;

use super::amend::{Amendment, blank_broken_arguments, join_text_parts, omit_encrypted_reasoning};
use super::decoder::Decoder;
use super::delta;
use super::exchange::{Call, Opener, opener};
use super::failure::Failure;
use super::transport::Transport;
use super::window::DEFAULT_OUTPUT_TOKENS;
use crate::provider::{ProviderKind, ProviderSettings, SetupError};

pub struct Endpoint {
    model: Opener,
    reasoning: Option<Reasoning>,
    cache: Option<CacheRetention>,
    extra_body: Option<Value>,
    /// Names the wire and the model. Signatures are good only with the author that made them.
    pub author: String,
    /// Set when the settings or the model fix the output limit.
    pub output_tokens: Option<u32>,
    /// Gemini and Mistral refuse a user message straight after tool results.
    pub needs_reply_to_results: bool,
}

impl Endpoint {
    pub fn new(settings: &ProviderSettings) -> Result<Self, SetupError> {
        let name = settings.model.trim();
        if name.is_empty() {
            return Err(SetupError("`model` is empty; set it to the provider's name for the model".into()));
        }
        let reasoning = settings.reasoning.as_deref().map(parse_reasoning).transpose()?;
        let thinks = reasoning.is_some_and(|reasoning| reasoning != Reasoning::Off);
        let base_url = settings.base_url.as_deref().map(check_url).transpose()?;
        let key = check_key(settings)?;
        let transport = Transport::new()?;
        let vendor = if settings.kind == ProviderKind::Anthropic { "anthropic" } else { "openai" };
        let spec = Catalog::builtin().resolve(&format!("{vendor}/{name}"));
        let (model, extra_body) = match settings.kind {
            ProviderKind::OpenAiChat => {
                let model = openai_config(key, base_url).connect(transport).chat(name);
                (opener(model, &[join_text_parts], delta::chat), None)
            }
            ProviderKind::OpenAi => {
                // The relay holds the conversation, so OpenAI is asked not to.
                let mut body = json!({ "store": false });
                if thinks {
                    body["reasoning"] = json!({ "summary": "auto" });
                }
                let amendments: &[Amendment] = match spec.is_some_and(|spec| !spec.reasoning.supported) {
                    true => &[blank_broken_arguments, omit_encrypted_reasoning],
                    false => &[blank_broken_arguments],
                };
                let model = openai_config(key, base_url).connect(transport).responses(name);
                (opener(model, amendments, delta::responses), Some(body))
            }
            ProviderKind::Anthropic => {
                let config =
                    base_url.into_iter().fold(AnthropicConfig::new(key), |it, url| it.with_base_url(url));
                let mut model = config.connect(transport).completion(name);
                model.wire = model.wire.with_prompt_caching();
                (opener(model, &[join_text_parts], delta::anthropic), None)
            }
            ProviderKind::Gemini => {
                let root = base_url.map(|url| url.trim_end_matches("/v1beta"));
                let config = root.into_iter().fold(GeminiConfig::new("-"), |it, url| it.with_base_url(url));
                let body = json!({ "generationConfig": { "thinkingConfig": { "includeThoughts": true } } });
                let client = config.connect(transport.with_google_key(key));
                let model = client.completion(name.trim_start_matches("models/"));
                (opener(model, &[], delta::none), thinks.then_some(body))
            }
            ProviderKind::Scripted => unreachable!("a script has no endpoint"),
        };
        let output_tokens = settings.max_output_tokens.or(match reasoning {
            Some(Reasoning::Budget { tokens }) => Some(tokens.saturating_add(DEFAULT_OUTPUT_TOKENS)),
            _ => spec.and_then(|spec| spec.max_output_tokens).filter(|&most| most < DEFAULT_OUTPUT_TOKENS),
        });
        let author = format!("{}:{name}", json!(settings.kind).as_str().unwrap_or_default());
        // The others cache without being asked.
        let cache = (settings.kind == ProviderKind::Anthropic).then_some(CacheRetention::Short);
        let needs_reply_to_results = settings.kind == ProviderKind::Gemini || is_mistral(name);
        let endpoint =
            Self { model, reasoning, cache, extra_body, author, output_tokens, needs_reply_to_results };
        // Nothing is sent, but rig has checked its options against the model.
        match endpoint.open("Hello".into(), output_tokens.unwrap_or(DEFAULT_OUTPUT_TOKENS)) {
            Ok(_) => Ok(endpoint),
            Err(error) => Err(SetupError(format!("{error}; change `reasoning` or `model`"))),
        }
    }

    pub fn open(&self, request: CompletionRequest, output_tokens: u32) -> Result<(Call, Decoder), Failure> {
        let mut request = request.max_tokens(u64::from(output_tokens));
        request.options.reasoning = self.reasoning;
        request.options.cache = self.cache;
        request.additional_params = self.extra_body.clone();
        (self.model)(request)
    }
}

/// Ministral, Devstral, Mixtral and the rest of the family, wherever they are hosted.
fn is_mistral(model: &str) -> bool {
    ["stral", "xtral"].iter().any(|ending| model.to_lowercase().contains(ending))
}

/// A host that rig knows (DeepSeek, Groq, Mistral, OpenRouter and others) gets its own dialect.
fn openai_config(key: &str, base_url: Option<&str>) -> OpenAIConfig {
    let Some(base_url) = base_url else { return OpenAIConfig::new(key) };
    let known = openai::all().find(|dialect| dialect.base_url == base_url && base_url.starts_with("https:"));
    OpenAIConfig::with_key(known.unwrap_or(&openai::OPENAI), key).with_base_url(base_url)
}

/// Never quotes the URL, which could hold a secret.
fn check_url(text: &str) -> Result<&str, SetupError> {
    let fault = match Url::parse(text) {
        Ok(url) if !url.username().is_empty() || url.password().is_some() || url.query().is_some() => {
            "has a query or a password; keys go in the variable that `api_key_env` names"
        }
        Ok(url) if matches!(url.scheme(), "http" | "https") => {
            let root = text.trim().trim_end_matches('/');
            return Ok(root.trim_end_matches("/chat/completions").trim_end_matches("/responses"));
        }
        _ => "is not an HTTP address; write it like \"http://127.0.0.1:11434/v1\"",
    };
    Err(SetupError(format!("`base_url` {fault}")))
}

fn check_key(settings: &ProviderSettings) -> Result<&str, SetupError> {
    let key = settings.api_key.as_deref().unwrap_or_default().trim();
    let fault = if key.is_empty() && settings.base_url.is_none() {
        "a hosted model needs a key; name its variable in `api_key_env`, or set `base_url` to your own server"
    } else if !key.bytes().all(|byte| byte.is_ascii_graphic()) {
        "the key has spaces or characters outside ASCII; check the variable that `api_key_env` names"
    } else {
        return Ok(key);
    };
    Err(SetupError(fault.into()))
}

fn parse_reasoning(text: &str) -> Result<Reasoning, SetupError> {
    if text == "off" {
        return Ok(Reasoning::Off);
    }
    let budget = text.parse().map(|tokens| Reasoning::Budget { tokens });
    budget.or_else(|_| serde_json::from_value::<Effort>(text.into()).map(Reasoning::Effort)).map_err(|_| {
        SetupError(format!(
            "`reasoning` is {text:?}; use off, minimal, low, medium, high, xhigh, max or a number of tokens"
        ))
    })
}
