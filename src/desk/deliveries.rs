//! The durable queue of what goes out, and what became of each message. `channels` does the sending.

pub mod automatic;
pub mod footer;
pub mod outgoing;
pub mod resend;
pub mod setback;
mod unconfirmed;
mod waiting;

use jiff::SignedDuration;
use rusqlite::Row;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::channels::health::Fault;
use super::channels::{self, ChannelKind, NO_OUTGOING_SERVER};
use super::conversations::status::{self, Status};
use super::conversations::written::Written;
use super::conversations::{self, Conversation};
use super::messages::{self, Recipients};
use super::notifications::{self, Kind};
use super::quiet_hours;
use super::texts::clearance;
use crate::access::Actor;
use crate::operation::Untrusted;
use crate::platform::clock::{Time, days};
use crate::platform::error::Result;
use crate::platform::events::{Event, EventKind};
use crate::platform::id::{ChannelId, MessageId};
use crate::platform::jobs::Job;
use crate::platform::secret::random_hex;
use crate::platform::store::{AsJson, Tx};
use crate::platform::words::words;

/// Each wait is as long as all before it, within these bounds.
const SHORTEST_WAIT: SignedDuration = SignedDuration::from_secs(5);
const LONGEST_WAIT: SignedDuration = SignedDuration::from_mins(15);
const GIVE_UP_AFTER: SignedDuration = days(1);
/// Finds what `new_token` makes.
pub const TOKEN_PATTERN: &str = "hd-[0-9a-f]{20}";
pub const FATE_UNKNOWN: &str = "The server did not say whether it took the message, so it may have arrived.";
pub const CAME_BACK: &str = "It came back undelivered.";
const NO_MAILBOX: &str = "No mailbox is connected that can send.";
const HELD: &str = "It is held until the quiet hours end.";
pub const NO_CONTACT: &str = "This conversation has no address to send to.";

words! {
    pub enum DeliveryStatus {
        Queued = "queued",
        /// The provider was asked and did not answer, so it may have gone.
        Unknown = "unknown",
        /// The channel accepted it.
        Sent = "sent",
        Delivered = "delivered",
        Read = "read",
        Failed = "failed",
        /// It was sent, and came back.
        Bounced = "bounced",
    }
}

impl DeliveryStatus {
    pub fn is_failure(self) -> bool {
        matches!(self, Self::Unknown | Self::Failed | Self::Bounced)
    }

    pub fn has_gone(self) -> bool {
        matches!(self, Self::Sent | Self::Delivered | Self::Read)
    }

    /// Receipts come late, twice and out of order.
    pub fn may_follow(self, earlier: Self) -> bool {
        self > earlier && (earlier <= Self::Sent || self == Self::Read)
    }
}

#[derive(Serialize, JsonSchema)]
pub struct Delivery {
    pub status: DeliveryStatus,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    #[serde(flatten)]
    pub text: Option<Untrusted<ServerSaid>>,
}

#[derive(Serialize, JsonSchema)]
pub struct ServerSaid {
    pub server_said: String,
}

/// The job of one attempt to send a message.
#[derive(Serialize, Deserialize)]
pub struct Deliver(pub MessageId);

/// How an attempt ended.
pub enum Attempt {
    /// With what did not work, if that was only a copy.
    Sent(Option<Fault>),
    Deferred(Fault),
    Refused(Fault),
}

impl Delivery {
    /// Reads a status, a reason and a detail from position `first`. They are null for a message that stays here.
    pub(super) fn from_columns(row: &Row, first: usize) -> rusqlite::Result<Option<Self>> {
        let Some(status) = row.get(first)? else { return Ok(None) };
        let text = row.get::<_, Option<_>>(first + 2)?.map(|server_said| ServerSaid { server_said }.into());
        Ok(Some(Self { status, reason: row.get(first + 1)?, text }))
    }

    pub fn of(tx: &Tx, message: MessageId) -> Result<Option<Self>> {
        let sql = "SELECT status, reason, detail FROM deliveries WHERE message_id = ?";
        Ok(tx.first(sql, [message], |row| Self::from_columns(row, 0))?.flatten())
    }

