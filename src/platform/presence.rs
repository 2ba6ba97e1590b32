//! Who is on which conversation at this moment. It lives in memory, and lapses unless it is renewed.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::{Mutex, MutexGuard, PoisonError};

use jiff::SignedDuration;

use super::clock::Time;
use super::id::{ConversationId, WorkspaceId};
use super::words::words;

const LIFETIME: SignedDuration = SignedDuration::from_secs(45);
/// An agent that reads everything, or a crowd of visitors, must not fill the memory.
const MAX_VISITS: usize = 2_000;

words! {
    pub enum Doing {
        /// A visitor in the chat.
        Typing = "typing",
        Replying = "replying",
        /// An agent has just read it.
        Working = "working on it",
        Viewing = "viewing",
    }
}

#[derive(Clone)]
pub struct Visit {
    pub name: String,
    pub doing: Doing,
    workspace: WorkspaceId,
    until: Time,
}

/// A conversation and a caller.
type Key = (ConversationId, String);

#[derive(Default)]
pub struct Presence(Mutex<BTreeMap<Key, Visit>>);

impl Presence {
    /// With nothing being done, the caller has left.
    pub fn note(&self, workspace: WorkspaceId, key: Key, name: &str, doing: Option<Doing>, now: Time) {
        let mut visits = self.visits();
        match doing {
            Some(Doing::Working | Doing::Typing) if visits.len() >= MAX_VISITS => None,
            Some(doing) => {
                visits.insert(key, Visit { name: name.to_owned(), doing, workspace, until: now + LIFETIME })
            }
            None => visits.remove(&key),
        };
    }

    pub fn drop_lapsed(&self, now: Time) {
        self.visits().retain(|_, visit| visit.until > now);
    }

    /// Everyone but `caller`, the busiest first.
    pub fn others(&self, conversation: ConversationId, caller: &str, now: Time) -> Vec<Visit> {
        let visits = self.visits();
        let here =
            visits.range((conversation, String::new())..).take_while(|((id, _), _)| *id == conversation);
        let mut others: Vec<_> =
            here.filter(|((_, who), it)| who != caller && it.until > now).map(|(_, it)| it.clone()).collect();
        others.sort_by_key(|visit| visit.doing);
        others
    }

    pub fn is_being_answered(&self, conversation: ConversationId, now: Time) -> bool {
        self.others(conversation, "", now).iter().any(|visit| visit.doing == Doing::Replying)
    }

    pub fn being_answered(&self, now: Time) -> BTreeSet<ConversationId> {
        let visits = self.visits();
        visits
            .iter()
            .filter(|(_, it)| it.doing == Doing::Replying && it.until > now)
            .map(|((id, _), _)| *id)
            .collect()
    }

    /// Changes with what `caller` could be shown of the others.
    pub fn version(&self, workspace: WorkspaceId, caller: &str) -> u64 {
        let (visits, mut hasher) = (self.visits(), DefaultHasher::new());
        let shown = visits.iter().filter(|((_, who), visit)| visit.workspace == workspace && who != caller);
        shown.for_each(|(key, visit)| (key, visit.doing).hash(&mut hasher));
        hasher.finish()
    }

    fn visits(&self) -> MutexGuard<'_, BTreeMap<Key, Visit>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
