//! What became of a text that went out, from the attempt to the provider's last word.

use super::fingerprint;
use crate::access::Actor;
use crate::desk::campaigns::brake::{self, Stage};
use crate::desk::campaigns::recipients;
use crate::desk::channels::health::Fault;
use crate::desk::deliveries::{self, DeliveryStatus};
use crate::desk::{consent, conversations, messages};
use crate::platform::clock::Time;
use crate::platform::error::Result;
use crate::platform::id::{ChannelId, MessageId, RecipientId};
use crate::platform::store::Tx;

pub struct Receipt {
    /// Our own name for the message, which a receipt that overtakes the provider's answer can be matched by.
    pub token: Option<String>,
    pub provider_id: String,
    pub status: DeliveryStatus,
    pub fault: Option<Fault>,
}

#[derive(Clone, Copy)]
pub enum Subject {
    Reply(MessageId),
    Campaign(RecipientId),
}

pub fn remember(
    tx: &Tx,
    desk: &Actor,
    provider_id: &str,
    subject: Subject,
    is_last_part: bool,
) -> Result<()> {
    let (message, recipient) = match subject {
        Subject::Reply(id) => (Some(id), None),
        Subject::Campaign(id) => (None, Some(id)),
    };
    let sql = "REPLACE INTO provider_ids VALUES (?, (SELECT id FROM messages WHERE id = ?), ?, ?)";
    tx.execute(sql, (fingerprint(desk, "out", provider_id), message, recipient, is_last_part)).map(drop)
}

/// Before a message is sent again, so that a late receipt is not taken for the new attempt's.
pub fn forget_attempt(tx: &Tx, message: MessageId) -> Result<()> {
    tx.execute("DELETE FROM provider_ids WHERE message_id = ?", [message])?;
    tx.execute("UPDATE deliveries SET token = ? WHERE message_id = ?", (deliveries::new_token(), message))
        .map(drop)
}

pub fn take(tx: &Tx, desk: &Actor, receipt: Receipt) -> Result<()> {
    let sql = "SELECT message_id, recipient_id, is_last_part FROM provider_ids WHERE fingerprint = ?";
    let (message, recipient, is_last_part) = match &receipt.token {
        Some(token) => (
            deliveries::with_token(tx, desk, token)?.map(|it| it.id),
            recipients::with_token(tx, desk, token)?,
            true,
        ),
        None => tx
            .first(sql, [fingerprint(desk, "out", &receipt.provider_id)], |row| row.try_into())?
            .unwrap_or_default(),
    };
    let Receipt { status, fault, .. } = receipt;
    match (message, recipient) {
        // Only the last part speaks for the whole, unless an earlier one is lost.
        (Some(message), _) if is_last_part || status.is_failure() => {
            advance(tx, desk, message, (status, fault), !is_last_part)
        }
        (_, Some(recipient)) => {
            recipients::advance(tx, recipient, status, fault)?;
            brake::note(tx, recipient, Stage::Receipt)
        }
        _ => Ok(()),
    }
}

/// For a provider that says only how far someone has read.
pub fn read_until(tx: &Tx, desk: &Actor, channel: ChannelId, address: &str, time: Time) -> Result<()> {
    let sql = "SELECT m.id FROM messages m JOIN deliveries d ON d.message_id = m.id WHERE m.conversation_id IN
                 (SELECT conversation_id FROM texts JOIN messages ON id = message_id WHERE channel_id = ?1 AND address = ?2)
               AND m.recipients ->> '$.to[0]' = ?2 AND d.status IN ('sent', 'delivered') AND d.queued_at <= ?3";
    let unread = tx.all(sql, (channel, address, time), |row| row.get(0))?;
    unread.into_iter().try_for_each(|message| advance(tx, desk, message, (DeliveryStatus::Read, None), false))
}

fn advance(
    tx: &Tx,
    desk: &Actor,
    id: MessageId,
    (status, fault): (DeliveryStatus, Option<Fault>),
    overrules: bool,
) -> Result<()> {
    let message = messages::find(tx, desk, id, None)?;
    let (Some(channel), Some(earlier)) = (message.recipients.via, message.delivery.map(|it| it.status))
    else {
        return Ok(());
    };
    if let Some((fault, address)) = fault.as_ref().zip(message.recipients.to.first())
        && status.may_follow(earlier)
    {
        consent::learn_from(tx, channel, consent::hash(address), fault)?;
    }
    if earlier == DeliveryStatus::Unknown && status.has_gone() {
        deliveries::mark_conversation(tx, &conversations::find(tx, desk, message.conversation)?, false)?;
    }
    if overrules || status.may_follow(earlier) {
        deliveries::set(tx, desk, id, status, fault)
    } else {
        Ok(())
    }
}