    /// What a caller is told if the message has not gone.
    pub fn why_not(&self) -> Option<String> {
        let consequence = match self.status {
            DeliveryStatus::Sent | DeliveryStatus::Delivered | DeliveryStatus::Read => return None,
            DeliveryStatus::Queued => {
                "It is queued and will be tried again, so do not send it a second time."
            }
            DeliveryStatus::Unknown | DeliveryStatus::Failed | DeliveryStatus::Bounced => {
                "It is saved, and will not be tried again unless a person resends it."
            }
        };
        Some(self.reason.iter().map(|reason| &**reason).chain([consequence]).collect::<Vec<_>>().join(" "))
    }
}

/// Queues a stored message, for the first time or again. If it cannot leave, it fails at once.
pub fn queue(
    tx: &Tx,
    actor: &Actor,
    conversation: &Conversation,
    written: Written,
    recipients: &Recipients,
    quoted: Option<MessageId>,
) -> Result<Written> {
    let id = written.message_id;
    let obstacle = match obstacle(tx, actor, conversation, recipients)? {
        Some(clearance::NEEDS_TEMPLATE) if clearance::is_template(tx, actor, recipients, id)? => None,
        obstacle => obstacle,
    };
    let status = obstacle.map_or(DeliveryStatus::Queued, |_| DeliveryStatus::Failed);
    tx.execute("UPDATE messages SET recipients = ? WHERE id = ?", (AsJson(recipients), id))?;
    match obstacle {
        None => unconfirmed::count(tx, actor, conversation, recipients)
            .and_then(|()| Deliver(id).schedule(tx, tx.now))?,
        Some(_) => mark_conversation(tx, conversation, true)?,
    }
    let is_held = obstacle.is_none() && actor.workflow.is_some();
    match is_held.then(|| quiet_hours::end_for(tx, actor, conversation, recipients)).transpose()?.flatten() {
        None => begin(tx, conversation, written, (status, obstacle), quoted),
        Some(morning) => {
            let written = begin(tx, conversation, written, (status, Some(HELD)), quoted)?;
            tx.execute("UPDATE deliveries SET queued_at = ? WHERE message_id = ?", (morning, id))?;
            Deliver(id).schedule(tx, morning).map(|()| written)
        }
    }
}

/// For a message that the desk itself shows to the customer.
pub fn sent_at_once(tx: &Tx, conversation: &Conversation, written: Written) -> Result<Written> {
    begin(tx, conversation, written, (DeliveryStatus::Sent, None), None)
}

fn begin(
    tx: &Tx,
    conversation: &Conversation,
    written: Written,
    (status, obstacle): (DeliveryStatus, Option<&str>),
    quoted: Option<MessageId>,
) -> Result<Written> {
    tx.execute(
        "INSERT INTO deliveries (message_id, token, quoted_id, status, queued_at, reason) VALUES (?1, ?2, ?3, ?4, ?5, ?6)
         ON CONFLICT (message_id) DO UPDATE SET quoted_id = ?3, status = ?4, queued_at = ?5, reason = ?6, detail = NULL, parts_sent = 0, is_under_way = FALSE",
        (written.message_id, new_token(), quoted, status, tx.now, obstacle),
    )?;
    let delivery = Delivery { status, reason: obstacle.map(str::to_owned), text: None };
    let (channel, reason) = (Some(conversation.channel), delivery.why_not());
    Ok(Written {
        channel,
        reason,
        delivered: status == DeliveryStatus::Sent,
        delivery: Some(delivery),
        ..written
    })
}

pub fn new_token() -> String {
    format!("hd-{}", random_hex::<10>())
}

/// Why a message cannot leave.
pub fn obstacle(
    tx: &Tx,
    actor: &Actor,
    conversation: &Conversation,
    recipients: &Recipients,
) -> Result<Option<&'static str>> {
    if let Some(channel) = recipients.via {
        return clearance::obstacle(tx, channel, recipients.to.first().map(String::as_str));
    }
    let Some(first) = recipients.to.first() else { return Ok(Some(NO_CONTACT)) };
    if channels::addresses::own(tx, actor, first)?.is_some() {
        return Ok(Some("The contact's address is one of the desk's own."));
    }
    if !channels::carrier(tx, actor, conversation)?.can_send {
        return Ok(Some(if conversation.channel != ChannelKind::Email {
            NO_MAILBOX
        } else {
            NO_OUTGOING_SERVER
        }));
    }
    Ok((!unconfirmed::has_room(tx, actor, conversation, recipients)?).then_some(unconfirmed::CAP_REACHED))
}

