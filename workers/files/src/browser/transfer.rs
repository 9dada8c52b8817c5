//! Moving a file or a folder. Browsers move only files, so a folder goes file by file, and comes
//! back if one of them cannot move. At every moment each file is whole, in one place or the other.

use chat_storage::{Entry, Error, Folder, Result};
use futures_util::future::join_all;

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
