//! The record of what became of each mail.

pub mod list;
pub mod retry;

use jiff::SignedDuration;

use super::intake::{Arrival, Delivered};
use super::parse::Mail;
use crate::access::Actor;
use crate::desk::conversations::status::{self, Status};
use crate::desk::{conversations, messages};
use crate::platform::error::Result;
use crate::platform::id::{ChannelId, FileId, MessageId};
use crate::platform::secret::{Hash, sha256};
use crate::platform::store::{AsJson, Tx};
use crate::platform::words::words;

pub(super) const NOT_FETCHED: &str =
    "The mail could not be fetched from the server, where it still is. It will be tried again.";
pub(super) const PROVIDERS_SPAM: &str = "The mail provider took it for spam.";

words! {
    pub enum Outcome {
        Stored = "stored",
        Duplicate = "duplicate",
        Spam = "spam",
        Failed = "failed",
    }
}

words! {
    pub enum Via {
        Imap = "imap",
        Smtp = "smtp",
        Command = "command",
    }
}

pub(super) struct NewReceipt<'a> {
    pub mail: &'a Mail,
    pub arrival: &'a Arrival,
    pub channel: ChannelId,
    pub outcome: Outcome,
    pub reason: Option<String>,
    pub message: Option<MessageId>,
    pub original: Option<FileId>,
    /// The same mail was here before and was erased, so the receipt must not bring its sender back.
    pub is_erased: bool,
}

impl<'a> NewReceipt<'a> {
    pub fn duplicate(mail: &'a Mail, channel: ChannelId, arrival: &'a Arrival) -> Self {
        Self {
            mail,
            arrival,
            channel,
            outcome: Outcome::Duplicate,
            reason: None,
            message: None,
            original: None,
            is_erased: false,
        }
    }
}

pub(super) fn record(tx: &Tx, receipt: NewReceipt) -> Result<Delivered> {
    let NewReceipt { mail, arrival, channel, outcome, reason, message, original, is_erased } = receipt;
    let has_failed = outcome == Outcome::Failed;
    // What was never fetched is known by its place alone.
    let place = arrival.place.as_ref().map(serde_json::to_string).transpose()?;
    let of_place = place.as_ref().map(|place| sha256(place.as_bytes()));
    let fingerprint = of_place.filter(|_| has_failed && original.is_none()).unwrap_or(mail.fingerprint);
    // A mail that is offered again takes the place of its earlier failure.
    tx.execute(
        "DELETE FROM mail_receipts WHERE outcome = 'failed' AND fingerprint IN (?, ?) AND channel_id = ?",
        (fingerprint, of_place, channel),
    )?;
    let authentication = arrival.authentication.or(mail.authentication).map(AsJson);
    let (sender, subject) = if is_erased {
        (None, None)
    } else {
        (mail.from.as_ref().map(|from| from.key()), mail.subject.as_ref())
    };
    let retry_at = (reason.as_deref() == Some(NOT_FETCHED)).then(|| tx.now + SignedDuration::from_mins(1));
    tx.insert(
        "INSERT INTO mail_receipts (workspace_id, channel_id, fingerprint, outcome, reason, message_id, original_id, received_at, via, place,
           authentication, sender, subject, retry_at)
         VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        (arrival.desk.workspace.id, channel, fingerprint, outcome, &reason, message, original, tx.now, arrival.via, place.filter(|_| has_failed), authentication, sender, subject, retry_at),
    )?;
    Ok(Delivered {
        outcome,
        conversation_id: tx
            .first("SELECT conversation_id FROM messages WHERE id = ?", [message], |row| row.get(0))?,
        automatic: mail.automatic.filter(|_| !has_failed),
        reason: reason.filter(|_| has_failed),
        is_kept: !has_failed || original.is_some(),
    })
}

/// Whether a mail with this fingerprint was stored, and as which message unless that has been erased.
pub(super) fn stored(tx: &Tx, channel: ChannelId, fingerprint: &Hash) -> Result<Option<Option<MessageId>>> {
    tx.first(
        "SELECT message_id FROM mail_receipts INDEXED BY mail_stored_once
         WHERE channel_id = ? AND fingerprint = ? AND outcome IN ('stored', 'spam')",
        (channel, fingerprint),
        |row| row.get(0),
    )
}

/// Someone has moved a mail out of the provider's junk folder, which is their word that it is none.
pub(super) fn rescue(tx: &Tx, desk: &Actor, message: MessageId) -> Result<()> {
    let sql = "UPDATE mail_receipts SET outcome = 'stored', reason = NULL WHERE message_id = ? AND outcome = 'spam' AND reason = ?";
    if tx.execute(sql, (message, PROVIDERS_SPAM))? > 0 {
        let conversation =
            conversations::find(tx, desk, messages::find(tx, desk, message, None)?.conversation)?;
        if conversation.status == Status::Spam {
            status::set(tx, desk, &conversation, Status::Open, None)?;
        }
    }
    Ok(())
}

/// For a mail that could not be read before, and now can.
pub(super) fn forget_failure_of(tx: &Tx, channel: ChannelId, original: &Hash) -> Result<usize> {
    let sql = "DELETE FROM mail_receipts WHERE outcome = 'failed' AND fingerprint = ? AND channel_id = ?";
    tx.execute(sql, (original, channel))
}
