//! Reads a conversation's files from the store for one request to the model, the newest first.

use std::sync::Arc;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use super::inspect;
use crate::Profile;
use crate::provider::{Content, FileKind, ModelError, ModelRequest, ModelStream, Provider, Turn};
use crate::relay::Shared;
use crate::store::{SessionKey, StoreError};

/// Above this Anthropic takes only smaller images.
const MAX_FILES_PER_REQUEST: usize = 20;
/// So that any one message fits. As base64 this stays under the 20 MB that Gemini takes in a request.
const MAX_BYTES_PER_REQUEST: usize = chat_proto::attachments::MAX_BYTES_PER_MESSAGE;

pub fn with_files(
    shared: &Arc<Shared>,
    key: &SessionKey,
    profile: &Profile,
    model: Arc<dyn Provider>,
) -> Arc<dyn Provider> {
    Arc::new(WithFiles {
        shared: shared.clone(),
        key: key.clone(),
        accepted: profile.attachments.clone(),
        model,
    })
}

#[derive(Clone)]
struct WithFiles {
    shared: Arc<Shared>,
    key: SessionKey,
    /// The profile may have moved to another model since a file was uploaded.
    accepted: Vec<FileKind>,
    model: Arc<dyn Provider>,
}

impl WithFiles {
    async fn load(&self, history: &mut [Arc<Turn>]) -> Result<(), StoreError> {
        let (mut count, mut bytes) = (0, 0);
        for turn in history.iter_mut().rev().filter(|turn| has_files(turn)) {
            let Turn::User(prompt) = Arc::make_mut(turn) else { continue };
            for file in &mut prompt.files {
                let kind = FileKind::of(&file.about);
                if !self.accepted.contains(&kind) {
                    continue;
                }
                (count, bytes) = (count + 1, bytes + file.about.size as usize);
                if count > MAX_FILES_PER_REQUEST || bytes > MAX_BYTES_PER_REQUEST {
                    return Ok(());
                }
                let Some(stored) = self.shared.store.file(&self.key, &file.about.id).await? else { continue };
                file.content = match kind {
                    FileKind::Text => inspect::text(&stored.bytes).map(|text| Content::Text(text.into())),
                    _ => Some(Content::Base64(BASE64_STANDARD.encode(&stored.bytes).into())),
                };
            }
        }
        Ok(())
    }
}

impl Provider for WithFiles {
    fn stream(&self, mut request: ModelRequest) -> ModelStream {
        if !request.history.iter().any(|turn| has_files(turn)) {
            return self.model.stream(request);
        }
        let this = self.clone();
        Box::pin(async_stream::try_stream! {
            this.load(&mut request.history).await.map_err(|error| ModelError {
                code: "UNAVAILABLE",
                message: "The attached files cannot be read just now.",
                detail: error.to_string(),
                retryable: true,
            })?;
            for await event in this.model.stream(request) {
                yield event?;
            }
        })
    }
}

fn has_files(turn: &Turn) -> bool {
    matches!(turn, Turn::User(prompt) if !prompt.files.is_empty())
}
