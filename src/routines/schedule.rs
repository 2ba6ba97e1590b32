//! Five-field cron in a named time zone. A fixed time that summer time skips runs just after the gap, and one that it repeats runs once.

use croner::Cron;
use croner::parser::{CronParser, FixedTimeRule, Seconds, Year};
use jiff::tz::TimeZone;
use schemars::JsonSchema;
use serde::Serialize;

use crate::access::checked_timezone;
use crate::platform::clock::Time;
use crate::platform::error::{Error, Result};
use crate::platform::text::{filled, one_line};

#[derive(Serialize, JsonSchema)]
pub struct Schedule {
    #[serde(rename = "schedule_cron")]
    pub cron: Option<String>,
    #[serde(rename = "schedule_tz")]
    pub zone: String,
}

impl Schedule {
    pub(super) fn checked(cron: Option<&str>, zone: &str, now: Time) -> Result<Self> {
        // The database has names such as EST too, which do not follow summer time as their users would expect.
        let zone = checked_timezone(zone).ok().filter(|name| name.contains('/') || name == "UTC");
        let zone = zone.ok_or_else(|| {
            Error::invalid("schedule_tz", "`schedule_tz` must be a name such as America/New_York, or UTC.")
        })?;
        let schedule = Self { cron: filled(cron).map(|cron| one_line(cron, usize::MAX)), zone };
        let fault = match schedule.parsed() {
            Some(Err(fault)) => format!("is not five-field cron: {}", one_line(&fault.to_string(), 200)),
            Some(Ok(_)) if schedule.next_after(now).is_none() => "names a time that never comes".to_owned(),
            _ => return Ok(schedule),
        };
        let next_step = "Give minute, hour, day of the month, month and day of the week. 0 9 * * 1-5 is 09:00 on weekdays.";
        Err(Error::invalid("schedule_cron", format!("`schedule_cron` {}.", fault.trim_end_matches('.')))
            .with_next_step(next_step))
    }

    pub(super) fn next_after(&self, time: Time) -> Option<Time> {
        let local = time.in_zone(&TimeZone::get(&self.zone).ok()?);
        Some(self.parsed()?.ok()?.find_next_occurrence(&local, false).ok()?.timestamp().into())
    }

    pub fn in_words(&self) -> Option<String> {
        Some(format!("{} ({})", self.parsed()?.ok()?.describe().trim_end_matches('.'), self.zone))
    }

    fn parsed(&self) -> Option<Result<Cron, croner::CronError>> {
        let parser = CronParser::builder()
            .seconds(Seconds::Disallowed)
            .year(Year::Disallowed)
            .fixed_time_rule(FixedTimeRule::NoWildcard);
        Some(parser.build().parse(self.cron.as_ref()?))
    }
}
