use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::Contact;
use crate::access::Actor;
use crate::access::permissions::{Scope, Tier};
use crate::operation::{Bucket, Class, Operation};
use crate::platform::error::{Code, Result};
use crate::platform::events::{Event, EventKind};
use crate::platform::id::ContactId;
use crate::platform::store::Tx;

pub fn delete_contact() -> Operation {
    let delete = |tx: &Tx, actor: &Actor, input| {
        let loss = loss_of_one(tx, actor, input)?;
        remove(tx, actor, loss.contact.id).map(|()| Deleted { deleted: true, loss })
    };
    Operation::new("delete_contact", Class::Sensitive, delete)
        .tool(Scope::ContactsDelete, Tier::Send)
        .confirmed_after(loss_of_one)
        .rate_limited(Bucket::CONTACT_DELETES)
        .delete("/contacts/{contact_id}")
        .describe(
            "Deletes a contact and their notes for good. Their conversations stay, linked to nobody. The first call \
             deletes nothing and returns a preview with a confirm_token; if the user approves, repeat the call with \
             that token within 5 minutes.",
        )
}

pub fn bulk_delete_contacts() -> Operation {
    let delete = |tx: &Tx, actor: &Actor, input| {
        let loss = loss_of_many(tx, actor, input)?;
        loss.contacts
            .iter()
            .try_for_each(|contact| remove(tx, actor, contact.id))
            .map(|()| Deleted { deleted: true, loss })
    };
    Operation::new("bulk_delete_contacts", Class::Sensitive, delete)
        .tool(Scope::ContactsDelete, Tier::Send)
        .confirmed_after(loss_of_many)
        .rate_limited(Bucket::BULK)
        .post("/contacts/bulk/delete")
        .describe(
            "Deletes up to 25 contacts and their notes for good, in two calls like delete_contact. The confirm_token \
             holds for exactly these ids. Their conversations stay.",
        )
}

#[derive(Deserialize, JsonSchema)]
struct One {
    contact_id: ContactId,
}

#[derive(Deserialize, JsonSchema)]
struct Many {
    #[schemars(length(min = 1, max = 25))]
    contact_ids: Vec<ContactId>,
}

#[derive(Serialize, JsonSchema)]
struct LossOfOne {
    contact: Contact,
    conversations_kept: i64,
}

#[derive(Serialize, JsonSchema)]
struct LossOfMany {
    requested: usize,
    processed: usize,
    contacts: Vec<Contact>,
    not_found: Vec<ContactId>,
    conversations_kept: i64,
}

#[derive(Serialize, JsonSchema)]
struct Deleted<Loss> {
    deleted: bool,
    #[serde(flatten)]
    loss: Loss,
}

fn loss_of_one(tx: &Tx, actor: &Actor, input: One) -> Result<LossOfOne> {
    let contact = super::find(tx, actor, input.contact_id)?;
    let conversations_kept =
        tx.value("SELECT count(*) FROM conversations WHERE contact_id = ?", [contact.id])?;
    Ok(LossOfOne { contact, conversations_kept })
}

fn loss_of_many(tx: &Tx, actor: &Actor, input: Many) -> Result<LossOfMany> {
    let mut ids = input.contact_ids;
    ids.sort_by_key(|id| id.0);
    ids.dedup();
    let mut total = LossOfMany {
        requested: ids.len(),
        processed: 0,
        contacts: Vec::new(),
        not_found: Vec::new(),
        conversations_kept: 0,
    };
    for contact_id in ids {
        match loss_of_one(tx, actor, One { contact_id }) {
            Ok(loss) => {
                total.contacts.push(loss.contact);
                total.conversations_kept += loss.conversations_kept;
            }
            Err(error) if error.code == Code::NotFound => total.not_found.push(contact_id),
            Err(error) => return Err(error),
        }
    }
    Ok(LossOfMany { processed: total.contacts.len(), ..total })
}

pub fn remove(tx: &Tx, actor: &Actor, id: ContactId) -> Result<()> {
    for conversation in tx.all("SELECT id FROM conversations WHERE contact_id = ?", [id], |row| row.get(0))? {
        Event::new(EventKind::Unlinked)
            .on(conversation)
            .before(json!({"contact_id": id}))
            .record(tx, actor)?;
    }
    tx.execute("UPDATE conversations SET unconfirmed_email = NULL WHERE contact_id = ?", [id])?;
    tx.execute("DELETE FROM contacts WHERE id = ?", [id])?;
    Event::new(EventKind::ContactDeleted).before(json!({"id": id})).record(tx, actor)
}
