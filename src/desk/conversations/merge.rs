pub mod reversal;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::status;
use super::summary::Summary;
use super::tag::{self, Tagged};
use super::{Conversation, assign, priority, scheduled};
use crate::access::permissions::{Scope, Tier};
use crate::access::{Actor, members};
use crate::desk::occasions::aspects::{self, Aspect};
use crate::desk::personal::unsent::Unsent;
use crate::desk::{chat, targets};
use crate::operation::{Class, Operation};
use crate::platform::clock::Time;
use crate::platform::error::{Code, Error, Result};
use crate::platform::events::{Event, EventKind};
use crate::platform::id::{ConversationId, MessageId};
use crate::platform::store::Tx;

pub fn merge_conversations() -> Operation {
    Operation::new("merge_conversations", Class::Sensitive, merge)
        .tool(Scope::ConversationsWrite, Tier::Send)
        .post("/conversations/{conversation_id}/merge")
        .describe(
            "Moves a conversation's messages and tags into another of the same contact, and removes it. Use it when \
             a customer wrote twice about one thing. Their answers to either then reach the one that remains.",
        )
}

#[derive(Deserialize, JsonSchema)]
struct Merge {
    /// The one that goes.
    conversation_id: ConversationId,
    /// The one that remains.
    into_conversation_id: ConversationId,
}

#[derive(Serialize, JsonSchema)]
struct Merged {
    conversation: Tagged,
    messages_moved: usize,
}

fn merge(tx: &Tx, actor: &Actor, input: Merge) -> Result<Merged> {
    let (from, into) =
        (super::find(tx, actor, input.conversation_id)?, super::find(tx, actor, input.into_conversation_id)?);
    if from.id == into.id {
        return Err(Error::invalid("into_conversation_id", "A conversation cannot be merged into itself."));
    }
    if actor.credential.is_some() && (from.contact_id != into.contact_id || from.contact_id.is_none()) {
        let message = "Only a person may merge conversations of different contacts, since each could then see the other's words.";
        return Err(Error::new(Code::Forbidden, message, "Leave a note that suggests the merge."));
    }
    if !scheduled::of(tx, from.id)?.is_empty() {
        return Err(Error::new(
            Code::Conflict,
            "A reply is waiting to be sent in that conversation.",
            "Take it back, or merge once it has gone.",
        ));
    }
    chat::moving::before_merge(tx, &from, &into)?;
    let before = reversal::Before::read(tx, from.id, into.id)?;
    tx.execute("UPDATE drafts SET conversation_id = ? WHERE conversation_id = ?", (into.id, from.id))?;
    let sql = "UPDATE messages SET conversation_id = ? WHERE conversation_id = ? RETURNING id";
    let moved: Vec<MessageId> = tx.all(sql, (into.id, from.id), |row| row.get(0))?;
    Event::new(EventKind::Merged)
        .on(into.id)
        .before(json!({"id": from.id, "number": from.number, "message_ids": moved}))
        .keeping(from.contact_id, before)
        .record(tx, actor)?;
    inherit(tx, actor, &from, &into)?;
    let sql = "INSERT OR IGNORE INTO target_results SELECT ?, target, since, result FROM target_results WHERE conversation_id = ?";
    tx.execute(sql, (into.id, from.id))?;
    Summary::recompute(tx, into.id)?;
    keep_earliest_times(tx, &from, &into)?;
    keep_what_the_customer_left(tx, &from, &into)?;
    targets::refresh(tx, into.id)?;
    super::touch(tx, into.id)?;

    tx.execute("UPDATE conversation_merges SET into_id = ? WHERE into_id = ?", (into.id, from.id))?;
    tx.execute(
        "INSERT INTO conversation_merges VALUES (?, ?, ?, ?, ?)",
        (from.id, into.id, from.number, from.contact_id, &from.text.subject),
    )?;
    Unsent::move_all(tx, from.id, into.id)?;
    tx.execute("DELETE FROM conversation_tags WHERE conversation_id = ?", [from.id])?;
    tx.execute("DELETE FROM conversations WHERE id = ?", [from.id])?;
    Event::new(EventKind::MergedAway).on(from.id).after(json!({"id": into.id})).record(tx, actor)?;
    Ok(Merged {
        conversation: Tagged::new(tx, super::find(tx, actor, into.id)?)?,
        messages_moved: moved.len(),
    })
}

