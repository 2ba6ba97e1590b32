//! What happens when a message comes in, on any channel.

use serde_json::json;

use super::Conversation;
use super::status::{self, Status};
use super::summary::{Said, Summary};
use crate::access::Actor;
use crate::desk::attachments::{self, NewAttachment};
use crate::desk::messages::{self, Automatic, MessageKind, Origin};
use crate::desk::notifications::{self, Kind};
use crate::platform::error::Result;
use crate::platform::events::{Event, EventKind};
use crate::platform::id::MessageId;
use crate::platform::store::Tx;

pub struct Incoming<'a> {
    /// An answer to a forward is for the team alone.
    pub is_private: bool,
    pub origin: Origin<'a>,
    pub reopens: bool,
    pub content: &'a str,
    pub automatic: Option<Automatic>,
    pub attachments: &'a [NewAttachment<'a>],
}

pub fn add(tx: &Tx, actor: &Actor, conversation: &Conversation, incoming: &Incoming) -> Result<MessageId> {
    let (kind, event) = match incoming.is_private {
        true => (MessageKind::Note, EventKind::NoteAdded),
        false => (MessageKind::Incoming, EventKind::MessageReceived),
    };
    let said = Said { kind, automatic: incoming.automatic, at: tx.now, content: incoming.content };
    let id = messages::insert(tx, actor, conversation.id, &said, &incoming.origin)?;
    for attachment in incoming.attachments {
        attachments::add(tx, id, attachment)?;
    }
    Event::new(event).on(conversation.id).after(json!({"id": id})).record(tx, actor)?;
    tx.execute(
        "UPDATE channels SET last_received_at = max(coalesce(last_received_at, 0), ?) WHERE id = ?",
        (tx.now, conversation.channel_id),
    )?;
    if incoming.reopens && conversation.status != Status::Spam {
        status::set(tx, actor, conversation, Status::Open, None)?;
        notifications::add(tx, actor, Kind::Replied, conversation, conversation.assignee_id)?;
    }
    Summary::update(tx, conversation.id, &said)?;
    Ok(id)
}
