use rusqlite::Row;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Outcome, Via};
use crate::access::Actor;
use crate::access::permissions::Role;
use crate::channels::mail::parse::verdicts::Authentication;
use crate::desk::paging::{PageNumber, Paging};
use crate::desk::visibility::Visible;
use crate::operation::{Class, Operation, Untrusted, fit};
use crate::platform::clock::Time;
use crate::platform::error::{Error, Result};
use crate::platform::id::{ChannelId, ConversationId, FileId, MessageId, ReceiptId};
use crate::platform::store::{AsJson, Tx};
use crate::platform::text::filled;

/// An upper bound on a receipt's JSON besides its sender and subject.
const FRAME_BYTES: usize = 560;

pub fn list_mail_receipts() -> Operation {
    let fitted = |tx: &Tx, actor: &Actor, filter| {
        let mut page = list(tx, actor, &filter)?;
        let frame_bytes = (page.receipts.len() + 1) * FRAME_BYTES;
        let texts = page.receipts.iter_mut().map(|receipt| &mut *receipt.text);
        fit::shorten_texts(
            texts.flat_map(|text| [&mut text.sender, &mut text.subject]).flatten(),
            frame_bytes,
        );
        Ok(page)
    };
    Operation::new("list_mail_receipts", Class::Read, fitted)
        .for_people(Role::Viewer)
        .describe("Lists every mail that the desk has seen, newest first, with what became of it.")
}

#[derive(Default, Deserialize, JsonSchema)]
pub struct Filter {
    pub outcome: Option<Outcome>,
    /// The sender's whole address.
    #[schemars(length(max = 254))]
    pub sender: Option<String>,
    pub page: Option<PageNumber>,
}

#[derive(Serialize, JsonSchema)]
pub struct Receipts {
    pub receipts: Vec<Receipt>,
    #[serde(flatten)]
    pub paging: Paging,
}

#[derive(Serialize, JsonSchema)]
pub struct Receipt {
    pub id: ReceiptId,
    pub channel_id: ChannelId,
    #[serde(skip)]
    pub mailbox: Option<String>,
    pub received_at: Time,
    pub via: Via,
    pub outcome: Outcome,
    pub reason: Option<String>,
    pub conversation_id: Option<ConversationId>,
    pub conversation_number: Option<i64>,
    pub message_id: Option<MessageId>,
    pub authentication: Option<Authentication>,
    pub can_retry: bool,
    #[serde(skip)]
    pub original: Option<FileId>,
    #[serde(flatten)]
    pub text: Untrusted<ReceiptText>,
}

#[derive(Serialize, JsonSchema)]
pub struct ReceiptText {
    pub sender: Option<String>,
    pub subject: Option<String>,
}

pub fn list(tx: &Tx, actor: &Actor, filter: &Filter) -> Result<Receipts> {
    let sender = filled(filter.sender.as_deref()).map(str::to_lowercase);
    let index = match (&sender, filter.outcome) {
        (Some(_), _) => "mail_receipts_by_sender",
        (_, Some(_)) => "mail_receipts_by_outcome",
        _ => "mail_receipts_by_workspace",
    };
    let visible = Visible::to(actor).and_if("c.outcome = ?", filter.outcome).and_if("c.sender = ?", sender);
    let sql = select(&format!("INDEXED BY {index}"), &visible) + " ORDER BY c.id DESC LIMIT ? OFFSET ?";
    let read = |limit, offset| tx.all(&sql, visible.bind(limit).bind(offset).params(), from_row);
    filter.page.unwrap_or_default().read(read).map(|(receipts, paging)| Receipts { receipts, paging })
}

pub fn find(tx: &Tx, actor: &Actor, id: ReceiptId) -> Result<Receipt> {
    let visible = Visible::to(actor).and("c.id = ?", id);
    tx.first(&select("", &visible), visible.params(), from_row)?
        .ok_or_else(|| Error::not_found("Mail", "Use an id from list_mail_receipts."))
}

pub fn has_failure_since(tx: &Tx, actor: &Actor, since: Time) -> Result<bool> {
    let visible = Visible::to(actor).and("c.outcome = 'failed' AND c.received_at >= ?", since);
    let sql = format!(
        "SELECT EXISTS (SELECT 1 FROM mail_receipts c INDEXED BY mail_receipts_by_outcome WHERE {})",
        visible.conditions()
    );
    tx.value(&sql, visible.params())
}

/// The receipts of a conversation's first mail in the other mailboxes that it was sent to.
pub fn elsewhere(tx: &Tx, actor: &Actor, conversation: ConversationId) -> Result<Vec<Receipt>> {
    let visible = Visible::to(actor)
        .and_that("c.outcome IN ('stored', 'spam')")
        .and("m.conversation_id <> ?", conversation)
        .and(
            "c.fingerprint = (SELECT fingerprint FROM mail_receipts WHERE message_id =
           (SELECT id FROM messages WHERE conversation_id = ? ORDER BY created_at LIMIT 1))",
            conversation,
        );
    tx.all(&select("INDEXED BY mail_stored_once", &visible), visible.params(), from_row)
}

fn select(index: &str, visible: &Visible) -> String {
    format!(
        "SELECT c.id, c.channel_id, h.address, c.received_at, c.via, c.outcome, c.reason, v.id, v.number, m.id, c.authentication,
           c.outcome = 'failed' AND coalesce(c.original_id, c.retry_at) IS NOT NULL, coalesce(c.original_id, m.original_id), c.sender, c.subject
         FROM mail_receipts c {index} JOIN channels h ON h.id = c.channel_id
           LEFT JOIN messages m ON m.id = c.message_id LEFT JOIN conversations v ON v.id = m.conversation_id
         WHERE {}",
        visible.conditions()
    )
}

fn from_row(row: &Row) -> rusqlite::Result<Receipt> {
    Ok(Receipt {
        id: row.get(0)?,
        channel_id: row.get(1)?,
        mailbox: row.get(2)?,
        received_at: row.get(3)?,
        via: row.get(4)?,
        outcome: row.get(5)?,
        reason: row.get(6)?,
        conversation_id: row.get(7)?,
        conversation_number: row.get(8)?,
        message_id: row.get(9)?,
        authentication: AsJson::or_default(row.get(10)?),
        can_retry: row.get(11)?,
        original: row.get(12)?,
        text: ReceiptText { sender: row.get(13)?, subject: row.get(14)? }.into(),
    })
}
