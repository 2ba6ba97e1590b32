//! A contact is a customer who writes in.

pub mod delete;
pub mod edit;
pub mod get;
pub mod identities;
pub mod list;
pub mod merge;
pub mod notes;
pub mod profile;

use rusqlite::Row;
use schemars::JsonSchema;
use serde::Serialize;

use self::identities::IdentityKind;
use self::profile::{Details, Profile};
use super::visibility::{CONTACT_IS_VISIBLE, channel_list};
use crate::access::Actor;
use crate::operation::Untrusted;
use crate::platform::clock::Time;
use crate::platform::error::{Error, Result};
use crate::platform::id::ContactId;
use crate::platform::store::Tx;

/// As much of a contact as stands beside a conversation. `Profile` has the rest.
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
    let sql = format!(
        "SELECT {} FROM contacts p WHERE id = ? AND workspace_id = ? AND {CONTACT_IS_VISIBLE}",
        Contact::COLUMNS
    );
    tx.first(&sql, (id, actor.workspace.id, channel_list(actor)), |row| Contact::from_columns(row, 0))?
        .flatten()
        .ok_or_else(not_found)
}

fn not_found() -> Error {
    Error::not_found("Contact", "Use an id from list_contacts.")
}

/// The contact with this address, created if new. A name fills a gap, and replaces only one that was typed into a form.
pub fn with_email(tx: &Tx, actor: &Actor, email: &str, name: Option<&str>) -> Result<ContactId> {
    let (email, name) = (email.to_lowercase(), name.map(str::to_owned));
    let Some(id) = holding_email(tx, actor, &email)? else {
        return add(tx, actor, Details { name, email: Some(email), ..Details::default() });
    };
    let known = find(tx, actor, id)?.text.name.clone();
    let was_typed = "SELECT updated_at = created_at AND coalesce((SELECT min(unconfirmed_email IS NOT NULL) FROM conversations WHERE contact_id = ?1), FALSE)
                     FROM contacts WHERE id = ?1";
    if name.is_some() && name != known && (known.is_none() || tx.value(was_typed, [id])?) {
        let mut profile = Profile::find(tx, actor, id)?;
        profile.details.name = name;
        edit::save(tx, actor, profile)?;
    }
    Ok(id)
}

/// The same for an address that anyone may have typed, which must not change the contact that has it.
pub fn with_unconfirmed_email(
    tx: &Tx,
    actor: &Actor,
    email: &str,
    name: Option<String>,
) -> Result<ContactId> {
    holding_email(tx, actor, email)?.map_or_else(|| with_email(tx, actor, email, name.as_deref()), Ok)
}

pub fn add(tx: &Tx, actor: &Actor, details: Details) -> Result<ContactId> {
    Ok(edit::add(tx, actor, Profile::new(tx.now, details))?.id)
}

pub fn is_blocked(tx: &Tx, actor: &Actor, email: &str) -> Result<bool> {
    Ok(standing(tx, actor, email)?.is_blocked)
}

/// What the team has decided about a sender.
#[derive(Clone, Copy, Default)]
pub struct Standing {
    pub is_blocked: bool,
    /// Their mail was taken out of Spam.
    pub is_rescued: bool,
}

pub fn standing(tx: &Tx, actor: &Actor, email: &str) -> Result<Standing> {
    let sql = "SELECT is_blocked, is_rescued FROM contacts WHERE id = ?";
    let found = tx.first(sql, [holding_email(tx, actor, email)?], |row| row.try_into())?;
    Ok(found.map(|(is_blocked, is_rescued)| Standing { is_blocked, is_rescued }).unwrap_or_default())
}

pub fn holding_email(tx: &Tx, actor: &Actor, email: &str) -> Result<Option<ContactId>> {
    identities::holder(tx, actor, IdentityKind::Email, &email.to_lowercase())
}
