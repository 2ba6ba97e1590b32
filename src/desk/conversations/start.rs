//! Beginning a conversation, whoever speaks first.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::priority::Priority;
use super::reply::Reply;
use super::status::Status;
use super::written::Written;
use super::{Conversation, reply};
use crate::access::Actor;
use crate::access::permissions::{Scope, Tier};
use crate::desk::channels::{self, ChannelKind};
use crate::desk::contacts;
use crate::desk::messages::MAX_CONTENT_CHARS;
use crate::operation::permission::require_scope;
use crate::operation::{Bucket, Class, Operation};
use crate::platform::clock::Time;
use crate::platform::error::{Code, Error, Result};
use crate::platform::events::{Event, EventKind};
use crate::platform::id::{ChannelId, ContactId, ConversationId, MemberId, VisitorId};
use crate::platform::store::Tx;
use crate::platform::text::one_line;

pub const MAX_SUBJECT_CHARS: usize = 1_000;

pub fn start_conversation() -> Operation {
    Operation::new("start_conversation", Class::Sensitive, start)
        .tool(Scope::ConversationsWrite, Tier::Send)
        .rate_limited(Bucket::MESSAGES)
        .delivering()
        .creates("/conversations")
        .describe(
            "Writes to a contact by email, in a new conversation. It is not held for approval and cannot be taken \
             back. If they have already written about this, use reply_to_conversation instead.",
        )
}

#[derive(Deserialize, JsonSchema)]
struct Start {
    contact_id: ContactId,
    #[schemars(length(min = 1, max = MAX_CONTENT_CHARS))]
    content: String,
    #[schemars(length(max = MAX_SUBJECT_CHARS))]
    subject: Option<String>,
    /// From list_integrations. Default: the first email channel.
    channel_id: Option<ChannelId>,
}

#[derive(Serialize, JsonSchema)]
struct Started {
    conversation: Conversation,
    #[serde(flatten)]
    written: Written,
}

fn start(tx: &Tx, actor: &Actor, input: Start) -> Result<Started> {
    // The new conversation would show who they are, which so far only their contact record does.
    let sql = "SELECT EXISTS (SELECT 1 FROM conversations WHERE contact_id = ? AND +workspace_id = ?)";
    if !tx.value::<bool>(sql, (input.contact_id, actor.workspace.id))? {
        require_scope(actor, Scope::ContactsRead)?;
    }
    let contact = contacts::find(tx, actor, input.contact_id)?;
    let channel = input.channel_id.map_or_else(|| channels::default(tx, actor, ChannelKind::Email), Ok)?;
    if channels::find(tx, actor, channel)?.kind != ChannelKind::Email {
        return Err(Error::invalid("channel_id", "Only an email channel can begin a conversation."));
    }
    if contact.text.email.is_none() {
        return Err(Error::new(
            Code::Validation,
            "This contact has no email address.",
            "Add one with update_contact.",
        ));
    }
    let id = open(tx, actor, &NewConversation::now(tx, channel, Some(contact.id), input.subject.as_deref()))?;
    let written = reply::send(tx, actor, &super::find(tx, actor, id)?, &Reply::plain(&input.content))?;
    Ok(Started { conversation: super::find(tx, actor, id)?, written })
}

pub struct NewConversation<'a> {
    pub channel: ChannelId,
    pub contact: Option<ContactId>,
    pub subject: Option<&'a str>,
    pub status: Status,
    pub priority: Priority,
    pub assignee: Option<MemberId>,
    pub visitor: Option<VisitorId>,
    pub unconfirmed_email: Option<&'a str>,
    pub created_at: Time,
    /// Also when it was resolved, if it is.
    pub last_activity_at: Time,
}

impl<'a> NewConversation<'a> {
    pub fn now(tx: &Tx, channel: ChannelId, contact: Option<ContactId>, subject: Option<&'a str>) -> Self {
        let (status, priority) = (Status::Open, Priority::None);
        Self {
            channel,
            contact,
            subject,
            status,
            priority,
            assignee: None,
            visitor: None,
            unconfirmed_email: None,
            created_at: tx.now,
            last_activity_at: tx.now,
        }
    }
}

pub fn open(tx: &Tx, actor: &Actor, new: &NewConversation) -> Result<ConversationId> {
    let id = insert(tx, actor, new)?;
    Event::new(EventKind::ConversationCreated).on(id).record(tx, actor)?;
    Ok(id)
}

/// The row alone, with the workspace's next number.
pub fn insert(tx: &Tx, actor: &Actor, new: &NewConversation) -> Result<ConversationId> {
    let NewConversation {
        channel, contact, status, priority, assignee, created_at, last_activity_at, ..
    } = *new;
    let (workspace, zone) = (actor.workspace.id, actor.workspace.zone());
    let number: i64 = tx.value(
        "UPDATE workspaces SET last_number = last_number + 1 WHERE id = ? RETURNING last_number",
        [workspace],
    )?;
    let subject =
        new.subject.map(|subject| one_line(subject, MAX_SUBJECT_CHARS)).filter(|subject| !subject.is_empty());
    let (day, hour) = (created_at.day(&zone), created_at.in_zone(&zone).hour());
    let resolved_at = (status == Status::Resolved).then_some(last_activity_at);
    let resolved_day = resolved_at.map(|time| time.day(&zone));
    let id = tx.insert(
        "INSERT INTO conversations (workspace_id, number, channel_id, contact_id, subject, status, priority, assignee_id,
           created_at, last_activity_at, day, hour, resolved_at, resolved_day, visitor_id, unconfirmed_email)
         VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        (workspace, number, channel, contact, subject, status, priority, assignee, created_at, last_activity_at, day, hour, resolved_at, resolved_day, new.visitor, new.unconfirmed_email),
    )?;
    Ok(ConversationId(id))
}
