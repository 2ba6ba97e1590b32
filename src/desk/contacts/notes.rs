use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::access::Actor;
use crate::access::permissions::{Scope, Tier};
use crate::desk::messages::{AgentToken, Author};
use crate::operation::{Class, Operation};
use crate::platform::clock::Time;
use crate::platform::error::Result;
use crate::platform::events::{Event, EventKind};
use crate::platform::id::{ContactId, ContactNoteId};
use crate::platform::store::Tx;

pub fn add_contact_note() -> Operation {
    Operation::new("add_contact_note", Class::Write, add)
        .tool(Scope::ContactsWrite, Tier::Draft)
        .creates("/contacts/{contact_id}/notes")
        .describe("Adds a private note to a contact, for what stays true beyond one conversation. Only the team sees it.")
}

#[derive(Deserialize, JsonSchema)]
struct AddNote {
    contact_id: ContactId,
    #[schemars(length(min = 1, max = 5000))]
    content: String,
}

#[derive(Serialize, JsonSchema)]
pub struct ContactNote {
    pub id: ContactNoteId,
    pub created_at: Time,
    pub author: Author,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub written_by_agent_token: Option<AgentToken>,
    pub content: String,
}

#[derive(Serialize, JsonSchema)]
struct Added {
    contact_id: ContactId,
    note: ContactNote,
}

fn add(tx: &Tx, actor: &Actor, input: AddNote) -> Result<Added> {
    let contact_id = super::find(tx, actor, input.contact_id)?.id;
    let content = input.content.replace(|c: char| c.is_control() && !matches!(c, '\n' | '\t'), "");
    let sql = "INSERT INTO contact_notes (contact_id, member_id, credential_id, created_at, content) VALUES (?, ?, ?, ?, ?)";
    let id = ContactNoteId(
        tx.insert(sql, (contact_id, actor.member()?.id, actor.credential_id(), tx.now, content))?,
    );
    Event::new(EventKind::ContactNoteAdded)
        .after(json!({"id": id, "contact_id": contact_id}))
        .record(tx, actor)?;
    Ok(Added { contact_id, note: before(tx, contact_id, None, 1)?.remove(0) })
}

/// Newest first.
pub fn before(
    tx: &Tx,
    contact: ContactId,
    end: Option<ContactNoteId>,
    limit: usize,
) -> Result<Vec<ContactNote>> {
    tx.all(
        "SELECT n.id, n.created_at, n.member_id, m.name, n.content, k.label, k.tier
         FROM contact_notes n JOIN members m ON m.id = n.member_id LEFT JOIN credentials k ON k.id = n.credential_id
         WHERE n.contact_id = ? AND n.id < ? ORDER BY n.id DESC LIMIT ?",
        (contact, end.unwrap_or(ContactNoteId(i64::MAX)), limit as i64),
        |row| {
            let (id, created_at, member_id, name, content) = row.try_into()?;
            let written_by_agent_token = AgentToken::from_columns(row, 5)?;
            Ok(ContactNote { id, created_at, author: Author { member_id, name }, written_by_agent_token, content })
        },
    )
}
