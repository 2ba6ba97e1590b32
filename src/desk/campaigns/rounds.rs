//! Sending a campaign, a few messages at a time. Each is marked before it leaves, so a crash never sends one twice.

use jiff::SignedDuration;
use serde::{Deserialize, Serialize};

use super::brake::{self, Stage};
use super::letters::{Addressee, Letter, Pattern};
use super::recipients::{self, Fate};
use super::{Campaign, Status, control};
use crate::access::Actor;
use crate::desk::channels::health::{self, Direction};
use crate::desk::channels::{self, Channel, ChannelKind};
use crate::desk::consent;
use crate::desk::deliveries::setback::Setback;
use crate::desk::deliveries::{self, DeliveryStatus};
use crate::platform::clock::Time;
use crate::platform::error::Result;
use crate::platform::id::{CampaignId, RecipientId};
use crate::platform::jobs::Job;
use crate::platform::store::{AsJson, Tx};

/// Also the most whose fate one crash leaves unknown.
const TEXTS_AT_ONCE: usize = 8;
const EXAMINED_AT_ONCE: i64 = 200;
/// How far the rate may be made up for after a delay.
const CATCH_UP: SignedDuration = SignedDuration::from_secs(1);
const AFTER_OUTAGE: SignedDuration = SignedDuration::from_secs(30);
const AFTER_DEFERRAL: SignedDuration = SignedDuration::from_mins(15);
const MAX_TRIES: i64 = 8;
const INTERRUPTED: &str = "The desk stopped while it was being sent, so it may have arrived.";

/// The job that sends whatever of a campaign is due.
#[derive(Serialize, Deserialize)]
pub struct Advance(pub CampaignId);

pub struct Round {
    pub desk: Actor,
    pub channel: Channel,
    pub parcels: Vec<Parcel>,
}

pub struct Parcel {
    pub recipient: RecipientId,
    pub token: String,
    pub letter: Letter,
}

impl Advance {
    /// Call it as the job begins, when nothing of this campaign is under way.
    pub fn recover(&self, tx: &Tx) -> Result<()> {
        let sql = "UPDATE campaign_recipients SET fate = 'unknown', reason = ? WHERE campaign_id = ? AND fate = 'sending'";
        tx.execute(sql, (INTERRUPTED, self.0)).map(drop)
    }

    /// `None` if nothing is due. The job is then scheduled for when something is.
    pub fn begin_round(&self, tx: &Tx) -> Result<Option<Round>> {
        let (desk, campaign) = super::get(tx, self.0)?;
        if !campaign.is_under_way() {
            return Ok(None);
        }
        let first: Option<Time> = tx.value(
            "SELECT min(not_before) FROM campaign_recipients WHERE campaign_id = ? AND fate = 'waiting'",
            [self.0],
        )?;
        let Some(due) = first.map(|first| first.max(campaign.next_at)) else {
            return control::set(tx, &desk, &campaign, Status::Completed, None).map(|()| None);
        };
        if due > tx.now {
            return self.schedule(tx, due).map(|()| None);
        }
        let channel = channels::find(tx, &desk, campaign.channel_id)?;
        let pause =
            |reason: &str| control::set(tx, &desk, &campaign, Status::Paused, Some(reason)).map(|()| None);
        let pattern = match (campaign.author.hold(tx)?, Pattern::of(tx, &campaign)) {
            (Some(hold), _) => return pause(hold),
            _ if !channel.can_send => return pause(control::CANNOT_SEND),
            (_, Err(refusal)) if refusal.code.status() < 500 => return pause(&refusal.message),
            (_, pattern) => pattern?,
        };
        control::set(tx, &desk, &campaign, Status::Running, None)?;
        let (from, interval) =
            (campaign.next_at.max(tx.now - CATCH_UP), SignedDuration::from_mins(1) / campaign.per_minute);
        let allowed = tx.now.since(from).div_duration_f64(interval) as usize + 1;
        // A mailbox allows few connections, and replies need theirs. After trouble, one message tells whether it has passed.
        let goes_singly = channel.kind == ChannelKind::Email || campaign.reason.is_some();
        let parcels =
            campaign.claim(tx, &desk, &pattern, if goes_singly { 1 } else { allowed.min(TEXTS_AT_ONCE) })?;
        tx.execute(
            "UPDATE campaigns SET next_at = ? WHERE id = ?",
            (from + interval * parcels.len() as i32, self.0),
        )?;
        Ok(Some(Round { desk, channel, parcels }))
    }

