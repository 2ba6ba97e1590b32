//! What each credential has changed, and taking changes back.

mod contacts;
mod reversal;
pub mod undo;

use rusqlite::Row;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

use super::conversations::timeline;
use super::drafts::DraftStatus;
use crate::access::Actor;
use crate::operation::Untrusted;
use crate::platform::clock::{Time, days};
use crate::platform::error::Result;
use crate::platform::events::{EventKind, Undo};
use crate::platform::id::{self, ContactId, ConversationId, CredentialId};
use crate::platform::store::Tx;
use crate::platform::text::one_line;

pub const PAGE_SIZE: usize = 50;
pub const DRAFT_DAYS: i64 = 30;
const MAX_VALUE_CHARS: usize = 80;
const SELECT: &str = "SELECT e.id, e.kind, e.conversation_id, coalesce(e.before, 'null'), coalesce(e.after, 'null'), e.created_at,
    e.credential_id, e.undo, coalesce(e.operation, ''), coalesce(e.request_id, ''), coalesce(s.snapshot, 'null')
    FROM events e LEFT JOIN event_snapshots s ON s.event_id = e.id";
/// These only accompany another event, or change nothing.
const IS_OWN_CHANGE: &str = "e.kind NOT IN ('conversation.merged_away', 'conversation.unlinked', 'message.delivery_changed', 'credential.revoked',
  'assist.run', 'workflow.applied')";

/// An event, with all that undoing it needs.
pub struct Logged {
    pub id: i64,
    kind: EventKind,
    conversation: Option<ConversationId>,
    before: Value,
    after: Value,
    pub at: Time,
    credential: Option<CredentialId>,
    undo: Option<Undo>,
    operation: String,
    request_id: String,
    snapshot: Value,
}

/// An event as a person reads it.
#[derive(Serialize, JsonSchema)]
pub struct Change {
    pub change_id: i64,
    pub at: Time,
    pub what: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub conversation_id: Option<ConversationId>,
    #[serde(skip)]
    pub number: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub contact_id: Option<ContactId>,
    #[serde(flatten)]
    pub values: Untrusted<Values>,
    #[serde(skip)]
    pub is_undone: bool,
    #[serde(skip)]
    pub may_be_undone: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct Values {
    pub before: Option<String>,
    pub after: Option<String>,
}

/// What became of an author's recent drafts that a person has decided on.
#[derive(Default)]
pub struct DraftRecord {
    pub unchanged: i64,
    pub edited: i64,
    pub discarded: i64,
}

/// Newest first, from before the change `cursor`. The caller has checked that the actor may see the credential.
pub fn of(tx: &Tx, credential: CredentialId, cursor: Option<i64>) -> Result<Vec<Change>> {
    let sql = format!(
        "{SELECT} WHERE e.credential_id = ?1 AND {IS_OWN_CHANGE}
           AND (e.created_at, e.id) < (coalesce((SELECT created_at FROM events WHERE id = ?2), 9e18), coalesce(?2, 0))
         ORDER BY e.created_at DESC, e.id DESC LIMIT ?3"
    );
    tx.all(&sql, (credential, cursor, PAGE_SIZE as i64), Logged::from_row)?
        .iter()
        .map(|event| event.shown(tx))
        .collect()
}

pub fn last_change_at(tx: &Tx, credential: CredentialId) -> Result<Option<Time>> {
    tx.value("SELECT max(created_at) FROM events WHERE credential_id = ?", [credential])
}

impl DraftRecord {
    /// Without a credential, of the first answers.
    pub fn of(tx: &Tx, actor: &Actor, credential: Option<CredentialId>) -> Result<Self> {
        let counts: Vec<(DraftStatus, i64)> = tx.all(
            "SELECT status, count(*) FROM drafts WHERE workspace_id = ?1 AND credential_id IS ?2 AND created_at > ?3
               AND (?2 IS NOT NULL OR (member_id IS NULL AND workflow IS NULL)) GROUP BY status",
            (actor.workspace.id, credential, tx.now - days(DRAFT_DAYS)),
            |row| row.try_into(),
        )?;
        let count = |status| counts.iter().find(|(other, _)| *other == status).map_or(0, |(_, count)| *count);
        Ok(Self {
            unchanged: count(DraftStatus::Approved),
            edited: count(DraftStatus::Edited),
            discarded: count(DraftStatus::Discarded),
        })
    }

