//! What is said in a conversation: a customer's message, a reply or a note.

pub mod shown;
pub mod signature;

use rusqlite::{Row, params};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::attachments::{self, Attachment};
use super::conversations::summary::Said;
use super::deliveries::Delivery;
use super::drafts::ApprovedDraft;
use super::visibility::Visible;
use crate::access::permissions::Tier;
use crate::access::{Actor, attribution};
use crate::platform::clock::Time;
use crate::platform::error::{Error, Result};
use crate::platform::id::{ChannelId, ConversationId, FileId, MemberId, MessageId};
use crate::platform::store::{AsJson, Tx};
use crate::platform::words::words;

/// The longest reply or note.
pub const MAX_CONTENT_CHARS: usize = 50_000;

const SELECT: &str = "
    SELECT m.id, m.kind, m.created_at, m.member_id, a.name, k.label, k.tier, m.conversation_id, m.has_html,
      m.automatic, m.original_id, m.from_email, m.from_name, m.content, m.quoted_text, m.cautions, m.recipients,
      d.status, d.reason, d.detail, m.hidden_text, f.id, f.status, f.member_id IS NULL, (SELECT label FROM credentials WHERE id = f.credential_id),
    f.workflow, m.workflow
    FROM messages m LEFT JOIN members a ON a.id = m.member_id LEFT JOIN credentials k ON k.id = m.credential_id
      LEFT JOIN deliveries d ON d.message_id = m.id LEFT JOIN drafts f ON f.message_id = m.id";

words! {
    pub enum MessageKind {
        Incoming = "incoming",
        Reply = "reply",
        Note = "note",
        /// A message passed on to someone outside the conversation. Their answer is a note.
        Forward = "forward",
    }
}

impl MessageKind {
    /// The customer never sees it.
    pub fn is_private(self) -> bool {
        matches!(self, Self::Note | Self::Forward)
    }
}

words! {
    /// Which kind of machine wrote a message.
    pub enum Automatic {
        Bounce = "bounce",
        AutoReply = "auto_reply",
        /// Our own answer from the knowledge base.
        FirstAnswer = "first_answer",
        /// A step of a workflow that ran by itself.
        Workflow = "workflow",
        /// What a campaign sent them.
        Campaign = "campaign",
    }
}

words! {
    /// What a reader should know before trusting a message.
    pub enum Caution {
        /// The sender's domain does not vouch for it, so the sender may be forged.
        DmarcFailed = "dmarc_failed",
        /// The mail has words that a reader would not see. They are left out.
        HiddenText = "hidden_text",
        /// The sender is new to the conversation, and gets no replies until a person adds them.
        NewSender = "new_sender",
        /// Its address was typed into a form, where anyone can type any.
        UnconfirmedSender = "unconfirmed_sender",
        /// A member forwarded it, and the contact was taken from the forwarded From line.
        ForwardedByMember = "forwarded_by_member",
    }
}

#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct Recipients {
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub to: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub cc: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub bcc: Vec<String>,
    /// The channel by which a text goes. A mail has none here.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub via: Option<ChannelId>,
}

impl Recipients {
    pub fn fields(&self) -> [(&str, &[String]); 3] {
        [("To", &self.to), ("Cc", &self.cc), ("Bcc", &self.bcc)]
    }

    pub fn all(&self) -> impl Iterator<Item = &String> {
        self.to.iter().chain(&self.cc).chain(&self.bcc)
    }
}

pub struct Message {
    pub id: MessageId,
    pub conversation: ConversationId,
    pub kind: MessageKind,
    pub created_at: Time,
    pub author: Option<Author>,
    pub agent_token: Option<AgentToken>,
    pub workflow: Option<String>,
    pub draft: Option<ApprovedDraft>,
    pub delivery: Option<Delivery>,
    pub automatic: Option<Automatic>,
    pub original: Option<FileId>,
    pub has_html: bool,
    pub cautions: Vec<Caution>,
    pub recipients: Recipients,
    pub from_email: Option<String>,
    pub from_name: Option<String>,
    pub content: String,
    pub quoted_text: Option<String>,
    /// For people alone, who may want to see what was left out.
    pub hidden_text: Option<String>,
    pub attachments: Vec<Attachment>,
}

#[derive(Serialize, JsonSchema)]
pub struct Author {
    pub member_id: MemberId,
    pub name: String,
}

#[derive(Serialize, JsonSchema)]
pub struct AgentToken {
    pub label: String,
    pub tier: Tier,
}

impl AgentToken {
    /// Reads a label and a tier from position `first`. They are null if a person wrote it.
    pub fn from_columns(row: &Row, first: usize) -> rusqlite::Result<Option<Self>> {
        Ok(Option::zip(row.get(first)?, row.get(first + 1)?).map(|(label, tier)| Self { label, tier }))
    }
}

/// A place among a conversation's messages, which are ordered by time and then by id.
#[derive(Clone, Copy)]
pub struct Position(pub Time, pub MessageId);

impl Position {
    pub const END: Self = Self(Time::MAX, MessageId(0));
}

impl Message {
    pub fn position(&self) -> Position {
        Position(self.created_at, self.id)
    }

    /// `None` unless a member or a workflow wrote it.
    pub fn attribution(&self) -> Option<String> {
        let credential = self.agent_token.as_ref().map(|token| &*token.label);
        attribution(self.author.as_ref().map(|author| &*author.name), credential, self.workflow.as_deref())
    }
}

