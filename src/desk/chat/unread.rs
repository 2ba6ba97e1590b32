//! Replies that a visitor has not read go to them by mail, in one letter.

use jiff::SignedDuration;
use serde::{Deserialize, Serialize};

use crate::desk::channels::health::Fault;
use crate::desk::conversations::audience::Audience;
use crate::desk::conversations::status::Status;
use crate::desk::conversations::written::Written;
use crate::desk::deliveries::{self, DeliveryStatus};
use crate::desk::messages::MessageKind;
use crate::desk::{channels, conversations};
use crate::platform::Platform;
use crate::platform::error::Result;
use crate::platform::id::{ConversationId, MessageId, VisitorId};
use crate::platform::jobs::{Job, Lane};
use crate::platform::store::Tx;

/// From the team's latest reply.
pub const PATIENCE: SignedDuration = SignedDuration::from_mins(2);
const NOT_READ: &str = "The visitor has not read it yet, and no mail could go.";

#[derive(Serialize, Deserialize)]
pub struct MailUnread(pub ConversationId);

impl Job for MailUnread {
    const KIND: &str = "mail_unread_chat";
    const LANE: Lane = Lane::Timers;

    async fn run(self, platform: &Platform) -> anyhow::Result<()> {
        Ok(platform.store.write(|tx| self.mail(tx)).await?)
    }
}

impl MailUnread {
    pub fn schedule_after_a_while(&self, tx: &Tx) -> Result<()> {
        self.schedule(tx, tx.now + PATIENCE)
    }

    /// For a conversation that is about to become part of another person's. What cannot go now never goes.
    pub fn settle_now(&self, tx: &Tx) -> Result<()> {
        self.mail(tx)?;
        let sql = "UPDATE chat_lines SET mailed_with = message_id WHERE mailed_with IS NULL
                   AND message_id IN (SELECT id FROM messages WHERE conversation_id = ? AND member_id IS NOT NULL)";
        tx.execute(sql, [self.0]).map(drop)
    }

    /// Only what members wrote: a visitor could talk an automatic answer into repeating their words.
    fn mail(&self, tx: &Tx) -> Result<()> {
        let unread: Vec<MessageId> = tx.all(
            "SELECT m.id FROM messages m JOIN chat_lines l ON l.message_id = m.id JOIN visitors v ON v.id = l.visitor_id
             WHERE m.conversation_id = ? AND m.member_id IS NOT NULL AND l.position > v.read_until AND l.mailed_with IS NULL
               AND v.id = coalesce((SELECT visitor_id FROM conversations WHERE id = m.conversation_id), v.id) ORDER BY m.id",
            [self.0],
            |row| row.get(0),
        )?;
        let Some(&newest) = unread.last() else { return Ok(()) };
        let desk = channels::system_actor(
            tx,
            tx.value("SELECT channel_id FROM conversations WHERE id = ?", [self.0])?,
        )?;
        let conversation = conversations::find(tx, &desk, self.0)?;
        if conversation.status == Status::Spam {
            return Ok(());
        }
        let recipients = Audience::by_mail(tx, &desk, &conversation)?.recipients(tx, &desk)?;
        if let Some(obstacle) = deliveries::obstacle(tx, &desk, &conversation, &recipients)? {
            return deliveries::set(
                tx,
                &desk,
                newest,
                DeliveryStatus::Sent,
                Some(Fault::new(format!("{NOT_READ} {obstacle}"))),
            );
        }
        for message in unread {
            tx.execute("UPDATE chat_lines SET mailed_with = ? WHERE message_id = ?", (newest, message))?;
        }
        let written = Written::new(newest, conversation.id, tx.now, MessageKind::Reply);
        deliveries::queue(tx, &desk, &conversation, written, &recipients, None).map(drop)
    }
}

pub(super) fn mark_read(tx: &Tx, visitor: VisitorId, after: i64, until: i64) -> Result<()> {
    tx.execute(
        "UPDATE deliveries SET reason = NULL WHERE status = 'sent' AND reason IS NOT NULL AND message_id IN
           (SELECT message_id FROM chat_lines WHERE visitor_id = ? AND position > ? AND position <= ? AND mailed_with IS NULL)",
        (visitor, after, until),
    )?;
    let sql = "UPDATE visitors SET read_until = (SELECT max(position) FROM chat_lines WHERE visitor_id = ?1 AND position <= ?2)
               WHERE id = ?1 AND EXISTS (SELECT 1 FROM chat_lines WHERE visitor_id = ?1 AND position > read_until AND position <= ?2)";
    tx.execute(sql, (visitor, until)).map(drop)
}

pub fn is_line(tx: &Tx, message: MessageId) -> Result<bool> {
    tx.value("SELECT EXISTS (SELECT 1 FROM chat_lines WHERE message_id = ?)", [message])
}

/// The earlier replies that go in the same mail as `message`, oldest first.
pub fn mailed_with(tx: &Tx, message: MessageId) -> Result<Vec<MessageId>> {
    tx.all(
        "SELECT message_id FROM chat_lines WHERE mailed_with = ?1 AND message_id <> ?1 ORDER BY 1",
        [message],
        |row| row.get(0),
    )
}
