use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::Conversation;
use super::snooze::Wake;
use crate::access::Actor;
use crate::access::permissions::{Scope, Tier};
use crate::operation::{Class, Operation};
use crate::platform::clock::Time;
use crate::platform::error::Result;
use crate::platform::events::{Event, EventKind};
use crate::platform::id::ConversationId;
use crate::platform::jobs::Job;
use crate::platform::store::Tx;
use crate::platform::words::words;

words! {
    pub enum Status {
        Open = "open",
        /// The team is waiting for the customer.
        Pending = "pending",
        Snoozed = "snoozed",
        Resolved = "resolved",
        /// Out of every list and figure, and not reopened by a message.
        Spam = "spam",
    }
}

pub fn close_conversation() -> Operation {
    Operation::new("close_conversation", Class::Write, |tx, actor, input| {
        move_to(tx, actor, input, Status::Resolved)
    })
    .tool(Scope::ConversationsWrite, Tier::Draft)
    .idempotent()
    .post("/conversations/{conversation_id}/close")
    .describe(
        "Marks a conversation resolved. Use it when nothing is left to do. Nothing is sent to the customer, \
             and their next message reopens it.",
    )
}

pub fn reopen_conversation() -> Operation {
    Operation::new("reopen_conversation", Class::Write, |tx, actor, input| {
        move_to(tx, actor, input, Status::Open)
    })
    .tool(Scope::ConversationsWrite, Tier::Draft)
    .idempotent()
    .post("/conversations/{conversation_id}/reopen")
    .describe(
        "Makes a resolved, pending or snoozed conversation open again. Use it when the team has more to do. \
             Nothing is sent to the customer.",
    )
}

#[derive(Deserialize, JsonSchema)]
struct OneConversation {
    conversation_id: ConversationId,
}

#[derive(Serialize, JsonSchema)]
struct Moved {
    conversation_id: ConversationId,
    status: Status,
    changed: bool,
}

fn move_to(tx: &Tx, actor: &Actor, input: OneConversation, status: Status) -> Result<Moved> {
    let conversation = super::find(tx, actor, input.conversation_id)?;
    let changed = set(tx, actor, &conversation, status, None)?;
    Ok(Moved { conversation_id: conversation.id, status, changed })
}

/// Returns whether anything changed. A snooze without `until` lasts until the customer writes.
pub fn set(
    tx: &Tx,
    actor: &Actor,
    conversation: &Conversation,
    status: Status,
    until: Option<Time>,
) -> Result<bool> {
    if (conversation.status, conversation.snoozed_until) == (status, until) {
        return Ok(false);
    }
    tx.execute(
        "UPDATE conversations SET status = ?1, snoozed_until = ?2, last_activity_at = ?3, resolved_at = iif(?1 = 'resolved', ?3, NULL),
           resolved_day = iif(?1 = 'resolved', ?5, NULL),
           waiting_since = iif(?1 = 'resolved', NULL, waiting_since), quality = NULL,
           escalation = iif(?1 IN ('resolved', 'spam'), NULL, escalation),
           has_failed_to_send = has_failed_to_send AND ?1 NOT IN ('resolved', 'spam') WHERE id = ?4",
        (status, until, tx.now, conversation.id, tx.now.day(&actor.workspace.zone())),
    )?;
    if [conversation.status, status].contains(&Status::Spam) {
        let sql = "UPDATE contacts SET is_rescued = ? WHERE id = ?";
        tx.execute(sql, (status != Status::Spam, conversation.contact_id))?;
    }
    if let Some(until) = until {
        Wake { workspace: actor.workspace.id, conversation: conversation.id }.schedule(tx, until)?;
    }
    Event::new(EventKind::StatusChanged)
        .on(conversation.id)
        .before(json!({"status": conversation.status, "snoozed_until": conversation.snoozed_until}))
        .after(json!({"status": status, "snoozed_until": until}))
        .record(tx, actor)?;
    if status == Status::Resolved {
        super::quality::update(tx, conversation.id)?;
    }
    if conversation.status >= Status::Resolved {
        super::assign::release_if_gone(tx, actor, conversation)?;
    }
    Ok(true)
}
