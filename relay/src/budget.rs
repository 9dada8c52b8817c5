//! Daily token budgets, kept in the database so that restarts and other relays share them.
//!
//! A request is charged an estimate as it starts, and corrected when the provider reports its usage. So
//! a request that is stopped, or lost in a crash, still counts. One write makes the charge and tells what was
//! spent before it, so requests that start together, on any relay, count against each other.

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

    /// Why no more may be spent after `used`, if so.
    fn exhausted(&self, used: impl IntoIterator<Item = i64>) -> Option<&'static str> {
        let limits = &self.shared.settings().config.limits;
        let budgets = [
            (limits.model_tokens_per_day, ALL_SPENT),
            (limits.model_tokens_per_visitor_per_day, OWN_SPENT),
            (limits.tokens_per_address(), OWN_SPENT),
        ];
        let mut accounts = budgets.into_iter().zip(used);
        accounts
            .find(|((budget, _), used)| i128::from(*used) >= i128::from(*budget))
            .map(|((_, cause), _)| cause)
    }

    /// Charges for a request, unless a budget was spent before it.
    async fn reserve(self, tokens: i64) -> Result<(), ModelError> {
        let totals = self.shared.store.charge(self.day, &self.names, tokens).await.map_err(unavailable)?;
        let Some(cause) = self.exhausted(totals.iter().map(|total| total - tokens)) else { return Ok(()) };
        self.charge(-tokens).await.ok();
        Err(ModelError {
            code: "BUDGET_SPENT",
            message: cause,
            detail: "no request was sent".into(),
            retryable: false,
        })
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

fn unavailable(cause: impl std::fmt::Display) -> ModelError {
    let message = "The assistant is unavailable just now.";
    ModelError {
        code: "UNAVAILABLE",
        message,
        detail: format!("no request was sent: {cause}"),
        retryable: true,
    }
}

/// Refuses a new message once a budget is spent.
pub async fn admit(shared: &Arc<Shared>, principal: &str) -> Result<(), Refusal> {
    let accounts = Accounts::new(shared, principal);
    match accounts.exhausted(shared.store.usage(accounts.day, &accounts.names).await?) {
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
        let estimate = estimate_tokens(&request).min(self.max_tokens as usize) as i64;
        Box::pin(async_stream::try_stream! {
            // A task of its own, so that Stop cannot come between a charge and its refund.
            tokio::spawn(accounts.clone().reserve(estimate)).await.map_err(unavailable)??;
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
                    Err(error) => (output.bytes == 0 && error.was_turned_away()).then_some(0),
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
    (request.fixed_bytes() + turns.chain(context).sum::<usize>()).div_ceil(BYTES_PER_TOKEN)
}
