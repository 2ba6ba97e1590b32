//! A campaign sends one message to each contact of a list.

pub mod answers;
pub mod brake;
pub mod control;
pub mod drafting;
pub mod letters;
pub mod links;
pub mod lists;
pub mod recipients;
pub mod rounds;
pub mod shown;

use rusqlite::Row;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::authors::Author;
use super::channels::{self, ChannelKind};
use super::quiet_hours::QuietHours;
use super::visibility::Visible;
use crate::access::Actor;
use crate::platform::clock::Time;
use crate::platform::error::{Code, Error, Result};
use crate::platform::id::{CampaignId, ChannelId, ContactListId};
use crate::platform::store::{AsJson, Tx};
use crate::platform::words::words;

words! {
    pub enum Status {
        Draft = "draft",
        Scheduled = "scheduled",
        Running = "running",
        Paused = "paused",
        Completed = "completed",
        Stopped = "stopped",
    }
}

#[derive(Serialize, JsonSchema)]
pub struct Campaign {
    pub id: CampaignId,
    pub name: String,
    pub status: Status,
    /// Why it is paused, or is not getting on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    pub channel_id: ChannelId,
    pub channel: ChannelKind,
    pub list_id: Option<ContactListId>,
    pub quiet_hours: QuietHours,
    pub per_minute: i32,
    pub created_at: Time,
    pub starts_at: Option<Time>,
    pub finished_at: Option<Time>,
    #[serde(skip)]
    pub subject: Option<String>,
    #[serde(skip)]
    pub content: String,
    #[serde(skip)]
    author: Author,
    #[serde(skip)]
    next_at: Time,
}

#[derive(Deserialize, JsonSchema)]
struct OneCampaign {
    campaign_id: CampaignId,
}

impl Campaign {
    pub fn is_under_way(&self) -> bool {
        matches!(self.status, Status::Scheduled | Status::Running)
    }

    fn require(&self, wanted: &[Status]) -> Result<()> {
        let refusal = || {
            Error::new(
                Code::Conflict,
                format!("This campaign's status is {}.", self.status),
                "Read it with get_campaign.",
            )
        };
        wanted.contains(&self.status).then_some(()).ok_or_else(refusal)
    }
}

pub fn find(tx: &Tx, actor: &Actor, id: CampaignId) -> Result<Campaign> {
    select(tx, Visible::to(actor).and("c.id = ?", id), (1, 0))?
        .pop()
        .ok_or_else(|| Error::not_found("Campaign", "Use an id from list_campaigns."))
}

/// With the desk that it belongs to.
pub fn get(tx: &Tx, id: CampaignId) -> Result<(Actor, Campaign)> {
    let desk = channels::system_actor(tx, tx.value("SELECT channel_id FROM campaigns WHERE id = ?", [id])?)?;
    find(tx, &desk, id).map(|campaign| (desk, campaign))
}

fn select(tx: &Tx, visible: Visible, (limit, offset): (i64, i64)) -> Result<Vec<Campaign>> {
    let sql = format!(
        "SELECT id, name, status, reason, channel_id, (SELECT kind FROM channels WHERE id = c.channel_id), list_id, quiet_hours, per_minute, created_at,
                starts_at, finished_at, subject, content, next_at, member_id, credential_id FROM campaigns c WHERE {} ORDER BY id DESC LIMIT ? OFFSET ?",
        visible.conditions()
    );
    tx.all(&sql, visible.bind(limit).params_and(&offset), from_row)
}

fn from_row(row: &Row) -> rusqlite::Result<Campaign> {
    let (
        id,
        name,
        status,
        reason,
        channel_id,
        channel,
        list_id,
        AsJson(quiet_hours),
        per_minute,
        created_at,
        starts_at,
        finished_at,
        subject,
        content,
        next_at,
    ) = row.try_into()?;
    Ok(Campaign {
        id,
        name,
        status,
        reason,
        channel_id,
        channel,
        list_id,
        quiet_hours,
        per_minute,
        created_at,
        starts_at,
        finished_at,
        subject,
        content,
        next_at,
        author: Author::from_columns(row, 15)?,
    })
}
