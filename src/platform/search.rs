//! The search index. It is disposable: it records how far it has read the event log, and is rebuilt from the
//! database whenever it is missing, damaged or of another build.

mod hits;
pub mod query;
mod schema;
pub mod words;

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::{Arc, PoisonError, RwLock};

use anyhow::ensure;
use serde::{Deserialize, Serialize};
use tantivy::{Index, IndexReader, IndexWriter, ReloadPolicy, Searcher, Term};

pub use self::hits::{Hit, Order};
pub use self::schema::Document;
use self::words::Stems;
use super::events::Cursor;

const WRITER_MEMORY_BYTES: usize = 96 * 1024 * 1024;

pub struct SearchIndex {
    folder: PathBuf,
    /// Only one task at a time opens or writes the index.
    pub keeper: Arc<tokio::sync::Mutex<Keeper>>,
    snapshot: RwLock<Option<Arc<Snapshot>>>,
}

/// How far an index has got. It is stored in the index's own commit.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Progress {
    /// Which database, and which request to rebuild, this index answers to.
    pub build: String,
    pub cursor: Cursor,
}

/// The index as last committed.
pub struct Snapshot {
    searcher: Searcher,
    pub progress: Progress,
}

/// Several processes may read the index, and whichever holds the lock file writes it.
#[derive(Default)]
pub struct Keeper {
    lock: Option<File>,
    open: Option<(Index, IndexReader)>,
    writer: Option<(IndexWriter, Stems)>,
}

impl SearchIndex {
    pub(super) fn new(folder: PathBuf) -> Self {
        Self { folder, keeper: Arc::default(), snapshot: RwLock::default() }
    }

    pub fn snapshot(&self) -> Option<Arc<Snapshot>> {
        self.snapshot.read().unwrap_or_else(PoisonError::into_inner).clone()
    }

    fn publish(&self, snapshot: Option<Snapshot>) {
        *self.snapshot.write().unwrap_or_else(PoisonError::into_inner) = snapshot.map(Arc::new);
    }
}

impl Keeper {
    /// Makes the latest commit searchable, and returns whether this process is the one that writes.
    pub fn attend(&mut self, search: &SearchIndex) -> anyhow::Result<bool> {
        if self.lock.is_some() && self.open.is_some() {
            return Ok(true);
        }
        if self.lock.is_none() {
            let file = File::create(search.folder.with_extension("lock"))?;
            self.lock = file.try_lock().is_ok().then_some(file);
        }
        if let Err(fault) = self.load(search) {
            self.forget(search);
            if self.lock.is_some() {
                self.start_afresh(search, &fault)?;
            }
        }
        Ok(self.lock.is_some())
    }

    /// After an error, the next `attend` examines the folder again.
    pub fn forget(&mut self, search: &SearchIndex) {
        (self.writer, self.open) = (None, None);
        search.publish(None);
    }

    pub fn clear(&mut self) -> anyhow::Result<()> {
        Ok(self.writer()?.0.delete_all_documents().map(drop)?)
    }

    pub fn remove(&mut self, id: i64) -> anyhow::Result<()> {
        self.writer()?.0.delete_term(Term::from_field_i64(schema::ID, id));
        Ok(())
    }

    pub fn add(&mut self, document: &Document) -> anyhow::Result<()> {
        let (writer, stems) = self.writer()?;
        Ok(writer.add_document(document.prepare(stems)).map(drop)?)
    }

    pub fn commit(&mut self, search: &SearchIndex, progress: &Progress) -> anyhow::Result<()> {
        let mut commit = self.writer()?.0.prepare_commit()?;
        commit.set_payload(&serde_json::to_string(progress)?);
        commit.commit()?;
        self.load(search)
    }

    /// A removed record's words stay in its segment's files until that is written anew, which this does.
    pub fn expunge(&mut self, search: &SearchIndex) -> anyhow::Result<()> {
        self.rest(search)?;
        let (writer, _) = self.writer()?;
        let segments = writer.index().searchable_segment_metas()?;
        let with_removals: Vec<_> = segments.iter().filter(|it| it.has_deletes()).map(|it| it.id()).collect();
        drop(segments);
        if !with_removals.is_empty() {
            writer.merge(&with_removals).wait()?;
        }
        self.load(search)?;
        Ok(self.writer()?.0.garbage_collect_files().wait().map(drop)?)
    }

    /// Moves on past events that change no text, without the cost of a commit.
    pub fn skip_to(&self, search: &SearchIndex, progress: Progress) {
        search.publish(search.snapshot().map(|last| Snapshot { searcher: last.searcher.clone(), progress }));
    }

    /// Waits for the merges under way, and frees the writer's memory.
    pub fn rest(&mut self, search: &SearchIndex) -> anyhow::Result<()> {
        let Some((writer, _)) = self.writer.take() else { return Ok(()) };
        writer.wait_merging_threads()?;
        self.load(search)
    }

    fn load(&mut self, search: &SearchIndex) -> anyhow::Result<()> {
        let (index, reader) = match &self.open {
            Some(open) => open,
            None => self.open.insert(open_checked(&search.folder)?),
        };
        // Read before the reload, so that the searcher is never behind what this claims.
        let payload = index.load_metas()?.payload;
        reader.reload()?;
        let progress = payload.map(|json| serde_json::from_str(&json)).transpose()?;
        search.publish(progress.map(|progress| Snapshot { searcher: reader.searcher(), progress }));
        Ok(())
    }

    fn start_afresh(&mut self, search: &SearchIndex, fault: &anyhow::Error) -> anyhow::Result<()> {
        if search.folder.exists() {
            tracing::warn!("the search index cannot be used, and is being rebuilt: {fault:#}");
            fs::remove_dir_all(&search.folder)?;
        }
        super::create_private_folder(&search.folder)?;
        schema::builder().create_in_dir(&search.folder)?;
        self.load(search)
    }

    fn writer(&mut self) -> anyhow::Result<&mut (IndexWriter, Stems)> {
        let (index, _) = self.open.as_ref().ok_or_else(|| anyhow::anyhow!("the index is not open"))?;
        let writer = match self.writer.take() {
            Some(writer) => writer,
            None => (index.writer_with_num_threads(1, WRITER_MEMORY_BYTES)?, Stems::default()),
        };
        Ok(self.writer.insert(writer))
    }
}

fn open_checked(folder: &Path) -> anyhow::Result<(Index, IndexReader)> {
    // Checked through a handle of its own, so that the files it reads do not stay in memory.
    let check = || Index::open_in_dir(folder).and_then(|index| index.validate_checksum());
    ensure!(
        std::panic::catch_unwind(check).is_ok_and(|damaged| damaged.is_ok_and(|files| files.is_empty())),
        "it is damaged"
    );
    let index = Index::open_in_dir(folder)?;
    ensure!(index.schema() == schema::schema(), "it is from another version");
    let reader = index.reader_builder().reload_policy(ReloadPolicy::Manual).try_into()?;
    Ok((index, reader))
}
