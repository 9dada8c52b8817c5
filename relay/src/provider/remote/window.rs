//! Shares the model's context between the prompt, the history and the answer.
//!
//! The real size is often unknown, so an overflow shrinks our idea of it until a request is accepted.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::time::Instant;

use super::trim;
use crate::provider::{DEFAULT_CONTEXT_TOKENS, ModelRequest, SetupError, Turn};

pub const DEFAULT_OUTPUT_TOKENS: u32 = 8192;
const SMALLEST_CONTEXT_TOKENS: u32 = 1024;
/// Errs low: English has about four, JSON and Japanese about three.
const BYTES_PER_TOKEN: usize = 3;
/// One visitor's unusually dense text must not shrink everyone's history for good.
const REMEMBERED_FOR: Duration = Duration::from_secs(600);

pub struct ContextWindow {
    configured: u32,
    output_tokens: Option<u32>,
    learned: Mutex<Option<(u32, Instant)>>,
}

/// What one request carries.
pub struct Plan {
    pub history: Vec<Arc<Turn>>,
    /// An estimate.
    pub input_tokens: u32,
    pub output_tokens: u32,
    window: u32,
    after_overflow: bool,
}

impl ContextWindow {
    pub fn new(context_tokens: Option<u32>, output_tokens: Option<u32>) -> Result<Self, SetupError> {
        let configured = context_tokens.unwrap_or(DEFAULT_CONTEXT_TOKENS);
        if configured == 0 || output_tokens == Some(0) {
            return Err(SetupError(
                "`context_tokens` and `max_output_tokens` must be above 0, or left out".into(),
            ));
        }
        Ok(Self { configured, output_tokens, learned: Mutex::default() })
    }

    pub fn plan(&self, request: &ModelRequest) -> Plan {
        let learned =
            self.learned.lock().expect("no holder panics").filter(|(_, until)| Instant::now() < *until);
        self.plan_within(request, learned.map_or(self.configured, |(window, _)| window), false)
    }

    /// The next smaller request after an overflow, if there is one.
    pub fn shrink(&self, request: &ModelRequest, refused: &Plan) -> Option<Plan> {
        let sent = refused.input_tokens.saturating_add(refused.output_tokens);
        let smaller = |window: &u32| (*window > SMALLEST_CONTEXT_TOKENS).then_some(window / 3 * 2);
        std::iter::successors(Some(refused.window.min(sent)), smaller)
            .skip(1)
            .map(|window| self.plan_within(request, window, true))
            .find(|plan| plan.output_tokens != refused.output_tokens || plan.history != refused.history)
    }

    pub fn accepted(&self, plan: &Plan) {
        if plan.after_overflow {
            tracing::warn!(tokens = plan.window, "the model's context overflowed; set `context_tokens`");
            *self.learned.lock().expect("no holder panics") =
                Some((plan.window, Instant::now() + REMEMBERED_FOR));
        }
    }

    fn plan_within(&self, request: &ModelRequest, window: u32, after_overflow: bool) -> Plan {
        let output_tokens = match self.output_tokens {
            Some(tokens) if window == self.configured => tokens,
            Some(tokens) => tokens.min(window / 2),
            None => DEFAULT_OUTPUT_TOKENS.min(window.div_ceil(4)),
        };
        let for_input = (window - output_tokens.min(window / 2)) as usize * BYTES_PER_TOKEN;
        let fixed = request.fixed_bytes();
        let history = trim::fit(&request.history, for_input.saturating_sub(fixed));
        Plan {
            input_tokens: tokens(fixed + trim::size(&history)),
            history,
            output_tokens,
            window,
            after_overflow,
        }
    }
}

pub fn tokens(bytes: usize) -> u32 {
    bytes.div_ceil(BYTES_PER_TOKEN).try_into().unwrap_or(u32::MAX)
}