pub fn record(tx: &Tx, actor: &Actor, message: MessageId, attempt: Attempt) -> Result<()> {
    // A bounce can overtake the record of the sending.
    let sql = "SELECT queued_at, reason IS ? FROM deliveries WHERE message_id = ? AND status = 'queued'";
    let Some((queued_at, was_unknown)) =
        tx.first(sql, (FATE_UNKNOWN, message), |row| <(Time, bool)>::try_from(row))?
    else {
        return Ok(());
    };
    let waited = tx.now.since(queued_at);
    let (status, fault) = match attempt {
        Attempt::Sent(fault) => (DeliveryStatus::Sent, fault),
        // Each further try might be one more copy for the customer.
        Attempt::Deferred(fault) if was_unknown && fault.reason == FATE_UNKNOWN => {
            (DeliveryStatus::Failed, Some(fault))
        }
        Attempt::Deferred(fault) if waited < GIVE_UP_AFTER => {
            Deliver(message).schedule(tx, tx.now + waited.clamp(SHORTEST_WAIT, LONGEST_WAIT))?;
            (DeliveryStatus::Queued, Some(fault))
        }
        Attempt::Refused(fault) if fault.reason == FATE_UNKNOWN => (DeliveryStatus::Unknown, Some(fault)),
        Attempt::Deferred(fault) | Attempt::Refused(fault) => (DeliveryStatus::Failed, Some(fault)),
    };
    set(tx, actor, message, status, fault)
}

/// A failure of what a member wrote brings its conversation back to attention.
pub fn set(
    tx: &Tx,
    actor: &Actor,
    id: MessageId,
    status: DeliveryStatus,
    fault: Option<Fault>,
) -> Result<()> {
    let (reason, detail) = fault.map(|fault| (fault.reason, fault.detail)).unzip();
    let changed = tx.execute(
        "UPDATE deliveries SET status = ?1, reason = ?2, detail = ?3 WHERE message_id = ?4 AND (status, reason) IS NOT (?1, ?2)",
        (status, reason, detail.flatten(), id),
    )?;
    if changed == 0 {
        return Ok(());
    }
    let message = messages::find(tx, actor, id, None)?;
    let conversation = conversations::find(tx, actor, message.conversation)?;
    let event = Event::new(EventKind::DeliveryChanged).on(conversation.id);
    event.after(json!({"id": id, "status": status})).record(tx, actor)?;
    if status.is_failure() && message.automatic.is_none() && conversation.status != Status::Spam {
        status::set(tx, actor, &conversation, Status::Open, None)?;
        mark_conversation(tx, &conversation, true)?;
        notifications::add(
            tx,
            actor,
            Kind::Unsent,
            &conversation,
            message.author.map(|author| author.member_id),
        )?;
    }
    Ok(())
}

pub fn mark_conversation(tx: &Tx, conversation: &Conversation, has_failed: bool) -> Result<()> {
    let sql = "UPDATE conversations SET has_failed_to_send = ?1 WHERE id = ?2 AND has_failed_to_send <> ?1";
    tx.execute(sql, (has_failed, conversation.id)).map(drop)
}

/// The message of the actor's workspace that went out under a token.
pub fn with_token(tx: &Tx, actor: &Actor, token: &str) -> Result<Option<messages::Message>> {
    let id = tx.first(
        "SELECT m.id FROM deliveries d JOIN messages m ON m.id = d.message_id JOIN conversations c ON c.id = m.conversation_id
         WHERE d.token = ? AND c.workspace_id = ?",
        (token, actor.workspace.id),
        |row| row.get(0),
    )?;
    id.map(|id| messages::find(tx, actor, id, None)).transpose()
}

/// Tries at once what waits on a channel, because its settings have changed.
pub fn hasten(tx: &Tx, channel: ChannelId) -> Result<()> {
    let sql = "SELECT m.id FROM deliveries d CROSS JOIN messages m ON m.id = d.message_id JOIN conversations c ON c.id = m.conversation_id
               JOIN channels h ON h.id = c.channel_id WHERE d.status = 'queued' AND d.queued_at <= ? AND (h.id = ? OR h.kind <> 'email')";
    tx.all(sql, (tx.now, channel), |row| row.get(0))?.into_iter().try_for_each(|id| Deliver(id).hasten(tx))
}
