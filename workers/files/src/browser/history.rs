//! The undo history of one root, outside of it: `ID.json` is a change's record, and `ID.kept` the
//! file or folder that it replaced or removed. At sign-out the page deletes it, in `traces.ts`.

use chat_storage::worker::Caller;
use chat_storage::{Code, Error, Folder, Result, Root, read_bytes};
use js_sys::Date;
use serde::{Deserialize, Serialize};

use super::plan::Summary;
use crate::retention::{self, ChangeId};

const FOLDER: &str = "undo";
const FORMAT: u32 = 1;
/// New content on its way in. One name will do under the lock, and so the next write clears what a dead worker left.
pub const STAGED: &str = "staged";

#[derive(Serialize, Deserialize)]
pub struct Record {
    format: u32,
    pub summary: Summary,
    /// The version that a write left. Undo must find it, or it would discard later work.
    pub version: Option<String>,
    pub undone: bool,
}

impl Record {
    pub fn new(summary: Summary, version: Option<String>) -> Self {
        Self { format: FORMAT, summary, version, undone: false }
    }
}

pub struct History {
    pub folder: Folder,
    /// Oldest first.
    ids: Vec<ChangeId>,
}

impl History {
    pub async fn open(root: &Root) -> Result<Self> {
        let folder = root.private_folder(FOLDER, true).await?.ok_or_else(Error::not_found)?;
        let names = folder.names().await?;
        let mut ids: Vec<_> =
            names.iter().filter_map(|name| ChangeId::parse(name.split('.').next()?)).collect();
        ids.sort_unstable();
        ids.dedup();
        Ok(Self { folder, ids })
    }

    pub fn next_id(&self, bytes: u64, caller: Caller) -> ChangeId {
        ChangeId::after(&self.ids, Date::now() as u64, bytes, caller == Caller::Model)
    }

    pub fn bytes(&self) -> u64 {
        self.ids.iter().map(|id| id.bytes).sum()
    }

    pub async fn save(&self, id: ChangeId, record: &Record) -> Result<()> {
        self.folder
            .write(&record_name(id), &serde_json::to_vec(record).expect("a record is plain data"))
            .await
    }

    /// Makes room now that the change `id` has been made.
    pub async fn admit(&mut self, id: ChangeId) -> Result<()> {
        self.ids.push(id);
        self.forget(&retention::expired(&self.ids)).await
    }

    pub async fn clear(&mut self) -> Result<()> {
        let ids = std::mem::take(&mut self.ids);
        self.forget(&ids).await?;
        self.folder.remove(STAGED).await
    }

    pub async fn forget(&self, ids: &[ChangeId]) -> Result<()> {
        for id in ids {
            for name in [record_name(*id), Folder::staged_name(&record_name(*id)), kept_name(*id)] {
                self.folder.remove(&name).await?;
            }
        }
        Ok(())
    }
}

pub fn parse_id(id: &str) -> Result<ChangeId> {
    ChangeId::parse(id).ok_or_else(|| Error::invalid(format!("\"{id}\" is not the `undo` id of a change.")))
}

pub async fn recall(root: &Root, id: &str) -> Result<Record> {
    let gone = || Error::new(Code::NotFound, "This change is not in this browser's undo history.");
    let folder = root.private_folder(FOLDER, false).await?.ok_or_else(gone)?;
    let file = folder.file(&record_name(parse_id(id)?)).await?.ok_or_else(gone)?;
    let record = serde_json::from_slice::<Record>(&read_bytes(&file).await?).ok();
    record.filter(|record| record.format == FORMAT).ok_or_else(|| {
        Error::new(
            Code::ToolFailed,
            "This change's record is damaged, or is from a newer release of the assistant.",
        )
    })
}

pub fn kept_name(id: ChangeId) -> String {
    format!("{id}.kept")
}

fn record_name(id: ChangeId) -> String {
    format!("{id}.json")
}
