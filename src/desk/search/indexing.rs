//! Keeping the index in step with the event log. Each conversation is one record, written anew when its text changes.

use std::sync::Arc;
use std::time::Duration;

use tokio::task::block_in_place;

use crate::platform::Platform;
use crate::platform::error::{Code, Error, Result};
use crate::platform::events::Cursor;
use crate::platform::search::{Document, Keeper, Progress, Snapshot};
use crate::platform::store::Tx;

/// How long a search waits for the index before it goes ahead with what there is.
const PATIENCE: Duration = Duration::from_secs(5);
const OTHER_PROCESS_PAUSE: Duration = Duration::from_millis(20);
const BATCH: usize = 200;

/// The conversations whose text changed between two places in the log.
const CHANGED: &str = "
    SELECT conversation_id FROM events WHERE id > ?1 AND id <= ?2
      AND kind IN ('conversation.created', 'conversation.imported', 'conversation.merged', 'conversation.merged_away',
                   'conversation.unlinked', 'conversation.contact_changed', 'message.received', 'message.sent',
                   'message.forwarded', 'conversation.split', 'conversation.erased', 'conversation.email_given', 'conversation.unmerged',
                   'note.added', 'note.removed', 'message.completed')
    UNION ALL
    SELECT c.id FROM events e CROSS JOIN conversations c ON c.contact_id = e.after ->> 'id'
    WHERE e.id > ?1 AND e.id <= ?2 AND e.kind = 'contact.updated'";

/// Runs a search on an index that has every change so far, or if that takes too long, says that it has not.
pub async fn with_snapshot<T>(
    platform: &Arc<Platform>,
    search: impl Fn(&Tx, &Snapshot) -> Result<T>,
) -> Result<(T, bool)> {
    let if_current = |tx: &Tx| match platform.search.snapshot() {
        Some(snapshot) if !is_behind(tx, &snapshot.progress, &wanted(tx)?)? => {
            search(tx, &snapshot).map(Some)
        }
        _ => Ok(None),
    };
    let is_suspect = match platform.store.read(if_current).await {
        Ok(Some(found)) => return Ok((found, true)),
        Ok(None) => false,
        Err(error) if error.code == Code::Internal => true,
        Err(error) => return Err(error),
    };
    // A task of its own, so that a search that stops waiting does not abandon a rebuild.
    let waited = tokio::time::timeout(PATIENCE, tokio::spawn(mend(platform.clone(), is_suspect))).await;
    let is_current = waited
        .ok()
        .map(|ended| ended.map_err(Error::internal)?.map_err(Error::internal))
        .transpose()?
        .is_some();
    let build = platform.store.read(wanted).await?.build;
    // Ids in the index of another database mean nothing here.
    let is_ours =
        |snapshot: &Arc<Snapshot>| snapshot.progress.build.split('.').next() == build.split('.').next();
    let snapshot = platform.search.snapshot().filter(is_ours).ok_or_else(|| {
        Error::new(
            Code::Unavailable,
            "The search index is being rebuilt.",
            "Try again shortly, or search by filters alone.",
        )
    })?;
    Ok((platform.store.read(|tx| search(tx, &snapshot)).await?, is_current))
}

/// Catches up. After a failure, of a search or of this, the index is examined anew and rebuilt if it is damaged.
async fn mend(platform: Arc<Platform>, is_suspect: bool) -> anyhow::Result<()> {
    if !is_suspect && catch_up(platform.clone(), |_| {}).await.is_ok() {
        return Ok(());
    }
    let mut keeper = platform.search.keeper.lock().await;
    block_in_place(|| keeper.forget(&platform.search));
    drop(keeper);
    catch_up(platform, |_| {}).await
}

/// Has whichever process keeps the index build it anew. Searches use the old one meanwhile.
pub fn request_rebuild(tx: &Tx) -> Result<usize> {
    tx.execute("UPDATE search_build SET rebuilds = rebuilds + 1", [])
}

