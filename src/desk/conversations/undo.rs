//! Taking back what a person has just done to conversations, by the values that the event log kept.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::scheduled::{self, UNDO_TIME};
use super::status::Status;
use super::summary::Summary;
use super::{Conversation, assign, priority, status, tag, timeline};
use crate::access::permissions::Role;
use crate::access::{Actor, members};
use crate::desk::tags;
use crate::operation::{Class, Operation};
use crate::platform::clock::Time;
use crate::platform::error::{Error, Result};
use crate::platform::events::EventKind;
use crate::platform::id::{ConversationId, ScheduledId};
use crate::platform::store::Tx;

/// How far back in the log a call's events are looked for.
const REACH: i64 = 2_000;
const REVERSIBLE: [EventKind; 5] = [
    EventKind::StatusChanged,
    EventKind::PriorityChanged,
    EventKind::Assigned,
    EventKind::Tagged,
    EventKind::Untagged,
];

pub fn undo_my_change() -> Operation {
    Operation::new("undo_my_change", Class::Write, undo)
        .for_people(Role::Agent)
        .describe("Reverses one of your recent calls' changes of status, priority, assignee and tags. What has changed again since stays.")
}

#[derive(Deserialize, JsonSchema)]
struct Undo {
    /// From list_audit_events.
    request_id: String,
}

#[derive(Serialize, JsonSchema)]
struct Undone {
    conversation_ids: Vec<ConversationId>,
}

/// What a person did in the last few seconds, and can take back.
pub struct Offer {
    pub text: String,
    pub request_id: String,
    pub scheduled: Option<ScheduledId>,
    pub until: Time,
}

struct Logged {
    kind: EventKind,
    conversation: ConversationId,
    before: Value,
    after: Value,
    request_id: String,
    operation: String,
    at: Time,
}

pub fn offer(tx: &Tx, actor: &Actor) -> Result<Option<Offer>> {
    let mut events = own_events(tx, actor, tx.now - UNDO_TIME)?;
    let Some(request_id) = events.first().map(|newest| newest.request_id.clone()) else { return Ok(None) };
    events.retain(|event| event.request_id == request_id);
    let (newest, until) = (&events[0], events[0].at + UNDO_TIME);
    if newest.kind == EventKind::ReplyScheduled {
        let waiting = scheduled::of(tx, newest.conversation)?
            .into_iter()
            .find(|it| newest.after["id"] == it.id.to_string());
        let text =
            |it: &scheduled::Scheduled| if it.is_about_to_go() { "Sending" } else { "Scheduled" }.to_owned();
        return Ok(waiting.map(|it| Offer { text: text(&it), request_id, scheduled: Some(it.id), until }));
    }
    if !events.iter().all(|event| REVERSIBLE.contains(&event.kind)) || newest.operation == "undo_my_change" {
        return Ok(None);
    }
    let text = match (
        timeline::describe(newest.kind, &newest.before, &newest.after),
        conversations_in(&events).len(),
    ) {
        (change, 1) => change,
        (change, count) => format!("{count} conversations: {change}"),
    };
    Ok(Some(Offer { text, request_id, scheduled: None, until }))
}

fn undo(tx: &Tx, actor: &Actor, input: Undo) -> Result<Undone> {
    let mut events = own_events(tx, actor, Time::MIN)?;
    events.retain(|event| event.request_id == input.request_id && REVERSIBLE.contains(&event.kind));
    if events.is_empty() {
        return Err(Error::not_found("Change", "Only your own recent changes can be undone."));
    }
    for event in &events {
        match tx.attempt(|| reverse(tx, actor, &super::find(tx, actor, event.conversation)?, event)) {
            // It has been merged away, or its assignee or tag is gone.
            Err(refusal) if refusal.code.status() < 500 => {}
            reversed => reversed?,
        }
    }
    Ok(Undone { conversation_ids: conversations_in(&events) })
}

fn reverse(tx: &Tx, actor: &Actor, now: &Conversation, event: &Logged) -> Result<()> {
    let Logged { before, after, .. } = event;
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    match event.kind {
        EventKind::StatusChanged if after["status"] == now.status.as_str() => {
            let until = Time::parse(&text(&before["snoozed_until"]), &actor.zone());
            status::set(tx, actor, now, Status::deserialize(&before["status"])?, until)?;
            // Resolving ended the customer's wait, which now goes on.
            Summary::recompute(tx, now.id)?;
        }
        EventKind::PriorityChanged if after["priority"] == now.priority.as_str() => {
            priority::set(tx, actor, now, Deserialize::deserialize(&before["priority"])?)?;
        }
        EventKind::Assigned if after["id"] == serde_json::json!(now.assignee_id) => {
            assign::set(
                tx,
                actor,
                now,
                before["id"].as_str().map(|id| members::find(tx, actor, id)).transpose()?.as_ref(),
            )?;
        }
        EventKind::Tagged => {
            tag::remove(tx, actor, now, &tags::find(tx, actor, &text(&after["id"]))?).map(drop)?
        }
        EventKind::Untagged => {
            tag::add(tx, actor, now, &tags::find(tx, actor, &text(&before["id"]))?).map(drop)?
        }
        _ => {}
    }
    Ok(())
}

/// Newest first.
fn own_events(tx: &Tx, actor: &Actor, since: Time) -> Result<Vec<Logged>> {
    tx.all(
        "SELECT kind, conversation_id, coalesce(before, 'null'), coalesce(after, 'null'), request_id, operation, created_at FROM events
         WHERE id > coalesce((SELECT id FROM events WHERE created_at < ?2 OR +id <= (SELECT max(id) - ?3 FROM events) ORDER BY id DESC), 0)
           AND member_id = ?1 AND credential_id IS NULL AND conversation_id IS NOT NULL AND request_id IS NOT NULL
         ORDER BY id DESC",
        (actor.member_id(), since, REACH),
        |row| {
            let (kind, conversation, before, after, request_id, operation, at) = row.try_into()?;
            Ok(Logged { kind, conversation, before, after, request_id, operation, at })
        },
    )
}

fn conversations_in(events: &[Logged]) -> Vec<ConversationId> {
    let ids: std::collections::BTreeSet<_> = events.iter().map(|event| event.conversation).collect();
    ids.into_iter().collect()
}
