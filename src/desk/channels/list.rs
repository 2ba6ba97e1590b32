use schemars::JsonSchema;
use serde::Serialize;

use super::health::{self, Problem};
use super::{Channel, ChannelKind, NO_OUTGOING_SERVER};
use crate::access::Actor;
use crate::access::permissions::{Scope, Tier};
use crate::desk::first_answers::Mode;
use crate::operation::{Class, Nothing, Operation};
use crate::platform::clock::Time;
use crate::platform::error::Result;
use crate::platform::id::ChannelId;
use crate::platform::store::Tx;
use crate::platform::words::words;

const AVAILABLE: &[Available] = &[
    Available { kind: "email", how: "An owner connects a mailbox under Settings, Channels." },
    Available {
        kind: "twilio",
        how: "An owner connects a number for SMS, WhatsApp and calls under Settings, Channels.",
    },
    Available {
        kind: "meta",
        how: "An owner connects WhatsApp, Messenger or Instagram under Settings, Channels.",
    },
    Available { kind: "web_widget", how: "An owner adds a widget under Settings, Chat and form." },
    Available { kind: "web_form", how: "An owner opens the contact form under Settings, Chat and form." },
    Available { kind: "webhook", how: "An owner adds one under Settings." },
];

pub fn list_integrations() -> Operation {
    Operation::new("list_integrations", Class::Read, list).tool(Scope::SettingsRead, Tier::Read).get("/integrations").describe(
        "Lists the workspace's channels with their health, and what else could be connected. Use it to learn whether \
         mail is coming in, and whether replies can reach customers.",
    )
}

words! {
    pub enum Health {
        Working = "working",
        Failing = "failing",
        NotConnected = "not_connected",
    }
}

#[derive(Serialize, JsonSchema)]
struct Integrations {
    integrations: Vec<Integration>,
    available: &'static [Available],
}

#[derive(Serialize, JsonSchema)]
pub struct Integration {
    pub id: ChannelId,
    #[serde(rename = "type")]
    pub kind: ChannelKind,
    pub name: Option<String>,
    pub address: Option<String>,
    pub status: Health,
    pub can_send: bool,
    pub first_answers: Mode,
    pub problem: Option<String>,
    pub failing_since: Option<Time>,
    pub last_received_at: Option<Time>,
}

#[derive(Serialize, JsonSchema)]
struct Available {
    #[serde(rename = "type")]
    kind: &'static str,
    how: &'static str,
}

fn list(tx: &Tx, actor: &Actor, _: Nothing) -> Result<Integrations> {
    Ok(Integrations { integrations: integrations(tx, actor)?, available: AVAILABLE })
}

pub fn integrations(tx: &Tx, actor: &Actor) -> Result<Vec<Integration>> {
    let problems = health::problems(tx, actor)?;
    Ok(super::all(tx, actor)?.into_iter().map(|channel| Integration::new(channel, &problems)).collect())
}

impl Integration {
    pub fn new(channel: Channel, problems: &[Problem]) -> Self {
        let Channel { id, kind, name, address, is_connected, can_send, first_answers, last_received_at } =
            channel;
        let own: Vec<_> = problems.iter().filter(|problem| problem.channel == id).collect();
        let mut reasons: Vec<_> = own.iter().map(|problem| &*problem.fault.reason).collect();
        reasons.extend((!can_send && kind == ChannelKind::Email).then_some(NO_OUTGOING_SERVER));
        reasons.dedup();
        let status = match (own.is_empty(), is_connected) {
            (false, _) => Health::Failing,
            (true, true) => Health::Working,
            (true, false) => Health::NotConnected,
        };
        let problem = (!reasons.is_empty()).then(|| reasons.join(" "));
        let failing_since = own.iter().map(|problem| problem.since).min();
        Self {
            id,
            kind,
            name,
            address,
            status,
            can_send,
            first_answers,
            problem,
            failing_since,
            last_received_at,
        }
    }
}
