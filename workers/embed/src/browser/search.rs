//! The `search` task: brings the index up to date with the files, then ranks their passages.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use chat_storage::{
    Code, Error, Folder, FoundFile, Lock, Path, Result, Root, Stamp, read_bytes, text, worker,
};
use js_sys::{Date, Function};
use serde::{Deserialize, Serialize};

use super::encoder::{Encoder, dot};
use crate::index::{SHARDS, Shard, fingerprint, shard_of};
use crate::passages::{self, Passage};

const MAX_LIMIT: usize = 100;
/// About two thousand pages. Larger files are logs and dumps, which would take the model hours.
const MAX_FILE_BYTES: u64 = 5 * 1024 * 1024;
const MAX_SKIPPED_LISTED: usize = 20;
/// Unsaved work is stored this often, so a search that was stopped resumes.
const CHECKPOINT_MS: f64 = 3_000.0;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Args {
    query: String,
    #[serde(default)]
    root: String,
    limit: Option<usize>,
}

pub struct Query {
    text: String,
    folder: Path,
    limit: usize,
}

impl Args {
    pub fn validate(self) -> Result<Query> {
        let limit = self.limit.unwrap_or(10);
        if self.query.trim().is_empty() {
            return Err(Error::invalid("`query` is empty: say what to look for."));
        }
        if !(1..=MAX_LIMIT).contains(&limit) {
            return Err(Error::invalid(format!("`limit` must be from 1 to {MAX_LIMIT}.")));
        }
        Ok(Query { text: self.query, folder: Path::parse(&self.root)?, limit })
    }
}

#[derive(Default, Serialize)]
pub struct Output {
    passages: Vec<Found>,
    index: Counts,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    skipped: Vec<Skipped>,
}

#[derive(Serialize)]
struct Found {
    path: Path,
    line: usize,
    text: String,
    score: f32,
}

#[derive(Default, Serialize)]
struct Counts {
    files: usize,
    passages: usize,
    /// Passages that this search had to run through the model.
    embedded: usize,
    skipped: usize,
}

#[derive(Serialize)]
struct Skipped {
    path: String,
    reason: String,
}

struct Hit<'a> {
    file: &'a FoundFile,
    passage: u64,
    score: f32,
}

/// A shard in use, and where it goes back to.
struct OpenShard<'a> {
    folder: &'a Folder,
    name: String,
    model: &'a str,
    content: Shard,
    changed: bool,
    saved_at: f64,
}

impl<'a> OpenShard<'a> {
    async fn read(folder: &'a Folder, number: usize, model: &'a str) -> Result<Self> {
        let name = format!("shard-{number}");
        let content = match folder.file(&name).await? {
            // Reading fails if another tab replaces the shard just then; that only costs a rebuild.
            Some(file) => Shard::decode(&read_bytes(&file).await.unwrap_or_default(), model),
            None => Shard::default(),
        };
        Ok(Self { folder, name, model, content, changed: false, saved_at: Date::now() })
    }

    async fn save(&mut self) -> Result<()> {
        if std::mem::take(&mut self.changed) {
            // The last tab to write wins. Entries carry their own stamps, so that loses work, never truth.
            let _lock = Lock::acquire("index").await?;
            self.folder.write(&self.name, &self.content.encode(self.model)).await?;
        }
        self.saved_at = Date::now();
        Ok(())
    }
}

pub struct Search<'a> {
    pub encoder: &'a Encoder,
    /// Names the weights, since vectors of different weights must not be compared.
    pub model: &'a str,
    pub progress: &'a Function,
}

