//! Turning events into deliveries. Each webhook reads the event log by its own cursor, so a crash loses none.

use serde_json::{Value, json};

use super::deliveries;
use crate::access::{Actor, workspaces};
use crate::desk::conversations::status::Status;
use crate::desk::conversations::tag::Tagged;
use crate::desk::messages::shown::Excerpt;
use crate::desk::{contacts, conversations, messages};
use crate::platform::clock::Time;
use crate::platform::error::{Result, if_found};
use crate::platform::events::{Cursor, EventKind, HISTORY};
use crate::platform::id::{ContactId, ConversationId, MessageId, WebhookId, WorkspaceId};
use crate::platform::store::{Store, Tx};
use crate::platform::words::words;

const EVENTS_PER_STEP: i64 = 200;

words! {
    pub enum Topic {
        ConversationCreated = "conversation.created",
        ConversationUpdated = "conversation.updated",
        PriorityChanged = "conversation.priority_changed",
        Tagged = "conversation.tagged",
        Untagged = "conversation.untagged",
        Merged = "conversation.merged",
        Escalated = "conversation.escalated",
        Overdue = "conversation.overdue",
        Rated = "conversation.rated",
        MessageReceived = "message.received",
        MessageSent = "message.sent",
        ContactCreated = "contact.created",
        ContactUpdated = "contact.updated",
        ContactDeleted = "contact.deleted",
        /// It goes to the webhook that the step names, whatever that has subscribed to.
        WorkflowStep = "workflow.step",
    }
}

impl Topic {
    /// Notes, assignments and imports have none.
    fn of(kind: EventKind) -> Option<Self> {
        if kind == EventKind::StatusChanged {
            Some(Self::ConversationUpdated)
        } else {
            kind.as_str().parse().ok()
        }
    }
}

struct Logged {
    kind: EventKind,
    conversation: Option<ConversationId>,
    before: Value,
    after: Value,
    at: Time,
}

/// Moves one webhook on through the log, and returns whether any had some way to go.
pub async fn step(store: &Store) -> Result<bool> {
    let behind =
        "SELECT id FROM webhooks WHERE cursor < (SELECT max(id) FROM events) ORDER BY cursor LIMIT 1";
    let Some(id) = store.read(|tx| tx.first(behind, [], |row| row.get(0))).await? else { return Ok(false) };
    store.write(|tx| advance(tx, id)).await.map(|()| true)
}

fn advance(tx: &Tx, webhook: WebhookId) -> Result<()> {
    let sql = "SELECT workspace_id, events, cursor, min(cursor + ?, (SELECT max(id) FROM events)) FROM webhooks WHERE id = ?";
    let found = tx.first(sql, (EVENTS_PER_STEP, webhook), |row| {
        <(WorkspaceId, Value, Cursor, Cursor)>::try_from(row)
    })?;
    let Some((workspace, topics, from, to)) = found else { return Ok(()) };
    let (topics, actor) =
        (serde_json::from_value::<Vec<Topic>>(topics)?, Actor::system(workspaces::get(tx, workspace)?));
    let events = tx.all(
        "SELECT kind, conversation_id, coalesce(before, 'null'), coalesce(after, 'null'), created_at
         FROM events WHERE id > ? AND id <= ? AND workspace_id = ? AND operation IS NOT ? ORDER BY id",
        (from, to, workspace, HISTORY),
        |row| {
            row.try_into().map(|(kind, conversation, before, after, at)| Logged {
                kind,
                conversation,
                before,
                after,
                at,
            })
        },
    )?;
    for event in events {
        if let Some(topic) = Topic::of(event.kind).filter(|topic| topics.contains(topic)) {
            queue(tx, &actor, webhook, topic, &event)?;
        }
    }
    tx.execute("UPDATE webhooks SET cursor = ? WHERE id = ?", (to, webhook)).map(drop)
}

fn queue(tx: &Tx, actor: &Actor, webhook: WebhookId, topic: Topic, event: &Logged) -> Result<()> {
    let Some(data) = data(tx, actor, topic, event)? else { return Ok(()) };
    deliveries::queue(tx, webhook, topic, &json!({"type": topic, "timestamp": event.at, "data": data}))
}

/// The records as they are now, in the shapes of the API, beside what the event changed. Spam that arrives has none.
fn data(tx: &Tx, actor: &Actor, topic: Topic, event: &Logged) -> Result<Option<Value>> {
    let mut data = json!({"workspace_id": actor.workspace.id});
    let Some(id) = event.conversation else {
        let id: ContactId =
            serde_json::from_value(event.after.get("id").unwrap_or(&event.before["id"]).clone())?;
        (data["contact_id"], data["contact"]) =
            (json!(id), json!(if_found(contacts::profile::Profile::find(tx, actor, id))?));
        return Ok(Some(data));
    };
    let conversation = if_found(conversations::find(tx, actor, id))?;
    let is_arrival = matches!(topic, Topic::ConversationCreated | Topic::MessageReceived);
    if is_arrival && conversation.as_ref().is_some_and(|conversation| conversation.status == Status::Spam) {
        return Ok(None);
    }
    let contact = conversation
        .as_ref()
        .and_then(|conversation| conversation.contact_id)
        .map(|id| contacts::find(tx, actor, id));
    (data["conversation_id"], data["contact"]) = (json!(id), json!(contact.transpose()?));
    data["conversation"] = json!(conversation.map(|conversation| Tagged::new(tx, conversation)).transpose()?);
    if matches!(topic, Topic::MessageReceived | Topic::MessageSent) {
        let id: MessageId = serde_json::from_value(event.after["id"].clone())?;
        let message =
            if_found(messages::find(tx, actor, id, None))?.map(|message| Excerpt::new(message, false).show());
        (data["message_id"], data["message"]) = (json!(id), json!(message));
    } else if topic == Topic::WorkflowStep {
        data["run"] = event.after.clone();
    } else if topic != Topic::ConversationCreated {
        (data["before"], data["after"]) = (event.before.clone(), event.after.clone());
    }
    Ok(Some(data))
}

pub fn tell_of_step(
    tx: &Tx,
    actor: &Actor,
    webhook: WebhookId,
    conversation: ConversationId,
    run: Value,
) -> Result<()> {
    let event = Logged {
        kind: EventKind::WorkflowApplied,
        conversation: Some(conversation),
        before: Value::Null,
        after: run,
        at: tx.now,
    };
    queue(tx, actor, super::find(tx, actor, webhook)?.id, Topic::WorkflowStep, &event)
}
