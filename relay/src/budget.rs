//! Daily token budgets, kept in the database so that restarts and other relays share them.
//!
//! A request is charged an estimate as it starts, and corrected when the provider reports its usage. So
//! a request that is stopped, or lost in a crash, still counts. The check and the charge are separate, so
//! requests that start together can overshoot.

use std::sync::Arc;
use std::time::Duration;

use futures::StreamExt;
use tokio::task::JoinHandle;

use crate::provider::{Attached, ModelError, ModelEvent, ModelRequest, ModelStream, Provider, Turn};
use crate::relay::Shared;
use crate::store::SessionKey;
use crate::{Profile, Refusal, auth, clock};

const DAY_MS: u64 = 24 * 3600 * 1000;
const BYTES_PER_TOKEN: usize = 4;
/// A longer history is trimmed before it is sent.
const MAX_ESTIMATE: u32 = 100_000;
const OWN_SPENT: &str = "You have reached today's limit for this assistant.";
const ALL_SPENT: &str = "The assistant has reached its limit for today.";

/// Days are counted in UTC.
pub fn today() -> u32 {
    (clock::now() / DAY_MS) as u32
}

/// Who pays for a principal's requests: everyone, the principal, and for a visitor its network.
#[derive(Clone)]
struct Accounts {
    shared: Arc<Shared>,
    names: Vec<String>,
    day: u32,
}

impl Accounts {
    fn new(shared: &Arc<Shared>, principal: &str) -> Self {
        let network = auth::visitor_network(principal).map(|network| format!("network:{network}"));
        let names = ["total".into(), principal.into()].into_iter().chain(network).collect();
        Self { shared: shared.clone(), names, day: today() }
    }

    /// Why no more may be spent, if so.
    async fn exhausted(&self) -> Result<Option<&'static str>, Refusal> {
        let used = self.shared.store.usage(self.day, &self.names).await?;
        let limits = &self.shared.settings().config.limits;
        let budgets = [
            (limits.model_tokens_per_day, ALL_SPENT),
            (limits.model_tokens_per_visitor_per_day, OWN_SPENT),
            (limits.tokens_per_address(), OWN_SPENT),
        ];
        let mut spent = budgets
            .into_iter()
            .zip(used)
            .filter(|((budget, _), used)| i128::from(*used) >= i128::from(*budget));
        Ok(spent.next().map(|((_, cause), _)| cause))
    }

    /// Goes on even if the caller is dropped.
    fn charge(&self, tokens: i64) -> JoinHandle<()> {
        let accounts = self.clone();
        tokio::spawn(async move {
            if let Err(error) = accounts.shared.store.charge(accounts.day, &accounts.names, tokens).await {
                tracing::error!(%error, tokens, "usage could not be recorded");
            }
        })
    }
}

/// Refuses a new message once a budget is spent.
pub async fn admit(shared: &Arc<Shared>, principal: &str) -> Result<(), Refusal> {
    match Accounts::new(shared, principal).exhausted().await? {
        Some(cause) => {
            Err(Refusal::rate_limited(cause, Duration::from_millis(DAY_MS - clock::now() % DAY_MS)))
        }
        None => Ok(()),
    }
}

/// The profile's model, with every request checked and charged.
pub fn metered(shared: &Arc<Shared>, key: &SessionKey, profile: &Profile) -> Arc<dyn Provider> {
    match profile.max_billed_tokens {
        Some(max_tokens) => Arc::new(Metered {
            shared: shared.clone(),
            key: key.clone(),
            model: profile.provider.clone(),
            max_tokens,
        }),
        None => profile.provider.clone(),
    }
}

struct Metered {
    shared: Arc<Shared>,
    key: SessionKey,
    model: Arc<dyn Provider>,
    max_tokens: u32,
}

/// Charges for the output of a reply that never reported its usage.
struct Unreported {
    accounts: Accounts,
    bytes: usize,
}

impl Drop for Unreported {
    fn drop(&mut self) {
        if self.bytes > 0 && tokio::runtime::Handle::try_current().is_ok() {
            self.accounts.charge(self.bytes.div_ceil(BYTES_PER_TOKEN) as i64);
        }
    }
}

impl Provider for Metered {
    fn stream(&self, request: ModelRequest) -> ModelStream {
        let (accounts, model) = (Accounts::new(&self.shared, &self.key.principal), self.model.clone());
        let estimate = estimate_tokens(&request).min(self.max_tokens.min(MAX_ESTIMATE) as usize) as i64;
        Box::pin(async_stream::try_stream! {
            let refuse = |code, message, retryable| ModelError { code, message, detail: "no request was sent".into(), retryable };
            let exhausted = accounts.exhausted().await.map_err(|_| refuse("UNAVAILABLE", "The assistant is unavailable just now.", true))?;
            exhausted.map_or(Ok(()), |cause| Err(refuse("BUDGET_SPENT", cause, false)))?;
            accounts.charge(estimate);
            let mut output = Unreported { accounts, bytes: 0 };
            let mut events = model.stream(request);
            while let Some(event) = events.next().await {
                let reported = match &event {
                    Ok(ModelEvent::Text(text) | ModelEvent::Reasoning(text) | ModelEvent::CallArguments { fragment: text, .. }) => {
                        output.bytes += text.len();
                        None
                    }
                    Ok(ModelEvent::CallStarted { .. }) => None,
                    Ok(ModelEvent::Finished(reply)) => Some(reply.usage.input_tokens.saturating_add(reply.usage.output_tokens)).filter(|used| *used > 0),
                    // Providers do not bill a request that they refused.
                    Err(_) => (output.bytes == 0).then_some(0),
                };
                if let Some(used) = reported {
                    output.bytes = 0;
                    output.accounts.charge(used.min(u32::MAX.into()) as i64 - estimate).await.ok();
                }
                yield event?;
            }
        })
    }
}

fn estimate_tokens(request: &ModelRequest) -> usize {
    let turns = request.history.iter().map(|turn| match &**turn {
        Turn::User(prompt) => prompt.text.len() + prompt.files.iter().map(Attached::weight).sum::<usize>(),
        Turn::Assistant(reply) => reply.text.len(),
        Turn::Results(results) => results.iter().map(|result| result.content.len()).sum(),
    });
    let context = request.history.iter().rev().find_map(|turn| match &**turn {
        Turn::User(prompt) => Some(prompt.context.to_string().len()),
        _ => None,
    });
    let tools = request.tools.iter().map(|tool| tool.description.len() + tool.input.to_string().len());
    (request.system.len() + turns.chain(context).chain(tools).sum::<usize>()).div_ceil(BYTES_PER_TOKEN)
}
