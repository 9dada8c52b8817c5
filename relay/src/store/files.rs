//! The part of the store that holds attached files. Each belongs to a session, and so moves and goes with it.

use async_trait::async_trait;
use chat_proto::v1;

use super::{SessionKey, StoreError};

#[derive(Clone, Debug, PartialEq)]
pub struct StoredFile {
    pub about: v1::Attachment,
    pub bytes: Vec<u8>,
}

#[async_trait]
pub trait Files {
    /// False, with nothing stored, if the principal's files would then take more than `allowance` bytes,
    /// if there is no such session, or if it has a file with that id.
    async fn add_file(
        &self,
        key: &SessionKey,
        file: StoredFile,
        allowance: i64,
        at: u64,
    ) -> Result<bool, StoreError>;
    async fn file(&self, key: &SessionKey, id: &str) -> Result<Option<StoredFile>, StoreError>;
    /// The oldest first.
    async fn files(&self, key: &SessionKey) -> Result<Vec<v1::Attachment>, StoreError>;
    async fn mark_files_sent(&self, key: &SessionKey, ids: Vec<String>) -> Result<(), StoreError>;
    /// Leaves a file that has been sent.
    async fn discard_file(&self, key: &SessionKey, id: &str) -> Result<(), StoreError>;
    async fn forget_unsent_files(&self, uploaded_before: u64) -> Result<(), StoreError>;
}
