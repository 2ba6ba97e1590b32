//! A draft is a reply that waits for a person to approve, edit or discard it.

pub mod decide;
pub mod write;

use rusqlite::Row;
use schemars::JsonSchema;
use serde::Serialize;

use super::knowledge::{self, Citation};
use super::messages::AgentToken;
use super::visibility::Visible;
use crate::access::permissions::Scope;
use crate::access::{Actor, attribution};
use crate::operation::Untrusted;
use crate::platform::clock::Time;
use crate::platform::error::{Error, Result};
use crate::platform::id::{ConversationId, DraftId, MessageId, SourceId};
use crate::platform::store::{AsJson, Tx};
use crate::platform::text::json_prefix;
use crate::platform::words::words;

const MAX_SHOWN: i64 = 3;
const MAX_SHOWN_BYTES: usize = 2_500;
const FIRST_ANSWERS: &str = "First answers";
/// Whether a draft with the alias `d`, in the conversation `c`, has been overtaken by what the customer said or by who they are.
const IS_STALE: &str = "(d.contact_id IS NOT c.contact_id OR d.contact_email IS NOT (SELECT email FROM contacts WHERE id = c.contact_id)
    OR EXISTS (SELECT 1 FROM messages WHERE conversation_id = c.id AND id > d.last_message_id AND kind = 'incoming' AND automatic IS NULL))";

words! {
    pub enum DraftStatus {
        Pending = "pending",
        /// Approved, in the seconds in which that can be taken back.
        Sending = "sending",
        /// Sent as it was.
        Approved = "approved",
        /// Sent with changes.
        Edited = "edited",
        Discarded = "discarded",
        /// A newer draft by the same author took its place, or another reply was sent.
        Superseded = "superseded",
        Undone = "undone",
    }
}

#[derive(Serialize, JsonSchema)]
pub struct Draft {
    pub id: DraftId,
    pub conversation_id: ConversationId,
    pub status: DraftStatus,
    /// It is pending, and the customer has written since or the contact or their address has changed.
    pub stale: bool,
    pub created_at: Time,
    pub written_by: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    written_by_agent_token: Option<AgentToken>,
    #[serde(flatten)]
    body: Body,
    /// Left out without the scope knowledge:read.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sources: Option<Vec<Citation>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub decided_by: Option<String>,
    /// What the person said when they discarded it.
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<String>,
    /// The reply that it became.
    #[serde(skip_serializing_if = "Option::is_none")]
    message_id: Option<MessageId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    truncated: Option<&'static str>,
}

/// A first answer may repeat the customer's question, and a workflow's reply their name.
#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
enum Body {
    Team(Content),
    Automatic(Untrusted<Content>),
}

#[derive(Serialize, JsonSchema)]
struct Content {
    content: String,
}

/// Where a reply came from, if a person approved it and did not write it.
#[derive(Serialize, JsonSchema)]
pub struct ApprovedDraft {
    id: DraftId,
    pub written_by: String,
    pub was_edited: bool,
}

impl ApprovedDraft {
    /// Reads an id, a status, whether no member wrote it, a credential's label and a workflow's name from position `first`.
    pub fn from_columns(row: &Row, first: usize) -> rusqlite::Result<Option<Self>> {
        let Some(id) = row.get(first)? else { return Ok(None) };
        let otherwise = if row.get(first + 2)? { FIRST_ANSWERS } else { "A member" };
        let workflow = attribution(None, None, row.get_ref(first + 4)?.as_str().ok());
        let written_by =
            row.get::<_, Option<String>>(first + 3)?.or(workflow).unwrap_or_else(|| otherwise.to_owned());
        Ok(Some(Self {
            id,
            written_by,
            was_edited: row.get::<_, DraftStatus>(first + 1)? == DraftStatus::Edited,
        }))
    }
}

impl Draft {
    pub fn content(&self) -> &str {
        match &self.body {
            Body::Team(text) => &text.content,
            Body::Automatic(text) => &text.content,
        }
    }

