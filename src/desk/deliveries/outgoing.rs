//! Everything that a channel is given to send, or a widget to show. Nothing here can hold a note or a member's own address.

use super::footer::Footer;
use crate::access::{Actor, workspaces};
use crate::desk::attachments::Attachment;
use crate::desk::channels::{self, Channel};
use crate::desk::messages::{self, Automatic, Message, MessageKind, Recipients};
use crate::desk::{chat, conversations};
use crate::platform::clock::Time;
use crate::platform::error::Result;
use crate::platform::id::{ConversationId, MessageId, WorkspaceId};
use crate::platform::store::Tx;

pub struct Outgoing {
    pub desk: Actor,
    pub channel: Channel,
    pub conversation: ConversationId,
    pub token: String,
    pub is_forward: bool,
    /// It answers what was typed on a website, perhaps by a stranger, and so repeats none of that.
    pub answers_website: bool,
    pub footer: Option<Footer>,
    pub subject: Option<String>,
    pub recipients: Recipients,
    pub message: Public,
    /// What a reply quotes, or a forward passes on.
    pub quoted: Option<Public>,
}

/// A message that is not a note.
pub struct Public {
    pub id: MessageId,
    pub written_at: Time,
    pub is_customers: bool,
    pub automatic: Option<Automatic>,
    pub name: Option<String>,
    /// A customer's. A member has none here.
    pub address: Option<String>,
    pub content: String,
    pub quoted_text: Option<String>,
    pub attachments: Vec<Attachment>,
}

impl Public {
    pub fn of(message: Message) -> Option<Self> {
        let Message { id, created_at, content, quoted_text, attachments, .. } = message;
        (message.kind != MessageKind::Note).then(|| Self {
            id,
            written_at: created_at,
            is_customers: message.kind == MessageKind::Incoming,
            automatic: message.automatic,
            name: message.author.map(|author| author.name).or(message.from_name),
            address: message.from_email,
            content,
            quoted_text,
            attachments,
        })
    }
}

impl Outgoing {
    /// `None` unless the message is waiting to go.
    pub fn queued(tx: &Tx, id: MessageId) -> Result<Option<Self>> {
        let found = tx.first(
            "SELECT c.workspace_id, d.token, q.id
             FROM deliveries d JOIN messages m ON m.id = d.message_id JOIN conversations c ON c.id = m.conversation_id
               LEFT JOIN messages q ON q.id = d.quoted_id
             WHERE d.message_id = ? AND d.status = 'queued'",
            [id],
            |row| <(WorkspaceId, String, Option<MessageId>)>::try_from(row),
        )?;
        let Some((workspace, token, quoted)) = found else { return Ok(None) };
        let desk = Actor::system(workspaces::get(tx, workspace)?);
        let message = messages::find(tx, &desk, id, None)?;
        let conversation = conversations::find(tx, &desk, message.conversation)?;
        let (is_forward, recipients) = (message.kind == MessageKind::Forward, message.recipients.clone());
        let (footer, answers_website) = (
            Footer::of(tx, &desk, &message)?,
            (conversation.channel.is_on_a_website() && !is_forward) || chat::unread::is_line(tx, id)?,
        );
        let Some(mut message) = Public::of(message) else { return Ok(None) };
        for earlier in chat::unread::mailed_with(tx, id)?.into_iter().rev() {
            let Some(earlier) = Public::of(messages::find(tx, &desk, earlier, None)?) else { continue };
            message.content = format!("{}\n\n{}", earlier.content, message.content);
            message.attachments.splice(..0, earlier.attachments);
        }
        Ok(Some(Self {
            channel: recipients.via.map_or_else(
                || channels::carrier(tx, &desk, &conversation),
                |id| channels::find(tx, &desk, id),
            )?,
            conversation: conversation.id,
            subject: conversation.text.subject.clone().filter(|_| !answers_website),
            quoted: quoted.map(|id| messages::find(tx, &desk, id, None)).transpose()?.and_then(Public::of),
            desk,
            token,
            is_forward,
            answers_website,
            footer,
            recipients,
            message,
        }))
    }
}
