//! Keeping a workspace's shelf in step with the database, which a command may also have changed.

use std::collections::BTreeMap;

use tokio::sync::OwnedRwLockReadGuard;
use tokio::task::block_in_place;

use super::Audience;
use super::content::Content;
use crate::platform::Platform;
use crate::platform::error::{Error, Result};
use crate::platform::id::{SourceId, WorkspaceId};
use crate::platform::retrieval::{Article, Meaning, Shelf};
use crate::platform::store::Tx;

/// Few enough to be read well within a transaction's deadline.
const SOURCES_PER_READ: usize = 50;

/// With all that was committed before this call.
pub async fn current(platform: &Platform, workspace: WorkspaceId) -> Result<OwnedRwLockReadGuard<Shelf>> {
    let (shelf, revision) =
        (platform.library.shelf(workspace), platform.store.read(|tx| revision(tx, workspace)).await?);
    if let Some(fresh) = Some(shelf.clone().read_owned().await).filter(|shelf| shelf.revision >= revision) {
        return Ok(fresh);
    }
    let mut held = shelf.write_owned().await;
    if held.revision < revision {
        // Taken out, so that a refresh that fails or is cancelled leaves an empty shelf and not a wrong one.
        let stale = std::mem::take(&mut *held);
        *held = refreshed(platform, workspace, stale).await?;
    }
    Ok(held.downgrade())
}

/// So that no search has to wait for it.
pub async fn refresh_all(platform: &Platform) -> Result<()> {
    for workspace in platform
        .store
        .read(|tx| tx.all("SELECT workspace_id FROM knowledge_totals", [], |row| row.get(0)))
        .await?
    {
        current(platform, workspace).await?;
    }
    Ok(())
}

fn revision(tx: &Tx, workspace: WorkspaceId) -> Result<i64> {
    tx.value("SELECT coalesce(max(revision), 0) FROM knowledge_totals WHERE workspace_id = ?", [workspace])
}

async fn refreshed(platform: &Platform, workspace: WorkspaceId, mut shelf: Shelf) -> Result<Shelf> {
    let sql = "SELECT id, revision FROM knowledge_sources WHERE workspace_id = ?";
    let read = |tx: &Tx| Ok((revision(tx, workspace)?, tx.all(sql, [workspace], |row| row.try_into())?));
    let (revision, stored) = platform.store.read(read).await?;
    let stored: BTreeMap<i64, i64> = stored.into_iter().collect();
    let gone = shelf.articles.keys().filter(|id| !stored.contains_key(id));
    let changed = stored
        .iter()
        .filter(|(id, revision)| shelf.articles.get(id).map_or(0, |it| it.revision) != **revision);
    for ids in gone.chain(changed.map(|(id, _)| id)).copied().collect::<Vec<_>>().chunks(SOURCES_PER_READ) {
        platform
            .store
            .read(|tx| ids.iter().try_for_each(|id| reshelve(tx, &mut shelf, SourceId(*id))))
            .await?;
    }
    block_in_place(|| shelf.settle(revision)).map_err(Error::internal)?;
    Ok(shelf)
}

fn reshelve(tx: &Tx, shelf: &mut Shelf, id: SourceId) -> Result<()> {
    let sql = "SELECT version, revision, audience = ? FROM knowledge_sources WHERE id = ?";
    let Some((version, revision, is_public)) =
        tx.first(sql, (Audience::Customers, id), |row| row.try_into())?
    else {
        return shelf.remove(id.0).map_err(Error::internal);
    };
    let vectors: Vec<Option<_>> =
        tx.all("SELECT vector FROM knowledge_passages WHERE source_id = ?", [id], |row| row.get(0))?;
    let meaning =
        vectors.into_iter().collect::<Option<Vec<_>>>().filter(|all| !all.is_empty()).map(Meaning::of);
    let has_new_words = shelf.articles.get(&id.0).is_none_or(|article| article.version != version);
    let words = has_new_words
        .then(|| Content::in_version(tx, id, version))
        .transpose()?
        .map(|it| it.unwrap_or_default().words());
    shelf
        .put(id.0, Article { version, revision, is_public, meaning }, words.as_deref())
        .map_err(Error::internal)
}
