//! Fits requests to the context that an Ollama server has really given its model.
//!
//! Ollama drops what does not fit without an error, and by default has room for as few as 4,096 tokens. The size
//! is known only while the model is loaded, and may differ each time, so it is asked before each request.

use std::sync::{Arc, Mutex};

use reqwest::RequestBuilder;
use serde_json::{Value, json};
use url::Url;

use super::remote::Remote;
use super::{ModelError, ModelRequest, ModelStream, Provider, ProviderSettings, Turn};
use crate::outbound;

const USUAL_PORT: u16 = 11434;
/// The default of the versions that do not report it.
const UNREPORTED_TOKENS: u32 = 4096;
/// Errs high, so that only a request that is sure not to fit is refused.
const BYTES_PER_TOKEN: usize = 4;

/// Where Ollama's own routes are, if `base_url` looks like one of its servers. No other server is sent them.
pub fn root(settings: &ProviderSettings) -> Option<String> {
    let url = Url::parse(settings.base_url.as_deref()?).ok()?;
    let root = url.as_str().rsplit_once("/v1").map_or(url.as_str(), |(root, _)| root);
    (url.port() == Some(USUAL_PORT) || root.contains("ollama")).then(|| root.trim_end_matches('/').into())
}

#[derive(Clone)]
pub struct Ollama(Arc<Server>);

struct Server {
    root: String,
    settings: ProviderSettings,
    /// The latest size, and the model that is set up for it.
    sized: Mutex<(Option<u32>, Remote)>,
}

impl Ollama {
    pub fn new(root: String, settings: &ProviderSettings, remote: Remote) -> Self {
        let sized = Mutex::new((settings.context_tokens, remote));
        Self(Arc::new(Server { root, settings: settings.clone(), sized }))
    }
}

impl Server {
    /// `None` if the server does not say, as for a model in Ollama's cloud. A fault is left to the request.
    async fn context_tokens(&self) -> Option<u32> {
        let (client, model) = (outbound::client().ok()?, self.settings.model.trim());
        let running = async || self.ask(client.get(format!("{}/api/ps", self.root))).await;
        if let Some(tokens) = find(&running().await?, model) {
            return Some(tokens);
        }
        // With no prompt this only loads the model, which the request would have had to wait for anyway.
        let load = json!({ "model": model, "stream": false }).to_string();
        self.ask(client.post(format!("{}/api/generate", self.root)).body(load)).await?;
        find(&running().await?, model)
    }

    async fn ask(&self, request: RequestBuilder) -> Option<Value> {
        let request = self.settings.api_key.iter().fold(request, |it, key| it.bearer_auth(key.trim()));
        let response = request.send().await.ok()?.error_for_status().ok()?;
        serde_json::from_str(&outbound::read(response).await.ok()??).ok()
    }

    fn sized_to(&self, tokens: Option<u32>) -> Remote {
        let context_tokens = tokens.into_iter().chain(self.settings.context_tokens).min();
        let mut sized = self.sized.lock().expect("no holder panics");
        if tokens.is_some()
            && sized.0 != context_tokens
            && let Ok(remote) = Remote::new(&ProviderSettings { context_tokens, ..self.settings.clone() })
        {
            tracing::info!(context_tokens, "requests are fitted to Ollama's context");
            *sized = (context_tokens, remote);
        }
        sized.1.clone()
    }
}

fn find(running: &Value, model: &str) -> Option<u32> {
    let untagged = |name: &str| name.trim_end_matches(":latest").to_lowercase();
    let is_ours = |entry: &&Value| entry["name"].as_str().map(untagged) == Some(untagged(model));
    let reported = running["models"].as_array()?.iter().find(is_ours)?["context_length"].as_u64();
    Some(
        reported
            .and_then(|tokens| tokens.try_into().ok())
            .filter(|tokens| *tokens > 0)
            .unwrap_or(UNREPORTED_TOKENS),
    )
}

/// Trimming never cuts the system prompt, the tools or the last message, so Ollama would.
fn check_fit(request: &ModelRequest, tokens: u32) -> Result<(), ModelError> {
    let last_message = request.history.iter().rev().find_map(|turn| match &**turn {
        Turn::User(prompt) => Some(prompt.text.len()),
        _ => None,
    });
    if request.fixed_bytes() + last_message.unwrap_or(0) <= tokens as usize * BYTES_PER_TOKEN {
        return Ok(());
    }
    Err(ModelError {
        code: "MODEL_CONTEXT_FULL",
        message: "That is too long for the assistant. Try something shorter.",
        detail: format!("Ollama gives this model {tokens} tokens of context; raise OLLAMA_CONTEXT_LENGTH"),
        retryable: false,
    })
}

impl Provider for Ollama {
    fn stream(&self, request: ModelRequest) -> ModelStream {
        let server = self.0.clone();
        Box::pin(async_stream::try_stream! {
            let asking = tokio::time::timeout(server.settings.first_token_timeout, server.context_tokens());
            let tokens = asking.await.map_err(|_| ModelError {
                code: "MODEL_UNAVAILABLE",
                message: "The assistant is unavailable right now.",
                detail: "Ollama did not load the model within the first-token timeout".into(),
                retryable: true,
            })?;
            tokens.map_or(Ok(()), |tokens| check_fit(&request, tokens))?;
            for await event in server.sized_to(tokens).stream(request) {
                yield event?;
            }
        })
    }
}
