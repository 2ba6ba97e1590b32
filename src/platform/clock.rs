//! The one source of time, and the one way a time is stored and shown.

use std::borrow::Cow;
use std::fmt;
use std::ops::{Add, Sub};
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};

use jiff::civil::Date;
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Span, SpanRelativeTo, Timestamp, ZonedDateTime};
use rusqlite::types::{Assign, FromSql, FromSqlError, FromSqlResult, ToSql, ValueRef};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Serialize, Serializer};

/// The system's time, plus an offset that tests and the demo's history can move.
#[derive(Clone, Default)]
pub struct Clock {
    offset_millis: Arc<AtomicI64>,
}

impl Clock {
    pub fn now(&self) -> Time {
        Time::from(Timestamp::now()) + SignedDuration::from_millis(self.offset_millis.load(Ordering::Relaxed))
    }

    pub fn advance(&self, by: SignedDuration) {
        self.offset_millis.fetch_add(by.as_millis() as i64, Ordering::Relaxed);
    }
}

/// An instant to the millisecond: an integer in the database, RFC 3339 in UTC everywhere else.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Deserialize)]
pub struct Time(Timestamp);

impl Time {
    pub const MIN: Self = Self(Timestamp::UNIX_EPOCH);
    pub const MAX: Self = Self(Timestamp::MAX);

    /// Reads ISO 8601. A time without an offset, or a bare date, is taken to be in `zone`.
    pub fn parse(text: &str, zone: &TimeZone) -> Option<Self> {
        let local = || text.parse::<jiff::civil::DateTime>().and_then(|time| zone.to_timestamp(time));
        // The bounds leave room for arithmetic on days, and keep a year to four digits.
        let is_plausible = |time: &Timestamp| (-2_200_000_000..250_000_000_000).contains(&time.as_second());
        text.parse::<Timestamp>().or_else(|_| local()).ok().filter(is_plausible).map(Self::from)
    }

    pub fn in_zone(self, zone: &TimeZone) -> ZonedDateTime {
        self.0.to_zoned_datetime(zone.clone())
    }

    pub fn day(self, zone: &TimeZone) -> Day {
        Day(zone.to_datetime(self.0).date())
    }

    /// As in a mail's `Date` header.
    pub fn rfc2822(self, zone: &TimeZone) -> String {
        self.in_zone(zone).strftime("%a, %-d %b %Y %H:%M:%S %z").to_string()
    }

    /// Seconds since 1970.
    pub fn as_second(self) -> i64 {
        self.0.as_second()
    }

    pub fn since(self, earlier: Self) -> SignedDuration {
        self.0.duration_since(earlier.0)
    }
}

impl From<Timestamp> for Time {
    fn from(exact: Timestamp) -> Self {
        Self(Timestamp::from_millisecond(exact.as_millisecond()).unwrap_or(exact))
    }
}

impl Add<SignedDuration> for Time {
    type Output = Self;

    fn add(self, duration: SignedDuration) -> Self {
        Self(self.0 + duration)
    }
}

impl Sub<SignedDuration> for Time {
    type Output = Self;

    fn sub(self, duration: SignedDuration) -> Self {
        Self(self.0 - duration)
    }
}

impl fmt::Display for Time {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{:.3}", self.0)
    }
}

impl Serialize for Time {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl JsonSchema for Time {
    fn schema_name() -> Cow<'static, str> {
        "Time".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": "string", "format": "date-time"})
    }
}

impl ToSql for Time {
    fn to_sql(&self, slot: Assign) -> rusqlite::Result<()> {
        self.0.as_millisecond().to_sql(slot)
    }
}

impl FromSql for Time {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        let millis = value.as_i64()?;
        Timestamp::from_millisecond(millis).map(Self).map_err(|_| FromSqlError::OutOfRange(millis))
    }
}

/// A date in a workspace's time zone: YYYYMMDD in the database.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
pub struct Day(#[schemars(with = "String")] pub Date);

impl Day {
    pub fn start(self, zone: &TimeZone) -> Time {
        zone.to_timestamp(self.0.at(0, 0, 0, 0)).map_or(Time::MAX, Time::from)
    }
}

impl ToSql for Day {
    fn to_sql(&self, slot: Assign) -> rusqlite::Result<()> {
        (i32::from(self.0.year()) * 10_000 + i32::from(self.0.month()) * 100 + i32::from(self.0.day()))
            .to_sql(slot)
    }
}

impl FromSql for Day {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        let digits = value.as_i64()?;
        let date = Date::new((digits / 10_000) as i16, (digits / 100 % 100) as i8, (digits % 100) as i8);
        date.map(Self).map_err(|_| FromSqlError::OutOfRange(digits))
    }
}

pub const fn days(count: i64) -> SignedDuration {
    SignedDuration::from_hours(24 * count)
}

/// A length of time in whole minutes, as people write it: "90m", "1h 30m", "2 days". A day is 24 hours.
pub fn parse_length(text: &str) -> Option<SignedDuration> {
    let span: Span = text.trim().to_lowercase().parse().ok()?;
    let length = span.to_duration(SpanRelativeTo::days_are_24_hours()).ok()?;
    (length.is_positive() && length == SignedDuration::from_mins(length.as_mins())).then_some(length)
}
