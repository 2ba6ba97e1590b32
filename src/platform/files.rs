//! Attachments and originals, each kept once under the hash of its content.
//!
//! A small file lives in the database, where it costs no sync of its own. A large one is written to the
//! data folder and synced before the row that names it commits, so a row never lacks its bytes.

use std::borrow::Cow;
use std::fs::{self, File};
use std::io::{Cursor, Write};
use std::path::{Path, PathBuf};

use tokio::io::AsyncReadExt;
use tokio_util::either::Either;

use super::error::{Error, Result};
use super::id::FileId;
use super::secret::{Hash, sha256};
use super::store::{Store, Tx};

const MAX_BYTES_IN_DATABASE: usize = 128 * 1024;

pub struct Files {
    folder: PathBuf,
}

/// A file that is hashed and, if large, on disk: all that must not happen inside a transaction.
pub struct Staged<'a> {
    pub hash: Hash,
    pub size: usize,
    small_content: Option<Cow<'a, [u8]>>,
    path: PathBuf,
}

impl Files {
    pub(super) fn new(folder: PathBuf) -> Self {
        Self { folder }
    }

    pub fn stage<'a>(&self, content: &'a [u8]) -> Result<Staged<'a>> {
        let (hash, size) = (sha256(content), content.len());
        let small_content = (size <= MAX_BYTES_IN_DATABASE).then_some(Cow::Borrowed(content));
        if small_content.is_none() {
            self.write_durably(&hash, content)?;
        }
        Ok(Staged { hash, size, small_content, path: self.path(&hash) })
    }

    pub async fn read(&self, store: &Store, id: FileId) -> Result<Vec<u8>> {
        let mut content = Vec::new();
        self.open(store, id).await?.read_to_end(&mut content).await?;
        Ok(content)
    }

    pub async fn open(&self, store: &Store, id: FileId) -> Result<Either<Cursor<Vec<u8>>, tokio::fs::File>> {
        let sql = "SELECT hash, content FROM files WHERE id = ?";
        let found =
            store.read(|tx| tx.first(sql, [id], |row| <(Hash, Option<Vec<u8>>)>::try_from(row))).await?;
        match found {
            Some((_, Some(content))) => Ok(Either::Left(Cursor::new(content))),
            Some((hash, None)) => Ok(Either::Right(tokio::fs::File::open(self.path(&hash)).await?)),
            None => Err(Error::not_found("File", "Check the link.")),
        }
    }

    /// For files that were not kept after all.
    pub async fn unstage(&self, store: &Store, staged: &[&Staged<'_>]) -> Result<()> {
        for file in staged.iter().filter(|file| file.small_content.is_none()) {
            store.write(|tx| self.remove_if_unnamed(tx, &file.hash)).await?;
        }
        Ok(())
    }

    /// Takes a file off the disk, unless a row names it. The write lock keeps one from being added meanwhile.
    pub fn remove_if_unnamed(&self, tx: &Tx, hash: &Hash) -> Result<()> {
        let is_named: bool = tx.value("SELECT EXISTS (SELECT 1 FROM files WHERE hash = ?)", [hash])?;
        if !is_named && fs::exists(self.path(hash))? {
            fs::remove_file(self.path(hash))?;
        }
        Ok(())
    }

    pub(super) fn path(&self, hash: &Hash) -> PathBuf {
        self.shard(hash).join(hex::encode(hash))
    }

    fn write_durably(&self, hash: &Hash, content: &[u8]) -> std::io::Result<()> {
        let (shard, path) = (self.shard(hash), self.path(hash));
        if !fs::exists(&path)? {
            super::create_private_folder(&shard)?;
            let mut partial = tempfile::NamedTempFile::new_in(&shard)?;
            partial.write_all(content)?;
            partial.as_file().sync_all()?;
            partial.persist(&path)?;
        }
        // The shard, the files folder and the data folder may each have gained an entry.
        shard.ancestors().take(3).try_for_each(sync_folder)
    }

    fn shard(&self, hash: &Hash) -> PathBuf {
        self.folder.join(hex::encode(&hash[..1]))
    }
}

impl Staged<'_> {
    pub fn into_owned(self) -> Staged<'static> {
        Staged {
            small_content: self.small_content.map(|content| content.into_owned().into()),
            hash: self.hash,
            size: self.size,
            path: self.path,
        }
    }

    pub fn keep(&self, tx: &Tx) -> Result<FileId> {
        if let Some(id) = tx.first("SELECT id FROM files WHERE hash = ?", [self.hash], |row| row.get(0))? {
            return Ok(id);
        }
        // An erasure may have removed the same content since it was staged.
        if self.small_content.is_none() && !fs::exists(&self.path)? {
            return Err(Error::busy());
        }
        let sql = "INSERT INTO files (hash, size, content) VALUES (?, ?, ?)";
        tx.insert(sql, (self.hash, self.size as i64, self.small_content.as_deref())).map(FileId)
    }
}

pub(super) fn sync_folder(folder: &Path) -> std::io::Result<()> {
    File::open(folder)?.sync_all()
}
