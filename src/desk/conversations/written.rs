//! What a note and a reply have in common.

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::json;

use crate::access::Actor;
use crate::desk::channels::ChannelKind;
use crate::desk::deliveries::Delivery;
use crate::desk::messages::{self, MessageKind};
use crate::platform::clock::Time;
use crate::platform::error::Result;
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
    let message_id = messages::write(tx, actor, conversation_id, kind, content)?;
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
