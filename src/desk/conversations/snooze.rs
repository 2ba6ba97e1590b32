//! When a snooze ends, and the job that ends it.

use jiff::ToSpan;
use jiff::civil::Weekday;
use serde::{Deserialize, Serialize};

use super::status::{self, Status};
use crate::access::{Actor, workspaces};
use crate::platform::Platform;
use crate::platform::clock::{Time, days};
use crate::platform::error::{Error, Result};
use crate::platform::events::{Cursor, WAKING};
use crate::platform::id::{ConversationId, WorkspaceId};
use crate::platform::jobs::{Job, Lane};
use crate::platform::store::Tx;

const MORNING_HOUR: i8 = 9;
const MAX_DAYS: i64 = 3650;

/// Reads the input `field`: a future time, or a named morning in the actor's time zone.
pub fn wake_time(tx: &Tx, actor: &Actor, field: &str, text: &str) -> Result<Time> {
    let zone = actor.zone();
    let today = tx.now.in_zone(&zone).date();
    let morning_of = |day: Result<jiff::civil::Date, jiff::Error>| {
        day.and_then(|day| zone.to_timestamp(day.at(MORNING_HOUR, 0, 0, 0))).ok().map(Time::from)
    };
    let time = match text.trim() {
        "tomorrow_morning" => morning_of(today.checked_add(1.day())),
        "next_week" => morning_of(today.nth_weekday(1, Weekday::Monday)),
        written => Time::parse(written, &zone),
    };
    let fault = match time {
        None => "must be an ISO 8601 time, tomorrow_morning or next_week".to_owned(),
        Some(time) if time <= tx.now => format!(
            "must be in the future, and it is now {}",
            tx.now.in_zone(&zone).strftime("%Y-%m-%d %H:%M %Z")
        ),
        Some(time) if time > tx.now + days(MAX_DAYS) => format!("must be within {MAX_DAYS} days"),
        Some(time) => return Ok(time),
    };
    Err(Error::invalid(field, format!("`{field}` {fault}.")))
}

#[derive(Serialize, Deserialize)]
pub struct Wake {
    pub(super) workspace: WorkspaceId,
    pub(super) conversation: ConversationId,
}

impl Job for Wake {
    const KIND: &str = "wake_conversation";
    const LANE: Lane = Lane::Timers;

    async fn run(self, platform: &Platform) -> anyhow::Result<()> {
        let wake = |tx: &Tx| {
            let actor = Actor::system(workspaces::get(tx, self.workspace)?);
            // It may have been reopened, merged away or snoozed again in the meantime.
            let is_due = "SELECT EXISTS (SELECT 1 FROM conversations WHERE id = ? AND snoozed_until <= ?)";
            if tx.value(is_due, (self.conversation, tx.now))? {
                let start = Cursor::at_end(tx)?;
                status::set(tx, &actor, &super::find(tx, &actor, self.conversation)?, Status::Open, None)?;
                start.attribute_rest(tx, WAKING, "")?;
            }
            Ok(())
        };
        Ok(platform.store.write(wake).await?)
    }
}
