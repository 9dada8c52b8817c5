//! Carries out a plan, or undoes one.
//!
//! A user's file is never written in place. New content, the undo copy and the record are stored
//! first, outside the root; one move then puts the content in. If the worker dies or the quota is
//! hit before that move, the old file is whole.

use chat_storage::worker::Caller;
use chat_storage::{Code, Content, Entry, Error, Folder, Path, Result, Root, Stamp, read_whole};
use serde_json::{Value, json};
use web_sys::File;

use super::history::{self, History, Record, STAGED, kept_name};
use super::name_of;
use super::plan::{Action, Plan, Step, Summary, existing};
use super::transfer::{restore, transfer};
use crate::retention::ChangeId;
use crate::version::{self, Seen};

pub async fn apply(root: &Root, Plan { summary, step }: Plan, caller: Caller) -> Result<Value> {
    let (version, size) = match &step {
        Step::WriteText { bytes, .. } => (Some(version::whole(bytes)), bytes.len() as u64),
        Step::WriteBlob { blob, .. } => {
            (read_whole(blob).await.ok().map(|bytes| version::whole(&bytes)), blob.size() as u64)
        }
        Step::Move(_) | Step::Remove(_) => (None, 0),
    };
    let undoable = summary.undoable && (version.is_some() || size == 0);
    let mut record = Record::new(Summary { undoable, ..summary }, version);
    let outcome = match (recorded(root, &step, &record, size, caller).await, &step) {
        // Removing is the way out of full storage, so it goes ahead even if its record does not fit.
        (Err(error), Step::Remove(_)) if error.code == Code::StorageFull => {
            record.summary.undoable = false;
            discard(root, &record.summary.path).await.map(|()| None)
        }
        (outcome, _) => outcome,
    };
    let path = &record.summary.path;
    let id = outcome.map_err(|error| error.at(record.summary.from.as_ref().unwrap_or(path)))?;

    let mut output = json!({ "path": path });
    match step {
        Step::WriteText { seen, written, replacements, .. } => {
            output["bytes_written"] = json!(written);
            output["version"] = match seen {
                Seen::All => json!(record.version),
                // The change has been made, so a failure to look at it must not lead to a second one.
                _ => json!(root.file(path).await.ok().map(|file| version::partial(Stamp::of(&file)))),
            };
            if let Some(count) = replacements {
                output["replacements"] = json!(count);
            }
        }
        Step::WriteBlob { .. } => output["bytes_written"] = json!(size),
        Step::Move(_) => output["from"] = json!(record.summary.from),
        Step::Remove(_) => {}
    }
    if let Some(id) = id {
        output["undo"] = json!(id.to_string());
    }
    Ok(announced(output, record.summary.action, path, record.summary.from.as_ref()))
}

/// Makes the change with its history. Returns the id that undoes it.
async fn recorded(
    root: &Root,
    step: &Step,
    record: &Record,
    size: u64,
    caller: Caller,
) -> Result<Option<ChangeId>> {
    let mut history = History::open(root).await?;
    let id = record.summary.undoable.then(|| history.next_id(record.summary.bytes, caller));
    let mut outcome = carry_out(root, &history, id, step, record).await;
    // Undo copies give way to the user's files, if that can make enough room.
    if outcome.as_ref().is_err_and(|error| error.code == Code::StorageFull)
        && size > 0
        && history.bytes() >= size
    {
        history.clear().await?;
        outcome = carry_out(root, &history, id, step, record).await;
    }
    if let Some(id) = id {
        // Tidying up changes nothing about the outcome, and the next change tries it again.
        let _ = match (&outcome, step) {
            (Ok(()), _) => history.admit(id).await,
            // Files of a folder that could not come back must not go with the record.
            (Err(_), Step::Remove(_)) if history.folder.entry(&kept_name(id)).await?.is_some() => Ok(()),
            (Err(_), _) => history.forget(&[id]).await,
        };
    }
    outcome.map(|()| id)
}

