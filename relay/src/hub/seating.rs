//! A working session's share of the limits on runs.
//!
//! A new message is refused when there is none. Other work cannot be refused, since what led to it is already
//! stored: an approval, a tool's result, an action. It waits.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::OnceCell;

use crate::Refusal;
use crate::limits::Seat;
use crate::relay::Shared;

const BUSY_WAIT: Duration = Duration::from_secs(1);

/// The principal's own, and one of the relay's.
type Pair = [Seat<Option<String>>; 2];

/// Empty at first. The seats are given back when it is dropped.
#[derive(Clone, Default)]
pub struct Seating(Arc<OnceCell<Pair>>);

impl Seating {
    pub fn take(shared: &Shared, principal: &str) -> Result<Self, Refusal> {
        Ok(Self(Arc::new(take_pair(shared, principal)?.into())))
    }

    /// Returns once the session is seated. It asks as often as a refused page does, so neither starves the other.
    pub async fn wait(self, shared: Arc<Shared>, principal: String) {
        let asking = || async {
            loop {
                if let Ok(pair) = take_pair(&shared, &principal) {
                    return pair;
                }
                tokio::time::sleep(BUSY_WAIT).await;
            }
        };
        self.0.get_or_init(asking).await;
    }
}

fn take_pair(shared: &Shared, principal: &str) -> Result<Pair, Refusal> {
    let settings = shared.settings();
    let limits = &settings.config.limits;
    let take = |key, limit, cause: &'static str| {
        shared.runs.take(key, limit).ok_or_else(|| Refusal::rate_limited(cause, BUSY_WAIT))
    };
    Ok([
        take(
            Some(principal.into()),
            limits.runs_per_visitor(),
            "Your other chats are still being answered.",
        )?,
        take(None, limits.concurrent_runs, "The assistant is very busy.")?,
    ])
}
