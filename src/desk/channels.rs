//! A channel is one way in for customers, and the way that replies to them go out.

use schemars::JsonSchema;
use serde::Serialize;

use super::visibility::Visible;
use crate::access::Actor;
use crate::access::permissions::{Scope, Tier};
use crate::operation::{Class, Nothing, Operation};
use crate::platform::clock::Day;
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

pub fn create(tx: &Tx, actor: &Actor, kind: ChannelKind) -> Result<ChannelId> {
    let sql = "INSERT INTO channels (workspace_id, kind, created_at) VALUES (?, ?, ?)";
    tx.insert(sql, (actor.workspace.id, kind, tx.now)).map(ChannelId)
}

/// The workspace's first channel of a kind, created if there is none.
pub fn default(tx: &Tx, actor: &Actor, kind: ChannelKind) -> Result<ChannelId> {
    let sql = "SELECT min(id) FROM channels WHERE workspace_id = ? AND kind = ?";
    tx.value::<Option<_>>(sql, (actor.workspace.id, kind))?.map_or_else(|| create(tx, actor, kind), Ok)
}

pub fn all(tx: &Tx, actor: &Actor) -> Result<Vec<(ChannelId, ChannelKind)>> {
    let visible = Visible::to(actor);
    tx.all(
        &format!("SELECT id, kind FROM channels c WHERE {} ORDER BY id", visible.conditions()),
        visible.params(),
        |row| row.try_into(),
    )
}

pub fn kind_of(tx: &Tx, actor: &Actor, id: ChannelId) -> Result<ChannelKind> {
    let found = all(tx, actor)?.into_iter().find(|(other, _)| *other == id);
    found
        .map(|(_, kind)| kind)
        .ok_or_else(|| Error::not_found("Channel", "Use an id from list_integrations."))
}

pub fn list_integrations() -> Operation {
    Operation::new("list_integrations", Class::Read, list).tool(Scope::SettingsRead, Tier::Read).get("/integrations").describe(
        "Lists the workspace's channels with their health, and what else could be connected. Use it to learn whether \
         replies can reach customers.",
    )
}

#[derive(Serialize, JsonSchema)]
struct Integrations {
    integrations: Vec<Integration>,
    available: &'static [Available],
}

#[derive(Serialize, JsonSchema)]
struct Integration {
    id: ChannelId,
    #[serde(rename = "type")]
    kind: ChannelKind,
    can_send: bool,
    problem: &'static str,
    last_received_on: Option<Day>,
}

#[derive(Serialize, JsonSchema)]
struct Available {
    #[serde(rename = "type")]
    kind: &'static str,
    how: &'static str,
}

const AVAILABLE: &[Available] = &[
    Available {
        kind: "email",
        how: "An operator has their mail server pipe mail to `helpdesk mail deliver`.",
    },
    Available { kind: "webhook", how: "An owner adds one under Settings." },
];

fn list(tx: &Tx, actor: &Actor, _: Nothing) -> Result<Integrations> {
    let sql = "SELECT max(day) FROM daily_counts WHERE workspace_id = ? AND figure = 'incoming' AND channel_id = ? AND count > 0";
    let integrations = all(tx, actor)?.into_iter().map(|(id, kind)| {
        let last_received_on = tx.value(sql, (actor.workspace.id, id))?;
        Ok(Integration { id, kind, can_send: false, problem: NO_OUTGOING_SERVER, last_received_on })
    });
    Ok(Integrations { integrations: integrations.collect::<Result<_>>()?, available: AVAILABLE })
}
