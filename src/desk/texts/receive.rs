//! Filing a text that has come in, and what follows it: its files, or a voicemail's words.

use jiff::SignedDuration;
use serde_json::json;

use super::fingerprint;
use crate::access::Actor;
use crate::desk::campaigns::answers;
use crate::desk::channels::{Channel, ChannelKind};
use crate::desk::consent::{self, Extent, Keyword};
use crate::desk::contacts::identities::{Identity, IdentityKind, international};
use crate::desk::contacts::profile::{Details, Profile};
use crate::desk::conversations::receive::{self, Incoming};
use crate::desk::conversations::start::{self, NewConversation};
use crate::desk::conversations::status::Status;
use crate::desk::conversations::summary::Summary;
use crate::desk::conversations::{self, Conversation};
use crate::desk::messages::Origin;
use crate::desk::{contacts, first_answers};
use crate::platform::clock::{Time, days};
use crate::platform::error::Result;
use crate::platform::events::{Event, EventKind};
use crate::platform::id::{ConversationId, MessageId};
use crate::platform::store::Tx;
use crate::platform::text::{filled, one_line, without_invisibles};

/// Texts have no threads, so one that comes this soon after the last still belongs to its conversation.
const AFTERTHOUGHT: SignedDuration = days(1);
const MAX_NAME_CHARS: usize = 200;

#[derive(Default)]
pub struct Text {
    pub provider_id: String,
    /// Replies go to the first. A withheld number has none.
    pub sender: Vec<Identity>,
    pub name: Option<String>,
    pub content: String,
    pub written_at: Option<Time>,
    /// What the provider took it for.
    pub keyword: Option<Keyword>,
    /// It says more than its words, so no machine answers it from knowledge.
    pub is_more_than_words: bool,
}

pub struct Filed {
    pub message: MessageId,
    pub contact: Option<Profile>,
}

/// `None` if it has come before.
pub fn file(tx: &Tx, desk: &Actor, channel: &Channel, text: &Text) -> Result<Option<Filed>> {
    if !is_new(tx, desk, &text.provider_id)? {
        return Ok(None);
    }
    let name = text.name.as_deref().and_then(tidy_name);
    let details = Details { name: name.clone(), identities: text.sender.clone(), ..Details::default() };
    let contact = text.sender.first().map(|_| contacts::recognize(tx, desk, details)).transpose()?;
    let (address, is_call) =
        (text.sender.first().map_or("", |it| &it.address), channel.kind == ChannelKind::Phone);
    let keyword = text.keyword.or(Keyword::of(
        &text.content,
        channel.kind,
        consent::has_stopped(tx, channel, address)?,
    ));
    let written_at = text.written_at.unwrap_or(tx.now).min(tx.now);
    if let Some((keyword, contact)) = keyword.zip(contact.as_ref()) {
        heed(tx, channel, contact, &text.sender, keyword, written_at)?;
    }
    let ongoing =
        contact.as_ref().map(|contact| ongoing(tx, desk, channel, contact, address)).transpose()?.flatten();
    let is_first = ongoing.is_none();
    let conversation = ongoing.map_or_else(|| begin(tx, desk, channel, contact.as_ref()), Ok)?;
    if let Some(sent) = answers::lately_sent(tx, channel.id, address)? {
        sent.answer_in(tx, desk, &conversation)?;
    }
    let number = text.sender.iter().find(|it| it.kind == IdentityKind::Phone).map(|it| &*it.address);
    let origin = Origin {
        from_name: contact.as_ref().and_then(|it| it.details.name.as_deref()).or(number).or(name.as_deref()),
        is_unanswerable: keyword.is_some() || is_call,
        ..Origin::default()
    };
    let may_answer = is_first && !origin.is_unanswerable && !text.is_more_than_words;
    let content = &without_invisibles(&text.content);
    let incoming =
        Incoming { is_private: false, origin, reopens: true, content, automatic: None, attachments: &[] };
    let message = receive::add(tx, desk, &conversation, &incoming)?;
    tx.execute(
        "INSERT INTO texts VALUES (?, ?, ?, ?, ?)",
        (message, channel.id, address, written_at, contact.as_ref().map(|it| it.id)),
    )?;
    let sql = "UPDATE provider_ids SET message_id = ? WHERE fingerprint = ?";
    tx.execute(sql, (message, fingerprint(desk, "in", &text.provider_id)))?;
    first_answers::hear(tx, desk, conversation.id, may_answer)?;
    Ok(Some(Filed { message, contact }))
}

