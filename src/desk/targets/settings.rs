//! Setting the business hours and the targets, and bringing the open conversations into line.

use jiff::SignedDuration;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::hours::Hours;
use super::{Target, overdue};
use crate::access::Actor;
use crate::desk::conversations::priority::Priority;
use crate::operation::{Class, Operation};
use crate::platform::Platform;
use crate::platform::clock::parse_length;
use crate::platform::error::Result;
use crate::platform::events::{Event, EventKind};
use crate::platform::id::{ConversationId, WorkspaceId};
use crate::platform::jobs::{Job, Lane};
use crate::platform::store::{AsJson, Tx};

const MAX_HOURS: i64 = 2_000;
const PER_STEP: usize = 200;

pub fn set_business_hours() -> Operation {
    Operation::new("set_business_hours", Class::Write, |tx, actor, hours: Hours| {
        set(tx, actor, "business_hours", (hours != Hours::default()).then_some(hours))
    })
    .idempotent()
    .describe("Sets when the desk is open, in the workspace's time zone. A day that is left out is closed, unless all are.")
}

pub fn set_response_targets() -> Operation {
    Operation::new("set_response_targets", Class::Write, |tx, actor, targets: Targets| {
        set(tx, actor, "response_targets", (targets != Targets::default()).then_some(targets))
    })
    .idempotent()
    .describe("Sets how soon conversations are to be answered and resolved, in business time. It replaces all targets.")
}

#[derive(Serialize, JsonSchema)]
pub struct Policy {
    #[serde(rename = "business_hours")]
    pub hours: Option<Hours>,
    #[serde(rename = "response_targets")]
    pub targets: Option<Targets>,
}

#[derive(Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Targets {
    /// For no priority, and wherever a priority has no target of its own.
    default: Lengths,
    low: Lengths,
    medium: Lengths,
    high: Lengths,
    urgent: Lengths,
}

#[derive(Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Lengths {
    first_reply: Length,
    next_reply: Length,
    resolution: Length,
}

/// Such as 30m or 4h. Empty for none.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String", into = "String")]
#[schemars(with = "String")]
pub struct Length(Option<SignedDuration>);

/// Works through a workspace's open conversations.
#[derive(Serialize, Deserialize)]
pub struct Recalculate {
    workspace: WorkspaceId,
    after: i64,
}

impl Policy {
    pub fn of(tx: &Tx, workspace: WorkspaceId) -> Result<Self> {
        let sql = "SELECT business_hours, response_targets FROM workspaces WHERE id = ?";
        let (hours, targets) = tx.first(sql, [workspace], |row| row.try_into())?.unwrap_or_default();
        Ok(Self { hours: AsJson::or_default(hours), targets: AsJson::or_default(targets) })
    }
}

impl Targets {
    pub(super) fn length(&self, priority: Priority, target: Target) -> Option<SignedDuration> {
        self.own(priority, target).0.or(self.own(Priority::None, target).0)
    }

    fn own(&self, priority: Priority, target: Target) -> Length {
        let lengths = [&self.default, &self.low, &self.medium, &self.high, &self.urgent][priority as usize];
        [lengths.first_reply, lengths.next_reply, lengths.resolution][target as usize]
    }
}

impl TryFrom<String> for Length {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        match parse_length(&text) {
            _ if text.trim().is_empty() => Ok(Self(None)),
            Some(_) if text.contains(['d', 'D', 'w', 'W']) => {
                Err("a day could mean 24 business hours or one working day, so write it in hours".to_owned())
            }
            Some(length) if length.as_hours() <= MAX_HOURS => Ok(Self(Some(length))),
            _ => Err(format!("write it as 30m, 4h or 1h 30m, up to {MAX_HOURS}h")),
        }
    }
}

impl From<Length> for String {
    fn from(length: Length) -> Self {
        length.0.map(|length| format!("{length:#}")).unwrap_or_default()
    }
}

fn set(tx: &Tx, actor: &Actor, column: &'static str, value: Option<impl Serialize>) -> Result<Policy> {
    let workspace = actor.workspace.id;
    tx.execute(
        &format!("UPDATE workspaces SET {column} = ? WHERE id = ?"),
        (value.as_ref().map(AsJson), workspace),
    )?;
    Event::new(EventKind::WorkspaceUpdated).after(json!({column: value})).record(tx, actor)?;
    Recalculate::begin(tx, workspace).and_then(|()| Policy::of(tx, workspace))
}

impl Recalculate {
    /// The first step is taken at once, which on most desks is all of it.
    pub fn begin(tx: &Tx, workspace: WorkspaceId) -> Result<()> {
        Self { workspace, after: 0 }.step(tx)
    }

    fn step(&self, tx: &Tx) -> Result<()> {
        let sql = "SELECT id FROM conversations INDEXED BY conversations_by_status WHERE workspace_id = ? AND status = 'open' AND id > ? ORDER BY id LIMIT ?";
        let ids: Vec<ConversationId> =
            tx.all(sql, (self.workspace, self.after, PER_STEP as i64), |row| row.get(0))?;
        ids.iter().try_for_each(|id| overdue::refresh_quietly(tx, *id))?;
        ids.get(PER_STEP - 1).map_or(Ok(()), |last| Self { after: last.0, ..*self }.schedule(tx, tx.now))
    }
}

impl Job for Recalculate {
    const KIND: &str = "recalculate_due_times";
    const LANE: Lane = Lane::Upkeep;

    async fn run(self, platform: &Platform) -> anyhow::Result<()> {
        Ok(platform.store.write(|tx| self.step(tx)).await?)
    }
}
