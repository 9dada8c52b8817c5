//! One OPFS folder. The `opfs` crate has no file times, moves or sync access handles, and does not
//! give out the handles that it finds, so whatever leads to those goes through `web-sys`.

use futures_util::TryStreamExt;
use js_sys::{IteratorNext, Promise};
use opfs::{DirectoryHandle as _, FileSystemRemoveOptions};
use unicode_normalization::UnicodeNormalization;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::{
    Blob, File, FileSystemDirectoryHandle, FileSystemFileHandle, FileSystemGetDirectoryOptions,
    FileSystemGetFileOptions, FileSystemHandle, FileSystemHandleKind, FileSystemReadWriteOptions,
    FileSystemSyncAccessHandle,
};

use crate::{Code, Error, Result, read_range};

/// The top-level folder that holds our own data. Its subfolder names the version of the layout.
pub(super) const PRIVATE: [&str; 2] = [".chat-overlay", "v1"];
/// Chromium lists the scratch file of a write that is under way. Our listings leave it out.
pub const SCRATCH_SUFFIX: &str = ".crswap";
const COPY_BYTES: u64 = 4 << 20;

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(catch, js_namespace = ["navigator", "storage"], js_name = getDirectory)]
    async fn get_directory() -> std::result::Result<JsValue, JsValue>;

    type Movable;
    #[wasm_bindgen(catch, method, js_name = move)]
    async fn move_to(
        this: &Movable,
        folder: &FileSystemDirectoryHandle,
        name: &str,
    ) -> std::result::Result<JsValue, JsValue>;
}

#[derive(Clone)]
pub struct Folder(FileSystemDirectoryHandle);

#[derive(Clone)]
pub enum Entry {
    File(FileSystemFileHandle),
    Folder(Folder),
}

