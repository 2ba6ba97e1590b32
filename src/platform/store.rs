//! SQLite: one writer behind a bounded queue, and a pool of readers. What `write` returned is on disk.

mod json;
mod migrations;
mod records;
mod tx;

use std::fs::OpenOptions;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use rusqlite::Connection;
use tokio::sync::{Semaphore, watch};
use tokio::task::block_in_place;

pub use self::json::AsJson;
pub use self::migrations::needs_upgrade;
pub use self::records::Record;
pub use self::tx::Tx;
use super::clock::{Clock, Time};
use super::error::{Error, Result};

/// How long one transaction may wait and work in all, before it is rolled back.
pub const DEADLINE: Duration = Duration::from_secs(15);
const MAX_READERS: usize = 8;
const MAX_WAITING_WRITES: usize = 1024;

pub struct Store {
    path: PathBuf,
    clock: Clock,
    deadline: Duration,
    writer: tokio::sync::Mutex<Connection>,
    write_queue: Semaphore,
    idle_readers: Mutex<Vec<Connection>>,
    reader_permits: Semaphore,
    commits: watch::Sender<()>,
}

impl Store {
    pub fn open(path: &Path, clock: Clock) -> anyhow::Result<Self> {
        // SQLite would make the file readable by all, and its journal copies the mode. An existing file is left
        // unopened, because closing any handle to it drops the locks that this process holds on it.
        if !path.exists() {
            OpenOptions::new().append(true).create(true).mode(0o600).open(path)?;
        }
        let mut writer = connect(path)?;
        migrations::apply(&mut writer)?;
        Ok(Self {
            path: path.to_owned(),
            clock,
            deadline: DEADLINE,
            writer: writer.into(),
            write_queue: Semaphore::new(MAX_WAITING_WRITES),
            idle_readers: Mutex::default(),
            reader_permits: Semaphore::new(MAX_READERS),
            commits: watch::Sender::new(()),
        })
    }

    pub fn with_deadline(self, deadline: Duration) -> Self {
        Self { deadline, ..self }
    }

    /// Runs `work` on one consistent snapshot.
    pub async fn read<T>(&self, work: impl FnOnce(&Tx) -> Result<T>) -> Result<T> {
        let deadline = Instant::now() + self.deadline;
        let _permit = before(deadline, self.reader_permits.acquire()).await?;
        let idle = || self.idle_readers.lock().unwrap_or_else(PoisonError::into_inner);
        block_in_place(|| {
            let pooled = idle().pop();
            let mut reader = pooled.map_or_else(|| self.connect_reader(), Ok)?;
            let result = Tx::run(&mut reader, "BEGIN", || self.clock.now(), deadline, work);
            idle().push(reader);
            result
        })
    }

    /// Runs `work` and commits all of it, or none of it if it fails.
    pub async fn write<T>(&self, work: impl FnOnce(&Tx) -> Result<T>) -> Result<T> {
        self.write_as_of(None, work).await
    }

    /// With a `time`, everything in it is dated then, as for mail that came before its mailbox was connected.
    pub async fn write_as_of<T>(&self, time: Option<Time>, work: impl FnOnce(&Tx) -> Result<T>) -> Result<T> {
        let deadline = Instant::now() + self.deadline;
        let _place = self.write_queue.try_acquire().map_err(|_| Error::busy())?;
        let mut writer = before(deadline, self.writer.lock()).await?;
        let now = || time.unwrap_or_else(|| self.clock.now());
        let output = block_in_place(|| Tx::run(&mut writer, "BEGIN IMMEDIATE", now, deadline, work))?;
        self.commits.send_replace(());
        Ok(output)
    }

    /// Empties the write-ahead log, which still holds what was deleted. Returns false if a reader was in the way.
    pub async fn scrub(&self) -> Result<bool> {
        let writer = before(Instant::now() + self.deadline, self.writer.lock()).await?;
        Ok(block_in_place(|| {
            writer.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| row.get::<_, i64>(0))
        })? == 0)
    }

    /// Changes with each commit of this process. Those of a command go unnoticed, so a watcher also has to look.
    pub fn commits(&self) -> watch::Receiver<()> {
        self.commits.subscribe()
    }

    fn connect_reader(&self) -> rusqlite::Result<Connection> {
        let reader = connect(&self.path)?;
        reader.pragma_update(None, "query_only", true)?;
        Ok(reader)
    }
}

async fn before<T>(deadline: Instant, turn: impl Future<Output = T>) -> Result<T> {
    tokio::time::timeout_at(deadline.into(), turn).await.map_err(|_| Error::timeout())
}

fn connect(path: &Path) -> rusqlite::Result<Connection> {
    let connection = Connection::open(path)?;
    // Commands are a second process, so the write lock may be taken.
    connection.busy_timeout(DEADLINE)?;
    connection.set_prepared_statement_cache_capacity(256);
    connection.execute_batch(
        "PRAGMA synchronous = FULL;
         PRAGMA foreign_keys = ON;
         PRAGMA secure_delete = ON;
         PRAGMA temp_store = MEMORY;
         PRAGMA cache_size = -8192;
         PRAGMA journal_size_limit = 67108864;",
    )?;
    // Otherwise a statement is compiled again whenever a value bound to its LIMIT changes.
    connection.set_db_config(rusqlite::config::DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG, true)?;
    Ok(connection)
}
