//! How far a member has read each conversation.

use crate::access::members::Member;
use crate::desk::conversations::Conversation;
use crate::desk::conversations::status::Status;
use crate::desk::notifications;
use crate::platform::clock::Time;
use crate::platform::error::Result;
use crate::platform::id::ConversationId;
use crate::platform::store::Tx;

pub fn read_until(tx: &Tx, member: &Member, conversation: ConversationId) -> Result<Option<Time>> {
    let sql = "SELECT read_until FROM read_marks WHERE conversation_id = ? AND member_id = ?";
    tx.first(sql, (conversation, member.id), |row| row.get(0))
}

/// What is done with needs no reading.
pub fn is_unread(tx: &Tx, member: &Member, conversation: &Conversation) -> Result<bool> {
    Ok(conversation.status < Status::Resolved
        && read_until(tx, member, conversation.id)? < conversation.last_customer_message_at)
}

pub fn has_unread_notification(tx: &Tx, member: &Member, conversation: ConversationId) -> Result<bool> {
    let sql = "SELECT EXISTS (SELECT 1 FROM notifications WHERE conversation_id = ? AND +member_id = ? AND NOT is_read)";
    tx.value(sql, (conversation, member.id))
}

pub fn mark_read(tx: &Tx, member: &Member, conversation: ConversationId, until: Time) -> Result<()> {
    tx.execute(
        "REPLACE INTO read_marks SELECT id, ?, ? FROM conversations WHERE id = ?",
        (member.id, until, conversation),
    )?;
    notifications::mark_read(tx, member.id, Some(conversation)).map(drop)
}

pub fn mark_unread(tx: &Tx, member: &Member, conversation: ConversationId) -> Result<()> {
    tx.execute(
        "DELETE FROM read_marks WHERE conversation_id = ? AND member_id = ?",
        (conversation, member.id),
    )
    .map(drop)
}
