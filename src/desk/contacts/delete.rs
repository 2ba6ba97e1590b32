use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::Contact;
use crate::access::Actor;
use crate::access::permissions::{Scope, Tier};
use crate::operation::{Bucket, Class, Operation};
use crate::platform::error::Result;
use crate::platform::events::{Event, EventKind};
use crate::platform::id::ContactId;
use crate::platform::store::Tx;

pub fn delete_contact() -> Operation {
    Operation::new("delete_contact", Class::Sensitive, delete)
        .tool(Scope::ContactsDelete, Tier::Send)
        .confirmed_after(preview)
        .rate_limited(Bucket::CONTACT_DELETES)
        .describe(
            "Deletes a contact for good. Their conversations stay, linked to nobody. The first call deletes \
             nothing and returns a preview with a confirm_token; if the user approves, repeat the call with that \
             token within 5 minutes.",
        )
}

#[derive(Deserialize, JsonSchema)]
struct DeleteContact {
    contact_id: ContactId,
}

#[derive(Serialize, JsonSchema)]
struct Loss {
    contact: Contact,
    conversations_kept: i64,
}

#[derive(Serialize, JsonSchema)]
struct Deleted {
    deleted: bool,
    #[serde(flatten)]
    loss: Loss,
}

fn preview(tx: &Tx, actor: &Actor, input: DeleteContact) -> Result<Loss> {
    let contact = super::find(tx, actor, input.contact_id)?;
    let conversations_kept =
        tx.value("SELECT count(*) FROM conversations WHERE contact_id = ?", [contact.id])?;
    Ok(Loss { contact, conversations_kept })
}

fn delete(tx: &Tx, actor: &Actor, input: DeleteContact) -> Result<Deleted> {
    let loss = preview(tx, actor, input)?;
    tx.execute("DELETE FROM contacts WHERE id = ?", [loss.contact.id])?;
    Event::new(EventKind::ContactDeleted).before(json!({"id": loss.contact.id})).record(tx, actor)?;
    Ok(Deleted { deleted: true, loss })
}
