//! Texts are the messages that go through a provider: SMS, WhatsApp, Messenger, Instagram, and what a call leaves.

pub mod clearance;
pub mod progress;
pub mod receipts;
pub mod receive;
pub mod segments;
pub mod templates;

use super::conversations::Conversation;
use crate::access::Actor;
use crate::platform::error::Result;
use crate::platform::id::ChannelId;
use crate::platform::secret::{Hash, sha256};
use crate::platform::store::Tx;

pub struct Route {
    pub channel: ChannelId,
    /// `None` if its contact is gone, or the number has passed to another.
    pub address: Option<String>,
}

/// Back the way that the newest message came, calls aside. `None` if that was no text.
pub fn route(tx: &Tx, conversation: &Conversation) -> Result<Option<Route>> {
    let newest = tx.first(
        "SELECT t.channel_id, iif(EXISTS (SELECT 1 FROM contact_identities i WHERE i.workspace_id = h.workspace_id AND i.kind = 'phone'
           AND i.address = t.address AND i.contact_id <> t.contact_id), NULL, t.address), m.original_id IS NOT NULL
         FROM messages m LEFT JOIN texts t ON t.message_id = m.id
         LEFT JOIN channels h ON h.id = t.channel_id WHERE m.conversation_id = ? AND m.kind = 'incoming' AND m.automatic IS NULL
           AND h.kind IS NOT 'phone' ORDER BY m.created_at DESC, m.id DESC",
        [conversation.id],
        |row| <(Option<ChannelId>, Option<String>, bool)>::try_from(row),
    )?;
    let (channel, address, is_mail) = newest.unwrap_or_default();
    let channel =
        channel.or((conversation.channel.is_texting() && !is_mail).then_some(conversation.channel_id));
    Ok(channel
        .map(|channel| Route { channel, address: address.filter(|_| conversation.contact_id.is_some()) }))
}

/// `purpose` keeps what came in apart from what went out.
fn fingerprint(desk: &Actor, purpose: &str, provider_id: &str) -> Hash {
    sha256(format!("{}\0{purpose}\0{provider_id}", desk.workspace.id).as_bytes())
}
