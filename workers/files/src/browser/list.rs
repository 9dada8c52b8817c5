//! One page of a folder's entries. The cursor is the last path given, so it survives changes.

use chat_storage::{Entry, Error, Path, Result, Root, Stamp};
use futures_util::future::try_join_all;
use js_sys::Date;
use serde::Deserialize;
use serde_json::{Value, json};

const DEFAULT_LIMIT: usize = 200;
const MAX_LIMIT: usize = 1_000;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Args {
    path: String,
    limit: Option<usize>,
    cursor: String,
    recursive: bool,
}

pub async fn list(root: &Root, args: Args) -> Result<Value> {
    let (folder, cursor) = (Path::parse(&args.path)?, Path::parse(&args.cursor)?);
    let limit = args.limit.unwrap_or(DEFAULT_LIMIT).clamp(1, MAX_LIMIT);
    let mut waiting = root.content(&folder).await?;
    waiting.reverse();
    let mut page = Vec::new();
    while page.len() <= limit
        && let Some((path, entry)) = waiting.pop()
    {
        if let Entry::Folder(inner) = &entry
            && args.recursive
            && (path > cursor || cursor.starts_with(&path))
        {
            waiting.extend(root.children(&path, inner).await?.into_iter().rev());
        }
        if path > cursor {
            page.push((path, entry));
        }
    }
    let truncated = page.len() > limit;
    page.truncate(limit);
    let entries = try_join_all(page.iter().map(async |(path, entry)| {
        let mut facts = json!({ "name": path.name(), "path": path, "kind": "directory" });
        if let Entry::File(_) = entry {
            let Some(file) = entry.file().await? else { return Ok(None) };
            facts["kind"] = json!("file");
            facts["size"] = json!(Stamp::of(&file).size);
            facts["modified"] = json!(String::from(Date::new(&file.last_modified().into()).to_iso_string()));
        }
        Ok::<_, Error>(Some(facts))
    }));
    let entries: Vec<Value> = entries.await?.into_iter().flatten().collect();
    let mut output = json!({ "path": folder, "entries": entries, "truncated": truncated });
    if let (true, Some((last, _))) = (truncated, page.last()) {
        output["cursor"] = json!(last);
    }
    Ok(output)
}
