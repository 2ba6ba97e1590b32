//! Finding the articles that answer a question, by their words and by their meaning.
//!
//! A workspace's articles stand on a shelf in memory, which is filled from the database when first needed.

mod meaning;
mod ranking;
mod terms;
mod wording;

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex, PoisonError};

use tokio::sync::RwLock;

pub use self::meaning::Meaning;
pub use self::ranking::{Ranked, Ranking};
use self::wording::WordIndex;
use super::id::WorkspaceId;

#[derive(Default)]
pub struct Library(Mutex<HashMap<WorkspaceId, Arc<RwLock<Shelf>>>>);

#[derive(Default)]
pub struct Shelf {
    /// Of the whole, when it was last brought up to date.
    pub revision: i64,
    pub articles: BTreeMap<i64, Article>,
    words: WordIndex,
}

pub struct Article {
    /// Of its text, and of anything about it.
    pub version: i64,
    pub revision: i64,
    pub is_public: bool,
    /// `None` until all of it has been embedded.
    pub meaning: Option<Meaning>,
}

impl Library {
    pub fn shelf(&self, workspace: WorkspaceId) -> Arc<RwLock<Shelf>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).entry(workspace).or_default().clone()
    }
}

impl Shelf {
    /// Without a `text`, it keeps the words that it has.
    pub fn put(&mut self, id: i64, article: Article, text: Option<&str>) -> anyhow::Result<()> {
        self.articles.insert(id, article);
        text.map_or(Ok(()), |text| self.words.replace(id, Some(text)))
    }

    pub fn remove(&mut self, id: i64) -> anyhow::Result<()> {
        self.articles.remove(&id);
        self.words.replace(id, None)
    }

    /// Makes the changes searchable.
    pub fn settle(&mut self, revision: i64) -> anyhow::Result<()> {
        self.revision = revision;
        self.words.commit(&self.articles.keys().copied().collect::<Vec<_>>())
    }
}
