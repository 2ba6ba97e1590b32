//! Putting a message into a visitor's chat. Nothing shows there unless it was put there.

use super::unread::MailUnread;
use crate::desk::conversations::Conversation;
use crate::desk::conversations::written::Written;
use crate::desk::{deliveries, notifications};
use crate::platform::error::Result;
use crate::platform::id::{ConversationId, MessageId, VisitorId};
use crate::platform::store::Tx;

/// Shows a member's reply, and has it mailed if it stays unread.
pub fn reply(tx: &Tx, visitor: VisitorId, conversation: &Conversation, written: Written) -> Result<Written> {
    add(tx, visitor, conversation.id, written.message_id, None)?;
    notifications::settle(tx, notifications::Kind::Chat, conversation.id)?;
    MailUnread(conversation.id).schedule_after_a_while(tx)?;
    deliveries::sent_at_once(tx, conversation, written)
}

pub fn add(
    tx: &Tx,
    visitor: VisitorId,
    conversation: ConversationId,
    message: MessageId,
    nonce: Option<&str>,
) -> Result<()> {
    tx.execute(
        "INSERT INTO chat_lines (visitor_id, position, message_id, nonce)
         VALUES (?1, (SELECT coalesce(max(position), 0) + 1 FROM chat_lines WHERE visitor_id = ?1), ?2, ?3)",
        (visitor, message, nonce),
    )?;
    tx.execute(
        "UPDATE visitors SET conversation_id = ?1 WHERE id = ?2 AND conversation_id IS NOT ?1",
        (conversation, visitor),
    )
    .map(drop)
}
