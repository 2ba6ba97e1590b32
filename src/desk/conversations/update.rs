use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Conversation;
use super::assign::{self, Assignee};
use super::priority::{self, Priority};
use super::snooze::wake_time;
use super::status::{self, Status};
use super::tag::{MAX_TAGS, Retagging, Tagged};
use crate::access::Actor;
use crate::access::permissions::{Scope, Tier};
use crate::operation::{Class, Operation};
use crate::platform::error::{Error, Result};
use crate::platform::id::ConversationId;
use crate::platform::store::Tx;

pub fn update_conversation() -> Operation {
    Operation::new("update_conversation", Class::Write, update)
        .tool(Scope::ConversationsWrite, Tier::Draft)
        .idempotent()
        .patch("/conversations/{conversation_id}").describe(
            "Triages a conversation in one call: any of status, priority, assignee and tags. Either every change \
             is made or none is, and what you leave out stays as it is. Nothing is sent to the customer.",
        )
}

#[derive(Deserialize, JsonSchema)]
struct Update {
    conversation_id: ConversationId,
    #[serde(flatten)]
    changes: Changes,
}

#[derive(Clone, Deserialize, JsonSchema)]
pub struct Changes {
    /// pending means waiting for the customer. Their next message reopens any of these.
    status: Option<Status>,
    /// Snoozes until an ISO 8601 time, tomorrow_morning, next_week (both 9:00 local time) or customer_writes.
    #[schemars(length(max = 100))]
    snooze_until: Option<String>,
    priority: Option<Priority>,
    assignee: Option<Assignee>,
    /// Tag names or ids. A name that no tag has is created.
    #[schemars(length(max = MAX_TAGS))]
    add_tags: Option<Vec<String>>,
    #[schemars(length(max = MAX_TAGS))]
    remove_tags: Option<Vec<String>>,
}

#[derive(Serialize, JsonSchema)]
struct Updated {
    conversation: Tagged,
    changed: bool,
}

fn update(tx: &Tx, actor: &Actor, input: Update) -> Result<Updated> {
    let changed = apply(tx, actor, &super::find(tx, actor, input.conversation_id)?, input.changes)?;
    Ok(Updated { conversation: Tagged::new(tx, super::find(tx, actor, input.conversation_id)?)?, changed })
}

/// Returns whether anything changed.
pub fn apply(tx: &Tx, actor: &Actor, conversation: &Conversation, input: Changes) -> Result<bool> {
    let status = input.status.or(input.snooze_until.as_ref().map(|_| Status::Snoozed));
    let until = match (input.snooze_until.as_deref(), status == Some(Status::Snoozed)) {
        (None, is_snoozed) => conversation.snoozed_until.filter(|_| is_snoozed),
        (Some("customer_writes"), true) => None,
        (Some(text), true) => Some(wake_time(tx, actor, "snooze_until", text)?),
        (Some(_), false) => {
            return Err(Error::invalid("snooze_until", "`snooze_until` goes only with the status snoozed."));
        }
    };

    let mut changed =
        Retagging::new(tx, actor, input.add_tags, input.remove_tags)?.apply(tx, actor, conversation)?;
    if let Some(priority) = input.priority {
        changed |= priority::set(tx, actor, conversation, priority)?;
    }
    if let Some(assignee) = input.assignee {
        changed |= assign::set(tx, actor, conversation, assignee.resolve(tx, actor)?.as_ref())?;
    }
    if let Some(status) = status {
        changed |= status::set(tx, actor, &super::find(tx, actor, conversation.id)?, status, until)?;
    }
    Ok(changed)
}
