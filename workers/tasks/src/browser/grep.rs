//! Feeds a search with files. Calls to OPFS cost far more than matching, so small files are read
//! many at a time as one blob, and are kept for the next search.

use std::cell::Cell;
use std::collections::HashMap;

use chat_storage::text::{self, Encoding};
use chat_storage::{Error, FoundFile, Path, Result, Root, patiently, read_bytes, read_range, worker};
use futures_util::{StreamExt, stream};
use js_sys::{Array, Date, Function};
use serde::Deserialize;
use web_sys::Blob;

use crate::grep::{Cache, Glob, Pattern, Report, Scan};

/// A larger file is read in chunks of this size, and is not kept.
const CHUNK_BYTES: u64 = 4 << 20;
const BATCH_FILES: usize = 100;
const BATCHES_AT_ONCE: usize = 8;

thread_local! {
    static CACHE: Cell<Cache> = Cell::default();
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Args {
    query: String,
    #[serde(alias = "path")]
    root: Option<String>,
    documents: Option<Vec<Document>>,
    regex: bool,
    ignore_case: bool,
    glob: Option<String>,
    context: usize,
    limit: Option<usize>,
    encoding: Option<String>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "a document is a string, or an object with `path` and `text`")]
enum Document {
    Bare(String),
    Named {
        #[serde(alias = "name", alias = "id")]
        path: String,
        text: String,
    },
}

struct Search {
    pattern: Pattern,
    report: Report,
    encoding: Option<&'static Encoding>,
    glob: Option<Glob>,
}

pub async fn grep(root: &str, args: Args, progress: &Function) -> Result<Report> {
    let mut search = Search {
        pattern: Pattern::new(&args.query, args.regex, args.ignore_case)?,
        report: Report::new(args.limit, args.context),
        encoding: text::encoding(args.encoding.as_deref())?,
        glob: args.glob.as_deref().map(Glob::new).transpose()?,
    };
    match (args.documents, args.root) {
        (Some(documents), None) => search.documents(documents),
        (Some(documents), Some(_)) if !documents.is_empty() => {
            return Err(Error::invalid("Give either `root` or `documents`."));
        }
        (_, folder) => {
            let (root, folder) = (Root::open(root).await?, Path::parse(&folder.unwrap_or_default())?);
            let mut cache = CACHE.take();
            let outcome = search.tree(&root, &folder, &mut cache, progress).await;
            CACHE.set(cache);
            outcome?;
        }
    }
    Ok(search.report)
}

impl Search {
    fn documents(&mut self, documents: Vec<Document>) {
        for (index, document) in documents.into_iter().enumerate() {
            let (path, text) = match document {
                Document::Bare(text) => (format!("document {}", index + 1), text),
                Document::Named { path, text } => (path, text),
            };
            let admitted = |path| self.glob.as_ref().is_none_or(|glob| glob.admits(&path, &Path::root()));
            if !self.report.truncated && Path::parse(&path).map_or(true, admitted) {
                Scan::new(&self.pattern, &mut self.report, &path, None).finish(text.as_bytes());
            }
        }
    }

    async fn tree(
        &mut self,
        root: &Root,
        folder: &Path,
        cache: &mut Cache,
        progress: &Function,
    ) -> Result<()> {
        let started = Date::now() as u64;
        let admitted = |path: &Path| self.glob.as_ref().is_none_or(|glob| glob.admits(path, folder));
        let files = patiently(async || root.files_where(folder, admitted).await).await?;
        let present: HashMap<_, _> = files.iter().map(|found| (&found.path, found.stamp)).collect();
        cache.refresh(root.base(), &present, |path| {
            present.contains_key(path) || (path.starts_with(folder) && admitted(path))
        });

        let needs_batch =
            |found: &&FoundFile| found.stamp.size <= CHUNK_BYTES && cache.get(&found.path).is_none();
        let unread: Vec<&FoundFile> = files.iter().filter(needs_batch).collect();
        let contents = stream::iter(batches(&unread)).map(read_together).buffered(BATCHES_AT_ONCE);
        let mut contents = contents.flat_map(stream::iter);
        for (done, found) in files.iter().enumerate() {
            if self.report.truncated {
                break;
            }
            if done % (5 * BATCH_FILES) == 0 {
                worker::report(progress, "Searching", done, files.len());
            }
            if let Some(content) = cache.get(&found.path) {
                self.whole(&found.path, content);
            } else if found.stamp.size <= CHUNK_BYTES
                && let Some(Some(content)) = contents.next().await
            {
                self.whole(&found.path, &content);
                cache.offer(&found.path, found.stamp, content, started);
            } else if let Err(error) = self.chunked(root, &found.path).await {
                self.report.skip(&found.path.to_string(), error.message);
            }
        }
        Ok(())
    }

    fn whole(&mut self, path: &Path, content: &[u8]) {
        Scan::new(&self.pattern, &mut self.report, &path.to_string(), self.encoding).finish(content);
    }

    /// For a large file, and for one that changed after its batch was made up.
    async fn chunked(&mut self, root: &Root, path: &Path) -> Result<()> {
        let name = path.to_string();
        let (file, mut chunk) = patiently(async || {
            let file = root.file(path).await?;
            read_range(&file, 0..CHUNK_BYTES).await.map(|chunk| (file, chunk))
        })
        .await?;
        let mut scan = Scan::new(&self.pattern, &mut self.report, &name, self.encoding);
        for at in (CHUNK_BYTES..file.size() as u64).step_by(CHUNK_BYTES as usize) {
            if !scan.push(&chunk) {
                scan.stop();
                return Ok(());
            }
            chunk = read_range(&file, at..at + CHUNK_BYTES).await?;
        }
        scan.finish(&chunk);
        Ok(())
    }
}

fn batches<'a>(files: &'a [&'a FoundFile]) -> impl Iterator<Item = &'a [&'a FoundFile]> {
    let (mut count, mut bytes) = (0, 0);
    files.chunk_by(move |last, next| {
        (count, bytes) = (count + 1, bytes + last.stamp.size);
        let fits = count < BATCH_FILES && bytes + next.stamp.size <= CHUNK_BYTES;
        if !fits {
            (count, bytes) = (0, 0);
        }
        fits
    })
}

/// Each file's content, or `None` for all of them if one has changed since it was found.
async fn read_together(batch: &[&FoundFile]) -> Vec<Option<Vec<u8>>> {
    let parts: Array = batch.iter().map(|found| &found.file).collect();
    let joined = async { read_bytes(&Blob::new_with_blob_sequence(&parts)?).await }.await.ok();
    let size: u64 = batch.iter().map(|found| found.stamp.size).sum();
    let mut rest = joined.as_deref().filter(|joined| joined.len() as u64 == size);
    batch.iter().map(|found| Some(rest.as_mut()?.split_off(..found.stamp.size as usize)?.to_vec())).collect()
}
