//! When a credential or a person was last active, to the minute, so that reading seldom has to write.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use jiff::SignedDuration;

use super::Actor;
use crate::platform::Platform;
use crate::platform::clock::Time;
use crate::platform::store::Tx;

const PRECISION: SignedDuration = SignedDuration::from_mins(1);

/// The times already written, by caller.
#[derive(Default)]
pub struct LastSeen(Mutex<HashMap<String, Time>>);

impl LastSeen {
    /// Writes in the background: a read must not wait for the writer, and losing this time costs nothing.
    pub fn note(&self, platform: &Arc<Platform>, actor: &Actor) {
        let (now, caller) = (platform.clock.now(), actor.caller());
        let mut written = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if written.get(&caller).is_some_and(|last| now.since(*last) < PRECISION) {
            return;
        }
        written.insert(caller, now);
        let (platform, member, credential) = (platform.clone(), actor.member_id(), actor.credential_id());
        let record = move |tx: &Tx| match credential {
            Some(id) => tx.execute("UPDATE credentials SET last_used_at = ? WHERE id = ?", (now, id)),
            None => tx.execute("UPDATE members SET last_seen_at = ? WHERE id = ?", (now, member)),
        };
        tokio::spawn(async move {
            if let Err(error) = platform.store.write(record).await {
                tracing::warn!("cannot note the time of last use: {error:?}");
            }
        });
    }
}
