//! Reading one file. Of a UTF-8 file only the window is read, so its size does not matter.

use chat_storage::text::{self, Format, UTF_8};
use chat_storage::{Error, Path, Result, Root, Stamp, read_range, read_whole};
use serde::Deserialize;
use serde_json::{Value, json};
use web_sys::File;

use crate::version;
use crate::window::Window;

const DEFAULT_BYTES: u64 = 24_000;
const MAX_BYTES: u64 = 8 << 20;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Args {
    path: String,
    #[serde(default)]
    offset: u64,
    max_bytes: Option<u64>,
    encoding: Option<String>,
}

pub async fn file(root: &Root, args: Args) -> Result<File> {
    root.file(&Path::parse(&args.path)?).await
}

pub async fn text(root: &Root, args: Args) -> Result<Value> {
    let path = Path::parse(&args.path)?;
    let file = root.file(&path).await?;
    page(&path, &file, &args).await.map_err(|error| error.at(&path))
}

async fn page(path: &Path, file: &File, args: &Args) -> Result<Value> {
    let stamp = Stamp::of(file);
    let format = Format::of(&read_range(file, 0..3).await?, text::encoding(args.encoding.as_deref())?);
    let window =
        Window { offset: args.offset, max_bytes: args.max_bytes.unwrap_or(DEFAULT_BYTES).min(MAX_BYTES) };
    let around = window.surroundings();
    let mark = format.mark as u64;
    let (bytes, length) = if format.encoding == UTF_8 {
        (
            read_range(file, around.start.saturating_add(mark)..around.end.saturating_add(mark)).await?,
            stamp.size - mark,
        )
    } else {
        let text = text::decode(&read_whole(file).await?, Some(format.encoding))?.text;
        let within = |at: u64| at.min(text.len() as u64) as usize;
        (text.as_bytes()[within(around.start)..within(around.end)].to_vec(), text.len() as u64)
    };
    if args.offset > length {
        return Err(Error::invalid(format!("`offset` is past the end: the text has {length} bytes.")));
    }
    let place = window.fit(&bytes);
    let (start, end) = (around.start + place.start as u64, around.start + place.end as u64);
    let truncated = end < length;
    if truncated && place.is_empty() {
        return Err(Error::invalid("`max_bytes` is less than the next character, which may take 4 bytes."));
    }
    let text = Format::of(&[], None).decode(&bytes[place])?;
    let version = if start == 0 && !truncated {
        version::whole(&read_whole(file).await?)
    } else {
        version::partial(stamp)
    };
    // The version comes after the text: if a result is cut short on its way to the model, it goes too.
    let mut output = json!({ "path": path, "size": stamp.size, "truncated": truncated });
    if truncated {
        output["next_offset"] = json!(end);
    }
    output["text"] = json!(text);
    output["version"] = json!(version);
    Ok(output)
}
