//! Whether a text may go out, and in which form. It is asked when a message is queued, and again as it leaves.

use schemars::JsonSchema;
use serde::Serialize;

use super::templates::{self, Filled};
use crate::access::Actor;
use crate::desk::channels::{self, Channel, ChannelKind};
use crate::desk::consent;
use crate::desk::conversations::Conversation;
use crate::desk::deliveries::outgoing::Public;
use crate::desk::messages::{self, Automatic, Recipients};
use crate::platform::clock::{Time, days};
use crate::platform::error::Result;
use crate::platform::id::{ChannelId, MessageId};
use crate::platform::markdown;
use crate::platform::store::Tx;

pub const NOT_CONNECTED: &str = "This channel is not connected.";
pub const NEEDS_TEMPLATE: &str = "The 24-hour window has closed. Until they write again, WhatsApp takes only an approved template with its gaps filled.";
pub const WINDOW_CLOSED: &str =
    "The 24-hour window has closed, so nothing can be sent until they write again.";
pub const NO_TYPED_REPLY: &str =
    "A phone conversation takes no typed reply. Call them back, and leave a note.";
const NO_ADDRESS: &str = "This conversation has no contact, or their number is now another contact's.";
const AUTOMATIC_NOTICE: &str = "(An automatic answer. Reply to reach a person.)";
const MAX_SMS_CHARS: usize = 1_600;
const MAX_CHARS: usize = 4_096;
const TEMPLATES_IN_RESULT: usize = 5;

pub enum Wording {
    Free(String),
    Template(Filled),
}

/// Until when a channel that limits it takes free text.
#[derive(Serialize, JsonSchema)]
pub struct Window {
    pub closes_at: Time,
    pub is_open: bool,
    /// Once it has closed, a reply must be one of these with its gaps filled.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub templates: Vec<String>,
}

impl Window {
    pub fn of(tx: &Tx, conversation: &Conversation) -> Result<Option<Self>> {
        let Some(super::Route { channel, address: Some(address) }) = super::route(tx, conversation)? else {
            return Ok(None);
        };
        let Some(closes_at) = window_end(tx, &channel_of(tx, channel)?, &address)? else { return Ok(None) };
        let is_open = tx.now < closes_at;
        let templates = if is_open { Vec::new() } else { templates::of(tx, channel)? };
        Ok(Some(Self { closes_at, is_open, templates: templates.into_iter().map(|it| it.text).collect() }))
    }

    pub fn shortened(mut self) -> Self {
        self.templates.truncate(TEMPLATES_IN_RESULT);
        self
    }
}

/// Why free text cannot go.
pub fn obstacle(tx: &Tx, channel: ChannelId, address: Option<&str>) -> Result<Option<&'static str>> {
    let channel = channel_of(tx, channel)?;
    Ok(match address {
        _ if channel.kind == ChannelKind::Phone => Some(NO_TYPED_REPLY),
        _ if !channel.can_send => Some(NOT_CONNECTED),
        None => Some(NO_ADDRESS),
        Some(address) if consent::has_stopped(tx, &channel, address)? => Some(consent::STOPPED),
        Some(address) if window_end(tx, &channel, address)?.is_some_and(|end| end <= tx.now) => {
            Some(if channel.kind == ChannelKind::WhatsApp { NEEDS_TEMPLATE } else { WINDOW_CLOSED })
        }
        Some(_) => None,
    })
}

/// Or why it cannot go.
pub fn wording(
    tx: &Tx,
    channel: ChannelId,
    address: Option<&str>,
    message: &Public,
) -> Result<Result<Wording, &'static str>> {
    let text = markdown::to_plain(&message.content);
    Ok(match obstacle(tx, channel, address)? {
        Some(NEEDS_TEMPLATE) => {
            as_template(tx, channel, message)?.map(Wording::Template).ok_or(NEEDS_TEMPLATE)
        }
        Some(obstacle) => Err(obstacle),
        None if message.automatic == Some(Automatic::FirstAnswer) => {
            Ok(Wording::Free(format!("{text}\n\n{AUTOMATIC_NOTICE}")))
        }
        None => Ok(Wording::Free(text)),
    })
}

pub fn is_template(tx: &Tx, actor: &Actor, recipients: &Recipients, message: MessageId) -> Result<bool> {
    let found = recipients.via.zip(Public::of(messages::find(tx, actor, message, None)?));
    found.map_or(Ok(false), |(channel, message)| Ok(as_template(tx, channel, &message)?.is_some()))
}

/// Why a reply is too long, if it goes as a text.
pub fn excess(tx: &Tx, recipients: &Recipients, content: &str) -> Result<Option<&'static str>> {
    let channel = recipients.via.map(|id| channel_of(tx, id)).transpose()?;
    Ok(channel.and_then(|channel| excess_on(channel.kind, &markdown::to_plain(content))))
}

pub fn excess_on(kind: ChannelKind, text: &str) -> Option<&'static str> {
    match (kind, text.encode_utf16().count()) {
        (ChannelKind::Sms, length) if length > MAX_SMS_CHARS => Some("An SMS can have 1,600 characters."),
        (_, length) => (length > MAX_CHARS).then_some("A message on this channel can have 4,096 characters."),
    }
}

/// Templates are charged for, so no machine sends one.
fn as_template(tx: &Tx, channel: ChannelId, message: &Public) -> Result<Option<Filled>> {
    let may_be_one = message.automatic.is_none()
        && message.attachments.is_empty()
        && !templates::has_gaps(&message.content);
    if may_be_one { templates::matching(tx, channel, &message.content) } else { Ok(None) }
}

fn window_end(tx: &Tx, channel: &Channel, address: &str) -> Result<Option<Time>> {
    let sql = "SELECT max(written_at) FROM texts WHERE channel_id = ? AND address = ?";
    let last: Option<Time> = tx.value(sql, (channel.id, address))?;
    Ok((channel.kind != ChannelKind::Sms).then(|| last.map_or(tx.now, |last| last + days(1))))
}

fn channel_of(tx: &Tx, id: ChannelId) -> Result<Channel> {
    channels::find(tx, &channels::system_actor(tx, id)?, id)
}
