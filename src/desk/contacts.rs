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
use self::profile::{ContactType, Details, Profile};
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
    /// Only for one who has neither.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub phone_number: Option<String>,
}

impl Contact {
    /// For a table with the alias `p`.
    pub(super) const COLUMNS: &str =
        "p.id, p.created_at, p.name, p.email, iif(coalesce(p.name, p.email) IS NULL, p.phone_number, NULL)";

    /// Reads `COLUMNS` from position `first`. They are null where an outer join found no contact.
    pub(super) fn from_columns(row: &Row, first: usize) -> rusqlite::Result<Option<Self>> {
        let Some(id) = row.get(first)? else { return Ok(None) };
        let text = ContactText {
            name: row.get(first + 2)?,
            email: row.get(first + 3)?,
            phone_number: row.get(first + 4)?,
        };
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

/// The contact with one of these addresses, created if new. What is given fills their gaps, and takes nothing from another.
pub fn recognize(tx: &Tx, actor: &Actor, given: Details) -> Result<Profile> {
    let mut known = None;
    let mut free = Vec::new();
    for identity in identities::main_of(&given).into_iter().chain(given.identities) {
        match identities::holder(tx, actor, identity.kind, &identity.address)? {
            Some(holder) => known = known.or(Some(holder)),
            None => free.push(identity),
        }
    }
    let mut profile = known
        .map_or_else(|| Ok(Profile::new(tx.now, Details::default())), |id| Profile::find(tx, actor, id))?;
    let details = &mut *profile.details;
    (details.name, details.organization) =
        (details.name.take().or(given.name), details.organization.take().or(given.organization));
    for (name, value) in given.custom_attributes {
        details.custom_attributes.entry(name).or_insert(value);
    }
    for identity in free {
        match identity.kind {
            IdentityKind::Email if details.email.is_none() => details.email = Some(identity.address),
            IdentityKind::Phone
                if details
                    .phone_number
                    .as_ref()
                    .is_none_or(|known| identities::is_local_form(known, &identity.address)) =>
            {
                details.phone_number = Some(identity.address)
            }
            _ => details.identities.push(identity),
        }
    }
    profile.kind = profile.kind.max(ContactType::Lead);
    if known.is_some() { edit::save(tx, actor, profile) } else { edit::add(tx, actor, profile) }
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
