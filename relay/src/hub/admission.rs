//! Whether a command may go to its session now: the limits that need to know the session.

use std::sync::Arc;

use chat_proto::v1;

use super::crew::Crew;
use super::journal::Journal;
use super::seating::Seating;
use crate::relay::Shared;
use crate::store::SessionKey;
use crate::{Profile, Refusal, budget};

/// A session is held in memory whole. This is about ten thousand long answers.
const MAX_SESSION_BYTES: usize = 64 * 1024 * 1024;

pub async fn admit(
    shared: &Arc<Shared>,
    key: &SessionKey,
    profile: &Profile,
    journal: &Journal,
    crew: &mut Crew,
    command: &v1::Command,
) -> Result<(), Refusal> {
    // A repeat is only a lost acknowledgement, so it is neither counted nor refused.
    let (session, name) = (&journal.session, command.name.as_str());
    if session.has_accepted(&command.id) || matches!(name, "chat.stop" | "tool.result" | "tool.approval") {
        return Ok(());
    }
    if journal.stored_bytes > MAX_SESSION_BYTES {
        return Err(Refusal::too_large("This conversation is full. Please start a new one."));
    }
    // Each one may call a person away from other work.
    if name == "handoff.request" {
        return shared.settings().rates.messages.spend(&key.principal);
    }
    if !matches!(name, "chat.submit" | "chat.retry" | "chat.regenerate") {
        return Ok(());
    }
    if shared.draining.is_cancelled() {
        return Err(Refusal::unavailable("The assistant is restarting."));
    }
    let settings = shared.settings();
    if !session.is_handed_off() {
        if profile.max_billed_tokens.is_some() {
            budget::admit(shared, &key.principal).await?;
        }
        if crew.is_idle() {
            crew.seating = Seating::take(shared, &key.principal)?;
        }
    }
    settings.rates.messages.spend(&key.principal)
}