impl Search<'_> {
    pub async fn run(&self, root: &Root, query: Query) -> Result<Output> {
        let files = root.files(&query.folder).await?;
        let mut output = Output::default();
        let Some(folder) = root.private_folder("index", !files.is_empty()).await? else {
            return Ok(output);
        };
        let mut by_shard = vec![BTreeMap::new(); SHARDS];
        for file in &files {
            let path = file.path.to_string();
            by_shard[shard_of(&path)].insert(path, file);
        }
        let twinned = shared_stamps(&files);
        let wanted = self.encoder.embed(&query.text)?.vector;
        let scope = format!("{}/", query.folder.to_string().trim_end_matches('/'));
        let mut hits = Vec::new();
        let mut done = 0;

        for (number, present) in by_shard.into_iter().enumerate() {
            let mut shard = OpenShard::read(&folder, number, self.model).await?;
            let known = shard.content.files.len();
            shard.content.files.retain(|path, _| !path.starts_with(&scope) || present.contains_key(path));
            shard.changed = shard.content.files.len() < known;
            for (path, file) in present {
                let trusted =
                    (file.stamp.is_settled() && !twinned.contains(&file.stamp)).then_some(file.stamp);
                if trusted.is_none() || shard.content.files.get(&path).is_none_or(|it| it.stamp != trusted) {
                    let place = (done, files.len());
                    output.index.embedded += self.update(&mut shard, file, trusted, place).await?;
                }
                done += 1;
                let indexed = &shard.content.files[&path];
                if let Some(reason) = indexed.unreadable.clone() {
                    output.skipped.push(Skipped { path, reason });
                    continue;
                }
                output.index.files += 1;
                output.index.passages += indexed.vectors.len();
                let scored = indexed.vectors.iter().map(|(&passage, vector)| (passage, dot(vector, &wanted)));
                hits.extend(scored.map(|(passage, score)| Hit { file, passage, score }));
            }
            shard.save().await?;
            hits.sort_by(|left, right| right.score.total_cmp(&left.score));
            hits.truncate(query.limit);
        }

        output.passages = self.quote(&hits).await;
        output.index.skipped = output.skipped.len();
        output.skipped.sort_by(|left, right| left.path.cmp(&right.path));
        output.skipped.truncate(MAX_SKIPPED_LISTED);
        Ok(output)
    }

    /// Embeds the passages of `file` that the shard lacks, and returns how many those were.
    async fn update(
        &self,
        shard: &mut OpenShard<'_>,
        file: &FoundFile,
        trusted: Option<Stamp>,
        (files_done, files): (usize, usize),
    ) -> Result<usize> {
        let path = file.path.to_string();
        let document = read_document(file).await;
        let passages = self.split(document.as_deref().unwrap_or_default());
        let mut missing: BTreeMap<_, _> = passages.iter().map(|it| (fingerprint(it.text), it.text)).collect();

        let indexed = shard.content.files.entry(path.clone()).or_default();
        let before = (indexed.stamp.take(), indexed.vectors.len());
        indexed.unreadable = document.as_ref().err().map(|error| error.message.clone());
        indexed.vectors.retain(|passage, _| missing.remove(passage).is_some());

        let message = format!("Indexing {path}");
        for (count, (&passage, text)) in missing.iter().enumerate() {
            // In hundredths of a file, so that the bar moves within a long one.
            worker::report(
                self.progress,
                &message,
                files_done * 100 + count * 100 / missing.len(),
                files * 100,
            );
            let vector = self.encoder.embed(text)?.vector;
            shard.content.files.entry(path.clone()).or_default().vectors.insert(passage, vector);
            shard.changed = true;
            if Date::now() - shard.saved_at > CHECKPOINT_MS {
                shard.save().await?;
            }
        }

        let may_pass =
            document.as_ref().is_err_and(|error| !matches!(error.code, Code::NotText | Code::TooLarge));
        let indexed = shard.content.files.entry(path).or_default();
        indexed.stamp = trusted.filter(|_| !may_pass);
        shard.changed |= before != (indexed.stamp, indexed.vectors.len());
        Ok(missing.len())
    }

    /// Reads the hits' text from their files, each file once. One that changed meanwhile is left out.
    async fn quote(&self, hits: &[Hit<'_>]) -> Vec<Found> {
        let mut found = Vec::new();
        let mut seen = BTreeSet::new();
        for Hit { file, .. } in hits.iter().filter(|hit| seen.insert(hit.file.path.to_string())) {
            let document = read_document(file).await.unwrap_or_default();
            let passages = self.split(&document);
            for hit in hits.iter().filter(|hit| hit.file.path == file.path) {
                let passage = passages.iter().find(|passage| fingerprint(passage.text) == hit.passage);
                found.extend(passage.map(|&Passage { line, text }| Found {
                    path: file.path.clone(),
                    line,
                    text: text.to_owned(),
                    score: hit.score,
                }));
            }
        }
        found.sort_by(|left, right| right.score.total_cmp(&left.score));
        found
    }

    fn split<'d>(&self, document: &'d str) -> Vec<Passage<'d>> {
        passages::split(document, &|text| self.encoder.tokenizer.count(text, passages::MAX_TOKENS))
    }
}

/// A file keeps its stamp when it moves, so one of these would not show that its file replaced another.
fn shared_stamps(files: &[FoundFile]) -> HashSet<Stamp> {
    let mut seen = HashSet::new();
    files.iter().map(|file| file.stamp).filter(|&stamp| !seen.insert(stamp)).collect()
}

/// A file's text, with every kind of line end as `\n`.
async fn read_document(file: &FoundFile) -> Result<String> {
    if file.stamp.size > MAX_FILE_BYTES {
        return Err(Error::new(Code::TooLarge, "It is over 5 MB. Use grep for it."));
    }
    let bytes = read_bytes(&file.file).await?;
    Ok(text::decode(&bytes, None)?.text.replace("\r\n", "\n").replace('\r', "\n"))
}