#[derive(Clone, Copy)]
pub enum Content<'a> {
    Bytes(&'a [u8]),
    /// Copied in pieces, so it may be of any size.
    Blob(&'a Blob),
}

impl Entry {
    pub fn name(&self) -> String {
        match self {
            Self::File(handle) => handle.name(),
            Self::Folder(folder) => folder.0.name(),
        }
    }

    /// A snapshot of the file. `None` for a folder, and for a file that has gone since it was found.
    pub async fn file(&self) -> Result<Option<File>> {
        match self {
            Self::File(handle) => if_present(handle.get_file()).await,
            Self::Folder(_) => Ok(None),
        }
    }
}

impl Folder {
    pub(super) async fn top() -> Result<Self> {
        let handle = get_directory().await.map_err(|_| {
            Error::new(Code::OpfsUnavailable, "This browser gives the page no private file system (OPFS).")
        })?;
        Ok(Self(handle.unchecked_into()))
    }

    /// A folder for our own data that all roots of the origin share.
    pub async fn shared(name: &str, create: bool) -> Result<Option<Self>> {
        Self::top().await?.descend(&[PRIVATE[0], PRIVATE[1], name], create).await
    }

    pub async fn descend(&self, names: &[impl AsRef<str>], create: bool) -> Result<Option<Self>> {
        let mut folder = self.clone();
        for name in names {
            let name = folder.spelling(name.as_ref()).await?;
            let options = FileSystemGetDirectoryOptions::new();
            options.set_create(create);
            match if_present(folder.0.get_directory_handle_with_options(&name, &options)).await {
                Ok(Some(handle)) => folder = Self(handle),
                Ok(None) => return Ok(None),
                Err(error) if error.code == Code::Conflict && !create => return Ok(None),
                Err(error) => return Err(error),
            }
        }
        Ok(Some(folder))
    }

    pub async fn entry(&self, name: &str) -> Result<Option<Entry>> {
        let name = self.spelling(name).await?;
        match if_present(self.0.get_file_handle(&name)).await {
            Err(error) if error.code == Code::Conflict => {
                Ok(self.descend(&[name], false).await?.map(Entry::Folder))
            }
            found => Ok(found?.map(Entry::File)),
        }
    }

    pub async fn file(&self, name: &str) -> Result<Option<File>> {
        match self.entry(name).await? {
            Some(entry) => entry.file().await,
            None => Ok(None),
        }
    }

    /// Sorted by name. A folder that has gone since it was found is empty.
    pub async fn entries(&self) -> Result<Vec<(String, Entry)>> {
        let iterator = self.0.values();
        let mut entries = Vec::new();
        while let Some(next) = if_present::<IteratorNext>(iterator.next()?.unchecked_into()).await?
            && !next.done()
        {
            let handle: FileSystemHandle = next.value().unchecked_into();
            let name = handle.name();
            match handle.kind() {
                FileSystemHandleKind::Directory => {
                    entries.push((name, Entry::Folder(Self(handle.unchecked_into()))))
                }
                _ if name.ends_with(SCRATCH_SUFFIX) => {}
                _ => entries.push((name, Entry::File(handle.unchecked_into()))),
            }
        }
        entries.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        Ok(entries)
    }

    pub async fn names(&self) -> Result<Vec<String>> {
        let folder = self.portable();
        Ok(folder.entries().await?.map_ok(|(name, _)| name).try_collect().await?)
    }

    /// Replaces or creates the file, all or nothing.
    pub async fn write(&self, name: &str, bytes: &[u8]) -> Result<()> {
        self.replace(name, Content::Bytes(bytes)).await
    }

    pub async fn write_blob(&self, name: &str, blob: &Blob) -> Result<()> {
        self.replace(name, Content::Blob(blob)).await
    }

    /// What a write of `name` leaves behind if its worker dies.
    pub fn staged_name(name: &str) -> String {
        format!("{name}.staged")
    }

    async fn replace(&self, name: &str, content: Content<'_>) -> Result<()> {
        let staged = self.stage(&Self::staged_name(name), content).await?;
        self.adopt(&staged, name).await
    }

    /// Fills a file that nobody reads yet. On failure it is removed.
    pub async fn stage(&self, name: &str, content: Content<'_>) -> Result<FileSystemFileHandle> {
        let options = FileSystemGetFileOptions::new();
        options.set_create(true);
        let handle: FileSystemFileHandle =
            JsFuture::from(self.0.get_file_handle_with_options(name, &options)).await?.unchecked_into();
        let access: FileSystemSyncAccessHandle =
            JsFuture::from(handle.create_sync_access_handle()).await?.unchecked_into();
        let filled = fill(&access, content).await;
        access.close();
        if let Err(error) = filled {
            self.remove(name).await?;
            return Err(error);
        }
        Ok(handle)
    }

    /// Moves `file` here in one step, over any file of that name.
    pub async fn adopt(&self, file: &FileSystemFileHandle, name: &str) -> Result<()> {
        file.unchecked_ref::<Movable>().move_to(&self.0, name).await?;
        Ok(())
    }

    /// Removes a file, or a folder with all in it. It need not exist.
    pub async fn remove(&self, name: &str) -> Result<()> {
        let options = FileSystemRemoveOptions { recursive: true };
        match self.portable().remove_entry_with_options(name, &options).await.map_err(Error::from) {
            Err(error) if error.code != Code::NotFound => Err(error),
            _ => Ok(()),
        }
    }

    /// Fails if the folder is not empty.
    pub async fn remove_empty(&self, name: &str) -> Result<()> {
        Ok(self.portable().remove_entry(name).await?)
    }

    /// `name` as this folder spells it: names from macOS have their accents as separate characters.
    async fn spelling(&self, name: &str) -> Result<String> {
        if name.nfc().eq(name.nfd()) {
            return Ok(name.to_owned());
        }
        let alike = self.names().await?.into_iter().filter(|stored| stored.nfd().eq(name.nfd()));
        Ok(alike.max_by_key(|stored| stored == name).unwrap_or_else(|| name.to_owned()))
    }

    fn portable(&self) -> opfs::web::DirectoryHandle {
        self.0.clone().into()
    }
}

async fn fill(access: &FileSystemSyncAccessHandle, content: Content<'_>) -> Result<()> {
    let write = |bytes: &[u8], at: u64| {
        let options = FileSystemReadWriteOptions::new();
        options.set_at(at as f64);
        // At the quota a write may return a short or absurd count, and not throw.
        let written = access.write_with_u8_array_and_options(bytes, &options)?;
        if written == bytes.len() as f64 { Ok(()) } else { Err(Error::storage_full()) }
    };
    access.truncate_with_u32(0)?;
    match content {
        Content::Bytes(bytes) => write(bytes, 0)?,
        Content::Blob(blob) => {
            for at in (0..blob.size() as u64).step_by(COPY_BYTES as usize) {
                write(&read_range(blob, at..at + COPY_BYTES).await?, at)?;
            }
        }
    }
    Ok(access.flush()?)
}

async fn if_present<T: JsCast>(promise: Promise) -> Result<Option<T>> {
    match JsFuture::from(promise).await.map_err(Error::from) {
        Ok(value) => Ok(Some(value.unchecked_into())),
        Err(error) if error.code == Code::NotFound => Ok(None),
        Err(error) => Err(error),
    }
}
