use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::Conversation;
use super::audience::{self, Audience, MAX_RECIPIENTS};
use super::note;
use super::scheduled::{self, Scheduled};
use super::status::Status;
use super::written::{self, Written};
use crate::access::Actor;
use crate::access::permissions::{Role, Scope, Tier};
use crate::desk::messages::{self, MAX_CONTENT_CHARS, MessageKind, Recipients};
use crate::desk::texts::clearance;
use crate::desk::uploads::{self, MAX_FILES};
use crate::desk::{chat, deliveries, drafts};
use crate::operation::{Bucket, Class, Operation};
use crate::platform::error::{Code, Error, Result};
use crate::platform::id::{ConversationId, DraftId, MessageId, UploadId};
use crate::platform::store::Tx;

pub fn reply_to_conversation() -> Operation {
    Operation::new("reply_to_conversation", Class::Sensitive, run)
        .tool(Scope::ConversationsWrite, Tier::Send)
        .rate_limited(Bucket::MESSAGES)
        .delivering()
        .creates("/conversations/{conversation_id}/replies").describe(
            "Answers the customer on the conversation's own channel, in the name of the member you act for, with \
             a copy to whoever they copied. It is not held for approval and cannot be taken back, so use it only when \
             the user wants this text sent. If delivered is false, the customer does not have it yet: tell the user \
             the reason, and do not send it again. For the team alone, use add_conversation_note.",
        )
}

pub fn compose_reply() -> Operation {
    Operation::new("compose_reply", Class::Sensitive, compose)
        .for_people(Role::Agent)
        .delivering()
        .describe("Answers the customer, with files and with a choice of who is copied.")
}

#[derive(Deserialize, JsonSchema)]
struct ReplyTo {
    conversation_id: ConversationId,
    /// Markdown.
    #[schemars(length(min = 1, max = MAX_CONTENT_CHARS))]
    content: String,
    /// If true, saves a private note and sends nothing.
    private: Option<bool>,
    /// The newest message you have read. The call is refused with conflict if anyone has written since.
    last_seen_message_id: Option<MessageId>,
}

#[derive(Deserialize, JsonSchema)]
struct Compose {
    conversation_id: ConversationId,
    #[serde(flatten)]
    reply: Reply,
    last_seen_message_id: Option<MessageId>,
}

/// Only a person chooses more than the text, so that no mail can talk an agent into copying a stranger.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct Reply {
    /// Markdown.
    #[schemars(length(min = 1, max = MAX_CONTENT_CHARS))]
    pub content: String,
    /// Default: whoever was copied last.
    #[schemars(length(max = MAX_RECIPIENTS))]
    pub cc: Option<Vec<String>>,
    #[schemars(length(max = MAX_RECIPIENTS))]
    pub bcc: Option<Vec<String>>,
    #[schemars(length(max = MAX_FILES))]
    pub upload_ids: Option<Vec<UploadId>>,
    /// The draft that it approves, with or without changes.
    pub draft_id: Option<DraftId>,
}

impl Reply {
    pub fn plain(content: &str) -> Self {
        Self { content: content.to_owned(), ..Self::default() }
    }
}

fn run(tx: &Tx, actor: &Actor, input: ReplyTo) -> Result<Written> {
    let conversation = find_unchanged(tx, actor, input.conversation_id, input.last_seen_message_id)?;
    match input.private {
        Some(true) => note::add(tx, actor, &conversation, &input.content),
        _ => send(tx, actor, &conversation, &Reply::plain(&input.content)),
    }
}

fn compose(tx: &Tx, actor: &Actor, input: Compose) -> Result<Written> {
    send(
        tx,
        actor,
        &find_unchanged(tx, actor, input.conversation_id, input.last_seen_message_id)?,
        &input.reply,
    )
}

pub fn send(tx: &Tx, actor: &Actor, conversation: &Conversation, reply: &Reply) -> Result<Written> {
    let mut audience = Audience::of(tx, actor, conversation)?;
    if let Some(cc) = &reply.cc {
        audience.copy(audience::checked(tx, actor, "cc", cc)?);
        audience.save(tx)?;
    }
    let bcc = audience::checked(tx, actor, "bcc", reply.bcc.as_deref().unwrap_or_default())?;
    let recipients = Recipients { bcc, ..audience.recipients(tx, actor)? };
    if let Some(excess) = clearance::excess(tx, &recipients, &reply.content)? {
        return Err(
            Error::invalid("content", excess).with_next_step("Shorten it, or send it as several replies.")
        );
    }
    let written = written::store(tx, actor, conversation.id, MessageKind::Reply, &reply.content)?;
    uploads::attach(tx, actor, reply.upload_ids.as_deref().unwrap_or_default(), written.message_id)?;
    drafts::decide::settle(tx, actor, conversation, reply, written.message_id)?;
    // A new reply takes the place of one that failed.
    deliveries::mark_conversation(tx, conversation, false)?;
    if conversation.status == Status::Resolved {
        super::quality::update(tx, conversation.id)?;
    }
    let is_copied = reply.cc.iter().chain(&reply.bcc).flatten().next().is_some();
    match conversation.visitor_id {
        visitor if is_copied && (visitor.is_some() || recipients.via.is_some()) => {
            Err(Error::invalid("cc", "A reply in a chat or by text cannot be copied to anyone.")
                .with_next_step("Forward it instead."))
        }
        Some(visitor) => chat::lines::reply(tx, visitor, conversation, written),
        None => deliveries::queue(tx, actor, conversation, written, &recipients, audience.quotable),
    }
}

pub fn find_unchanged(
    tx: &Tx,
    actor: &Actor,
    id: ConversationId,
    last_seen: Option<MessageId>,
) -> Result<Conversation> {
    let conversation = super::find(tx, actor, id)?;
    last_seen
        .map_or(Ok(()), |last_seen| refuse_if_stale(tx, actor, &conversation, last_seen))
        .map(|()| conversation)
}

/// The caller's own notes are no news to them. Their own reply is, so that a second click sends nothing.
fn refuse_if_stale(tx: &Tx, actor: &Actor, conversation: &Conversation, last_seen: MessageId) -> Result<()> {
    let seen = messages::find(tx, actor, last_seen, Some(conversation.id))?;
    let unseen: Option<MessageId> = tx.value(
        "SELECT max(id) FROM messages WHERE conversation_id = ? AND (created_at, id) > (?, ?)
           AND NOT (kind = 'note' AND member_id IS ? AND credential_id IS ?)",
        (conversation.id, seen.created_at, seen.id, actor.member_id(), actor.credential_id()),
    )?;
    let is_anothers = |it: &&Scheduled| {
        it.is_about_to_go() && (actor.credential.is_some() || Some(it.member) != actor.member_id())
    };
    if let Some(leaving) = scheduled::of(tx, conversation.id)?.iter().find(is_anothers) {
        let message = format!("{} is sending a reply at this moment, so nothing was sent.", leaving.author);
        return Err(Error::new(Code::Conflict, message, "Read it, then send again if yours still fits."));
    }
    unseen.map_or(Ok(()), |newest| {
        let message = "Someone has written in this conversation since you read it, so nothing was sent.";
        Err(Error::new(
            Code::Conflict,
            message,
            "Read the new messages, then send again if the reply still fits.",
        )
        .with_details(json!({"newest_message_id": newest})))
    })
}
