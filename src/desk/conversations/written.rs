//! What a note and a reply have in common.

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::json;

use super::summary::{Said, Summary};
use crate::access::Actor;
use crate::access::permissions::Tier;
use crate::desk::channels::ChannelKind;
use crate::desk::deliveries::Delivery;
use crate::desk::messages::{self, Automatic, MessageKind, Origin};
use crate::platform::clock::Time;
use crate::platform::error::{Code, Error, Result};
use crate::platform::events::{Event, EventKind};
use crate::platform::id::{ConversationId, MessageId};
use crate::platform::store::Tx;

/// The result of a note or a reply.
#[derive(Serialize, JsonSchema)]
pub struct Written {
    pub message_id: MessageId,
    pub conversation_id: ConversationId,
    pub created_at: Time,
    pub private: bool,
    /// Whether the channel accepted it. Null in a replay.
    #[schemars(with = "Option<bool>")]
    pub delivered: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub channel: Option<ChannelKind>,
    /// Why a reply was not delivered.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// Where a reply stands now. Null in a replay.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub delivery: Option<Delivery>,
}

/// Stores the message and its event. Delivering it is up to the caller.
pub fn store(
    tx: &Tx,
    actor: &Actor,
    conversation_id: ConversationId,
    kind: MessageKind,
    content: &str,
) -> Result<Written> {
    store_as(tx, actor, conversation_id, (kind, None), content)
}

/// The same for a reply that the desk writes by itself.
pub fn store_automatic(
    tx: &Tx,
    desk: &Actor,
    conversation_id: ConversationId,
    automatic: Automatic,
    content: &str,
) -> Result<Written> {
    store_as(tx, desk, conversation_id, (MessageKind::Reply, Some(automatic)), content)
}

fn store_as(
    tx: &Tx,
    actor: &Actor,
    conversation_id: ConversationId,
    (kind, automatic): (MessageKind, Option<Automatic>),
    content: &str,
) -> Result<Written> {
    // The one place through which every reply passes, whatever set it off.
    if kind != MessageKind::Note && actor.tier() < Tier::Send {
        return Err(Error::new(
            Code::InsufficientTier,
            "This credential cannot reach a customer.",
            "Use draft_reply.",
        ));
    }
    let said = Said { kind, automatic, at: tx.now, content: &content.replace("\r\n", "\n") };
    let origin = Origin { member: actor.member_id(), ..Origin::default() };
    let message_id = messages::insert(tx, actor, conversation_id, &said, &origin)?;
    Summary::update(tx, conversation_id, &said)?;
    let event = match kind {
        MessageKind::Note => EventKind::NoteAdded,
        MessageKind::Forward => EventKind::MessageForwarded,
        MessageKind::Reply | MessageKind::Incoming => EventKind::MessageSent,
    };
    Event::new(event).on(conversation_id).after(json!({"id": message_id})).record(tx, actor)?;
    Ok(Written::new(message_id, conversation_id, tx.now, kind))
}

impl Written {
    pub fn new(
        message_id: MessageId,
        conversation_id: ConversationId,
        created_at: Time,
        kind: MessageKind,
    ) -> Self {
        let private = kind.is_private();
        Self {
            message_id,
            conversation_id,
            created_at,
            private,
            delivered: false,
            channel: None,
            reason: None,
            delivery: None,
        }
    }
}
