//! What a mailed answer or a merge does to a conversation that began in a widget or a form.
//!
//! Whoever holds a mailbox may not be whoever typed its address, and even the team's next reply could give away what a
//! mail said. So no anonymous visitor stays in a conversation that has another person's words.

use super::lines;
use super::unread::MailUnread;
use crate::access::Actor;
use crate::desk::contacts;
use crate::desk::conversations::audience::Audience;
use crate::desk::conversations::{self, Conversation, change_contact};
use crate::platform::error::{Code, Error, Result};
use crate::platform::id::{MessageId, VisitorId};
use crate::platform::store::Tx;

/// Call it before the mail is added, with its sender unless that may be forged. Returns the conversation as it then is.
pub fn to_mail(
    tx: &Tx,
    desk: &Actor,
    conversation: Conversation,
    sender: Option<String>,
) -> Result<Conversation> {
    // The team may have corrected the address that was typed.
    let mailed_to = Audience::by_mail(tx, desk, &conversation)?.to;
    if let Some(address) =
        sender.filter(|it| conversation.text.unconfirmed_email.is_some() && mailed_to.as_ref() == Some(it))
    {
        let name = conversation
            .contact_id
            .map(|id| contacts::find(tx, desk, id))
            .transpose()?
            .and_then(|it| it.text.name.clone());
        change_contact::hand_to(
            tx,
            desk,
            &conversation,
            contacts::with_unconfirmed_email(tx, desk, &address, name)?,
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

pub fn before_merge(tx: &Tx, from: &Conversation, into: &Conversation) -> Result<()> {
    if into.visitor_id.is_some() && from.contact_id != into.contact_id && signed_visitor(tx, into)?.is_none()
    {
        let message = "That is an anonymous visitor's chat, and they would read your replies.";
        return Err(Error::new(
            Code::Conflict,
            message,
            "Merge it the other way round. If you are sure who they are, merge the contacts first.",
        ));
    }
    match from.visitor_id.is_some() && from.visitor_id == into.visitor_id {
        true => MailUnread(into.id).schedule_after_a_while(tx),
        false => MailUnread(from.id).settle_now(tx),
    }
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