/// Where a message came from.
#[derive(Default)]
pub struct Origin<'a> {
    pub member: Option<MemberId>,
    pub from_email: Option<&'a str>,
    pub from_name: Option<&'a str>,
    pub quoted_text: Option<&'a str>,
    pub hidden_text: Option<&'a str>,
    pub original: Option<FileId>,
    pub has_html: bool,
    /// No machine may answer it.
    pub is_unanswerable: bool,
    pub cautions: &'a [Caution],
    pub recipients: Option<&'a Recipients>,
}

/// The row alone. Whoever adds it also keeps the conversation's `Summary`.
pub fn insert(
    tx: &Tx,
    actor: &Actor,
    conversation: ConversationId,
    said: &Said,
    origin: &Origin,
) -> Result<MessageId> {
    let Origin { member, from_email, from_name, quoted_text, original, has_html, .. } = *origin;
    let cautions = (!origin.cautions.is_empty()).then_some(AsJson(origin.cautions));
    let (credential, day) = (actor.credential_id(), said.at.day(&actor.workspace.zone()));
    let id = tx.insert(
        "INSERT INTO messages (conversation_id, kind, created_at, day, automatic, content, member_id, credential_id,
           from_email, from_name, quoted_text, original_id, has_html, cautions, recipients, hidden_text, workflow, is_unanswerable)
         VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        params![conversation, said.kind, said.at, day, said.automatic, said.content, member, credential, from_email, from_name, quoted_text, original, has_html, cautions, origin.recipients.map(AsJson), origin.hidden_text, actor.workflow, origin.is_unanswerable],
    )?;
    Ok(MessageId(id))
}

/// Up to `limit` messages before a position, oldest first, and whether there are older ones still.
pub fn before(
    tx: &Tx,
    conversation: ConversationId,
    end: Position,
    limit: usize,
) -> Result<(Vec<Message>, bool)> {
    let sql = format!(
        "{SELECT} WHERE m.conversation_id = ? AND (m.created_at, m.id) < (?, ?)
         ORDER BY m.created_at DESC, m.id DESC LIMIT ?"
    );
    let newest_first = tx.all(&sql, (conversation, end.0, end.1, limit as i64 + 1), from_row)?;
    let has_more = newest_first.len() > limit;
    let page = newest_first.into_iter().take(limit).rev().map(|message| with_attachments(tx, message));
    Ok((page.collect::<Result<_>>()?, has_more))
}

/// With a `conversation`, only a message of that one is found.
pub fn find(tx: &Tx, actor: &Actor, id: MessageId, conversation: Option<ConversationId>) -> Result<Message> {
    let visible = Visible::to(actor).and("m.id = ?", id).and_if("c.id = ?", conversation);
    let sql =
        format!("{SELECT} JOIN conversations c ON c.id = m.conversation_id WHERE {}", visible.conditions());
    let found = tx.first(&sql, visible.params(), from_row)?;
    with_attachments(
        tx,
        found.ok_or_else(|| Error::not_found("Message", "Use the id of a message in this conversation."))?,
    )
}

fn with_attachments(tx: &Tx, message: Message) -> Result<Message> {
    Ok(Message { attachments: attachments::of_message(tx, message.id)?, ..message })
}

fn from_row(row: &Row) -> rusqlite::Result<Message> {
    let author = Option::zip(row.get(3)?, row.get(4)?).map(|(member_id, name)| Author { member_id, name });
    let agent_token = AgentToken::from_columns(row, 5)?;
    Ok(Message {
        id: row.get(0)?,
        kind: row.get(1)?,
        created_at: row.get(2)?,
        author,
        agent_token,
        conversation: row.get(7)?,
        has_html: row.get(8)?,
        automatic: row.get(9)?,
        original: row.get(10)?,
        from_email: row.get(11)?,
        from_name: row.get(12)?,
        content: row.get(13)?,
        quoted_text: row.get(14)?,
        cautions: AsJson::or_default(row.get(15)?),
        recipients: AsJson::or_default(row.get(16)?),
        delivery: Delivery::from_columns(row, 17)?,
        hidden_text: row.get(20)?,
        draft: ApprovedDraft::from_columns(row, 21)?,
        workflow: row.get(26)?,
        attachments: Vec::new(),
    })
}

/// What the customer last wrote, without its quotes. Empty if they have not.
pub fn latest_customer_words(tx: &Tx, conversation: ConversationId) -> Result<String> {
    let sql = "SELECT content FROM messages WHERE conversation_id = ? AND kind = 'incoming' AND automatic IS NULL ORDER BY created_at DESC, id DESC";
    Ok(tx.first(sql, [conversation], |row| row.get(0))?.unwrap_or_default())
}

/// Whether a machine may write to the customer. Not if only machines have written, or if their latest may be forged or came from a list.
pub fn may_be_answered(tx: &Tx, conversation: ConversationId) -> Result<bool> {
    let sql = "SELECT automatic IS NULL AND NOT is_unanswerable FROM messages WHERE conversation_id = ? AND kind = 'incoming'
               ORDER BY automatic IS NULL DESC, created_at DESC, id DESC";
    Ok(tx.first(sql, [conversation], |row| row.get(0))?.unwrap_or(true))
}
