//! The hours in which campaigns and workflows do not disturb anyone.

use jiff::tz::TimeZone;
use jiff::{SignedDuration, ToSpan};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::campaigns;
use super::conversations::Conversation;
use super::messages::Recipients;
use super::targets::hours;
use crate::access::Actor;
use crate::platform::clock::Time;
use crate::platform::error::Result;
use crate::platform::id::ContactId;
use crate::platform::store::Tx;

/// The contact's attribute that names their time zone.
pub const ZONE_ATTRIBUTE: &str = "timezone";
/// Whoever wrote this recently is awake, and expects an answer.
const AWAKE: SignedDuration = SignedDuration::from_mins(15);

/// Equal times turn them off.
#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema)]
pub struct QuietHours {
    pub start: ClockTime,
    pub end: ClockTime,
}

/// In minutes since midnight.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String", into = "String")]
#[schemars(with = "String", description = "HH:MM")]
pub struct ClockTime(i32);

impl Default for QuietHours {
    fn default() -> Self {
        Self { start: ClockTime(21 * 60), end: ClockTime(8 * 60) }
    }
}

impl QuietHours {
    /// When they end for a contact, if they are in them now.
    pub fn end_for(self, tx: &Tx, actor: &Actor, contact: Option<ContactId>) -> Result<Option<Time>> {
        let sql = "SELECT CAST(custom_attributes ->> ? AS TEXT) FROM contacts WHERE id = ?";
        let name: Option<String> = tx.first(sql, (ZONE_ATTRIBUTE, contact), |row| row.get(0))?.flatten();
        let zone =
            name.and_then(|name| TimeZone::get(name.trim()).ok()).unwrap_or_else(|| actor.workspace.zone());
        Ok(self.end_after(tx.now, &zone))
    }

    fn end_after(self, now: Time, zone: &TimeZone) -> Option<Time> {
        let (Self { start: ClockTime(start), end: ClockTime(end) }, local) = (self, now.in_zone(zone));
        let minute = i32::from(local.hour()) * 60 + i32::from(local.minute());
        let is_quiet =
            if start <= end { (start..end).contains(&minute) } else { !(end..start).contains(&minute) };
        let morning =
            local.date().at(0, 0, 0, 0).saturating_add(i32::from(minute >= end).days().minutes(end));
        // When the clocks go back, the first such time may have passed.
        let morning = Time::from(zone.to_timestamp(morning).ok()?).max(now + SignedDuration::from_mins(1));
        is_quiet.then_some(morning)
    }
}

/// Until when a workflow's message must wait. Mail waits only in a campaign's conversation.
pub fn end_for(
    tx: &Tx,
    actor: &Actor,
    conversation: &Conversation,
    recipients: &Recipients,
) -> Result<Option<Time>> {
    let is_awake = conversation.last_customer_message_at > Some(tx.now - AWAKE);
    let hours = match conversation.campaign_id {
        Some(id) => campaigns::get(tx, id)?.1.quiet_hours,
        None if recipients.via.is_some() && !is_awake => QuietHours::default(),
        None => return Ok(None),
    };
    hours.end_for(tx, actor, conversation.contact_id)
}

impl TryFrom<String> for ClockTime {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        hours::minutes(&text.to_lowercase())
            .map(|minutes| Self(minutes % (24 * 60)))
            .ok_or("write it as 21:00")
    }
}

impl std::fmt::Display for ClockTime {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(&hours::clock(self.0))
    }
}

impl From<ClockTime> for String {
    fn from(time: ClockTime) -> Self {
        time.to_string()
    }
}
