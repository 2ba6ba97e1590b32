//! A search's matches, frozen, so that a bulk change cannot drift beyond what was found.

use std::collections::HashSet;

use jiff::SignedDuration;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::json;

use crate::access::Actor;
use crate::platform::clock::{Time, days};
use crate::platform::error::{Code, Error, Result};
use crate::platform::id::ConversationId;
use crate::platform::secret::random_hex;
use crate::platform::store::Tx;

pub const MAX_CONVERSATIONS: usize = 10_000;
const DEFAULT_SECONDS: i64 = 30 * 60;
const MAX_PER_CALLER: i64 = 200;
/// A stale preview is remembered for a while, to be called stale rather than unknown.
const REMEMBERED_DAYS: i64 = 7;

#[derive(Serialize, JsonSchema)]
pub struct Preview {
    search_preview_id: String,
    search_preview_count: usize,
    search_preview_expires_at: Time,
}

pub(super) fn freeze(
    tx: &Tx,
    actor: &Actor,
    ids: &[ConversationId],
    seconds: Option<i64>,
) -> Result<Preview> {
    if ids.len() > MAX_CONVERSATIONS {
        let message = format!("A preview holds at most {MAX_CONVERSATIONS} conversations, and more match.");
        return Err(Error::new(Code::TooLarge, message, "Narrow the search."));
    }
    let (id, caller) = (format!("prev_{}", random_hex::<5>()), actor.caller());
    let usable_until = tx.now + SignedDuration::from_secs(seconds.unwrap_or(DEFAULT_SECONDS));
    tx.execute(
        "INSERT INTO search_previews VALUES (?, ?, ?, ?, ?)",
        (&caller, &id, usable_until, usable_until + days(REMEMBERED_DAYS), json!(ids)),
    )?;
    tx.execute(
        "DELETE FROM search_previews WHERE rowid IN (
           SELECT rowid FROM search_previews WHERE caller = ? ORDER BY rowid DESC LIMIT -1 OFFSET ?)",
        (caller, MAX_PER_CALLER),
    )?;
    Ok(Preview {
        search_preview_id: id,
        search_preview_count: ids.len(),
        search_preview_expires_at: usable_until,
    })
}

/// Refuses unless the preview is the caller's, and is fresh.
pub fn frozen(tx: &Tx, actor: &Actor, preview: &str) -> Result<Vec<ConversationId>> {
    let again = "Search again with create_preview.";
    let sql = "SELECT usable_until, conversation_ids FROM search_previews WHERE caller = ? AND id = ?";
    let found = tx.first(sql, (actor.caller(), preview), |row| <(Time, String)>::try_from(row))?;
    let (usable_until, frozen) = found.ok_or_else(|| Error::not_found("Search preview", again))?;
    if usable_until <= tx.now {
        return Err(Error::new(
            Code::PreviewExpired,
            "The search preview has expired, so nothing was changed.",
            again,
        ));
    }
    Ok(serde_json::from_str(&frozen)?)
}

pub fn require_within(tx: &Tx, actor: &Actor, preview: &str, ids: &[String]) -> Result<()> {
    let frozen: HashSet<_> = frozen(tx, actor, preview)?.into_iter().collect();
    let outside: Vec<_> =
        ids.iter().filter(|id| ConversationId::parse(id).is_none_or(|id| !frozen.contains(&id))).collect();
    if outside.is_empty() {
        return Ok(());
    }
    let message =
        format!("Nothing was changed, because these are not in the search preview: {}.", json!(outside));
    Err(Error::new(Code::Validation, message, "Leave them out, or search again.")
        .with_details(json!({"outside_preview": outside})))
}
