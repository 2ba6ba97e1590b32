use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::Conversation;
use crate::access::Actor;
use crate::access::permissions::Role;
use crate::desk::contacts::identities::IdentityKind;
use crate::desk::contacts::{self, Contact};
use crate::operation::{Class, Operation};
use crate::platform::error::Result;
use crate::platform::events::{Event, EventKind};
use crate::platform::id::{ContactId, ConversationId};
use crate::platform::store::Tx;

pub fn change_conversation_contact() -> Operation {
    Operation::new("change_conversation_contact", Class::Sensitive, change)
        .for_people(Role::Agent)
        .idempotent()
        .describe("Gives a conversation to the contact with an address, created if new. Replies by mail then go to them alone.")
}

#[derive(Deserialize, JsonSchema)]
struct Change {
    conversation_id: ConversationId,
    #[schemars(length(min = 1, max = 254))]
    email: String,
}

#[derive(Serialize, JsonSchema)]
struct Changed {
    contact: Contact,
    changed: bool,
}

fn change(tx: &Tx, actor: &Actor, input: Change) -> Result<Changed> {
    let conversation = super::find(tx, actor, input.conversation_id)?;
    let contact =
        contacts::with_email(tx, actor, &IdentityKind::Email.normalize("email", &input.email)?, None)?;
    let shown = contacts::find(tx, actor, contact)?;
    hand_to(tx, actor, &conversation, contact).map(|changed| Changed { contact: shown, changed })
}

/// Returns whether that is another contact. Their address then counts as confirmed, and a visitor no longer takes part.
pub fn hand_to(tx: &Tx, actor: &Actor, conversation: &Conversation, contact: ContactId) -> Result<bool> {
    tx.execute(
        "UPDATE conversations SET contact_id = ?1, unconfirmed_email = NULL, visitor_id = iif(contact_id IS ?1, visitor_id, NULL) WHERE id = ?2",
        (contact, conversation.id),
    )?;
    let changed = conversation.contact_id != Some(contact);
    if changed {
        tx.execute(
            "UPDATE visitors SET alias_of = ? WHERE contact_id = ? AND NOT is_signed",
            (contact, conversation.contact_id),
        )?;
        Event::new(EventKind::ContactChanged)
            .on(conversation.id)
            .before(json!({"contact_id": conversation.contact_id}))
            .after(json!({"contact_id": contact}))
            .record(tx, actor)?;
    }
    Ok(changed)
}