pub fn tidy_name(name: &str) -> Option<String> {
    filled(Some(&without_invisibles(name))).map(|name| one_line(name, MAX_NAME_CHARS))
}

/// True once for each id.
pub fn is_new(tx: &Tx, desk: &Actor, provider_id: &str) -> Result<bool> {
    let sql = "INSERT OR IGNORE INTO provider_ids VALUES (?, NULL, NULL, TRUE)";
    Ok(tx.execute(sql, [fingerprint(desk, "in", provider_id)])? > 0)
}

pub fn with_provider_id(tx: &Tx, desk: &Actor, provider_id: &str) -> Result<Option<MessageId>> {
    let sql = "SELECT message_id FROM provider_ids WHERE fingerprint = ?";
    Ok(tx.first(sql, [fingerprint(desk, "in", provider_id)], |row| row.get(0))?.flatten())
}

/// Changes what a message says, and tells everyone that there is more to it. It does nothing to one that was erased.
pub fn complete(
    tx: &Tx,
    desk: &Actor,
    message: MessageId,
    change: impl FnOnce(String) -> String,
) -> Result<()> {
    let sql = "SELECT conversation_id, content FROM messages WHERE id = ?";
    let Some((conversation, content)) = tx.first(sql, [message], |row| row.try_into())? else {
        return Ok(());
    };
    tx.execute(
        "UPDATE messages SET content = ? WHERE id = ?",
        (without_invisibles(&change(content)), message),
    )?;
    Summary::recompute(tx, conversation)?;
    Event::new(EventKind::MessageCompleted).on(conversation).after(json!({"id": message})).record(tx, desk)
}

fn heed(
    tx: &Tx,
    channel: &Channel,
    contact: &Profile,
    sender: &[Identity],
    keyword: Keyword,
    written_at: Time,
) -> Result<()> {
    // Campaigns go to their number, which someone with a WhatsApp username need not show.
    let hides_number = sender.iter().all(|it| it.kind == IdentityKind::WhatsApp);
    let hidden = contact.details.phone_number.as_deref().filter(|_| hides_number).and_then(international);
    let sql = "SELECT EXISTS (SELECT 1 FROM texts INDEXED BY texts_by_contact WHERE contact_id = ? AND channel_id = ? AND written_at > ?)";
    let is_overtaken: bool = tx.value(sql, (contact.id, channel.id, written_at))?;
    sender.iter().map(|it| &it.address).chain(&hidden).map(|address| consent::hash(address)).try_for_each(
        |address| match keyword {
            Keyword::Stop => consent::withdraw(tx, channel.id, address, Extent::Everything),
            Keyword::StopCampaigns => consent::withdraw(tx, channel.id, address, Extent::Campaigns),
            // One that arrives late may have been written before the STOP.
            Keyword::Start if !is_overtaken => consent::renew(tx, channel.id, address),
            Keyword::Start | Keyword::Help => Ok(()),
        },
    )
}

/// Their latest conversation on this channel, or the one that it was merged into.
fn ongoing(
    tx: &Tx,
    desk: &Actor,
    channel: &Channel,
    contact: &Profile,
    address: &str,
) -> Result<Option<Conversation>> {
    let latest: Option<ConversationId> = tx.value(
        "SELECT coalesce(
           (SELECT conversation_id FROM texts t JOIN messages m ON m.id = t.message_id WHERE t.channel_id = ?1 AND address = ?2 AND t.contact_id = ?3
            ORDER BY written_at DESC, t.message_id DESC),
           (SELECT max(id) FROM conversations INDEXED BY conversations_by_contact WHERE contact_id = ?3 AND channel_id = ?1))",
        (channel.id, address, contact.id),
    )?;
    let latest = latest.map(|id| conversations::find(tx, desk, id)).transpose()?;
    let is_after_campaign = answers::lately_sent(tx, channel.id, address)?.is_some();
    Ok(latest.filter(|it| match it.status {
        _ if it.contact_id.is_none() => false,
        status if contact.blocked => status == Status::Spam,
        Status::Spam => false,
        Status::Resolved => !is_after_campaign && tx.now.since(it.last_activity_at) < AFTERTHOUGHT,
        _ => true,
    }))
}

fn begin(tx: &Tx, desk: &Actor, channel: &Channel, contact: Option<&Profile>) -> Result<Conversation> {
    let status = if contact.is_some_and(|it| it.blocked) { Status::Spam } else { Status::Open };
    let new =
        NewConversation { status, ..NewConversation::now(tx, channel.id, contact.map(|it| it.id), None) };
    conversations::find(tx, desk, start::open(tx, desk, &new)?)
}
