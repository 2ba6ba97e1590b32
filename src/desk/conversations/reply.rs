use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::Conversation;
use super::note;
use super::written::{self, Written};
use crate::access::Actor;
use crate::access::permissions::{Scope, Tier};
use crate::desk::channels::NO_OUTGOING_SERVER;
use crate::desk::messages::{self, DeliveryStatus, MAX_CONTENT_CHARS, MessageKind};
use crate::operation::{Bucket, Class, Operation};
use crate::platform::error::{Code, Error, Result};
use crate::platform::id::{ConversationId, MessageId};
use crate::platform::store::Tx;

pub fn reply_to_conversation() -> Operation {
    Operation::new("reply_to_conversation", Class::Sensitive, run)
        .tool(Scope::ConversationsWrite, Tier::Send)
        .rate_limited(Bucket::MESSAGES)
        .never_replaying(&["delivered"])
        .open_world()
        .creates("/conversations/{conversation_id}/replies").describe(
            "Answers the customer on the conversation's own channel, in the name of the member you act for. It is \
             not held for approval and cannot be taken back, so use it only when the user wants this text sent. \
             If delivered is false, the customer did not get it: tell the user the reason. For the team alone, \
             use add_conversation_note.",
        )
}

#[derive(Deserialize, JsonSchema)]
struct Reply {
    conversation_id: ConversationId,
    #[schemars(length(min = 1, max = MAX_CONTENT_CHARS))]
    content: String,
    /// If true, saves a private note and sends nothing.
    private: Option<bool>,
    /// The newest message you have read. The call is refused with conflict if anyone has written since.
    last_seen_message_id: Option<MessageId>,
}

fn run(tx: &Tx, actor: &Actor, input: Reply) -> Result<Written> {
    let conversation = super::find(tx, actor, input.conversation_id)?;
    if let Some(last_seen) = input.last_seen_message_id {
        refuse_if_stale(tx, actor, &conversation, last_seen)?;
    }
    let write = if input.private == Some(true) { note::add } else { send };
    write(tx, actor, &conversation, &input.content)
}

pub fn send(tx: &Tx, actor: &Actor, conversation: &Conversation, content: &str) -> Result<Written> {
    let stored = written::store(tx, actor, conversation.id, MessageKind::Reply, content)?;
    let reason = obstacle(conversation);
    let sql = "UPDATE messages SET delivery = ?, delivery_reason = ? WHERE id = ?";
    tx.execute(sql, (DeliveryStatus::Failed, reason, stored.message_id))?;
    Ok(Written {
        channel: Some(conversation.channel),
        reason: Some(format!("{reason} The reply is saved, but was not sent.")),
        ..stored
    })
}

/// Why a reply cannot leave.
pub fn obstacle(conversation: &Conversation) -> &'static str {
    match conversation.contact_id {
        Some(_) => NO_OUTGOING_SERVER,
        None => "This conversation has no contact to send to.",
    }
}

/// The caller's own notes are no news to them. Their own reply is, so that a second click sends nothing.
fn refuse_if_stale(tx: &Tx, actor: &Actor, conversation: &Conversation, last_seen: MessageId) -> Result<()> {
    let seen = messages::find(tx, actor, last_seen, Some(conversation.id))?;
    let unseen: Option<MessageId> = tx.value(
        "SELECT max(id) FROM messages WHERE conversation_id = ? AND (created_at, id) > (?, ?)
           AND NOT (kind = 'note' AND member_id IS ? AND credential_id IS ?)",
        (conversation.id, seen.created_at, seen.id, actor.member_id(), actor.credential_id()),
    )?;
    unseen.map_or(Ok(()), |newest| {
        let message = "Someone has written in this conversation since you read it, so nothing was sent.";
        Err(Error::new(
            Code::Conflict,
            message,
            "Read the new messages, then send again if the reply still fits.",
        )
        .with_details(json!({"newest_message_id": newest})))
    })
}
