//! The optional answer that tells a customer that their mail has arrived.

use super::mailbox::Settings;
use crate::access::Actor;
use crate::desk::conversations::Conversation;
use crate::desk::deliveries::automatic;
use crate::desk::messages::Automatic;
use crate::platform::error::Result;
use crate::platform::store::Tx;

pub fn send(tx: &Tx, desk: &Actor, conversation: &Conversation) -> Result<()> {
    let text = Settings::of(tx, conversation.channel_id)?.and_then(|it| it.acknowledgement);
    text.map_or(Ok(()), |text| automatic::send(tx, desk, conversation, Automatic::AutoReply, &text).map(drop))
}
