//! Putting a backup in place. It is unpacked and checked beside the present data, which is then moved aside and never deleted.

use std::fs::{self, File, OpenOptions};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use anyhow::Context;

use super::shelf::Shelf;
use super::{Manifest, Piece, Source, archive};
use crate::platform::files::{Files, sync_folder};
use crate::platform::{DATABASE, FILES, INDEX, KEY_FILE, create_private_folder};

/// Returns where the data that it replaced is now. The caller keeps the server from starting meanwhile.
pub fn restore(backup: &Path, data: &Path) -> anyhow::Result<(Manifest, Option<PathBuf>)> {
    let unpacked = tempfile::Builder::new().prefix("restoring-").tempdir_in(data)?;
    let manifest = unpack(backup, unpacked.path())
        .with_context(|| format!("{} cannot be restored, so nothing was changed", backup.display()))?;
    // A journal that stayed would be applied to the restored database.
    let mut present = vec![
        DATABASE.to_owned(),
        format!("{DATABASE}-wal"),
        format!("{DATABASE}-shm"),
        KEY_FILE.into(),
        FILES.into(),
        INDEX.into(),
    ];
    present.retain(|name| data.join(name).exists());
    let aside = (!present.is_empty())
        .then(|| tempfile::Builder::new().prefix("replaced-").tempdir_in(data))
        .transpose()?
        .map(tempfile::TempDir::keep);
    if let Some(aside) = &aside {
        present.iter().try_for_each(|name| fs::rename(data.join(name), aside.join(name)))?;
        sync_folder(aside)?;
    }
    [FILES, KEY_FILE, DATABASE]
        .iter()
        .try_for_each(|name| fs::rename(unpacked.path().join(name), data.join(name)))?;
    Ok(sync_folder(data).map(|()| (manifest, aside))?)
}

fn unpack(backup: &Path, folder: &Path) -> anyhow::Result<Manifest> {
    let shelf = std::path::absolute(backup)?.with_file_name("");
    let (manifest, mut source): (_, Box<dyn Source>) =
        match backup.extension().is_some_and(|it| it == "json") && shelf.join("pieces").is_dir() {
            true => (Manifest::read(File::open(backup)?)?, Box::new(Shelf::at(&shelf))),
            false => archive::open(backup).map(|(manifest, archive)| (manifest, Box::new(archive) as _))?,
        };
    let mut write = |path: PathBuf, pieces: &[Piece]| {
        let place = path.with_file_name("");
        create_private_folder(&place)?;
        let mut file = OpenOptions::new().write(true).create_new(true).mode(0o600).open(&path)?;
        pieces.iter().try_for_each(|piece| source.copy(*piece, &mut file))?;
        anyhow::Ok(file.sync_all().and_then(|()| sync_folder(&place))?)
    };
    write(folder.join(KEY_FILE), &[manifest.key])?;
    write(folder.join(DATABASE), &manifest.database)?;
    let files = Files::new(folder.join(FILES));
    create_private_folder(&folder.join(FILES))?;
    manifest.files.iter().try_for_each(|piece| write(files.path(&piece.0), &[*piece]))?;
    sync_folder(&folder.join(FILES))?;
    super::check(&super::open_existing(&folder.join(DATABASE))?).map(|()| manifest)
}
