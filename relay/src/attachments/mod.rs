//! Files that users attach to messages. A file is uploaded to a session, named by a message, and erased
//! with the session. Its bytes stay out of the session's log, and are read only for a request to the model.

mod inspect;
mod loading;

use std::sync::Arc;

use chat_proto::attachments::{MAX_BYTES_PER_MESSAGE, MAX_FILES_PER_MESSAGE};
use chat_proto::{OptionalJson, Wire, v1};

pub use self::loading::with_files;
use crate::relay::Shared;
use crate::session::Input;
use crate::store::{SessionKey, StoredFile};
use crate::{Refusal, auth, budget, clock, hub};

const MEGABYTE: usize = 1_000_000;
const UNSENT_LIFETIME_MS: u64 = 24 * 3600 * 1000;
/// Visitor tokens are free, so an address may upload only so many visitors' allowances in a day.
const ALLOWANCES_PER_ADDRESS: i64 = 5;

/// The same id again has no effect.
pub async fn upload(
    shared: &Arc<Shared>,
    key: &SessionKey,
    id: String,
    name: &str,
    bytes: Vec<u8>,
) -> Result<v1::Attachment, Refusal> {
    if let Some(known) = shared.store.file(key, &id).await? {
        return Ok(known.about);
    }
    let settings = shared.settings();
    let about = inspect::describe(id, name, &bytes, &settings.profile(&key.app)?.attachments)?;
    let megabytes = settings.config.limits.attachment_megabytes_per_visitor;
    let allowance = i64::from(megabytes) * MEGABYTE as i64;
    let network = auth::visitor_network(&key.principal).map(|network| format!("uploads:{network}"));
    let (day, accounts) = (budget::today(), network.as_slice());
    // Charged first, so that uploads which arrive together count against each other.
    let size = i64::from(about.size);
    let totals = shared.store.charge(day, accounts, size).await?;
    let adding = async {
        if totals.iter().any(|total| *total > allowance * ALLOWANCES_PER_ADDRESS) {
            return Err(Refusal::new(413, "STORAGE_FULL", "Your network has uploaded its share for today."));
        }
        hub::command(shared, key, &Input::Create).await?;
        let file = StoredFile { about: about.clone(), bytes };
        if shared.store.add_file(key, file, allowance, clock::now()).await? {
            return Ok(());
        }
        let message =
            format!("Your files may take up to {megabytes} MB. Delete a conversation to make room.");
        Err(Refusal::new(413, "STORAGE_FULL", message))
    };
    let Err(refusal) = adding.await else { return Ok(about) };
    shared.store.charge(day, accounts, -size).await?;
    // A repeat may have run beside the first attempt.
    shared.store.file(key, &about.id).await?.map(|known| known.about).ok_or(refusal)
}

/// Puts what is stored in place of what a message says about its files, and keeps them from then on.
pub async fn vouch(shared: &Shared, key: &SessionKey, command: &mut v1::Command) -> Result<(), Refusal> {
    if command.name != "chat.submit" {
        return Ok(());
    }
    let mut submit = v1::ChatSubmit::from_json(command.payload.value().clone())?;
    if submit.attachments.is_empty() {
        return Ok(());
    }
    if submit.attachments.len() > MAX_FILES_PER_MESSAGE {
        return Err(Refusal::too_large(format!("A message may have up to {MAX_FILES_PER_MESSAGE} files.")));
    }
    let stored = shared.store.files(key).await?;
    for named in &mut submit.attachments {
        let found = stored.iter().find(|about| about.id == named.id).cloned();
        *named = found.ok_or_else(|| Refusal::not_found("An attachment is not in this conversation."))?;
    }
    if submit.attachments.iter().map(|about| about.size as usize).sum::<usize>() > MAX_BYTES_PER_MESSAGE {
        let megabytes = MAX_BYTES_PER_MESSAGE / MEGABYTE;
        return Err(Refusal::too_large(format!("The files of one message may take up to {megabytes} MB.")));
    }
    shared
        .store
        .mark_files_sent(key, submit.attachments.iter().map(|about| about.id.clone()).collect())
        .await?;
    command.payload = Some(chat_proto::Json(submit.to_json()));
    Ok(())
}

pub async fn forget_unsent(shared: &Shared) -> Result<(), Refusal> {
    Ok(shared.store.forget_unsent_files(clock::now().saturating_sub(UNSENT_LIFETIME_MS)).await?)
}
