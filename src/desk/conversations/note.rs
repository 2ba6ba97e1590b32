use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::Conversation;
use crate::access::Actor;
use crate::access::permissions::{Scope, Tier};
use crate::desk::channels::ChannelKind;
use crate::desk::messages::{self, MAX_CONTENT_CHARS, MessageKind};
use crate::operation::{Bucket, Class, Operation};
use crate::platform::clock::Time;
use crate::platform::error::Result;
use crate::platform::events::{Event, EventKind};
use crate::platform::id::{ConversationId, MessageId};
use crate::platform::store::Tx;

pub fn add_conversation_note() -> Operation {
    Operation::new("add_conversation_note", Class::Write, run)
        .tool(Scope::ConversationsWrite, Tier::Draft)
        .rate_limited(Bucket::MESSAGES)
        .never_replaying(&["delivered"])
        .creates("/conversations/{conversation_id}/notes").describe(
            "Adds a private note to a conversation. The team sees it, marked as written through you; the customer \
             never does. Use it for a summary, a finding or a suggested answer.",
        )
}

#[derive(Deserialize, JsonSchema)]
struct AddNote {
    conversation_id: ConversationId,
    #[schemars(length(min = 1, max = MAX_CONTENT_CHARS))]
    content: String,
}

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
}

fn run(tx: &Tx, actor: &Actor, input: AddNote) -> Result<Written> {
    add(tx, actor, &super::find(tx, actor, input.conversation_id)?, &input.content)
}

pub fn add(tx: &Tx, actor: &Actor, conversation: &Conversation, content: &str) -> Result<Written> {
    let message_id = messages::write(tx, actor, conversation.id, MessageKind::Note, content)?;
    Event::new(EventKind::NoteAdded)
        .on(conversation.id)
        .after(json!({"id": message_id}))
        .record(tx, actor)?;
    Ok(Written {
        message_id,
        conversation_id: conversation.id,
        created_at: tx.now,
        private: true,
        delivered: false,
        channel: None,
        reason: None,
    })
}
