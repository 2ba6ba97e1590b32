use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::Conversation;
use super::start::{self, MAX_SUBJECT_CHARS, NewConversation};
use super::summary::Summary;
use crate::access::Actor;
use crate::access::permissions::Role;
use crate::desk::chat::unread::MailUnread;
use crate::desk::messages;
use crate::operation::{Class, Operation};
use crate::platform::error::{Error, Result};
use crate::platform::events::{Event, EventKind};
use crate::platform::id::MessageId;
use crate::platform::store::Tx;
use crate::platform::text::filled;

pub fn split_conversation() -> Operation {
    Operation::new("split_conversation", Class::Sensitive, split).for_people(Role::Agent).describe(
        "Moves a message and all after it into a new conversation, where answers to them then arrive.",
    )
}

#[derive(Deserialize, JsonSchema)]
struct Split {
    message_id: MessageId,
    /// Default: the same.
    #[schemars(length(max = MAX_SUBJECT_CHARS))]
    subject: Option<String>,
}

#[derive(Serialize, JsonSchema)]
struct SplitOff {
    conversation: Conversation,
}

fn split(tx: &Tx, actor: &Actor, input: Split) -> Result<SplitOff> {
    let first = messages::find(tx, actor, input.message_id, None)?;
    let old = super::find(tx, actor, first.conversation)?;
    if messages::before(tx, old.id, first.position(), 1)?.0.is_empty() {
        return Err(Error::invalid("message_id", "That is the first message, so nothing would be left."));
    }
    let subject = filled(input.subject.as_deref()).or(old.text.subject.as_deref());
    let new = NewConversation {
        created_at: first.created_at,
        visitor: old.visitor_id,
        unconfirmed_email: old.text.unconfirmed_email.as_deref(),
        ..NewConversation::now(tx, old.channel_id, old.contact_id, subject)
    };
    let id = start::open(tx, actor, &new)?;
    let sql =
        "UPDATE messages SET conversation_id = ? WHERE conversation_id = ? AND (created_at, id) >= (?, ?)";
    tx.execute(sql, (id, old.id, first.created_at, first.id))?;
    tx.execute(
        "INSERT INTO audiences SELECT ?, contact_email, audience FROM audiences WHERE conversation_id = ?",
        (id, old.id),
    )?;
    tx.execute("UPDATE visitors SET conversation_id = ? WHERE conversation_id = ?", (id, old.id))?;
    old.visitor_id.map_or(Ok(()), |_| MailUnread(id).schedule_after_a_while(tx))?;
    // What the old one would quote is now in the new one.
    tx.execute(
        "UPDATE audiences SET audience = json_remove(audience, '$.quotable') WHERE conversation_id = ?",
        [old.id],
    )?;
    [old.id, id].into_iter().try_for_each(|id| Summary::recompute(tx, id))?;
    let conversation = super::find(tx, actor, id)?;
    Event::new(EventKind::Split)
        .on(old.id)
        .after(json!({"id": id, "number": conversation.number}))
        .record(tx, actor)?;
    Ok(SplitOff { conversation })
}
