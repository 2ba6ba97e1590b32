use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use crate::access::Actor;
use crate::access::permissions::Role;
use crate::desk::conversations::audience::Audience;
use crate::desk::conversations::written::Written;
use crate::desk::conversations::{self};
use crate::desk::messages::{self, MessageKind};
use crate::desk::texts::receipts;
use crate::operation::{Class, Operation};
use crate::platform::error::{Code, Error, Result};
use crate::platform::events::{Event, EventKind};
use crate::platform::id::MessageId;
use crate::platform::store::Tx;

pub fn resend_message() -> Operation {
    Operation::new("resend_message", Class::Sensitive, resend)
        .for_people(Role::Agent)
        .delivering()
        .describe("Sends a failed or bounced message again. A reply goes to the contact's present address.")
}

#[derive(Deserialize, JsonSchema)]
struct Resend {
    message_id: MessageId,
}

fn resend(tx: &Tx, actor: &Actor, input: Resend) -> Result<Written> {
    let message = messages::find(tx, actor, input.message_id, None)?;
    if !message.delivery.as_ref().is_some_and(|delivery| delivery.status.is_failure()) {
        return Err(Error::new(Code::Conflict, "This message has not failed.", "It needs no second try."));
    }
    let conversation = conversations::find(tx, actor, message.conversation)?;
    let mut quoted = tx.value("SELECT quoted_id FROM deliveries WHERE message_id = ?", [message.id])?;
    let mut recipients = message.recipients;
    if message.kind == MessageKind::Reply {
        let present = Audience::of(tx, actor, &conversation)?;
        if !recipients.to.iter().eq(&present.to) || recipients.via != present.via {
            (recipients, quoted) = (present.recipients(tx, actor)?, present.quotable);
        }
    }
    if recipients.via.is_some() {
        receipts::forget_attempt(tx, message.id)?;
    }
    let event = Event::new(EventKind::DeliveryChanged).on(conversation.id);
    event.after(json!({"id": message.id, "status": super::DeliveryStatus::Queued})).record(tx, actor)?;
    super::mark_conversation(tx, &conversation, false)?;
    let written = Written::new(message.id, conversation.id, message.created_at, message.kind);
    super::queue(tx, actor, &conversation, written, &recipients, quoted)
}
