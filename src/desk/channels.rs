//! A channel is one way in for customers, and the way that replies to them go out.

pub mod addresses;
pub mod health;
pub mod list;

use rusqlite::Row;

use super::conversations::Conversation;
use super::first_answers::Mode;
use super::visibility::Visible;
use crate::access::{Actor, workspaces};
use crate::platform::clock::Time;
use crate::platform::error::{Error, Result};
use crate::platform::id::ChannelId;
use crate::platform::store::Tx;
use crate::platform::words::words;

pub const NO_OUTGOING_SERVER: &str = "This channel has no outgoing server.";

words! {
    pub enum ChannelKind {
        Email = "email",
        WebWidget = "web_widget",
        WebForm = "web_form",
        Sms = "sms",
        WhatsApp = "whatsapp",
        Messenger = "messenger",
        Instagram = "instagram",
        Phone = "phone",
    }
}

#[derive(Clone)]
pub struct Channel {
    pub id: ChannelId,
    pub kind: ChannelKind,
    /// What customers see as the sender. Without one, it is the workspace's.
    pub name: Option<String>,
    pub address: Option<String>,
    pub is_connected: bool,
    pub can_send: bool,
    pub first_answers: Mode,
    pub last_received_at: Option<Time>,
}

impl ChannelKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Email => "Email",
            Self::WebWidget => "Chat",
            Self::WebForm => "Form",
            Self::Sms => "SMS",
            Self::WhatsApp => "WhatsApp",
            Self::Messenger => "Messenger",
            Self::Instagram => "Instagram",
            Self::Phone => "Phone",
        }
    }

    /// It goes through a provider such as Twilio.
    pub fn is_texting(self) -> bool {
        self != Self::Email && !self.is_on_a_website()
    }

    /// It has no address of its own, so its mail goes through one of the workspace's mailboxes.
    pub fn is_on_a_website(self) -> bool {
        matches!(self, Self::WebWidget | Self::WebForm)
    }
}

pub fn create(tx: &Tx, actor: &Actor, kind: ChannelKind) -> Result<ChannelId> {
    let first_answers = if kind == ChannelKind::WebWidget { Mode::Answers } else { Mode::Off };
    let sql = "INSERT INTO channels (workspace_id, kind, first_answers, created_at) VALUES (?, ?, ?, ?)";
    tx.insert(sql, (actor.workspace.id, kind, first_answers, tx.now)).map(ChannelId)
}

/// For a channel that has no server to connect to.
pub fn set_open(tx: &Tx, id: ChannelId, is_open: bool) -> Result<()> {
    tx.execute("UPDATE channels SET is_connected = ?1, can_send = ?1 WHERE id = ?2", (is_open, id)).map(drop)
}

/// The channel that a conversation's mail leaves by, whichever channels the actor may see.
pub fn carrier(tx: &Tx, actor: &Actor, conversation: &Conversation) -> Result<Channel> {
    let desk = Actor::system(actor.workspace.clone());
    let is_relayed = conversation.channel != ChannelKind::Email;
    find(
        tx,
        &desk,
        if is_relayed { default(tx, &desk, ChannelKind::Email)? } else { conversation.channel_id },
    )
}

pub fn save(tx: &Tx, channel: &Channel) -> Result<()> {
    let sql = "UPDATE channels SET name = ?, address = ?, is_connected = ?, can_send = ? WHERE id = ?";
    tx.execute(sql, (&channel.name, &channel.address, channel.is_connected, channel.can_send, channel.id))
        .map(drop)
}

/// The workspace's first channel of a kind that can send, or else its first. It is created if there is none.
pub fn default(tx: &Tx, actor: &Actor, kind: ChannelKind) -> Result<ChannelId> {
    let sql = "SELECT id FROM channels WHERE workspace_id = ? AND kind = ? ORDER BY NOT can_send, id";
    tx.first(sql, (actor.workspace.id, kind), |row| row.get(0))?.map_or_else(|| create(tx, actor, kind), Ok)
}

pub fn all(tx: &Tx, actor: &Actor) -> Result<Vec<Channel>> {
    select(tx, Visible::to(actor))
}

pub fn find(tx: &Tx, actor: &Actor, id: ChannelId) -> Result<Channel> {
    select(tx, Visible::to(actor).and("c.id = ?", id))?
        .pop()
        .ok_or_else(|| Error::not_found("Channel", "Use an id from list_integrations."))
}

/// The desk itself, in the workspace that a channel belongs to.
pub fn system_actor(tx: &Tx, id: ChannelId) -> Result<Actor> {
    let workspace = tx.value("SELECT workspace_id FROM channels WHERE id = ?", [id])?;
    workspaces::get(tx, workspace).map(Actor::system)
}

fn select(tx: &Tx, visible: Visible) -> Result<Vec<Channel>> {
    let sql = format!(
        "SELECT id, kind, name, address, is_connected, can_send, first_answers, last_received_at FROM channels c WHERE {} ORDER BY id",
        visible.conditions()
    );
    tx.all(&sql, visible.params(), from_row)
}

fn from_row(row: &Row) -> rusqlite::Result<Channel> {
    let (id, kind, name, address, is_connected, can_send, first_answers, last_received_at) =
        row.try_into()?;
    Ok(Channel { id, kind, name, address, is_connected, can_send, first_answers, last_received_at })
}
