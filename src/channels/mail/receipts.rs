//! The record of what became of each mail.

use rusqlite::Row;

use crate::access::Actor;
use crate::desk::visibility::Visible;
use crate::platform::clock::Time;
use crate::platform::error::{Error, Result};
use crate::platform::id::{ChannelId, ConversationId, FileId, MessageId, ReceiptId};
use crate::platform::secret::Hash;
use crate::platform::store::Tx;
use crate::platform::words::words;

words! {
    pub enum Outcome {
        Stored = "stored",
        Duplicate = "duplicate",
        Spam = "spam",
        Failed = "failed",
    }
}

pub(super) struct NewReceipt<'a> {
    pub channel: ChannelId,
    pub fingerprint: Hash,
    pub outcome: Outcome,
    pub reason: Option<&'a str>,
    pub message: Option<MessageId>,
    pub original: Option<FileId>,
}

pub struct FailedMail {
    pub id: ReceiptId,
    pub received_at: Time,
    pub reason: String,
    pub original: Option<FileId>,
}

pub(super) fn record(tx: &Tx, receipt: &NewReceipt) -> Result<i64> {
    let NewReceipt { channel, fingerprint, outcome, reason, message, original } = receipt;
    tx.insert(
        "INSERT INTO mail_receipts (channel_id, fingerprint, outcome, reason, message_id, original_id, received_at)
         VALUES (?, ?, ?, ?, ?, ?, ?)",
        (channel, fingerprint, outcome, reason, message, original, tx.now),
    )
}

/// Where a mail with this fingerprint is already stored.
pub(super) fn stored(
    tx: &Tx,
    channel: ChannelId,
    fingerprint: &Hash,
) -> Result<Option<(ConversationId, MessageId)>> {
    tx.first(
        "SELECT m.conversation_id, m.id FROM mail_receipts r JOIN messages m ON m.id = r.message_id
         WHERE r.channel_id = ? AND r.fingerprint = ? AND r.outcome IN ('stored', 'spam')",
        (channel, fingerprint),
        |row| row.try_into(),
    )
}

/// A mail that is offered again takes the place of its earlier failure.
pub(super) fn forget_failure(tx: &Tx, channel: ChannelId, original: Option<FileId>) -> Result<usize> {
    tx.execute(
        "DELETE FROM mail_receipts WHERE channel_id = ? AND outcome = 'failed' AND original_id = ?",
        (channel, original),
    )
}

/// Newest first.
pub fn failures(tx: &Tx, actor: &Actor, since: Time, limit: i64, offset: i64) -> Result<Vec<FailedMail>> {
    let visible = Visible::to(actor).and("r.received_at >= ?", since);
    let sql = select_failures(&visible) + " ORDER BY r.received_at DESC, r.id DESC LIMIT ? OFFSET ?";
    tx.all(&sql, visible.bind(limit).bind(offset).params(), from_row)
}

pub fn failed_original(tx: &Tx, actor: &Actor, id: ReceiptId) -> Result<FileId> {
    let visible = Visible::to(actor).and("r.id = ?", id);
    let failure = tx.first(&select_failures(&visible), visible.params(), from_row)?;
    failure.and_then(|failure| failure.original).ok_or_else(|| Error::not_found("Mail", "Check the link."))
}

fn select_failures(visible: &Visible) -> String {
    format!(
        "SELECT r.id, r.received_at, r.reason, r.original_id
         FROM channels c JOIN mail_receipts r ON r.channel_id = c.id AND r.outcome = 'failed' WHERE {}",
        visible.conditions()
    )
}

fn from_row(row: &Row) -> rusqlite::Result<FailedMail> {
    let (id, received_at, reason, original) = row.try_into()?;
    Ok(FailedMail { id, received_at, reason, original })
}