/// Returns once the index holds every change made before the call. `on_batch` is told of each batch's size.
pub async fn catch_up(platform: Arc<Platform>, on_batch: impl Fn(u64) + Send + Sync) -> anyhow::Result<()> {
    let goal = platform.store.read(wanted).await?;
    let mut keeper = platform.search.keeper.lock().await;
    loop {
        let is_writer = block_in_place(|| keeper.attend(&platform.search))?;
        let reached = platform.search.snapshot().map(|snapshot| snapshot.progress.clone());
        if is_writer {
            let advanced = advance(&platform, &mut keeper, reached, &on_batch).await;
            return advanced.inspect_err(|_| block_in_place(|| keeper.forget(&platform.search)));
        }
        let has_reached_goal = |tx: &Tx| match &reached {
            Some(reached) => Ok(!is_behind(tx, reached, &Progress { cursor: goal.cursor, ..wanted(tx)? })?),
            None => Ok(false),
        };
        if platform.store.read(has_reached_goal).await? {
            return Ok(());
        }
        tokio::time::sleep(OTHER_PROCESS_PAUSE).await;
    }
}

async fn advance(
    platform: &Platform,
    keeper: &mut Keeper,
    reached: Option<Progress>,
    on_batch: &(impl Fn(u64) + Sync),
) -> anyhow::Result<()> {
    let Platform { store, search, .. } = platform;
    let goal = store.read(wanted).await?;
    let mut has_erasures = false;
    let ids = match reached.filter(|reached| reached.build == goal.build && reached.cursor <= goal.cursor) {
        Some(reached) => {
            let changed = format!("SELECT DISTINCT conversation_id FROM ({CHANGED})");
            let ids =
                store.read(|tx| tx.all(&changed, (reached.cursor, goal.cursor), |row| row.get(0))).await?;
            if ids.is_empty() {
                keeper.skip_to(search, goal);
                return Ok(());
            }
            let erased = "SELECT EXISTS (SELECT 1 FROM events WHERE id > ? AND id <= ? AND kind = 'conversation.erased')";
            has_erasures = store.read(|tx| tx.value(erased, (reached.cursor, goal.cursor))).await?;
            ids.iter().try_for_each(|id| keeper.remove(*id))?;
            ids
        }
        None => {
            keeper.clear()?;
            store.read(|tx| tx.all("SELECT id FROM conversations ORDER BY id", [], |row| row.get(0))).await?
        }
    };
    // Each batch is a transaction of its own. What changes meanwhile is after the cursor, and is indexed again.
    for batch in ids.chunks(BATCH) {
        let mut add = |tx: &Tx, id: &i64| {
            document(tx, *id)?.map_or(Ok(()), |document| keeper.add(&document).map_err(Error::internal))
        };
        store.read(|tx| batch.iter().try_for_each(|id| add(tx, id))).await?;
        on_batch(batch.len() as u64);
    }
    block_in_place(|| {
        keeper.commit(search, &goal).and_then(|()| if has_erasures { keeper.expunge(search) } else { Ok(()) })
    })
}

fn wanted(tx: &Tx) -> Result<Progress> {
    Ok(Progress {
        build: tx.value("SELECT database || '.' || rebuilds FROM search_build", [])?,
        cursor: Cursor::at_end(tx)?,
    })
}

fn is_behind(tx: &Tx, reached: &Progress, goal: &Progress) -> Result<bool> {
    if reached.build != goal.build || reached.cursor >= goal.cursor {
        return Ok(reached.build != goal.build);
    }
    tx.value(&format!("SELECT EXISTS ({CHANGED})"), (reached.cursor, goal.cursor))
}

fn document(tx: &Tx, id: i64) -> Result<Option<Document>> {
    let found = tx.first(
        "SELECT c.workspace_id, coalesce((SELECT max(created_at) FROM messages WHERE conversation_id = c.id), c.created_at),
           concat_ws(' ', '#' || c.number, (SELECT group_concat('#' || number, ' ') FROM conversation_merges WHERE into_id = c.id)),
           coalesce(c.subject, ''), concat_ws(' ', p.name, p.email, c.unconfirmed_email)
         FROM conversations c LEFT JOIN contacts p ON p.id = c.contact_id WHERE c.id = ?",
        [id],
        |row| Ok(Document { id, workspace: row.get(0)?, time: row.get(1)?, label: row.get(2)?, texts: vec![row.get(3)?, row.get(4)?] }),
    )?;
    let Some(mut document) = found else { return Ok(None) };
    document.texts.extend(tx.all(
        "SELECT concat_ws(' ', from_name, from_email, content, quoted_text) FROM messages WHERE conversation_id = ?1
         UNION ALL SELECT a.filename FROM messages m JOIN attachments a ON a.message_id = m.id WHERE m.conversation_id = ?1
         UNION ALL SELECT subject FROM conversation_merges WHERE into_id = ?1 AND subject IS NOT NULL",
        [id],
        |row| row.get(0),
    )?);
    Ok(Some(document))
}
