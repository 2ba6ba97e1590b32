//! A run of whole days in the workspace's time zone.

use jiff::ToSpan;
use jiff::civil::Date;
use jiff::tz::TimeZone;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::access::Actor;
use crate::platform::clock::{Day, Time};
use crate::platform::error::{Error, Result};
use crate::platform::store::Tx;
use crate::platform::text::filled;
use crate::platform::words::words;

words! {
    pub enum NamedPeriod {
        Today = "today",
        Yesterday = "yesterday",
        ThisWeek = "this_week",
        LastWeek = "last_week",
        ThisMonth = "this_month",
        LastMonth = "last_month",
        Last30Days = "last_30_days",
        AllTime = "all_time",
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct PeriodInput {
    /// Default: this_week.
    pub period: Option<NamedPeriod>,
    /// YYYY-MM-DD.
    pub from: Option<String>,
    /// Default: today.
    pub to: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct Period {
    /// Its name, or `custom`.
    period: &'static str,
    pub period_start: Time,
    /// The first instant after it.
    pub period_end: Time,
    #[serde(skip)]
    pub first: Day,
    #[serde(skip)]
    pub last: Day,
}

impl PeriodInput {
    pub fn resolve(&self, tx: &Tx, actor: &Actor) -> Result<Period> {
        let (zone, today) = (actor.workspace.zone(), tx.now.day(&actor.workspace.zone()).0);
        let [from, to] = [&self.from, &self.to].map(|text| filled(text.as_deref()));
        let (period, first, last) = match (self.period, from, to) {
            (named, None, None) => {
                let named = named.unwrap_or(NamedPeriod::ThisWeek);
                let (first, last) = days_of(named, today, || earliest(tx, actor))?;
                (named.as_str(), first, last)
            }
            (Some(_), ..) => {
                return Err(Error::invalid("period", "Give either `period`, or `from` and `to`."));
            }
            (None, None, Some(_)) => return Err(Error::invalid("from", "`to` needs a `from`.")),
            (None, Some(from), to) => (
                "custom",
                read_day("from", from, &zone)?,
                to.map_or(Ok(today), |to| read_day("to", to, &zone))?,
            ),
        };
        if first > last {
            return Err(Error::invalid("from", "`from` must not be after `to`."));
        }
        Ok(Period::new(period, first, last, &zone))
    }
}

impl Period {
    fn new(period: &'static str, first: Date, last: Date, zone: &TimeZone) -> Self {
        let (first, last) = (Day(first), Day(last));
        Self {
            period,
            period_start: first.start(zone),
            period_end: Day(last.0 + 1.day()).start(zone),
            first,
            last,
        }
    }

    pub fn days(&self) -> i64 {
        i64::from((self.last.0 - self.first.0).get_days()) + 1
    }

    /// The one to compare it with: the same days of the week or month before, or else as many days just before.
    pub fn previous(&self, zone: &TimeZone) -> Self {
        let (first, last) = (self.first.0, self.last.0);
        let (first, last) = match self.period.parse() {
            Ok(NamedPeriod::ThisWeek) => (first - 7.days(), last - 7.days()),
            Ok(NamedPeriod::ThisMonth) => (first - 1.month(), last - 1.month()),
            Ok(NamedPeriod::LastMonth) => (first - 1.month(), first - 1.day()),
            _ => (first.saturating_sub(self.days().days()), first - 1.day()),
        };
        Self::new("custom", first, last, zone)
    }
}

fn days_of(
    period: NamedPeriod,
    today: Date,
    earliest: impl FnOnce() -> Result<Option<Day>>,
) -> Result<(Date, Date)> {
    let monday = today - i64::from(today.weekday().to_monday_zero_offset()).days();
    let end_of_last_month = today.first_of_month() - 1.day();
    Ok(match period {
        NamedPeriod::Today => (today, today),
        NamedPeriod::Yesterday => (today - 1.day(), today - 1.day()),
        NamedPeriod::ThisWeek => (monday, today),
        NamedPeriod::LastWeek => (monday - 7.days(), monday - 1.day()),
        NamedPeriod::ThisMonth => (today.first_of_month(), today),
        NamedPeriod::LastMonth => (end_of_last_month.first_of_month(), end_of_last_month),
        NamedPeriod::Last30Days => (today - 29.days(), today),
        NamedPeriod::AllTime => (earliest()?.map_or(today, |day| day.0.min(today)), today),
    })
}

fn earliest(tx: &Tx, actor: &Actor) -> Result<Option<Day>> {
    tx.value("SELECT min(day) FROM daily_counts WHERE workspace_id = ?", [actor.workspace.id])
}

/// A time will do if it is where a day begins or ends. Rounding any other would give figures that were not asked for.
fn read_day(field: &str, text: &str, zone: &TimeZone) -> Result<Date> {
    let whole_days = || {
        Error::invalid(
            field,
            format!(
                "`{field}` must be a date such as 2027-01-31: figures are kept by whole days in the workspace's time zone."
            ),
        )
    };
    let local = Time::parse(text, zone).ok_or_else(whole_days)?.in_zone(zone);
    match (text.contains([':', 'T']), field, (local.hour(), local.minute(), local.second())) {
        (false, ..) | (_, "from", (0, 0, 0)) | (_, "to", (23, 59, _)) => Ok(local.date()),
        (_, "to", (0, 0, 0)) => Ok(local.date() - 1.day()),
        _ => Err(whole_days()),
    }
}
