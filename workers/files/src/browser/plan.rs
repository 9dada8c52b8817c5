//! Turns a request into a change that is known to be allowed. Nothing is written here.

use chat_storage::text::Format;
use chat_storage::worker::{Caller, Request};
use chat_storage::{
    Code, Entry, Error, Path, Result, Root, SCRATCH_SUFFIX, Stamp, check_whole_size, read_whole, text,
};
use serde::{Deserialize, Serialize};
use web_sys::{Blob, File};

use super::name_of;
use crate::diff::Diff;
use crate::edit::Document;
use crate::retention;
use crate::version::Seen;

pub struct Plan {
    pub summary: Summary,
    pub step: Step,
}

/// What a person is shown of a change, before and after.
#[derive(Serialize, Deserialize)]
pub struct Summary {
    pub action: Action,
    /// For a move, where to.
    pub path: Path,
    pub from: Option<Path>,
    pub diff: Option<Diff>,
    /// For the removal of a folder, the files in it.
    pub files: Option<usize>,
    /// The size of what is replaced or removed.
    pub bytes: u64,
    pub undoable: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    Create,
    Change,
    Move,
    Remove,
}

pub enum Step {
    WriteText {
        before: Option<File>,
        bytes: Vec<u8>,
        seen: Seen,
        written: usize,
        replacements: Option<usize>,
    },
    WriteBlob {
        before: Option<File>,
        blob: Blob,
    },
    Move(Entry),
    Remove(Entry),
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct WriteArgs {
    path: String,
    text: String,
    version: Option<String>,
    encoding: Option<String>,
    #[serde(default)]
    append: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct EditArgs {
    path: String,
    old_text: String,
    new_text: String,
    version: Option<String>,
    encoding: Option<String>,
    #[serde(default)]
    replace_all: bool,
}

#[derive(Deserialize)]
struct ImportArgs {
    path: String,
    #[serde(default)]
    overwrite: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct MoveArgs {
    from: String,
    to: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct RemoveArgs {
    path: String,
    #[serde(default)]
    recursive: bool,
}

/// A file that is about to be written, as it is now.
struct Target {
    path: Path,
    file: Option<File>,
}

impl Plan {
    pub async fn make(root: &Root, op: &str, request: &Request, blob: Option<&Blob>) -> Result<Self> {
        match (op, blob) {
            ("write_text", _) => {
                let args: WriteArgs = request.args()?;
                let target = Target::find(root, &args.path).await?;
                write(&target, args, request.caller).await.map_err(|error| error.at(&target.path))
            }
            ("edit_text", _) => {
                let args: EditArgs = request.args()?;
                let target = Target::find(root, &args.path).await?;
                edit(&target, args).await.map_err(|error| error.at(&target.path))
            }
            ("write", Some(blob)) => import(root, request.args()?, blob).await,
            ("move", _) => relocate(root, request.args()?).await,
            ("remove", _) => remove(root, request.args()?).await,
            _ => Err(Error::invalid(format!("There is no file operation named {op}."))),
        }
    }
}

impl Summary {
    fn new(action: Action, path: &Path, bytes: u64) -> Self {
        let undoable = bytes <= retention::MAX_BYTES;
        Self { action, path: path.clone(), from: None, diff: None, files: None, bytes, undoable }
    }
}

impl Target {
    async fn find(root: &Root, path: &str) -> Result<Self> {
        let path = destination(path)?;
        match root.file(&path).await {
            Err(error) if error.code == Code::NotFound => Ok(Self { path, file: None }),
            file => Ok(Self { path, file: Some(file?) }),
        }
    }

    /// The content, and how much of it the holder of `version` has seen.
    async fn read(&self, version: Option<&str>) -> Result<(Vec<u8>, Seen)> {
        let Some(file) = &self.file else { return Ok((Vec::new(), Seen::by(version, None)?)) };
        let content = read_whole(file).await?;
        let seen = Seen::by(version, Some((&content, Stamp::of(file))))?;
        Ok((content, seen))
    }

    fn summary(&self, diff: Option<Diff>) -> Summary {
        let (action, bytes) =
            self.file.as_ref().map_or((Action::Create, 0), |file| (Action::Change, file.size() as u64));
        Summary { diff, ..Summary::new(action, &self.path, bytes) }
    }
}

async fn write(target: &Target, args: WriteArgs, caller: Caller) -> Result<Plan> {
    let encoding = text::encoding(args.encoding.as_deref())?;
    let (content, seen) = target.read(args.version.as_deref()).await?;
    if !args.append {
        seen.allow_replacing(caller == Caller::Model)?;
    }
    // A write that builds on the file keeps its style; a blind one is stored as it was given.
    let blind = !args.append && seen == Seen::Nothing;
    let document = if blind { Document::empty(encoding) } else { Document::open(&content, encoding)? };
    let text = if args.append { document.appended(&args.text) } else { document.replaced(&args.text) };
    let before =
        if blind { text::decode(&content, encoding).ok().map(|old| old.text) } else { Some(document.text) };
    let bytes = encode(&document.format, &text)?;
    let (written, seen) =
        if args.append { (bytes.len() - content.len(), seen) } else { (bytes.len(), Seen::All) };
    Ok(Plan {
        summary: target.summary(before.map(|before| Diff::between(&before, &text))),
        step: Step::WriteText { before: target.file.clone(), bytes, seen, written, replacements: None },
    })
}

async fn edit(target: &Target, args: EditArgs) -> Result<Plan> {
    target.file.as_ref().ok_or_else(Error::not_found)?;
    let (content, seen) = target.read(args.version.as_deref()).await?;
    let document = Document::open(&content, text::encoding(args.encoding.as_deref())?)?;
    let (text, count) = document.edited(&args.old_text, &args.new_text, args.replace_all)?;
    let bytes = encode(&document.format, &text)?;
    Ok(Plan {
        summary: target.summary(Some(Diff::between(&document.text, &text))),
        step: Step::WriteText {
            before: target.file.clone(),
            written: bytes.len(),
            bytes,
            seen,
            replacements: Some(count),
        },
    })
}

/// Undo and the next edit read the file whole, so it must not outgrow that.
fn encode(format: &Format, text: &str) -> Result<Vec<u8>> {
    let bytes = format.encode(text)?;
    check_whole_size(bytes.len() as u64).map(|()| bytes)
}

async fn import(root: &Root, args: ImportArgs, blob: &Blob) -> Result<Plan> {
    let target = Target::find(root, &args.path).await?;
    if target.file.is_some() && !args.overwrite {
        return Err(taken(&target.path));
    }
    Ok(Plan {
        summary: target.summary(None),
        step: Step::WriteBlob { before: target.file, blob: blob.clone() },
    })
}

async fn relocate(root: &Root, args: MoveArgs) -> Result<Plan> {
    let (from, to) = (Path::parse(&args.from)?, destination(&args.to)?);
    let entry = existing(root, &from).await?;
    vacant(root, &to).await?;
    if to.is_inside(&from) {
        return Err(Error::invalid(format!("{from} cannot move into itself.")));
    }
    Ok(Plan {
        summary: Summary { from: Some(from), ..Summary::new(Action::Move, &to, 0) },
        step: Step::Move(entry),
    })
}

async fn remove(root: &Root, args: RemoveArgs) -> Result<Plan> {
    let path = Path::parse(&args.path)?;
    let entry = existing(root, &path).await?;
    let is_folder = matches!(entry, Entry::Folder(_));
    if is_folder && !args.recursive && !root.content(&path).await?.is_empty() {
        return Err(Error::invalid("The folder is not empty. To remove all in it, set `recursive`.").at(path));
    }
    let files = root.files(&path).await?;
    let summary = Summary::new(Action::Remove, &path, files.iter().map(|found| found.stamp.size).sum());
    Ok(Plan {
        summary: Summary { files: is_folder.then_some(files.len()), ..summary },
        step: Step::Remove(entry),
    })
}

fn destination(path: &str) -> Result<Path> {
    let path = Path::parse(path)?;
    if name_of(&path)?.ends_with(SCRATCH_SUFFIX) {
        return Err(Error::invalid(format!(
            "Browsers keep names that end in {SCRATCH_SUFFIX} for themselves."
        ))
        .at(&path));
    }
    Ok(path)
}

pub async fn existing(root: &Root, path: &Path) -> Result<Entry> {
    name_of(path)?;
    root.entry(path).await?.ok_or_else(|| Error::not_found().at(path))
}

async fn vacant(root: &Root, path: &Path) -> Result<()> {
    name_of(path)?;
    root.entry(path).await?.map_or(Ok(()), |_| Err(taken(path)))
}

pub fn taken(path: &Path) -> Error {
    Error::new(Code::Conflict, "Something of this name exists already.").at(path)
}
