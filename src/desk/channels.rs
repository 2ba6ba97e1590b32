//! A channel is one way in for customers, and the way that replies to them go out.

pub mod addresses;
pub mod health;
pub mod list;

use rusqlite::Row;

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
    pub last_received_at: Option<Time>,
}

pub fn create(tx: &Tx, actor: &Actor, kind: ChannelKind) -> Result<ChannelId> {
    let sql = "INSERT INTO channels (workspace_id, kind, created_at) VALUES (?, ?, ?)";
    tx.insert(sql, (actor.workspace.id, kind, tx.now)).map(ChannelId)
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
        "SELECT id, kind, name, address, is_connected, can_send, last_received_at FROM channels c WHERE {} ORDER BY id",
        visible.conditions()
    );
    tx.all(&sql, visible.params(), from_row)
}

fn from_row(row: &Row) -> rusqlite::Result<Channel> {
    let (id, kind, name, address, is_connected, can_send, last_received_at) = row.try_into()?;
    Ok(Channel { id, kind, name, address, is_connected, can_send, last_received_at })
}
