//! The folder of automatic backups. They share their pieces, so each stores only what has changed.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::Context;
use flate2::Compression;
use flate2::read::{GzDecoder, GzEncoder};
use jiff::tz::TimeZone;

use super::{Manifest, Piece, Sink, Source};
use crate::platform::clock::Time;
use crate::platform::config::Config;
use crate::platform::create_private_folder;
use crate::platform::files::sync_folder;

/// The ends of the manifests' names. Each kind is rotated by itself.
pub const DAILY: &str = "daily.json";
pub const BEFORE_UPGRADE: &str = "before-upgrade.json";

pub(super) struct Shelf {
    pieces: PathBuf,
    scratch: PathBuf,
}

/// No older one goes until the new one has been read back whole.
pub fn add(config: &Config, kind: &str, now: Time) -> anyhow::Result<Manifest> {
    let folder = &config.backup_folder();
    let mut shelf = Shelf::at(folder);
    create_private_folder(&shelf.pieces).with_context(|| format!("cannot create {}", folder.display()))?;
    let lock = File::create(folder.join("lock"))?;
    lock.lock()?;
    // After a crash, it is still there.
    fs::remove_dir_all(&shelf.scratch).ok();
    create_private_folder(&shelf.scratch)?;
    let added = super::take(&config.data_dir, &shelf.scratch.clone(), &mut shelf, now).and_then(|manifest| {
        sync_folder(&shelf.pieces)?;
        let name = format!("{}-{kind}", now.in_zone(&TimeZone::UTC).strftime("%Y-%m-%d-%H%M%S"));
        shelf.place(&folder.join(name), &mut &*serde_json::to_vec(&manifest)?)?;
        sync_folder(folder)?;
        // One that lacks files must not push out those that still have them.
        if manifest.lost_files == 0 {
            manifests(folder, kind)?
                .iter()
                .rev()
                .skip(config.backup.keep.get())
                .try_for_each(fs::remove_file)?;
        }
        Ok(manifest)
    });
    fs::remove_dir_all(&shelf.scratch)?;
    // Also after a failure, which may have been for want of room.
    if let Err(error) = shelf.drop_unused(folder) {
        tracing::warn!("old backups' pieces were not removed: {error:#}");
    }
    added
}

/// Oldest first.
pub fn manifests(folder: &Path, kind: &str) -> io::Result<Vec<PathBuf>> {
    let mut paths = fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    paths.retain(|path| path.to_string_lossy().ends_with(kind));
    paths.sort();
    Ok(paths)
}

impl Shelf {
    pub(super) fn at(folder: &Path) -> Self {
        Self { pieces: folder.join("pieces"), scratch: folder.join("partial") }
    }

    fn place(&self, path: &Path, content: &mut dyn Read) -> anyhow::Result<()> {
        let mut partial = tempfile::NamedTempFile::new_in(&self.scratch)?;
        io::copy(content, &mut partial)?;
        partial.as_file().sync_all()?;
        Ok(partial.persist(path).map(drop)?)
    }

    fn drop_unused(&self, folder: &Path) -> anyhow::Result<()> {
        let mut used = HashSet::new();
        for path in manifests(folder, ".json")? {
            used.extend(
                Manifest::read(File::open(&path)?)
                    .with_context(|| path.display().to_string())?
                    .pieces()
                    .map(Piece::name),
            );
        }
        for entry in fs::read_dir(&self.pieces)? {
            let entry = entry?;
            if !used.contains(&*entry.file_name().to_string_lossy()) {
                fs::remove_file(entry.path())?;
            }
        }
        Ok(())
    }
}

impl Sink for Shelf {
    /// A piece that has decayed is written anew, which mends the older backups too.
    fn put(&mut self, piece: Piece, content: &mut dyn Read) -> anyhow::Result<()> {
        self.copy(piece, &mut io::sink()).or_else(|_| {
            self.place(&self.pieces.join(piece.name()), &mut GzEncoder::new(content, Compression::fast()))?;
            self.copy(piece, &mut io::sink())
        })
    }
}

impl Source for Shelf {
    fn open(&mut self, piece: Piece) -> anyhow::Result<Box<dyn Read + '_>> {
        Ok(Box::new(GzDecoder::new(File::open(self.pieces.join(piece.name()))?)))
    }
}
