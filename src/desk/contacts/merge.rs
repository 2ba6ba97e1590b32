use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::edit::{self, MAX_ATTRIBUTE_BYTES};
use super::identities;
use super::profile::{Details, Profile};
use crate::access::Actor;
use crate::access::permissions::Role;
use crate::operation::{Class, Operation};
use crate::platform::error::{Code, Error, Result};
use crate::platform::events::{Event, EventKind};
use crate::platform::id::ContactId;
use crate::platform::store::Tx;

const MAX_FURTHER_ADDRESSES: usize = 30;

pub fn merge_contacts() -> Operation {
    Operation::new("merge_contacts", Class::Sensitive, merge).for_people(Role::Agent).describe(
        "Makes two contacts one, with the conversations, notes and addresses of both. Where they differ, the one that remains wins.",
    )
}

#[derive(Deserialize, JsonSchema)]
struct Merge {
    /// The one that goes.
    contact_id: ContactId,
    into_contact_id: ContactId,
}

#[derive(Serialize, JsonSchema)]
struct Merged {
    contact: Profile,
}

fn merge(tx: &Tx, actor: &Actor, input: Merge) -> Result<Merged> {
    let (from, mut into) =
        (Profile::find(tx, actor, input.contact_id)?, Profile::find(tx, actor, input.into_contact_id)?);
    if from.id == into.id {
        return Err(Error::invalid("into_contact_id", "A contact cannot be merged into itself."));
    }
    if actor.channels().is_some() {
        let message = "A merge reaches every channel, and you are limited to some.";
        return Err(Error::new(Code::Forbidden, message, "Ask a colleague to do it."));
    }
    absorb(&mut into, &from)?;
    let sql = "UPDATE conversations SET contact_id = ? WHERE contact_id = ? RETURNING id";
    for conversation in tx.all(sql, (into.id, from.id), |row| row.get(0))? {
        // Replies go on to the address that each conversation was held with.
        let sql = "UPDATE audiences SET contact_email = coalesce(?, contact_email) WHERE conversation_id = ? AND contact_email = ?";
        tx.execute(sql, (&into.details.email, conversation, &from.details.email))?;
        let event =
            Event::new(EventKind::ContactChanged).on(conversation).before(json!({"contact_id": from.id}));
        event.after(json!({"contact_id": into.id})).record(tx, actor)?;
    }
    for table in [
        "texts",
        "conversation_merges",
        "contact_notes",
        "contact_memories",
        "visitors",
        "drafts",
        "campaign_recipients",
    ] {
        tx.execute(&format!("UPDATE {table} SET contact_id = ? WHERE contact_id = ?"), (into.id, from.id))?;
    }
    tx.execute(
        "UPDATE contacts SET last_activity_at = ? WHERE id = ?",
        (into.last_activity_at.max(from.last_activity_at), into.id),
    )?;
    tx.execute("UPDATE visitors SET alias_of = ? WHERE alias_of = ?", (into.id, from.id))?;
    tx.execute(
        "UPDATE OR IGNORE listed_contacts SET contact_id = ? WHERE contact_id = ?",
        (into.id, from.id),
    )?;
    super::delete::remove(tx, actor, from.id)?;
    Event::new(EventKind::ContactsMerged)
        .before(json!({"id": from.id}))
        .after(json!({"id": into.id}))
        .record(tx, actor)?;
    Ok(Merged { contact: edit::save(tx, actor, into)? })
}

fn absorb(into: &mut Profile, from: &Profile) -> Result<()> {
    let Details { name, email, phone_number, identifier, organization, custom_attributes, .. } =
        (*from.details).clone();
    (into.kind, into.blocked) = (into.kind.max(from.kind), into.blocked || from.blocked);
    let kept = &mut *into.details;
    for (field, other) in [
        (&mut kept.name, name),
        (&mut kept.email, email),
        (&mut kept.phone_number, phone_number),
        (&mut kept.identifier, identifier),
        (&mut kept.organization, organization),
    ] {
        *field = field.take().or(other);
    }
    kept.custom_attributes =
        custom_attributes.into_iter().chain(std::mem::take(&mut kept.custom_attributes)).collect();
    kept.identities.extend(identities::main(from).into_iter().chain(from.details.identities.clone()));
    if kept.identities.len() > MAX_FURTHER_ADDRESSES
        || json!(kept.custom_attributes).to_string().len() > MAX_ATTRIBUTE_BYTES
    {
        return Err(Error::new(
            Code::Conflict,
            "Together they have too many addresses or attributes.",
            "Remove some first.",
        ));
    }
    Ok(())
}
