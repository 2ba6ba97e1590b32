//! A conversation is one customer's request and everything said about it.

pub mod assign;
pub mod audience;
pub mod change_contact;
pub mod counts;
pub mod forward;
pub mod get;
pub mod list;
pub mod merge;
pub mod note;
pub mod priority;
pub mod quality;
pub mod receive;
pub mod reply;
pub mod scheduled;
pub mod selection;
pub mod snooze;
pub mod split;
pub mod start;
pub mod status;
pub mod summary;
pub mod tag;
pub mod timeline;
pub mod update;
pub mod written;

use rusqlite::Row;
use schemars::JsonSchema;
use serde::Serialize;

use self::priority::Priority;
use self::status::Status;
use super::channels::ChannelKind;
use super::first_answers::Outcome;
use super::first_answers::handover::Reason;
use super::targets::Due;
use super::visibility::Visible;
use crate::access::Actor;
use crate::operation::Untrusted;
use crate::platform::clock::Time;
use crate::platform::error::{Code, Error, Result};
use crate::platform::id::{CampaignId, ChannelId, ContactId, ConversationId, MemberId, VisitorId};
use crate::platform::store::Tx;

const COLUMNS: &str = "c.id, c.number, c.status, c.snoozed_until, c.priority, c.assignee_id, a.name, h.kind,
    c.contact_id, c.created_at, c.last_activity_at, c.last_customer_message_at, c.waiting_since, c.subject, c.preview,
    c.channel_id, c.has_failed_to_send, c.visitor_id, c.first_answer, c.escalation, c.rating, c.unconfirmed_email, c.due_at, c.due_target, c.campaign_id";
const COLUMN_COUNT: usize = 25;
const TABLES: &str =
    "conversations c JOIN channels h ON h.id = c.channel_id LEFT JOIN members a ON a.id = c.assignee_id";

#[derive(Serialize, JsonSchema)]
pub struct Conversation {
    pub id: ConversationId,
    /// What the team calls it: #1042.
    pub number: i64,
    pub status: Status,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub snoozed_until: Option<Time>,
    pub priority: Priority,
    pub assignee_id: Option<MemberId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub assignee_name: Option<String>,
    pub channel: ChannelKind,
    #[serde(skip)]
    pub channel_id: ChannelId,
    #[serde(skip)]
    pub contact_id: Option<ContactId>,
    pub created_at: Time,
    pub last_activity_at: Time,
    pub last_customer_message_at: Option<Time>,
    /// The time of the customer's first unanswered message.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub waiting_since: Option<Time>,
    /// Its nearest response target, while it is open.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub due: Option<Due>,
    /// A reply did not reach the customer.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub has_failed_to_send: bool,
    /// Set while replies go into a widget.
    #[serde(skip)]
    pub visitor_id: Option<VisitorId>,
    /// The campaign that it answers.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub campaign_id: Option<CampaignId>,
    /// What came of its automatic answers.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub first_answer: Option<Outcome>,
    /// Why the automatic answers handed it to people. Resolving closes it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub escalation: Option<Reason>,
    /// The customer's, from 1 to 5.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rating: Option<u8>,
    #[serde(flatten)]
    pub text: Untrusted<ConversationText>,
}

#[derive(Serialize, JsonSchema)]
pub struct ConversationText {
    pub subject: Option<String>,
    pub last_customer_message_preview: Option<String>,
    /// An address that they typed. Anyone can type any, so it proves nothing about who they are.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unconfirmed_email: Option<String>,
}

/// The only way to a conversation, so whoever holds one may see it.
pub fn find(tx: &Tx, actor: &Actor, id: ConversationId) -> Result<Conversation> {
    let visible = Visible::to(actor).and("c.id = ?", id);
    let sql = format!("SELECT {COLUMNS} FROM {TABLES} WHERE {}", visible.conditions());
    tx.first(&sql, visible.params(), from_row)?.map_or_else(|| Err(not_found(tx, actor, id)?), Ok)
}

/// By what the team calls it, even if it has since been merged into another.
pub fn with_number(tx: &Tx, actor: &Actor, number: i64) -> Result<Conversation> {
    let id = tx.first(
        "SELECT id FROM conversations WHERE workspace_id = ?1 AND number = ?2
         UNION ALL SELECT c.id FROM conversation_merges m CROSS JOIN conversations c ON c.id = m.into_id WHERE c.workspace_id = ?1 AND m.number = ?2",
        (actor.workspace.id, number),
        |row| row.get(0),
    )?;
    find(tx, actor, id.unwrap_or(ConversationId(0)))
        .map_err(|_| Error::not_found(&format!("Conversation #{number}"), "Check the number."))
}

fn not_found(tx: &Tx, actor: &Actor, id: ConversationId) -> Result<Error> {
    Ok(match merge::destination(tx, actor, id)? {
        Some(into) => Error::new(
            Code::NotFound,
            "This conversation was merged into another.",
            format!("Use {into} instead."),
        )
        .with_details(serde_json::json!({"merged_into": into})),
        None => Error::not_found(
            "Conversation",
            "No conversation in this workspace has that id. Use one from list_conversations.",
        ),
    })
}

/// Moves the conversation to the top of the lists.
pub(super) fn touch(tx: &Tx, id: ConversationId) -> Result<usize> {
    tx.execute(
        "UPDATE conversations SET last_activity_at = ?1 WHERE id = ?2 AND last_activity_at < ?1",
        (tx.now, id),
    )
}

fn from_row(row: &Row) -> rusqlite::Result<Conversation> {
    Ok(Conversation {
        id: row.get(0)?,
        number: row.get(1)?,
        status: row.get(2)?,
        snoozed_until: row.get(3)?,
        priority: row.get(4)?,
        assignee_id: row.get(5)?,
        assignee_name: row.get(6)?,
        channel: row.get(7)?,
        contact_id: row.get(8)?,
        created_at: row.get(9)?,
        last_activity_at: row.get(10)?,
        last_customer_message_at: row.get(11)?,
        waiting_since: row.get(12)?,
        due: Option::zip(row.get(22)?, row.get(23)?).map(|(at, target)| Due { at, target }),
        channel_id: row.get(15)?,
        has_failed_to_send: row.get(16)?,
        visitor_id: row.get(17)?,
        campaign_id: row.get(24)?,
        first_answer: row.get(18)?,
        escalation: row.get(19)?,
        rating: row.get(20)?,
        text: ConversationText {
            subject: row.get(13)?,
            last_customer_message_preview: row.get(14)?,
            unconfirmed_email: row.get(21)?,
        }
        .into(),
    })
}
