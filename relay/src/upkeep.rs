//! Slow housekeeping: retention, and forgetting what the limits no longer need.

use std::sync::Arc;
use std::time::Duration;

use crate::relay::Shared;
use crate::store::Selection;
use crate::{Refusal, attachments, budget, clock, hub};

const ROUND: Duration = Duration::from_secs(60);
const ROUNDS_PER_SWEEP: u64 = 60;
/// Small enough that answers are not held up behind the deletes.
const ERASED_AT_ONCE: u32 = 100;

pub async fn run_forever(shared: Arc<Shared>) {
    for round in 0_u64.. {
        shared.settings().rates.forget_idle_keys();
        if round.is_multiple_of(ROUNDS_PER_SWEEP) {
            // A failure is logged where it arises, and the next sweep makes up for it.
            sweep(&shared).await.ok();
        }
        tokio::time::sleep(ROUND).await;
    }
}

async fn sweep(shared: &Arc<Shared>) -> Result<(), Refusal> {
    shared.store.forget_usage(budget::today() - 1).await?;
    attachments::forget_unsent(shared).await?;
    let Some(retention) = shared.settings().config.retention else { return Ok(()) };
    let unchanged_since = Some(clock::now().saturating_sub(retention.as_millis() as u64));
    loop {
        match hub::erase(
            shared,
            Selection { unchanged_since, limit: Some(ERASED_AT_ONCE), ..Selection::default() },
        )
        .await?
        {
            0 => return Ok(()),
            conversations => tracing::info!(conversations, "erased after the retention period"),
        }
    }
}