    pub fn percent_unchanged(&self) -> Option<i64> {
        let decided = self.unchanged + self.edited + self.discarded;
        (decided > 0).then(|| (100 * self.unchanged + decided / 2) / decided)
    }
}

impl Logged {
    fn from_row(row: &Row) -> rusqlite::Result<Self> {
        let (id, kind, conversation, before, after, at, credential, undo, operation, request_id, snapshot) =
            row.try_into()?;
        Ok(Self {
            id,
            kind,
            conversation,
            before,
            after,
            at,
            credential,
            undo,
            operation,
            request_id,
            snapshot,
        })
    }

    fn contact(&self) -> Option<ContactId> {
        let id = self.after.get("contact_id").unwrap_or(&self.after["id"]);
        id.as_i64().filter(|_| self.kind.as_str().starts_with("contact.")).map(ContactId)
    }

    fn shown(&self, tx: &Tx) -> Result<Change> {
        let sql = "SELECT number FROM conversations WHERE id = ?1 UNION ALL SELECT number FROM conversation_merges WHERE id = ?1";
        let (what, [before, after]) = self.in_words(tx)?;
        let short = |value: Option<String>| value.map(|text| one_line(&text, MAX_VALUE_CHARS));
        Ok(Change {
            change_id: self.id,
            at: self.at,
            what,
            conversation_id: self.conversation,
            number: tx.first(sql, [self.conversation], |row| row.get(0))?,
            contact_id: self.contact(),
            values: Values { before: short(before), after: short(after) }.into(),
            is_undone: self.undo == Some(Undo::Undone),
            may_be_undone: self.undo.is_none() && self.obstacle().is_none(),
        })
    }

    fn in_words(&self, tx: &Tx) -> Result<(String, [Option<String>; 2])> {
        let both = |read: &dyn Fn(&Value) -> Option<String>| [&self.before, &self.after].map(read);
        let field = |name: &'static str| move |state: &Value| state[name].as_str().map(str::to_owned);
        let content = |table: &str| -> Result<_> {
            let row = self.after["id"].as_str().and_then(id::row_of);
            Ok([
                None,
                tx.first(&format!("SELECT content FROM {table} WHERE id = ?"), [row], |row| row.get(0))?,
            ])
        };
        let (what, values) = match self.kind {
            EventKind::StatusChanged => (
                "Status",
                both(&|it| {
                    field("snoozed_until")(it)
                        .map(|end| format!("snoozed until {end}"))
                        .or(field("status")(it))
                }),
            ),
            EventKind::PriorityChanged => ("Priority", both(&field("priority"))),
            EventKind::Assigned => ("Assignee", both(&|it| field("name")(it).or(Some("nobody".to_owned())))),
            EventKind::Tagged => ("Tag added", both(&field("name"))),
            EventKind::Untagged => ("Tag removed", both(&field("name"))),
            EventKind::NoteAdded => ("Note", content("messages")?),
            EventKind::MessageSent => ("Reply sent", content("messages")?),
            EventKind::DraftWritten => ("Draft", content("drafts")?),
            EventKind::ContactNoteAdded => ("Note on a contact", content("contact_notes")?),
            EventKind::ContactUpdated | EventKind::WidgetUpdated => return Ok(self.fields_in_words()),
            EventKind::OperationCalled => return Ok((self.operation.replace('_', " "), [None, None])),
            kind => {
                return Ok((
                    timeline::describe(kind, &self.before, &self.after).replace(['.', '_'], " "),
                    both(&field("name")),
                ));
            }
        };
        Ok((what.to_owned(), values))
    }

    fn fields_in_words(&self) -> (String, [Option<String>; 2]) {
        let (what, [before, after]) = match self.kind {
            EventKind::WidgetUpdated => ("Widget", [&self.before["settings"], &self.after["settings"]]),
            _ => ("Contact", [&self.snapshot["before"], &self.snapshot["after"]]),
        };
        let side = |own: &Value, other: &Value| {
            let changed = own.as_object()?.iter().filter(|(name, value)| other[name] != **value);
            let plain = |value: &Value| {
                if value.is_null() {
                    "none".to_owned()
                } else {
                    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
                }
            };
            Some(
                changed
                    .map(|(name, value)| format!("{}: {}", name.replace('_', " "), plain(value)))
                    .collect::<Vec<_>>()
                    .join(", "),
            )
        };
        (what.to_owned(), [side(before, after), side(after, before)])
    }
}
