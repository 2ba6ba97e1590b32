//! What happens when a message comes in, on any channel.

use serde_json::json;

use super::Conversation;
use super::status::{self, Status};
use super::summary::{Said, Summary};
use crate::access::Actor;
use crate::desk::attachments::{self, NewAttachment};
use crate::desk::messages::{self, Automatic, MessageKind, Origin};
use crate::platform::error::Result;
use crate::platform::events::{Event, EventKind};
use crate::platform::id::MessageId;
use crate::platform::store::Tx;

pub struct Incoming<'a> {
    pub origin: Origin<'a>,
    pub content: &'a str,
    pub automatic: Option<Automatic>,
    pub attachments: &'a [NewAttachment<'a>],
}

pub fn add(tx: &Tx, actor: &Actor, conversation: &Conversation, incoming: &Incoming) -> Result<MessageId> {
    let said = Said {
        kind: MessageKind::Incoming,
        automatic: incoming.automatic,
        at: tx.now,
        content: incoming.content,
    };
    let id = messages::insert(tx, actor, conversation.id, &said, &incoming.origin)?;
    for attachment in incoming.attachments {
        attachments::add(tx, id, attachment)?;
    }
    Event::new(EventKind::MessageReceived).on(conversation.id).after(json!({"id": id})).record(tx, actor)?;
    if said.automatic != Some(Automatic::AutoReply) && conversation.status != Status::Spam {
        status::set(tx, actor, conversation, Status::Open, None)?;
    }
    Summary::update(tx, conversation.id, &said)?;
    Ok(id)
}
