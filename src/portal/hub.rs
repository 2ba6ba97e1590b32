//! One reader of the event log for all open chats, so that a chat with no news costs nothing.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::sync::watch;
use tokio::time::timeout;

use super::gate::lock;
use crate::platform::Platform;
use crate::platform::error::Result;
use crate::platform::events::Cursor;
use crate::platform::id::ConversationId;
use crate::platform::secret::Hash;
use crate::platform::store::Tx;

/// For what a command writes, and for who is typing. This process's own commits are noticed at once.
const LOOK_EVERY: Duration = Duration::from_millis(200);
/// Further behind than this, waking everyone is the lesser work.
const MAX_EVENTS: i64 = 20_000;

type Bells = Arc<Mutex<HashMap<Hash, watch::Sender<()>>>>;

#[derive(Default)]
pub struct Hub(Bells);

/// One open chat's place in the hub. A visitor's tabs share a bell.
pub struct Listener {
    bells: Bells,
    pass_hash: Hash,
    bell: watch::Receiver<()>,
}

impl Hub {
    pub fn listen(&self, pass_hash: Hash) -> Listener {
        let bell = lock(&self.0).entry(pass_hash).or_default().subscribe();
        Listener { bells: self.0.clone(), pass_hash, bell }
    }

    pub async fn run(&self, platform: &Platform) {
        let (mut commits, mut cursor, mut answered) = (platform.store.commits(), Cursor(0), BTreeSet::new());
        loop {
            if lock(&self.0).is_empty() {
                // Being woken by each commit would slow a desk that has no chat open.
                tokio::time::sleep(LOOK_EVERY / 10).await;
                continue;
            }
            let now_answered = platform.presence.being_answered(platform.clock.now());
            let typing_changes = now_answered.symmetric_difference(&answered);
            match platform.store.read(|tx| self.ring(tx, cursor, typing_changes)).await {
                Ok(end) => (cursor, answered) = (end, now_answered),
                Err(error) => tracing::error!("cannot look for news for the open chats: {error:?}"),
            }
            timeout(LOOK_EVERY, commits.changed()).await.ok();
        }
    }

    fn ring<'a>(
        &self,
        tx: &Tx,
        after: Cursor,
        conversations: impl Iterator<Item = &'a ConversationId>,
    ) -> Result<Cursor> {
        let end = Cursor::at_end(tx)?;
        // Settings concern everyone, and an erasure leaves nothing to find its visitor by.
        let sql = "SELECT EXISTS (SELECT 1 FROM events WHERE id > ? AND (kind GLOB 'widget.*' OR kind IN ('workspace.updated', 'channel.updated', 'contact.erased')))";
        if end.0 - after.0 > MAX_EVENTS || tx.value(sql, [after])? {
            lock(&self.0).values().for_each(|bell| bell.send_replace(()));
            return Ok(end);
        }
        let sql = "SELECT DISTINCT pass_hash FROM events e CROSS JOIN visitors v ON v.conversation_id = e.conversation_id WHERE e.id > ?";
        let mut concerned: Vec<Hash> = tx.all(sql, [after], |row| row.get(0))?;
        for conversation in conversations {
            concerned.extend(tx.first(
                "SELECT pass_hash FROM visitors WHERE conversation_id = ?",
                [conversation],
                |row| row.get::<_, Hash>(0),
            )?);
        }
        let bells = lock(&self.0);
        concerned.iter().filter_map(|hash| bells.get(hash)).for_each(|bell| bell.send_replace(()));
        Ok(end)
    }
}

impl Listener {
    pub async fn news(&mut self) {
        self.bell.changed().await.ok();
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        let mut bells = lock(&self.bells);
        // Letting go of the bell under the lock keeps two tabs that close together from each counting on the other.
        self.bell = watch::channel(()).1;
        if bells.get(&self.pass_hash).is_some_and(watch::Sender::is_closed) {
            bells.remove(&self.pass_hash);
        }
    }
}