    pub fn end_round(&self, tx: &Tx, outcomes: Vec<(RecipientId, Result<(), Setback>)>) -> Result<()> {
        let (desk, campaign) = super::get(tx, self.0)?;
        let trouble = outcomes
            .iter()
            .filter_map(|(_, outcome)| outcome.as_ref().err())
            .filter(|setback| setback.is_the_channels)
            .min_by_key(|setback| setback.is_unknown());
        if !outcomes.is_empty() {
            health::report(tx, campaign.channel_id, Direction::Sending, trouble.map(|it| &it.fault))?;
            let sql = "UPDATE campaigns SET reason = ?, next_at = max(next_at, ?) WHERE id = ? AND is_on";
            tx.execute(
                sql,
                (
                    trouble.map(|it| &it.fault.reason),
                    trouble.map_or(Time::MIN, |_| tx.now + AFTER_OUTAGE),
                    self.0,
                ),
            )?;
        }
        if let Some(setback) = trouble.filter(|it| it.is_final && !it.is_unknown() && campaign.is_under_way())
        {
            control::set(tx, &desk, &campaign, Status::Paused, Some(&setback.fault.reason))?;
        }
        for (id, outcome) in outcomes {
            match outcome {
                Ok(()) => recipients::advance(tx, id, DeliveryStatus::Sent, None)?,
                Err(setback) if setback.is_unknown() => {
                    recipients::advance(tx, id, DeliveryStatus::Unknown, Some(setback.fault))?
                }
                Err(setback)
                    if (setback.is_the_channels || !setback.is_final) && put_back(tx, id, &setback)? => {}
                Err(setback) => recipients::advance(tx, id, DeliveryStatus::Failed, Some(setback.fault))?,
            }
            brake::note(tx, id, Stage::Attempt)?;
        }
        if campaign.status == Status::Stopped { recipients::cancel_waiting(tx, self.0) } else { Ok(()) }
    }
}

/// Returns false if it has been tried too often. Trouble with the channel counts against nobody.
fn put_back(tx: &Tx, id: RecipientId, setback: &Setback) -> Result<bool> {
    let (tries, not_before) =
        if setback.is_the_channels { (0, tx.now) } else { (1, tx.now + AFTER_DEFERRAL) };
    let sql = "UPDATE campaign_recipients SET fate = 'waiting', tries = tries + ?1, not_before = ?2, reason = ?3, address_hash = NULL, token = NULL, sent_at = NULL
               WHERE id = ?4 AND tries + ?1 < ?5 AND fate IN ('sending', 'unknown')";
    Ok(tx.execute(sql, (tries, not_before, &setback.fault.reason, id, MAX_TRIES))? > 0)
}

impl Campaign {
    /// On the way it settles those who get nothing, and puts off those for whom it is night.
    fn claim(&self, tx: &Tx, desk: &Actor, pattern: &Pattern, most: usize) -> Result<Vec<Parcel>> {
        let sql = format!(
            "SELECT r.id, {} FROM campaign_recipients r LEFT JOIN contacts p ON p.id = contact_id
             WHERE campaign_id = ? AND fate = 'waiting' AND not_before <= ? ORDER BY not_before, r.id",
            Addressee::columns()
        );
        let mut parcels = Vec::new();
        for _ in 0..EXAMINED_AT_ONCE {
            let next =
                tx.first(&sql, (self.id, tx.now), |row| Ok((row.get(0)?, Addressee::from_columns(row, 1)?)))?;
            let Some((recipient, addressee)) = next.filter(|_| parcels.len() < most) else { break };
            match pattern.write_to(tx, desk, &addressee)? {
                Err((fate, reason)) => recipients::set(tx, recipient, fate, Some(&reason))?,
                Ok(_)
                    if let Some(morning) =
                        self.quiet_hours.end_for(tx, desk, addressee.contact.as_ref().map(|it| it.id))? =>
                {
                    let sql = "UPDATE campaign_recipients SET not_before = ?, reason = 'It waits for the quiet hours to end.' WHERE id = ?";
                    tx.execute(sql, (morning, recipient))?;
                }
                Ok(letter) => {
                    parcels.extend(Parcel { recipient, token: deliveries::new_token(), letter }.mark(tx)?)
                }
            }
        }
        Ok(parcels)
    }
}

impl Parcel {
    /// `None` if its address has had the campaign already, as after a merge of two contacts.
    fn mark(self, tx: &Tx) -> Result<Option<Self>> {
        let sql = "UPDATE OR IGNORE campaign_recipients SET fate = 'sending', reason = NULL, address_hash = ?, token = ?, sent_at = ?, variables = ? WHERE id = ?";
        match tx.execute(
            sql,
            (
                consent::hash(&self.letter.address),
                &self.token,
                tx.now,
                AsJson(&self.letter.variables),
                self.recipient,
            ),
        )? {
            0 => recipients::set(tx, self.recipient, Fate::Skipped, Some("That address has had it already."))
                .map(|()| None),
            _ => Ok(Some(self)),
        }
    }
}
