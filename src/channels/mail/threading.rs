//! Which conversation a mail continues. Only what cannot be guessed decides; a subject proves nothing.
//!
//! Two customers who answer the same newsletter must never meet. So an id that we do not hold, or whose mail went
//! to many, joins a mail to a conversation only if its sender already takes part there.

use super::parse::addresses::Mailbox;
use super::parse::{Mail, tokens_in};
use crate::access::Actor;
use crate::desk::channels::ChannelKind;
use crate::desk::messages::Message;
use crate::desk::{conversations, deliveries};
use crate::platform::error::Result;
use crate::platform::id::{ChannelId, ConversationId, MessageId};
use crate::platform::store::Tx;

/// Clients thread by the first id and the last few.
const MAX_LINEAGE: usize = 20;

#[derive(Clone, Copy)]
pub struct Thread {
    pub conversation: ConversationId,
    /// It goes back to a forward, which the customer is no part of.
    pub is_private: bool,
}

impl Thread {
    pub fn of(message: &Message) -> Self {
        Self { conversation: message.conversation, is_private: message.kind.is_private() }
    }
}

pub fn find(tx: &Tx, desk: &Actor, channel: ChannelId, mail: &Mail) -> Result<Option<Thread>> {
    let sender = mail.participant();
    let received = |id: &str, condition: &str| {
        let sql = format!(
            "SELECT t.conversation_id, t.is_private FROM mail_thread_ids t
             LEFT JOIN mail_participants p ON p.address = ? AND p.conversation_id = t.conversation_id
             WHERE t.channel_id = ? AND t.header_id = ? AND {condition}
             ORDER BY p.address IS NULL, t.conversation_id DESC LIMIT 1"
        );
        tx.first(&sql, (&sender, channel, id), |row| {
            Ok(Thread { conversation: row.get(0)?, is_private: row.get(1)? })
        })
    };
    let sent = |token: String| -> Result<_> {
        let Some(message) = deliveries::with_token(tx, desk, &token)? else { return Ok(None) };
        let conversation = conversations::find(tx, desk, message.conversation)?;
        let is_here = conversation.channel_id == channel || conversation.channel != ChannelKind::Email;
        Ok(is_here.then(|| Thread::of(&message)))
    };
    let by_headers = mail.references.iter().map(|id| match tokens_in(id.as_bytes()).next() {
        // A campaign's mail is no message until it has been answered.
        Some(token) => sent(token)?.map_or_else(|| received(id, "p.address IS NOT NULL"), |it| Ok(Some(it))),
        None => received(id, "(t.is_personal OR p.address IS NOT NULL)"),
    });
    // A relay may have replaced our id, and the client may have dropped the rest.
    let texts = [&mail.body.content].into_iter().chain(&mail.body.quoted_text);
    let by_quoted_token = texts.flat_map(|text| tokens_in(text.as_bytes())).map(sent);
    // An answer to this mail may have overtaken it.
    let by_answer = mail.id.iter().map(|id| received(id, "NOT t.is_held AND p.address IS NOT NULL"));
    by_headers.chain(by_quoted_token).chain(by_answer).find_map(Result::transpose).transpose()
}

pub fn remember(tx: &Tx, channel: ChannelId, thread: Thread, mail: &Mail) -> Result<()> {
    let Thread { conversation, is_private } = thread;
    for id in &mail.references {
        let sql = "INSERT OR IGNORE INTO mail_thread_ids VALUES (?, ?, ?, 0, 0, ?)";
        tx.execute(sql, (channel, id, conversation, is_private))?;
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
            "REPLACE INTO mail_thread_ids VALUES (?, ?, ?, 1, ?, ?)",
            (channel, id, conversation, is_personal, is_private),
        )?;
    }
    for participant in
        mail.participant().into_iter().chain(mail.recipients().filter(|_| !mail.is_bulk).map(Mailbox::key))
    {
        tx.execute("INSERT OR IGNORE INTO mail_participants VALUES (?, ?)", (participant, conversation))?;
    }
    Ok(())
}

/// Keeps what the `References` of an answer to this mail must be.
pub fn keep_lineage(tx: &Tx, message: MessageId, mail: &Mail) -> Result<()> {
    let mut ids = Vec::new();
    for id in mail.references.iter().rev().chain(&mail.id).filter(|id| id.is_ascii()) {
        ids.extend((!ids.contains(&&**id)).then_some(&**id));
    }
    if ids.len() > MAX_LINEAGE {
        ids.drain(1..=ids.len() - MAX_LINEAGE);
    }
    tx.execute("INSERT INTO mail_lineages VALUES (?, ?, ?)", (message, &mail.id, ids.join(" "))).map(drop)
}

/// The ids that a reply refers to, oldest first: those of the latest mail that a person sent us before it, or else our own first.
pub fn lineage(tx: &Tx, conversation: ConversationId, reply: MessageId, domain: &str) -> Result<Vec<String>> {
    let received = tx.first(
        "SELECT l.ids FROM messages m JOIN mail_lineages l ON l.message_id = m.id
         WHERE m.conversation_id = ? AND m.id < ? AND m.kind = 'incoming' AND m.automatic IS NULL AND l.ids <> ''
         ORDER BY m.created_at DESC",
        (conversation, reply),
        |row| row.get::<_, String>(0),
    )?;
    if let Some(ids) = received {
        return Ok(ids.split(' ').map(str::to_owned).collect());
    }
    tx.all(
        "SELECT d.token || '@' || ? FROM messages m JOIN deliveries d ON d.message_id = m.id
         WHERE m.conversation_id = ? AND m.id < ? AND m.kind = 'reply' ORDER BY m.created_at LIMIT 1",
        (domain, conversation, reply),
        |row| row.get(0),
    )
}
