//! Which conversation a mail continues. Only its references decide; a subject proves nothing.
//!
//! Two customers who answer the same newsletter must never meet. So an id that we do not hold, or whose mail went
//! to many, joins a mail to a conversation only if its sender already takes part there.

use super::parse::Mail;
use crate::platform::error::Result;
use crate::platform::id::{ChannelId, ConversationId};
use crate::platform::store::Tx;

pub fn find(tx: &Tx, channel: ChannelId, mail: &Mail) -> Result<Option<ConversationId>> {
    let sender = mail.customer.as_ref().map(|customer| customer.address.to_lowercase());
    let matching = |id: &str, condition: &str| {
        let sql = format!(
            "SELECT t.conversation_id FROM mail_thread_ids t
             LEFT JOIN mail_participants p ON p.address = ? AND p.conversation_id = t.conversation_id
             WHERE t.channel_id = ? AND t.header_id = ? AND {condition}
             ORDER BY p.address IS NULL, t.conversation_id DESC LIMIT 1"
        );
        tx.first(&sql, (&sender, channel, id), |row| row.get(0))
    };
    for id in &mail.references {
        if let Some(conversation) = matching(id, "(t.is_personal OR p.address IS NOT NULL)")? {
            return Ok(Some(conversation));
        }
    }
    // An answer to this mail may have overtaken it.
    mail.id.as_ref().map_or(Ok(None), |id| matching(id, "NOT t.is_held AND p.address IS NOT NULL"))
}

pub fn remember(tx: &Tx, channel: ChannelId, conversation: ConversationId, mail: &Mail) -> Result<()> {
    for id in &mail.references {
        tx.execute(
            "INSERT OR IGNORE INTO mail_thread_ids VALUES (?, ?, ?, 0, 0)",
            (channel, id, conversation),
        )?;
    }
    if let Some(id) = &mail.id {
        // An id that turns up twice identifies nothing, and whoever copied it must not draw the answers away.
        let is_reused = tx.value::<bool>(
            "SELECT EXISTS (SELECT 1 FROM mail_thread_ids WHERE channel_id = ? AND header_id = ? AND conversation_id <> ?)",
            (channel, id, conversation),
        )?;
        if is_reused {
            tx.execute("UPDATE mail_thread_ids SET is_personal = 0 WHERE channel_id = ? AND header_id = ? AND is_personal", (channel, id))?;
        }
        let is_personal = !mail.is_bulk && !is_reused;
        tx.execute(
            "REPLACE INTO mail_thread_ids VALUES (?, ?, ?, 1, ?)",
            (channel, id, conversation, is_personal),
        )?;
    }
    let recipients = mail.recipients.iter().filter(|_| !mail.is_bulk);
    for participant in mail.customer.iter().chain(recipients) {
        let sql = "INSERT OR IGNORE INTO mail_participants VALUES (?, ?)";
        tx.execute(sql, (participant.address.to_lowercase(), conversation))?;
    }
    Ok(())
}
