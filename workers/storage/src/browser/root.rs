//! The folder that the tools are confined to. Looking creates nothing: a root that does not exist is empty.

use futures_util::{StreamExt, TryStreamExt, stream};
use web_sys::File;

use super::folder::PRIVATE;
use crate::{Code, Entry, Error, Folder, Path, Result, Stamp};

/// Each OPFS call is a round trip to another process, so many are kept under way.
const CALLS_AT_ONCE: usize = 512;

pub struct Root {
    top: Folder,
    base: Path,
}

pub struct FoundFile {
    pub path: Path,
    pub file: File,
    pub stamp: Stamp,
}

impl Root {
    pub async fn open(base: &str) -> Result<Self> {
        Ok(Self { base: Path::parse(base)?, top: Folder::top().await? })
    }

    /// Where the root is in OPFS.
    pub fn base(&self) -> &Path {
        &self.base
    }

    pub async fn folder(&self, path: &Path, create: bool) -> Result<Option<Folder>> {
        self.confine(path)?;
        self.top.descend(&[self.base.names(), path.names()].concat(), create).await
    }

    pub async fn entry(&self, path: &Path) -> Result<Option<Entry>> {
        self.confine(path)?;
        match (self.folder(&path.parent(), false).await?, path.name()) {
            (Some(parent), Some(name)) => parent.entry(name).await,
            (folder, _) => Ok(folder.map(Entry::Folder)),
        }
    }

    pub async fn file(&self, path: &Path) -> Result<File> {
        let file = match self.entry(path).await? {
            Some(Entry::Folder(_)) => return Err(Error::invalid("This is a folder, not a file.").at(path)),
            Some(entry) => entry.file().await?,
            None => None,
        };
        file.ok_or_else(|| Error::not_found().at(path))
    }

    /// What a listing of `path` starts from: a folder's content, or one file.
    pub async fn content(&self, path: &Path) -> Result<Vec<(Path, Entry)>> {
        match self.entry(path).await? {
            Some(Entry::Folder(folder)) => self.children(path, &folder).await,
            Some(file) => Ok(vec![(path.clone(), file)]),
            None if path.name().is_none() => Ok(Vec::new()),
            None => Err(Error::not_found().at(path)),
        }
    }

    /// The entries of `folder`, which is at `path`, in order.
    pub async fn children(&self, path: &Path, folder: &Folder) -> Result<Vec<(Path, Entry)>> {
        let entries = folder.entries().await?.into_iter().map(|(name, entry)| (path.join(&name), entry));
        Ok(entries.filter(|(path, _)| self.confine(path).is_ok()).collect())
    }

    /// Every file at or under `path`, in order.
    pub async fn files(&self, path: &Path) -> Result<Vec<FoundFile>> {
        self.files_where(path, |_| true).await
    }

    pub async fn files_where(&self, path: &Path, wanted: impl Fn(&Path) -> bool) -> Result<Vec<FoundFile>> {
        let mut found = Vec::new();
        let mut level = self.content(path).await?;
        while !level.is_empty() {
            let visits = level.into_iter().map(async |(path, entry)| match &entry {
                Entry::Folder(folder) => Ok::<_, Error>((None, self.children(&path, folder).await?)),
                Entry::File(_) => {
                    let file =
                        if wanted(&path) { entry.file().await.map_err(|e| e.at(&path))? } else { None };
                    Ok((file.map(|file| FoundFile { path, stamp: Stamp::of(&file), file }), Vec::new()))
                }
            });
            let mut visits = stream::iter(visits).buffer_unordered(CALLS_AT_ONCE);
            level = Vec::new();
            while let Some((file, children)) = visits.try_next().await? {
                found.extend(file);
                level.extend(children);
            }
        }
        found.sort_unstable_by(|a, b| a.path.cmp(&b.path));
        Ok(found)
    }

    /// A folder for our own data about this root, outside of it.
    pub async fn private_folder(&self, name: &str, create: bool) -> Result<Option<Folder>> {
        let key = String::from(js_sys::encode_uri_component(&self.base.to_string()));
        self.top.descend(&[PRIVATE[0], PRIVATE[1], name, &key], create).await
    }

    /// A root at the top of OPFS would otherwise reach our own data.
    fn confine(&self, path: &Path) -> Result<()> {
        match self.base.names().iter().chain(path.names()).next() {
            Some(name) if name == PRIVATE[0] => {
                Err(Error::new(Code::OutsideRoot, "This folder holds the assistant's own data.").at(path))
            }
            _ => Ok(()),
        }
    }
}
