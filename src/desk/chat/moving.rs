//! What a mailed answer does to a conversation that began in a widget or a form.
//!
//! Whoever holds the mailbox may not be whoever typed its address. So the conversation becomes the mailbox's, and
//! leaves an anonymous chat for good: even the team's next reply could give away what the mail said.

use super::lines;
use crate::access::Actor;
use crate::desk::contacts;
use crate::desk::conversations::audience::Audience;
use crate::desk::conversations::{self, Conversation, change_contact};
use crate::platform::error::Result;
use crate::platform::id::{MessageId, VisitorId};
use crate::platform::store::Tx;

/// Call it before the mail is added. Returns the conversation as it then is.
pub fn to_mail(tx: &Tx, desk: &Actor, conversation: Conversation) -> Result<Conversation> {
    // The team may have corrected the address that was typed.
    let mailed_to = Audience::of(tx, desk, &conversation)?.to;
    if let Some(address) = mailed_to.as_ref().filter(|_| conversation.text.unconfirmed_email.is_some()) {
        let name = conversation
            .contact_id
            .map(|id| contacts::find(tx, desk, id))
            .transpose()?
            .and_then(|it| it.text.name.clone());
        change_contact::hand_to(
            tx,
            desk,
            &conversation,
            contacts::with_unconfirmed_email(tx, desk, address, name)?,
        )?;
    }
    if signed_visitor(tx, &conversation)?.is_none() {
        tx.execute(
            "UPDATE conversations SET visitor_id = NULL WHERE id = ? AND visitor_id IS NOT NULL",
            [conversation.id],
        )?;
    }
    conversations::find(tx, desk, conversation.id)
}

/// A signed user's own mail also shows in their chat.
pub fn show_own_mail(tx: &Tx, conversation: &Conversation, message: MessageId) -> Result<()> {
    signed_visitor(tx, conversation)?
        .map_or(Ok(()), |visitor| lines::add(tx, visitor, conversation.id, message, None))
}

fn signed_visitor(tx: &Tx, conversation: &Conversation) -> Result<Option<VisitorId>> {
    tx.first("SELECT id FROM visitors WHERE id = ? AND is_signed", [conversation.visitor_id], |row| {
        row.get(0)
    })
}
