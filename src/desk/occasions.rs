//! The events that can set a workflow or a routine off, read from the log by each one's cursor.
//!
//! What a workflow does is never one, which is why none can loop. Nor is history, or an undo.

pub mod aspects;

use serde_json::Value;

use self::aspects::Aspect;
use super::conversations::status::Status;
use super::conversations::{self, Conversation};
use crate::access::{Actor, workspaces};
use crate::platform::clock::Time;
use crate::platform::error::{Result, if_found};
use crate::platform::events::{Cursor, EventKind, HISTORY, WAKING};
use crate::platform::id::{ConversationId, DocumentId, MessageId, TagId, WorkspaceId};
use crate::platform::store::{AsJson, Store, Tx};

const KINDS: [EventKind; 10] = {
    use EventKind::*;
    [
        ConversationCreated,
        MessageReceived,
        Tagged,
        StatusChanged,
        Assigned,
        Rated,
        Overdue,
        DocumentPublished,
        DocumentUnpublished,
        DocumentDeleted,
    ]
};
/// Few enough not to keep other changes waiting.
const PER_STEP: usize = 25;
const WINDOW: i64 = 2_000;

pub struct Occasion {
    pub id: Cursor,
    pub kind: EventKind,
    pub at: Time,
    /// For a document's event, one that does not exist.
    pub conversation: ConversationId,
    pub after: Value,
    pub is_by_customer: bool,
    pub is_by_routine: bool,
    is_waking: bool,
}

/// Hands the next occasions of each workspace to `hear`, and moves on the cursors in `table`. Returns whether there are more.
pub async fn step(
    store: &Store,
    table: &str,
    hear: fn(&Tx, &Actor, &[Occasion]) -> Result<()>,
) -> Result<bool> {
    let behind =
        format!("SELECT DISTINCT workspace_id FROM {table} WHERE cursor < (SELECT max(id) FROM events)");
    let mut has_more = false;
    for workspace in store.read(|tx| tx.all(&behind, [], |row| row.get(0))).await? {
        has_more |= store.write(|tx| advance(tx, table, workspace, hear)).await?;
    }
    Ok(has_more)
}

fn advance(
    tx: &Tx,
    table: &str,
    workspace: WorkspaceId,
    hear: fn(&Tx, &Actor, &[Occasion]) -> Result<()>,
) -> Result<bool> {
    let sql = format!("SELECT min(cursor) FROM {table} WHERE workspace_id = ? AND cursor IS NOT NULL");
    let (Some(from), end) = (tx.value::<Option<Cursor>>(&sql, [workspace])?, Cursor::at_end(tx)?) else {
        return Ok(false);
    };
    let last = Cursor(end.0.min(from.0 + WINDOW));
    let occasions = tx.all(
        "SELECT e.id, e.kind, e.created_at, coalesce(e.conversation_id, 0), coalesce(e.after, 'null'), e.member_id IS NULL, k.is_of_run IS TRUE, e.operation IS ?5
         FROM events e NOT INDEXED LEFT JOIN credentials k ON k.id = e.credential_id
         WHERE e.id > ?1 AND e.id <= ?2 AND e.workspace_id = ?3 AND e.workflow IS NULL AND e.undo IS NULL AND e.operation IS NOT ?4
           AND e.kind IN (SELECT value FROM json_each(?6)) ORDER BY e.id LIMIT ?7",
        (from, last, workspace, HISTORY, WAKING, AsJson(KINDS), PER_STEP as i64),
        |row| {
            let (id, kind, at, conversation, after, is_by_customer, is_by_routine, is_waking) = row.try_into()?;
            Ok(Occasion { id, kind, at, conversation, after, is_by_customer, is_by_routine, is_waking })
        },
    )?;
    let to = occasions.get(PER_STEP - 1).map_or(last, |occasion| occasion.id);
    if !occasions.is_empty() {
        hear(tx, &Actor::system(workspaces::get(tx, workspace)?), &occasions)?;
    }
    // What was written just now is the hearers' own doing.
    let next = if to == end { Cursor::at_end(tx)? } else { to };
    tx.execute(
        &format!("UPDATE {table} SET cursor = ?1 WHERE workspace_id = ?2 AND cursor < ?1"),
        (next, workspace),
    )?;
    Ok(to < end)
}

impl Occasion {
    pub fn tag(&self) -> Option<TagId> {
        self.after["id"].as_str().and_then(TagId::parse)
    }

    pub fn document(&self) -> Option<DocumentId> {
        self.after["id"].as_str().and_then(DocumentId::parse)
    }

    pub fn message(&self) -> Option<MessageId> {
        self.after["id"].as_str().and_then(MessageId::parse)
    }

    /// What of the conversation it came from.
    pub fn aspects(&self) -> Vec<Aspect> {
        match self.kind {
            EventKind::Tagged => self.tag().map(Aspect::Tag).into_iter().collect(),
            EventKind::StatusChanged => vec![Aspect::Status],
            EventKind::Assigned => vec![Aspect::Assignee],
            EventKind::Overdue => vec![Aspect::Status, Aspect::Priority],
            _ => Vec::new(),
        }
    }

    /// Its conversation, unless that is gone or spam, or the occasion has been overtaken or was a machine's message.
    pub fn still_in(&self, tx: &Tx, desk: &Actor, counts_routines: bool) -> Result<Option<Conversation>> {
        let found = if_found(conversations::find(tx, desk, self.conversation))?;
        let Some(conversation) = found.filter(|it| it.status != Status::Spam) else { return Ok(None) };
        let stands = match (self.kind, self.aspects().first()) {
            (EventKind::ConversationCreated, _) => self.is_by_customer,
            (EventKind::MessageReceived, _) => {
                let sql = "SELECT EXISTS (SELECT 1 FROM messages WHERE id = ? AND automatic IS NULL)";
                tx.value(sql, [self.message()])?
            }
            (EventKind::Overdue, _) => conversation.due.is_some_and(|due| due.at <= tx.now),
            (_, Some(aspect)) => {
                aspect.last_change(tx, conversation.id)?.is_some_and(|last| match self.is_waking {
                    true => {
                        last.id < self.id && !last.is_by_workflow && (counts_routines || !last.is_by_routine)
                    }
                    false => last.id == self.id,
                })
            }
            (_, None) => true,
        };
        Ok((stands && (counts_routines || !self.is_by_routine)).then_some(conversation))
    }
}
