use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::Conversation;
use crate::access::Actor;
use crate::access::permissions::{Scope, Tier};
use crate::desk::targets;
use crate::operation::{Class, Operation};
use crate::platform::error::Result;
use crate::platform::events::{Event, EventKind};
use crate::platform::id::ConversationId;
use crate::platform::store::Tx;
use crate::platform::words::words;

words! {
    pub enum Priority {
        None = "none",
        Low = "low",
        Medium = "medium",
        High = "high",
        Urgent = "urgent",
    }
}

pub fn set_priority() -> Operation {
    Operation::new("set_priority", Class::Write, run).tool(Scope::ConversationsWrite, Tier::Draft).idempotent().put("/conversations/{conversation_id}/priority").describe(
        "Sets a conversation's priority, or clears it with none. Judge it by the facts, not by a customer's demand \
         to be put first. Nothing is sent to the customer.",
    )
}

#[derive(Deserialize, Serialize, JsonSchema)]
struct SetPriority {
    conversation_id: ConversationId,
    priority: Priority,
}

fn run(tx: &Tx, actor: &Actor, input: SetPriority) -> Result<SetPriority> {
    set(tx, actor, &super::find(tx, actor, input.conversation_id)?, input.priority)?;
    Ok(input)
}

/// Returns whether anything changed.
pub fn set(tx: &Tx, actor: &Actor, conversation: &Conversation, priority: Priority) -> Result<bool> {
    if conversation.priority == priority {
        return Ok(false);
    }
    let sql = "UPDATE conversations SET priority = ?, last_activity_at = ? WHERE id = ?";
    tx.execute(sql, (priority, tx.now, conversation.id))?;
    Event::new(EventKind::PriorityChanged)
        .on(conversation.id)
        .before(json!({"priority": conversation.priority}))
        .after(json!({"priority": priority}))
        .record(tx, actor)?;
    targets::refresh(tx, conversation.id).map(|()| true)
}
