//! A contact is a customer who writes in.

pub mod delete;

use rusqlite::Row;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::json;

use crate::access::Actor;
use crate::operation::Untrusted;
use crate::platform::clock::Time;
use crate::platform::error::{Error, Result};
use crate::platform::events::{Event, EventKind};
use crate::platform::id::ContactId;
use crate::platform::store::Tx;

#[derive(Serialize, JsonSchema)]
pub struct Contact {
    pub id: ContactId,
    #[serde(skip)]
    pub created_at: Time,
    #[serde(flatten)]
    pub text: Untrusted<ContactText>,
}

#[derive(Serialize, JsonSchema)]
pub struct ContactText {
    pub name: Option<String>,
    pub email: Option<String>,
}

impl Contact {
    /// For a table with the alias `p`.
    pub(super) const COLUMNS: &str = "p.id, p.created_at, p.name, p.email";

    /// Reads `COLUMNS` from position `first`. They are null where an outer join found no contact.
    pub(super) fn from_columns(row: &Row, first: usize) -> rusqlite::Result<Option<Self>> {
        let Some(id) = row.get(first)? else { return Ok(None) };
        let text = ContactText { name: row.get(first + 2)?, email: row.get(first + 3)? };
        Ok(Some(Self { id, created_at: row.get(first + 1)?, text: text.into() }))
    }
}

pub fn find(tx: &Tx, actor: &Actor, id: ContactId) -> Result<Contact> {
    let sql = format!("SELECT {} FROM contacts p WHERE id = ? AND workspace_id = ?", Contact::COLUMNS);
    let found = tx.first(&sql, (id, actor.workspace.id), |row| Contact::from_columns(row, 0))?.flatten();
    found.ok_or_else(|| Error::not_found("Contact", "Use the id of a contact in this workspace."))
}

/// The contact with this address, created if new. A name fills a gap but never replaces a known one.
pub fn with_email(tx: &Tx, actor: &Actor, email: &str, name: Option<&str>) -> Result<ContactId> {
    let (workspace, email) = (actor.workspace.id, email.to_lowercase());
    let sql = "SELECT id FROM contacts WHERE workspace_id = ? AND email = ?";
    if let Some(id) = tx.first(sql, (workspace, &email), |row| row.get(0))? {
        tx.execute(
            "UPDATE contacts SET name = ?1 WHERE id = ?2 AND name IS NULL AND ?1 IS NOT NULL",
            (name, id),
        )?;
        return Ok(id);
    }
    let sql = "INSERT INTO contacts (workspace_id, name, email, created_at) VALUES (?, ?, ?, ?)";
    let id = ContactId(tx.insert(sql, (workspace, name, email, tx.now))?);
    Event::new(EventKind::ContactCreated).after(json!({"id": id})).record(tx, actor)?;
    Ok(id)
}