async fn carry_out(
    root: &Root,
    history: &History,
    id: Option<ChangeId>,
    step: &Step,
    record: &Record,
) -> Result<()> {
    let path = &record.summary.path;
    if let Some(id) = id {
        history.save(id, record).await?;
    }
    match (step, id) {
        (Step::WriteText { before, bytes, .. }, _) => {
            write(root, history, id, path, before, Content::Bytes(bytes)).await
        }
        (Step::WriteBlob { before, blob }, _) => {
            write(root, history, id, path, before, Content::Blob(blob)).await
        }
        (Step::Move(entry), _) => {
            let from = record.summary.from.as_ref().expect("a move has a source");
            transfer(entry, &parent(root, from).await?, &parent(root, path).await?, name_of(path)?).await
        }
        (Step::Remove(entry), Some(id)) => {
            transfer(entry, &parent(root, path).await?, &history.folder, &kept_name(id)).await
        }
        (Step::Remove(_), None) => discard(root, path).await,
    }
}

async fn write(
    root: &Root,
    history: &History,
    id: Option<ChangeId>,
    path: &Path,
    before: &Option<File>,
    content: Content<'_>,
) -> Result<()> {
    if let (Some(id), Some(before)) = (id, before) {
        history.folder.stage(&kept_name(id), Content::Blob(before)).await?;
    }
    let staged = history.folder.stage(STAGED, content).await?;
    let put_in = async {
        let folder = parent(root, path).await?;
        let present = folder.entry(name_of(path)?).await?;
        let now = if let Some(entry) = &present { entry.file().await? } else { None };
        // The host's own code takes no lock. If it has written meanwhile, the plan is made again.
        if now.as_ref().map(Stamp::of) != before.as_ref().map(Stamp::of) {
            return Err(Error::new(Code::Busy, "The file keeps changing. Try again when it is at rest."));
        }
        folder.adopt(&staged, &present.map_or(name_of(path)?.to_owned(), |entry| entry.name())).await
    };
    let outcome = put_in.await;
    if outcome.is_err() {
        history.folder.remove(STAGED).await?;
    }
    outcome
}

pub async fn undo(root: &Root, id: &str) -> Result<Value> {
    let mut record = history::recall(root, id).await?;
    let id = history::parse_id(id)?;
    if record.undone {
        return Err(Error::new(Code::Conflict, "This change has been undone already."));
    }
    let history = History::open(root).await?;
    let Summary { action, path, from, .. } = &record.summary;
    let kept =
        async || history.folder.entry(&kept_name(id)).await?.ok_or_else(|| Error::not_found().at(path));
    let output = match (action, from) {
        (Action::Move, Some(from)) => {
            let entry = existing(root, path).await?;
            restore(&entry, &parent(root, path).await?, &parent(root, from).await?, from).await?;
            announced(json!({ "path": from }), Action::Move, from, Some(path))
        }
        (Action::Remove, _) => {
            restore(&kept().await?, &history.folder, &parent(root, path).await?, path).await?;
            announced(json!({ "path": path }), Action::Create, path, None)
        }
        (Action::Create, _) => {
            unchanged(root, path, &record).await?;
            discard(root, path).await?;
            announced(json!({ "path": path }), Action::Remove, path, None)
        }
        _ => {
            let name = unchanged(root, path, &record).await?.name();
            transfer(&kept().await?, &history.folder, &parent(root, path).await?, &name).await?;
            announced(json!({ "path": path }), Action::Change, path, None)
        }
    };
    record.undone = true;
    // The files are as they were. A record that cannot say so is better gone.
    if history.save(id, &record).await.is_err() {
        let _ = history.forget(&[id]).await;
    }
    Ok(output)
}

async fn unchanged(root: &Root, path: &Path, record: &Record) -> Result<Entry> {
    let content = read_whole(&root.file(path).await?.into()).await?;
    if Some(version::whole(&content)) != record.version {
        return Err(
            Error::new(Code::Conflict, "The file has changed since, and Undo would discard that.").at(path)
        );
    }
    existing(root, path).await
}

async fn discard(root: &Root, path: &Path) -> Result<()> {
    parent(root, path).await?.remove(&existing(root, path).await?.name()).await
}

async fn parent(root: &Root, path: &Path) -> Result<Folder> {
    root.folder(&path.parent(), true).await?.ok_or_else(Error::not_found)
}

/// The reply to a change: its output, and the event that the page passes on.
fn announced(output: Value, action: Action, path: &Path, from: Option<&Path>) -> Value {
    let event = match action {
        Action::Create | Action::Change => json!({ "kind": "write", "path": path }),
        Action::Move => json!({ "kind": "move", "path": path, "from": from }),
        Action::Remove => json!({ "kind": "remove", "path": path }),
    };
    json!({ "output": output, "event": event })
}
