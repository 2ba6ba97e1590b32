//! How far the sending of a text has got. A provider cannot tell a repeat, so nothing that may have left is offered again.

use jiff::SignedDuration;

use super::receipts::{self, Subject};
use crate::desk::deliveries::Deliver;
use crate::desk::deliveries::outgoing::Outgoing;
use crate::platform::error::Result;
use crate::platform::id::MessageId;
use crate::platform::jobs::Job;
use crate::platform::store::Tx;

const LOOK_AGAIN: SignedDuration = SignedDuration::from_mins(1);

/// How many of its parts have gone, or `None` if the desk stopped in the middle of one.
pub fn parts_sent(tx: &Tx, outgoing: &Outgoing) -> Result<Option<u32>> {
    tx.value(
        "SELECT iif(is_under_way, NULL, parts_sent) FROM deliveries WHERE message_id = ?",
        [outgoing.message.id],
    )
}

pub fn begin_part(tx: &Tx, outgoing: &Outgoing) -> Result<()> {
    tx.execute("UPDATE deliveries SET is_under_way = TRUE WHERE message_id = ?", [outgoing.message.id])
        .map(drop)
}

/// With the provider's id for it, if it has gone.
pub fn end_part(tx: &Tx, outgoing: &Outgoing, provider_id: Option<&str>, is_last: bool) -> Result<()> {
    let id = outgoing.message.id;
    tx.execute(
        "UPDATE deliveries SET is_under_way = FALSE, parts_sent = parts_sent + ? WHERE message_id = ?",
        (provider_id.is_some(), id),
    )?;
    provider_id.map_or(Ok(()), |provider_id| {
        receipts::remember(tx, &outgoing.desk, provider_id, Subject::Reply(id), is_last)
    })
}

/// A conversation's texts leave in the order in which they were written.
pub fn waits_its_turn(tx: &Tx, outgoing: &Outgoing) -> Result<bool> {
    let waits = first_queued(tx, outgoing)?.is_some_and(|first| first < outgoing.message.id);
    if waits {
        Deliver(outgoing.message.id).schedule(tx, tx.now + LOOK_AGAIN).map(|()| true)
    } else {
        Ok(false)
    }
}

pub fn call_next(tx: &Tx, outgoing: &Outgoing) -> Result<()> {
    first_queued(tx, outgoing)?
        .filter(|next| *next != outgoing.message.id)
        .map_or(Ok(()), |next| Deliver(next).hasten(tx))
}

fn first_queued(tx: &Tx, outgoing: &Outgoing) -> Result<Option<MessageId>> {
    let sql = "SELECT min(m.id) FROM messages m CROSS JOIN deliveries d ON d.message_id = m.id
               WHERE m.conversation_id = ? AND d.status = 'queued' AND d.queued_at <= ? AND m.recipients ->> 'via' IS NOT NULL";
    outgoing.recipients.via.map_or(Ok(None), |_| tx.value(sql, (outgoing.conversation, tx.now)))
}
