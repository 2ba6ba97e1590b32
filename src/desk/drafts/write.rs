use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::Draft;
use crate::access::Actor;
use crate::access::permissions::{Scope, Tier};
use crate::desk::bulk::people::refuse_spam;
use crate::desk::conversations::{self, Conversation};
use crate::desk::knowledge;
use crate::desk::messages::MAX_CONTENT_CHARS;
use crate::operation::permission::require_scope;
use crate::operation::{Bucket, Class, Operation};
use crate::platform::error::{Error, Result};
use crate::platform::events::{Event, EventKind};
use crate::platform::id::{ConversationId, DraftId, SourceId};
use crate::platform::store::{AsJson, Tx};
use crate::platform::text::without_invisibles;

pub fn draft_reply() -> Operation {
    Operation::new("draft_reply", Class::Write, run)
        .tool(Scope::ConversationsWrite, Tier::Draft)
        .rate_limited(Bucket::DRAFTS)
        .creates("/conversations/{conversation_id}/drafts")
        .describe(
            "Proposes a reply, which a person approves, edits or discards. Nothing is sent until then. It replaces your earlier \
             draft there. get_conversation later shows what became of it.",
        )
}

#[derive(Deserialize, JsonSchema)]
struct Propose {
    conversation_id: ConversationId,
    /// Markdown, as the customer would read it.
    #[schemars(length(min = 1, max = MAX_CONTENT_CHARS))]
    content: String,
    /// The knowledge sources that it rests on.
    #[schemars(length(max = 5))]
    source_ids: Option<Vec<SourceId>>,
}

#[derive(Serialize, JsonSchema)]
struct Proposed {
    draft: Draft,
}

fn run(tx: &Tx, actor: &Actor, input: Propose) -> Result<Proposed> {
    let (conversation, mut sources) = (conversations::find(tx, actor, input.conversation_id)?, Vec::new());
    refuse_spam(&conversation)?;
    for id in input.source_ids.unwrap_or_default() {
        require_scope(actor, Scope::KnowledgeRead)?;
        let id = knowledge::find(tx, actor, id)?.cited.id;
        sources.extend((!sources.contains(&id)).then_some(id));
    }
    let id = add(tx, actor, &conversation, &input.content, &sources)?;
    Ok(Proposed { draft: super::find(tx, actor, id)?.shortened() })
}

/// An author has one pending draft in a conversation.
pub fn add(
    tx: &Tx,
    actor: &Actor,
    conversation: &Conversation,
    content: &str,
    sources: &[SourceId],
) -> Result<DraftId> {
    // A person must be able to see all that they approve.
    let content = without_invisibles(content);
    if content.trim().is_empty() {
        return Err(Error::invalid("content", "`content` must not be empty."));
    }
    let (member, credential) = (actor.member_id(), actor.credential_id());
    let superseded: Vec<DraftId> = tx.all(
        "UPDATE drafts SET status = 'superseded' WHERE conversation_id = ? AND status = 'pending' AND member_id IS ? AND +credential_id IS ? AND workflow IS ? RETURNING id",
        (conversation.id, member, credential, &actor.workflow),
        |row| row.get(0),
    )?;
    let id = DraftId(tx.insert(
        "INSERT INTO drafts (workspace_id, conversation_id, member_id, credential_id, status, contact_id, contact_email, last_message_id, created_at, source_ids, content, workflow)
         VALUES (?1, ?2, ?3, ?4, 'pending', ?5, (SELECT email FROM contacts WHERE id = ?5),
           (SELECT coalesce(max(id), 0) FROM messages WHERE conversation_id = ?2), ?6, ?7, ?8, ?9)",
        (actor.workspace.id, conversation.id, member, credential, conversation.contact_id, tx.now, AsJson(sources), content.trim(), &actor.workflow),
    )?);
    let event = Event::new(EventKind::DraftWritten).on(conversation.id).before(json!({"ids": superseded}));
    event.after(json!({"id": id})).record(tx, actor).map(|()| id)
}