/// The one that remains is as pressing as either was, so that nothing waiting is buried.
fn inherit(tx: &Tx, actor: &Actor, from: &Conversation, into: &Conversation) -> Result<()> {
    let (own, mut changed) = (tag::of(tx, into)?, Vec::new());
    for tag in tag::of(tx, from)?.iter().filter(|tag| !own.iter().any(|kept| kept.excludes(tag))) {
        changed.extend(tag::add(tx, actor, into, tag)?.then_some(Aspect::Tag(tag.id)));
    }
    changed.extend(
        priority::set(tx, actor, into, into.priority.max(from.priority))?.then_some(Aspect::Priority),
    );
    let due =
        |conversation: &Conversation| (conversation.status, conversation.snoozed_until.unwrap_or(Time::MAX));
    if due(from) < due(into) {
        changed
            .extend(status::set(tx, actor, into, from.status, from.snoozed_until)?.then_some(Aspect::Status));
    }
    let into = super::find(tx, actor, into.id)?;
    let assignee = from
        .assignee_id
        .filter(|_| into.assignee_id.is_none())
        .map(|id| members::active(tx, id))
        .transpose()?;
    if let Some(assignee) = assignee.flatten().filter(|member| assign::can_take(member, &into)) {
        changed.extend(assign::set(tx, actor, &into, Some(&assignee))?.then_some(Aspect::Assignee));
    }
    changed.into_iter().try_for_each(|aspect| aspects::carry_over(tx, aspect, from.id, into.id))
}

/// It began when the older one did. A reply in one did not answer the other, so the longer wait goes on.
fn keep_earliest_times(tx: &Tx, from: &Conversation, into: &Conversation) -> Result<usize> {
    let older = if from.created_at < into.created_at { from } else { into };
    let waiting_since = from.waiting_since.into_iter().chain(into.waiting_since).min();
    tx.execute(
        "UPDATE conversations SET (created_at, day, hour) = (SELECT created_at, day, hour FROM conversations WHERE id = ?),
           waiting_since = iif(status = 'resolved', NULL, ?), has_failed_to_send = has_failed_to_send OR ? WHERE id = ?",
        (older.id, waiting_since, from.has_failed_to_send, into.id),
    )
}

/// Its rating and its escalation, unless the one that remains has its own. A visitor who is in both stays in the chat.
fn keep_what_the_customer_left(tx: &Tx, from: &Conversation, into: &Conversation) -> Result<()> {
    tx.execute(
        "UPDATE conversations SET (rating, rating_comment, rated_at, rated_day) =
           (SELECT rating, rating_comment, rated_at, rated_day FROM conversations WHERE id = ?) WHERE id = ? AND rating IS NULL",
        (from.id, into.id),
    )?;
    tx.execute(
        "UPDATE conversations SET campaign_id = coalesce(campaign_id, ?3), escalation = coalesce(escalation, ?1), first_answer = iif(?1 IS NULL, first_answer, 'handed_over') WHERE id = ?2",
        (from.escalation, into.id, from.campaign_id),
    )?;
    let sql = "UPDATE visitors SET conversation_id = ? WHERE conversation_id = ? AND id = ?";
    tx.execute(sql, (into.id, from.id, into.visitor_id))?;
    super::quality::update(tx, into.id)
}

/// Where a conversation went, if it was merged into one that the actor can see.
pub fn destination(tx: &Tx, actor: &Actor, id: ConversationId) -> Result<Option<ConversationId>> {
    let into = tx.first("SELECT into_id FROM conversation_merges WHERE id = ?", [id], |row| row.get(0))?;
    Ok(into.filter(|into| super::find(tx, actor, *into).is_ok()))
}
