//! What happens when a message comes in, on any channel.

use serde_json::json;

use super::Conversation;
use super::priority::Priority;
use super::status::{self, Status};
use crate::access::Actor;
use crate::desk::attachments::{self, NewAttachment};
use crate::desk::messages::{Automatic, MessageKind};
use crate::platform::error::Result;
use crate::platform::events::{Event, EventKind};
use crate::platform::id::{ChannelId, ContactId, ConversationId, FileId, MessageId};
use crate::platform::store::Tx;
use crate::platform::text::one_line;

const PREVIEW_CHARS: usize = 140;

pub struct Incoming<'a> {
    pub from_email: Option<&'a str>,
    pub from_name: Option<&'a str>,
    pub content: &'a str,
    pub quoted_text: Option<&'a str>,
    pub automatic: Option<Automatic>,
    pub original: Option<FileId>,
    pub attachments: &'a [NewAttachment<'a>],
}

pub fn open(
    tx: &Tx,
    actor: &Actor,
    channel: ChannelId,
    contact: Option<ContactId>,
    subject: Option<&str>,
) -> Result<ConversationId> {
    let id = ConversationId(tx.insert(
        "INSERT INTO conversations
           (workspace_id, number, channel_id, contact_id, subject, status, priority, created_at, last_activity_at)
         VALUES (?1, (SELECT coalesce(max(number), 0) + 1 FROM conversations WHERE workspace_id = ?1),
           ?2, ?3, ?4, ?5, ?6, ?7, ?7)",
        (actor.workspace.id, channel, contact, subject, Status::Open, Priority::None, tx.now),
    )?);
    Event::new(EventKind::ConversationCreated).on(id).record(tx, actor)?;
    Ok(id)
}

pub fn add(tx: &Tx, actor: &Actor, conversation: &Conversation, incoming: &Incoming) -> Result<MessageId> {
    let Incoming { from_email, from_name, content, quoted_text, automatic, original, .. } = *incoming;
    let id = MessageId(tx.insert(
        "INSERT INTO messages
           (conversation_id, kind, from_email, from_name, content, quoted_text, automatic, original_id, created_at)
         VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
        (conversation.id, MessageKind::Incoming, from_email, from_name, content, quoted_text, automatic, original, tx.now),
    )?);
    for attachment in incoming.attachments {
        attachments::add(tx, id, attachment)?;
    }
    Event::new(EventKind::MessageReceived).on(conversation.id).after(json!({"id": id})).record(tx, actor)?;

    // An out-of-office answer asks nothing of the team, and must not hide what the customer last said.
    if automatic == Some(Automatic::AutoReply) && conversation.last_customer_message_at.is_some() {
        return Ok(id);
    }
    tx.execute(
        "UPDATE conversations SET last_activity_at = ?1, last_customer_message_at = ?1,
           waiting_since = coalesce(waiting_since, ?1), preview = ?2 WHERE id = ?3",
        (tx.now, one_line(content, PREVIEW_CHARS), conversation.id),
    )?;
    status::set(tx, actor, conversation, Status::Open, None)?;
    Ok(id)
}
