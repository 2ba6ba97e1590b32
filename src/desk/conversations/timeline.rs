//! The changes to a conversation, read from the event log and put into words.

use std::collections::HashSet;
use std::ops::Range;

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

use crate::access::attribution;
use crate::desk::first_answers::handover::Reason;
use crate::platform::clock::Time;
use crate::platform::error::Result;
use crate::platform::events::{EventKind, Undo};
use crate::platform::id::ConversationId;
use crate::platform::store::Tx;

#[derive(Serialize, JsonSchema)]
pub struct Change {
    pub at: Time,
    pub change: String,
    /// Null when a timer or the customer's message caused it.
    pub by: Option<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_undone: bool,
    #[serde(skip)]
    pub id: i64,
    /// A member, their agent or a workflow made it, and none of these later changes has touched the same thing.
    #[serde(skip)]
    pub may_be_undone: bool,
}

/// The latest `limit` changes within a time, oldest first.
pub fn between(
    tx: &Tx,
    conversation: ConversationId,
    times: Range<Time>,
    limit: usize,
) -> Result<Vec<Change>> {
    let mut touched = HashSet::new();
    let mut changes = tx.all(
        "SELECT e.created_at, e.kind, coalesce(e.before, 'null'), coalesce(e.after, 'null'), m.name, k.label, e.id, e.undo, e.workflow
         FROM events e LEFT JOIN members m ON m.id = e.member_id LEFT JOIN credentials k ON k.id = e.credential_id
         WHERE e.conversation_id = ? AND e.kind GLOB 'conversation.*' AND e.kind NOT IN ('conversation.created', 'conversation.imported', 'conversation.merged_away')
           AND e.created_at >= ? AND e.created_at < ?
         ORDER BY e.created_at DESC, e.id DESC LIMIT ?",
        (conversation, times.start, times.end, limit as i64),
        |row| {
            let (member, credential): (Option<String>, Option<String>) = (row.get(4)?, row.get(5)?);
            let by = attribution(member.as_deref(), credential.as_deref(), row.get_ref(8)?.as_str().ok());
            let (kind, before, after, undo): (_, Value, Value, Option<Undo>) = (row.get(1)?, row.get(2)?, row.get(3)?, row.get(7)?);
            let thing = match kind {
                EventKind::StatusChanged | EventKind::PriorityChanged | EventKind::Assigned | EventKind::Merged => Some(kind.to_string()),
                EventKind::Tagged | EventKind::Untagged | EventKind::DraftDiscarded => Some(after.get("id").unwrap_or(&before["id"]).to_string()),
                _ => None,
            };
            let may_be_undone = undo.is_none() && thing.is_some_and(|thing| touched.insert(thing)) && by.is_some();
            Ok(Change { at: row.get(0)?, change: describe(kind, &before, &after), by, is_undone: undo == Some(Undo::Undone), id: row.get(6)?, may_be_undone })
        },
    )?;
    changes.reverse();
    Ok(changes)
}

pub fn describe(kind: EventKind, before: &Value, after: &Value) -> String {
    let value = ["status", "priority", "name"].into_iter().find_map(|field| after[field].as_str());
    match (kind, value) {
        (EventKind::StatusChanged, Some("open")) => "Reopened".to_owned(),
        (EventKind::StatusChanged, Some("resolved")) => "Resolved".to_owned(),
        (EventKind::StatusChanged, Some("snoozed")) => "Snoozed".to_owned(),
        (EventKind::StatusChanged, Some(status)) => format!("Marked as {status}"),
        (EventKind::PriorityChanged, Some("none")) => "Priority cleared".to_owned(),
        (EventKind::PriorityChanged, Some(priority)) => format!("Priority set to {priority}"),
        (EventKind::Assigned, Some(name)) => format!("Assigned to {name}"),
        (EventKind::Assigned, None) => "Unassigned".to_owned(),
        (EventKind::Tagged, Some(name)) => format!("Tag {name} added"),
        (EventKind::Untagged, _) => format!("Tag {} removed", before["name"].as_str().unwrap_or_default()),
        (EventKind::Merged, _) => format!("Merged with #{}", before["number"]),
        (EventKind::Unmerged, _) => format!("Separated from #{} again", after["number"]),
        (EventKind::DraftDiscarded, _) => "Draft discarded".to_owned(),
        (EventKind::Split, _) => format!("Later messages split off into #{}", after["number"]),
        (EventKind::ReplyStopped, _) => format!(
            "{}'s reply was not sent, but returned to its composer",
            before["author"].as_str().unwrap_or_default()
        ),
        (EventKind::Erased, _) => "An erased person's messages were removed".to_owned(),
        (EventKind::Escalated, _) => {
            let reason = after["reason"].as_str().and_then(|reason| reason.parse().ok());
            format!("Handed to the team, as {}", reason.map_or("", Reason::in_words))
        }
        (EventKind::Overdue, _) => {
            format!("The {} is overdue", after["target"].as_str().unwrap_or_default().replace('_', " "))
        }
        (EventKind::AnswerConfirmed, _) => "The customer said that the automatic answer helped".to_owned(),
        (EventKind::EmailGiven, _) => "The visitor left an email address".to_owned(),
        (EventKind::Rated, _) => format!("Rated {} of 5", after["score"]),
        (EventKind::RatingExplained, _) => "Rating sent again".to_owned(),
        (EventKind::ContactChanged, _) => "Contact changed".to_owned(),
        (EventKind::Unlinked, _) => "Contact deleted".to_owned(),
        (kind, _) => kind.to_string(),
    }
}
