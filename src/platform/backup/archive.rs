//! A backup as one zip file.

use std::collections::HashSet;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use anyhow::{Context, ensure};
use zip::write::SimpleFileOptions;
use zip::{ZipArchive, ZipWriter};

use super::{Manifest, Piece, Sink, Source};
use crate::platform::clock::Time;
use crate::platform::files::sync_folder;

const MANIFEST: &str = "manifest.json";

struct Writer {
    zip: ZipWriter<File>,
    written: HashSet<Piece>,
}

/// The file appears only once it has been read back whole.
pub fn write(data: &Path, path: &Path, now: Time) -> anyhow::Result<Manifest> {
    ensure!(!path.exists(), "{} exists already", path.display());
    let folder = std::path::absolute(path)?.with_file_name("");
    let partial = tempfile::NamedTempFile::new_in(&folder)
        .with_context(|| format!("cannot write in {}", folder.display()))?;
    let scratch =
        tempfile::tempdir_in(data).with_context(|| format!("cannot write in {}", data.display()))?;
    let mut writer = Writer { zip: ZipWriter::new(partial.reopen()?), written: HashSet::new() };
    let manifest = super::take(data, scratch.path(), &mut writer, now)?;
    writer.zip.start_file(MANIFEST, SimpleFileOptions::default())?;
    io::Write::write_all(&mut writer.zip, &serde_json::to_vec(&manifest)?)?;
    writer.zip.finish()?.sync_all()?;
    let (manifest, mut archive) = open(partial.path())?;
    manifest.pieces().try_for_each(|piece| archive.copy(piece, &mut io::sink()))?;
    partial.persist_noclobber(path)?;
    Ok(sync_folder(&folder).map(|()| manifest)?)
}

pub(super) fn open(path: &Path) -> anyhow::Result<(Manifest, ZipArchive<File>)> {
    let mut archive = ZipArchive::new(File::open(path)?).context("it is not a whole archive")?;
    let manifest = Manifest::read(archive.by_name(MANIFEST).context("it is not a backup of helpdesk")?)?;
    Ok((manifest, archive))
}

impl Sink for Writer {
    fn put(&mut self, piece: Piece, content: &mut dyn Read) -> anyhow::Result<()> {
        if self.written.insert(piece) {
            self.zip.start_file(piece.name(), SimpleFileOptions::default().compression_level(Some(1)))?;
            io::copy(content, &mut self.zip)?;
        }
        Ok(())
    }
}

impl Source for ZipArchive<File> {
    fn open(&mut self, piece: Piece) -> anyhow::Result<Box<dyn Read + '_>> {
        Ok(Box::new(self.by_name(&piece.name())?))
    }
}
