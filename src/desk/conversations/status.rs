use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Conversation;
use super::snooze::Wake;
use crate::access::Actor;
use crate::access::permissions::{Scope, Tier};
use crate::desk::targets;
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

/// What a change of status overwrites besides the status.
#[derive(Serialize, Deserialize)]
struct Cleared {
    resolved_at: Option<Time>,
    waiting_since: Option<Time>,
    has_failed_to_send: bool,
    escalation: Option<String>,
    is_rescued: Option<bool>,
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
    let before = tx.first(
        "SELECT resolved_at, waiting_since, has_failed_to_send, escalation, p.is_rescued
         FROM conversations c LEFT JOIN contacts p ON p.id = c.contact_id WHERE c.id = ?",
        [conversation.id],
        |row| {
            row.try_into().map(|(resolved_at, waiting_since, has_failed_to_send, escalation, is_rescued)| {
                Cleared { resolved_at, waiting_since, has_failed_to_send, escalation, is_rescued }
            })
        },
    )?;
    tx.execute(
        "UPDATE conversations SET status = ?1, snoozed_until = ?2, last_activity_at = ?3, resolved_at = iif(?1 = 'resolved', ?3, NULL),
           resolved_day = iif(?1 = 'resolved', ?5, NULL),
           waiting_since = iif(?1 = 'resolved', NULL, waiting_since), quality = NULL,
           escalation = iif(?1 IN ('resolved', 'spam'), NULL, escalation),
           has_failed_to_send = has_failed_to_send AND ?1 NOT IN ('resolved', 'spam') WHERE id = ?4",
        (status, until, tx.now, conversation.id, tx.now.day(&actor.workspace.zone())),
    )?;
    // Resolving ended the customer's wait. If the team takes that back, it goes on.
    if conversation.status == Status::Resolved && actor.member_id().is_some() {
        super::summary::Summary::recompute(tx, conversation.id)?;
    }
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
        .keeping(None, before)
        .record(tx, actor)?;
    targets::refresh(tx, conversation.id)?;
    if status == Status::Resolved {
        super::quality::update(tx, conversation.id)?;
    }
    if conversation.status >= Status::Resolved {
        super::assign::release_if_gone(tx, actor, conversation)?;
    }
    Ok(true)
}

/// After a change that was made `at` has been set back, brings back what it cleared, unless a reply has dealt with that since.
pub fn restore(tx: &Tx, actor: &Actor, undone: &Conversation, at: Time, snapshot: &Value) -> Result<()> {
    let Some(before) = Option::<Cleared>::deserialize(snapshot)? else { return Ok(()) };
    let sql = "SELECT EXISTS (SELECT 1 FROM messages WHERE conversation_id = ? AND created_at >= ? AND kind = 'reply' AND automatic IS NULL)";
    let is_answered: bool = tx.value(sql, (undone.id, at))?;
    let resolved_at = before.resolved_at;
    tx.execute(
        "UPDATE conversations SET resolved_at = ?, resolved_day = ?, waiting_since = coalesce(?, waiting_since),
           has_failed_to_send = has_failed_to_send OR ?, escalation = coalesce(escalation, ?) WHERE id = ?",
        (
            resolved_at,
            resolved_at.map(|time| time.day(&actor.workspace.zone())),
            before.waiting_since.filter(|_| !is_answered),
            before.has_failed_to_send && !is_answered,
            before.escalation,
            undone.id,
        ),
    )?;
    let sql = "UPDATE contacts SET is_rescued = ? WHERE id = ? AND (? OR EXISTS (SELECT 1 FROM conversations WHERE id = ? AND status = 'spam'))";
    tx.execute(
        sql,
        (before.is_rescued.unwrap_or_default(), undone.contact_id, undone.status == Status::Spam, undone.id),
    )
    .map(drop)
}
