//! A small model, run in this process, that turns a text into a vector of its meaning.

mod hub;
mod model;
mod vector;

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyhow::Context;
use tokio::task::block_in_place;

use self::hub::Download;
pub use self::model::{Model, Pace};
pub use self::vector::Vector;
use super::config::ai::{Ai, EmbeddingModel};
use super::outbound::Outbound;

pub struct Embedder {
    /// `None` if it is turned off.
    folder: Option<PathBuf>,
    download: Option<Download>,
    /// `None` until the first try, so that a desk without knowledge spends no memory on it.
    tried: Mutex<Option<Option<Arc<Model>>>>,
}

impl Embedder {
    pub(super) fn new(settings: &Ai, models: &Path) -> Self {
        let (folder, download) = match &settings.embedding_model {
            EmbeddingModel::Off => (None, None),
            EmbeddingModel::Folder(folder) => (Some(folder.clone()), None),
            EmbeddingModel::Named(name) => (Some(models.join(name)), Some(Download::new(settings, name))),
        };
        Self { folder, download, tried: Mutex::default() }
    }

    /// The model, if it is on this machine.
    pub fn at_hand(&self) -> Option<Arc<Model>> {
        let folder = self.folder.as_ref()?;
        block_in_place(|| self.tried().get_or_insert_with(|| self.load(folder).ok()).clone())
    }

    /// Fetches it if need be. `None` if it is turned off.
    pub async fn obtain(&self, outbound: &Outbound) -> anyhow::Result<Option<Arc<Model>>> {
        let (Some(folder), None) = (&self.folder, self.at_hand()) else { return Ok(self.at_hand()) };
        if let Some(download) = &self.download {
            download.run(outbound, folder).await?;
        }
        let model = block_in_place(|| self.load(folder))?;
        Ok(self.tried().insert(Some(model)).clone())
    }

    fn load(&self, folder: &Path) -> anyhow::Result<Arc<Model>> {
        self.download.iter().try_for_each(|download| download.check(folder))?;
        Model::load(folder).map(Arc::new).with_context(|| format!("{} cannot be used", folder.display()))
    }

    fn tried(&self) -> MutexGuard<'_, Option<Option<Arc<Model>>>> {
        self.tried.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
