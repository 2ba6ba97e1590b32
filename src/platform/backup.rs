//! A backup is a manifest, and pieces that are each named by their hash: runs of the database's pages, the key and the files.

pub mod archive;
pub mod daily;
pub mod restoring;
pub mod shelf;

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::Path;

use anyhow::{Context, ensure};
use aws_lc_rs::digest;
use rusqlite::backup::{Backup, StepResult};
use rusqlite::{Connection, OpenFlags};
use serde::{Deserialize, Serialize};

use super::clock::Time;
use super::files::Files;
use super::secret::{Hash, sha256};
use super::{DATABASE, FILES, KEY_FILE, store};

const FORMAT: u32 = 1;
/// Small enough that a day's changes leave most of them as they were.
const RUN_BYTES: u64 = 256 * 1024;

#[derive(Serialize, Deserialize)]
pub struct Manifest {
    format: u32,
    pub created_at: Time,
    key: Piece,
    database: Vec<Piece>,
    files: Vec<Piece>,
    /// Files that the database names, and that the data folder no longer had whole.
    pub lost_files: usize,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
struct Piece(#[serde(with = "hex::serde")] Hash);

trait Sink {
    fn put(&mut self, piece: Piece, content: &mut dyn Read) -> anyhow::Result<()>;
}

trait Source {
    fn open(&mut self, piece: Piece) -> anyhow::Result<Box<dyn Read + '_>>;

    /// Fails unless what it wrote is just that piece.
    fn copy(&mut self, piece: Piece, to: &mut dyn Write) -> anyhow::Result<()> {
        let copied = self.open(piece).and_then(|mut content| Ok(hashing_copy(&mut content, to)?));
        ensure!(
            copied.with_context(|| format!("cannot copy the piece {}", piece.name()))? == piece,
            "the piece {} is damaged",
            piece.name()
        );
        Ok(())
    }
}

impl Piece {
    fn name(self) -> String {
        hex::encode(self.0)
    }
}

impl Manifest {
    fn read(content: impl Read) -> anyhow::Result<Self> {
        let manifest: Self =
            serde_json::from_reader(io::BufReader::new(content)).context("its manifest is damaged")?;
        ensure!(manifest.format == FORMAT, "it was written by a newer version of helpdesk");
        Ok(manifest)
    }

    fn pieces(&self) -> impl Iterator<Item = Piece> {
        [&self.key].into_iter().chain(&self.database).chain(&self.files).copied()
    }
}

/// Writers go on meanwhile. `scratch` needs room for a copy of the database.
fn take(data: &Path, scratch: &Path, sink: &mut dyn Sink, now: Time) -> anyhow::Result<Manifest> {
    let (live, copy) = (open_existing(&data.join(DATABASE))?, scratch.join(DATABASE));
    let named = snapshot(&live, &copy)?;
    let mut put = |content: &[u8]| {
        let piece = Piece(sha256(content));
        sink.put(piece, &mut &*content).map(|()| piece)
    };
    let key = put(&fs::read(data.join(KEY_FILE)).with_context(|| format!("cannot read {KEY_FILE}"))?)?;
    let (copy, mut run) = (File::open(copy)?, Vec::new());
    let mut manifest = Manifest {
        format: FORMAT,
        created_at: now,
        key,
        database: Vec::new(),
        files: Vec::new(),
        lost_files: 0,
    };
    while (&copy).take(RUN_BYTES).read_to_end(&mut run)? > 0 {
        manifest.database.push(put(&run)?);
        run.clear();
    }
    let files = Files::new(data.join(FILES));
    for piece in named {
        match whole_file(&files.path(&piece.0), piece)? {
            Some(mut file) => sink.put(piece, &mut file).map(|()| manifest.files.push(piece))?,
            // One that has been erased since the snapshot is not lost.
            None => {
                manifest.lost_files +=
                    usize::from(live.prepare_cached("SELECT 1 FROM files WHERE hash = ?")?.exists([piece.0])?)
            }
        }
    }
    Ok(manifest)
}

/// Copies it page by page, checks the copy, and returns the files that this names.
fn snapshot(live: &Connection, path: &Path) -> anyhow::Result<Vec<Piece>> {
    let mut copy = Connection::open(path)?;
    copy.execute_batch("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF")?;
    // In one step, since a write between two would make it begin again.
    ensure!(matches!(Backup::new(live, &mut copy)?.step(-1)?, StepResult::Done), "the database is locked");
    check(&copy)?;
    Ok(copy
        .prepare("SELECT hash FROM files WHERE content IS NULL")?
        .query_map([], |row| row.get(0).map(Piece))?
        .collect::<Result<_, _>>()?)
}

pub fn open_existing(path: &Path) -> anyhow::Result<Connection> {
    let connection = Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_WRITE)
        .with_context(|| format!("there is no database at {}", path.display()))?;
    connection.busy_timeout(store::DEADLINE)?;
    Ok(connection)
}

/// Reads every page.
pub fn check(database: &Connection) -> anyhow::Result<()> {
    let verdict: String = database.query_row("PRAGMA quick_check(1)", [], |row| row.get(0))?;
    ensure!(verdict == "ok", "the database is damaged: {verdict}");
    Ok(())
}

fn whole_file(path: &Path, piece: Piece) -> io::Result<Option<File>> {
    let mut file = match File::open(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
        opened => opened?,
    };
    let is_whole = hashing_copy(&mut file, &mut io::sink())? == piece;
    io::Seek::rewind(&mut file).map(|()| is_whole.then_some(file))
}

fn hashing_copy(from: &mut dyn Read, to: &mut dyn Write) -> io::Result<Piece> {
    let (mut hasher, mut buffer, mut hash) =
        (digest::Context::new(&digest::SHA256), vec![0; 64 * 1024], Hash::default());
    while let count @ 1.. = from.read(&mut buffer)? {
        hasher.update(&buffer[..count]);
        to.write_all(&buffer[..count])?;
    }
    hash.copy_from_slice(hasher.finish().as_ref());
    Ok(Piece(hash))
}
