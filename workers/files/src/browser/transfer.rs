//! Moving a file or a folder. Browsers move only files, so a folder goes file by file, and comes
//! back if one of them cannot move. At every moment each file is whole, in one place or the other.

use chat_storage::{Entry, Error, Folder, Path, Result};
use futures_util::future::join_all;

use super::name_of;
use super::plan::taken;

const MOVES_AT_ONCE: usize = 32;

/// Moves `entry` out of `from`, into `to` as `name`.
pub async fn transfer(entry: &Entry, from: &Folder, to: &Folder, name: &str) -> Result<()> {
    let old_name = entry.name();
    let moved = merge(entry, from, to, name).await;
    if let (Err(_), Entry::Folder(_)) = (&moved, entry)
        && let Some(part) = to.entry(name).await?
    {
        merge(&part, to, from, &old_name).await?;
    }
    moved
}

/// Moves `entry` back to `path`, whose parent is `to`. An attempt that was cut off leaves part of a folder
/// there, so the rest may join a folder, as long as that replaces nothing.
pub async fn restore(entry: &Entry, from: &Folder, to: &Folder, path: &Path) -> Result<()> {
    let Some(present) = to.entry(name_of(path)?).await? else {
        return transfer(entry, from, to, name_of(path)?).await;
    };
    check_apart(entry, &present, path).await?;
    merge(entry, from, to, &present.name()).await
}

async fn check_apart(entry: &Entry, present: &Entry, path: &Path) -> Result<()> {
    let (Entry::Folder(source), Entry::Folder(target)) = (entry, present) else { return Err(taken(path)) };
    for (name, inner) in source.entries().await? {
        if let Some(present) = target.entry(&name).await? {
            Box::pin(check_apart(&inner, &present, &path.join(&name))).await?;
        }
    }
    Ok(())
}

async fn merge(entry: &Entry, from: &Folder, to: &Folder, name: &str) -> Result<()> {
    let source = match entry {
        Entry::File(file) => return to.adopt(file, name).await,
        Entry::Folder(source) => source,
    };
    let target = to.descend(&[name], true).await?.ok_or_else(Error::not_found)?;
    for batch in source.entries().await?.chunks(MOVES_AT_ONCE) {
        // Every move ends before a failure is acted on.
        let moves = batch.iter().map(|(name, inner)| Box::pin(merge(inner, source, &target, name)));
        join_all(moves).await.into_iter().collect::<Result<()>>()?;
    }
    from.remove_empty(&entry.name()).await
}