    /// For a result, which has other things to hold.
    pub fn shortened(mut self) -> Self {
        let kept = json_prefix(self.content(), MAX_SHOWN_BYTES).len();
        self.truncated =
            (kept < self.content().len()).then_some("This is its start. The web inbox shows all of it.");
        match &mut self.body {
            Body::Team(text) => text.content.truncate(kept),
            Body::Automatic(text) => text.content.truncate(kept),
        }
        self
    }
}

pub fn find(tx: &Tx, actor: &Actor, id: DraftId) -> Result<Draft> {
    let found = select(tx, actor, Visible::to(actor).and("d.id = ?", id), 1)?.pop();
    found.ok_or_else(|| Error::not_found("Draft", "Use an id from get_conversation."))
}

/// Those that wait come first, and then the newest.
pub fn latest(tx: &Tx, actor: &Actor, conversation: ConversationId) -> Result<Vec<Draft>> {
    select(tx, actor, Visible::to(actor).and("d.conversation_id = ?", conversation), MAX_SHOWN)
}

pub fn pending(tx: &Tx, actor: &Actor, conversation: ConversationId) -> Result<Vec<Draft>> {
    let visible = Visible::to(actor).and("d.conversation_id = ? AND d.status = 'pending'", conversation);
    select(tx, actor, visible, MAX_SHOWN)
}

/// The newest that waits in a conversation, and whether it is stale.
pub fn waiting_in(tx: &Tx, conversation: ConversationId) -> Result<Option<(DraftId, bool)>> {
    let sql = format!(
        "SELECT d.id, {IS_STALE} FROM drafts d CROSS JOIN conversations c ON c.id = d.conversation_id
         WHERE d.conversation_id = ? AND d.status = 'pending' ORDER BY d.id DESC"
    );
    tx.first(&sql, [conversation], |row| row.try_into())
}

fn select(tx: &Tx, actor: &Actor, visible: Visible, limit: i64) -> Result<Vec<Draft>> {
    let sql = format!(
        "SELECT d.id, c.id, d.status, d.status = 'pending' AND {IS_STALE}, d.created_at, a.name, p.name, d.reason, d.message_id, d.content,
           d.source_ids, k.label, k.tier, d.workflow
         FROM drafts d CROSS JOIN conversations c ON c.id = d.conversation_id LEFT JOIN members a ON a.id = d.member_id
           LEFT JOIN members p ON p.id = d.decider_id LEFT JOIN credentials k ON k.id = d.credential_id
         WHERE {} ORDER BY d.status <> 'pending', d.id DESC LIMIT ?",
        visible.conditions()
    );
    let with_sources = |(draft, ids): (Draft, Vec<SourceId>)| {
        // One that has been deleted since is left out.
        let sources =
            || ids.iter().filter_map(|id| Some(knowledge::find(tx, actor, *id).ok()?.cited)).collect();
        Draft { sources: actor.may(Scope::KnowledgeRead).then(sources), ..draft }
    };
    Ok(tx.all(&sql, visible.params_and(&limit), from_row)?.into_iter().map(with_sources).collect())
}

fn from_row(row: &Row) -> rusqlite::Result<(Draft, Vec<SourceId>)> {
    let (
        id,
        conversation_id,
        status,
        stale,
        created_at,
        author,
        decided_by,
        reason,
        message_id,
        content,
        AsJson(sources),
    ) = row.try_into()?;
    let written_by_agent_token = AgentToken::from_columns(row, 11)?;
    let author: Option<String> = author;
    let label = written_by_agent_token.as_ref().map(|it| &*it.label);
    let written_by = attribution(author.as_deref(), label, row.get_ref(13)?.as_str().ok())
        .unwrap_or_else(|| FIRST_ANSWERS.to_owned());
    let body = if author.is_some() {
        Body::Team(Content { content })
    } else {
        Body::Automatic(Content { content }.into())
    };
    let draft = Draft {
        id,
        conversation_id,
        status,
        stale,
        created_at,
        written_by,
        written_by_agent_token,
        body,
        sources: None,
        decided_by,
        reason,
        message_id,
        truncated: None,
    };
    Ok((draft, sources))
}
