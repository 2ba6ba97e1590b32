//! Starting, pausing and stopping a campaign.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::rounds::Advance;
use super::shown::{self, Depth, Preview, Shown};
use super::{Campaign, OneCampaign, Status, recipients};
use crate::access::Actor;
use crate::access::permissions::{Scope, Tier};
use crate::desk::authors::Author;
use crate::desk::channels;
use crate::desk::conversations::snooze::wake_time;
use crate::operation::{Bucket, Class, Operation};
use crate::platform::error::{Code, Error, Result};
use crate::platform::events::{Event, EventKind};
use crate::platform::id::CampaignId;
use crate::platform::jobs::Job;
use crate::platform::store::Tx;
use crate::platform::text::filled;

pub const CANNOT_SEND: &str = "Its channel cannot send.";

pub fn start_campaign() -> Operation {
    Operation::new("start_campaign", Class::Sensitive, start)
        .tool(Scope::CampaignsLaunch, Tier::Send)
        .requiring_idempotency_key()
        .rate_limited(Bucket::BULK)
        .open_world()
        .post("/campaigns/{campaign_id}/start")
        .describe("Starts sending a draft to its whole list, or resumes a paused campaign. What is sent cannot be taken back, so show the user its preview and get their word first.")
}

pub fn stop_campaign() -> Operation {
    let stop = |tx: &Tx, actor: &Actor, input: OneCampaign| {
        let campaign = super::find(tx, actor, input.campaign_id)?;
        campaign.require(&[
            Status::Draft,
            Status::Scheduled,
            Status::Running,
            Status::Paused,
            Status::Stopped,
        ])?;
        recipients::cancel_waiting(tx, campaign.id)?;
        change(tx, actor, &campaign, Status::Stopped)
    };
    Operation::new("stop_campaign", Class::Write, stop)
        .tool(Scope::CampaignsWrite, Tier::Draft)
        .idempotent()
        .post("/campaigns/{campaign_id}/stop")
        .describe("Stops a campaign for good. Whoever has not had its message will not get it.")
}

pub fn pause_campaign() -> Operation {
    let pause = |tx: &Tx, actor: &Actor, input: OneCampaign| {
        let campaign = super::find(tx, actor, input.campaign_id)?;
        campaign.require(&[Status::Scheduled, Status::Running, Status::Paused])?;
        change(tx, actor, &campaign, Status::Paused)
    };
    Operation::new("pause_campaign", Class::Write, pause)
        .idempotent()
        .describe("Holds a campaign until start_campaign resumes it.")
}

#[derive(Deserialize, JsonSchema)]
struct Start {
    campaign_id: CampaignId,
    /// An ISO 8601 time. Default: now.
    send_at: Option<String>,
}

fn start(tx: &Tx, actor: &Actor, input: Start) -> Result<Shown> {
    let campaign = super::find(tx, actor, input.campaign_id)?;
    campaign.require(&[Status::Draft, Status::Paused])?;
    if !channels::find(tx, actor, campaign.channel_id)?.can_send {
        return Err(Error::new(
            Code::Conflict,
            CANNOT_SEND,
            "An owner connects it under Settings, Channels.",
        ));
    }
    if campaign.status == Status::Draft {
        if let Some(problem) = Preview::of(tx, actor, &campaign, Depth::FirstPage)?.problem {
            return Err(Error::new(Code::Conflict, problem, "get_campaign has its preview."));
        }
        let sql = "INSERT INTO campaign_recipients (campaign_id, contact_id) SELECT ?, contact_id FROM listed_contacts WHERE list_id = ?";
        tx.execute(sql, (campaign.id, campaign.list_id))?;
    }
    let at =
        filled(input.send_at.as_deref()).map_or(Ok(tx.now), |text| wake_time(tx, actor, "send_at", text))?;
    let Author { member, credential } = Author::of(actor)?;
    tx.execute(
        "UPDATE campaigns SET member_id = ?1, credential_id = ?2, next_at = ?3, refused_in_a_row = 0, undelivered_in_a_row = 0,
         starts_at = iif(starts_at < ?4, starts_at, ?3) WHERE id = ?5",
        (member, credential, at, tx.now, campaign.id),
    )?;
    Advance(campaign.id).schedule(tx, at)?;
    change(tx, actor, &campaign, if at > tx.now { Status::Scheduled } else { Status::Running })
}

fn change(tx: &Tx, actor: &Actor, campaign: &Campaign, status: Status) -> Result<Shown> {
    set(tx, actor, campaign, status, None)?;
    shown::show(tx, actor, super::find(tx, actor, campaign.id)?)
}

pub(super) fn set(
    tx: &Tx,
    actor: &Actor,
    campaign: &Campaign,
    status: Status,
    reason: Option<&str>,
) -> Result<()> {
    if status == campaign.status {
        return Ok(());
    }
    let finished_at = (status >= Status::Completed).then_some(tx.now);
    tx.execute(
        "UPDATE campaigns SET status = ?, reason = ?, finished_at = ? WHERE id = ?",
        (status, reason, finished_at, campaign.id),
    )?;
    let state = |status| json!({"id": campaign.id, "name": campaign.name, "status": status});
    Event::new(EventKind::CampaignChanged)
        .before(state(campaign.status))
        .after(state(status))
        .record(tx, actor)
}
