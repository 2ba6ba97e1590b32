//! What a merge has to keep so that it can be undone, and undoing it.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::access::Actor;
use crate::desk::conversations::snooze::Wake;
use crate::desk::conversations::summary::Summary;
use crate::desk::conversations::{self, Conversation, assign, quality};
use crate::desk::targets;
use crate::platform::error::Result;
use crate::platform::events::{Event, EventKind};
use crate::platform::id::ConversationId;
use crate::platform::jobs::Job;
use crate::platform::store::{AsJson, Record, Tx};

/// Rows of these move to the conversation that remains. Each comes with its column that says where it is.
const MOVED: [(&str, &str); 5] = [
    ("messages", "conversation_id"),
    ("drafts", "conversation_id"),
    ("contact_memories", "conversation_id"),
    ("visitors", "conversation_id"),
    ("conversation_merges", "into_id"),
];
/// Rows of these are dropped, or fall together with those of the other.
const MIXED: [&str; 4] = ["audiences", "mail_thread_ids", "mail_participants", "target_results"];
/// What the conversation that remains takes over without an event of its own.
const TAKEN_OVER: &str = "created_at, day, hour, waiting_since, has_failed_to_send, rating, rating_comment, rated_at, rated_day, escalation, first_answer, campaign_id";

#[derive(Serialize, Deserialize)]
pub(super) struct Before {
    id: ConversationId,
    conversation: Vec<Record>,
    tag_ids: Vec<i64>,
    /// In the order of `MOVED` and of `MIXED`.
    moved: Vec<Vec<i64>>,
    mixed: Vec<Vec<Record>>,
    taken_over: Vec<Record>,
    last_message: i64,
}

impl Before {
    pub fn read(tx: &Tx, from: ConversationId, into: ConversationId) -> Result<Self> {
        let ids = |sql: &str| tx.all(sql, [from], |row| row.get(0));
        let mixed = MIXED.iter().map(|table| {
            tx.records(&format!("SELECT * FROM {table} WHERE conversation_id IN (?, ?)"), [from, into])
        });
        Ok(Self {
            id: from,
            conversation: tx.records("SELECT * FROM conversations WHERE id = ?", [from])?,
            tag_ids: ids("SELECT tag_id FROM conversation_tags WHERE conversation_id = ?")?,
            moved: MOVED
                .iter()
                .map(|(table, place)| ids(&format!("SELECT id FROM {table} WHERE {place} = ?")))
                .collect::<Result<_>>()?,
            mixed: mixed.collect::<Result<_>>()?,
            taken_over: tx
                .records(&format!("SELECT {TAKEN_OVER} FROM conversations WHERE id = ?"), [into])?,
            last_message: tx.value("SELECT coalesce(max(id), 0) FROM messages", [])?,
        })
    }
}

/// Returns false, with nothing done, once more has been said or rated: nobody can tell to which of the two that belongs.
pub fn undo(tx: &Tx, actor: &Actor, into: &Conversation, snapshot: Value) -> Result<bool> {
    let before: Before = serde_json::from_value(snapshot)?;
    let sql =
        "SELECT EXISTS (SELECT 1 FROM messages WHERE conversation_id = ? AND id > ? AND kind <> 'note')";
    let ratings =
        before.taken_over.iter().chain(&before.conversation).filter_map(|row| row["rated_at"].as_i64());
    let rated_at: Option<i64> = tx.value("SELECT rated_at FROM conversations WHERE id = ?", [into.id])?;
    if tx.value(sql, (into.id, before.last_message))? || rated_at > ratings.max() {
        return Ok(false);
    }
    tx.execute("DELETE FROM conversation_merges WHERE id = ?", [before.id])?;
    tx.insert_records("conversations", &before.conversation)?;
    let sql =
        "INSERT INTO conversation_tags SELECT ?, id FROM tags WHERE id IN (SELECT value FROM json_each(?))";
    tx.execute(sql, (before.id, AsJson(&before.tag_ids)))?;
    for ((table, place), ids) in MOVED.iter().zip(&before.moved) {
        let sql = format!(
            "UPDATE {table} SET {place} = ? WHERE id IN (SELECT value FROM json_each(?)) AND coalesce({place} = ?, TRUE)"
        );
        tx.execute(&sql, (before.id, AsJson(ids), into.id))?;
    }
    for (table, rows) in MIXED.iter().zip(&before.mixed) {
        tx.execute(&format!("DELETE FROM {table} WHERE conversation_id IN (?, ?)"), [before.id, into.id])?;
        tx.insert_records(table, rows)?;
    }
    Summary::recompute(tx, into.id)?;
    before.taken_over.iter().try_for_each(|fields| tx.update_record("conversations", into.id, fields))?;
    // It may have been resolved since.
    let sql = "UPDATE conversations SET waiting_since = NULL, escalation = NULL, has_failed_to_send = FALSE WHERE id = ? AND status = 'resolved'";
    tx.execute(sql, [into.id])?;
    quality::update(tx, into.id)?;

    let from = conversations::find(tx, actor, before.id)?;
    from.snoozed_until.map_or(Ok(()), |until| {
        Wake { workspace: actor.workspace.id, conversation: from.id }.schedule(tx, until)
    })?;
    for (one, other) in [(into, &from), (&from, into)] {
        targets::refresh(tx, one.id)?;
        Event::new(EventKind::Unmerged)
            .on(one.id)
            .after(json!({"id": other.id, "number": other.number}))
            .record(tx, actor)?;
    }
    assign::release_if_gone(tx, actor, &from).map(|()| true)
}
