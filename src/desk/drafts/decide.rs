//! A person's decision on a draft. No credential can make one.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{Draft, DraftStatus};
use crate::access::Actor;
use crate::access::permissions::Role;
use crate::desk::bulk::people::refuse_spam;
use crate::desk::conversations::Conversation;
use crate::desk::conversations::reply::{self, Reply};
use crate::desk::conversations::written::Written;
use crate::desk::messages::MAX_CONTENT_CHARS;
use crate::operation::{Class, Operation};
use crate::platform::error::{Code, Error, Result};
use crate::platform::events::{Event, EventKind};
use crate::platform::id::{DraftId, MessageId};
use crate::platform::store::Tx;
use crate::platform::text::filled;

pub fn approve_draft() -> Operation {
    Operation::new("approve_draft", Class::Sensitive, approve)
        .for_people(Role::Agent)
        .delivering()
        .describe("Sends a draft now, in your name, as it is or with your own text.")
}

pub fn discard_draft() -> Operation {
    Operation::new("discard_draft", Class::Write, discard)
        .for_people(Role::Agent)
        .describe("Turns a draft down. Its author can read why.")
}

#[derive(Deserialize, JsonSchema)]
struct Approve {
    draft_id: DraftId,
    #[schemars(length(min = 1, max = MAX_CONTENT_CHARS))]
    content: Option<String>,
    /// The newest message that you have read. A stale draft needs it.
    last_seen_message_id: Option<MessageId>,
}

#[derive(Deserialize, JsonSchema)]
struct Discard {
    draft_id: DraftId,
    #[schemars(length(max = 300))]
    reason: Option<String>,
}

#[derive(Serialize, JsonSchema)]
struct Decided {
    draft: Draft,
    #[serde(flatten)]
    written: Option<Written>,
}

fn approve(tx: &Tx, actor: &Actor, input: Approve) -> Result<Decided> {
    let draft = still_pending(super::find(tx, actor, input.draft_id)?)?;
    if draft.stale && input.last_seen_message_id.is_none() {
        let message =
            "The customer has written since this draft, or the contact has changed, so nothing was sent.";
        return Err(Error::new(
            Code::Conflict,
            message,
            "Read the conversation. If the draft still fits, approve it with last_seen_message_id.",
        ));
    }
    let conversation = reply::find_unchanged(tx, actor, draft.conversation_id, input.last_seen_message_id)?;
    refuse_spam(&conversation)?;
    let reply = Reply {
        draft_id: Some(draft.id),
        ..Reply::plain(input.content.as_deref().unwrap_or(draft.content()))
    };
    let written = Some(reply::send(tx, actor, &conversation, &reply)?);
    Ok(Decided { draft: super::find(tx, actor, draft.id)?.shortened(), written })
}

fn discard(tx: &Tx, actor: &Actor, input: Discard) -> Result<Decided> {
    let draft = still_pending(super::find(tx, actor, input.draft_id)?)?;
    tx.execute(
        "UPDATE drafts SET status = 'discarded', decider_id = ?, decided_at = ?, reason = ? WHERE id = ?",
        (actor.member_id(), tx.now, filled(input.reason.as_deref()), draft.id),
    )?;
    Event::new(EventKind::DraftDiscarded)
        .on(draft.conversation_id)
        .before(json!({"id": draft.id}))
        .record(tx, actor)?;
    Ok(Decided { draft: super::find(tx, actor, draft.id)?.shortened(), written: None })
}

/// Every reply comes through here. It settles the draft that it came from, which can happen only once, and supersedes the others.
pub fn settle(
    tx: &Tx,
    actor: &Actor,
    conversation: &Conversation,
    reply: &Reply,
    message: MessageId,
) -> Result<()> {
    if let Some(id) = reply.draft_id {
        let draft = still_pending(super::find(tx, actor, id)?)?;
        if draft.conversation_id != conversation.id {
            return Err(Error::not_found("Draft", "Use one of this conversation's."));
        }
        let is_unchanged = draft.content() == reply.content.replace("\r\n", "\n").trim();
        tx.execute(
            "UPDATE drafts SET status = ?, decider_id = ?, decided_at = ?, message_id = ? WHERE id = ?",
            (
                if is_unchanged { DraftStatus::Approved } else { DraftStatus::Edited },
                actor.member_id(),
                tx.now,
                message,
                id,
            ),
        )?;
    }
    tx.execute(
        "UPDATE drafts SET status = 'superseded' WHERE conversation_id = ? AND status = 'pending'",
        [conversation.id],
    )
    .map(drop)
}

/// Returns whether it had the status `from`. One that a reply has overtaken meanwhile does not become pending again.
pub fn shift(tx: &Tx, id: Option<DraftId>, from: DraftStatus, to: DraftStatus) -> Result<bool> {
    let sql = "UPDATE drafts SET decider_id = NULL, decided_at = NULL, reason = NULL, status = iif(?1 = 'pending' AND EXISTS (
                 SELECT 1 FROM messages m WHERE m.conversation_id = drafts.conversation_id AND m.id > last_message_id AND m.kind = 'reply' AND m.automatic IS NULL
               ), 'superseded', ?1) WHERE id = ?2 AND status = ?3";
    Ok(tx.execute(sql, (to, id, from))? > 0)
}

fn still_pending(draft: Draft) -> Result<Draft> {
    let by = draft.decided_by.as_ref().map(|name| format!(" by {name}")).unwrap_or_default();
    let fate = match draft.status {
        DraftStatus::Pending => return Ok(draft),
        DraftStatus::Sending => "is being sent".to_owned(),
        DraftStatus::Approved | DraftStatus::Edited => format!("has been sent{by}"),
        status => format!("has been {status}{by}"),
    };
    Err(Error::new(
        Code::Conflict,
        format!("This draft {fate} already."),
        "Look at the conversation as it is now.",
    ))
}
