//! Business hours, and counting time within them. They follow the wall clock, so a day may be an hour longer or shorter.

use std::ops::Range;
use std::sync::LazyLock;

use jiff::civil::Date;
use jiff::tz::TimeZone;
use jiff::{SignedDuration, ToSpan};
use regex::Regex;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::platform::clock::Time;
use crate::platform::text::one_line;

const MAX_SPANS: usize = 6;
const MAX_HOLIDAYS: usize = 200;
/// A target that is further away than this is never due.
const MAX_DAYS: usize = 3_660;
const DAY: i32 = 24 * 60;

#[derive(Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Hours {
    /// Such as 09:00-12:00, 13:00-17:30.
    monday: Spans,
    tuesday: Spans,
    wednesday: Spans,
    thursday: Spans,
    friday: Spans,
    saturday: Spans,
    sunday: Spans,
    /// Each YYYY-MM-DD, or MM-DD for every year.
    #[schemars(length(max = MAX_HOLIDAYS))]
    holidays: Vec<Holiday>,
}

/// In minutes since midnight, in order.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String", into = "String")]
#[schemars(with = "String")]
pub struct Spans(Vec<Range<i32>>);

#[derive(Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String", into = "String")]
#[schemars(with = "String")]
pub struct Holiday {
    date: Date,
    is_yearly: bool,
}

pub enum Spent {
    By(Time),
    Leaving(SignedDuration),
}

impl Hours {
    /// From Monday.
    fn week(&self) -> [&Spans; 7] {
        [
            &self.monday,
            &self.tuesday,
            &self.wednesday,
            &self.thursday,
            &self.friday,
            &self.saturday,
            &self.sunday,
        ]
    }

    pub fn is_open(&self, zone: &TimeZone, time: Time) -> bool {
        self.spans_on(zone, time.day(zone).0).iter().any(|span| span.contains(&time))
    }

    /// Counts down `left` through the business time within `times`.
    pub fn spend(&self, zone: &TimeZone, times: Range<Time>, mut left: SignedDuration) -> Spent {
        let days = times.start.day(zone).0.series(1.day()).take(MAX_DAYS);
        for span in days.flat_map(|day| self.spans_on(zone, day)).take_while(|span| span.start < times.end) {
            let start = span.start.max(times.start);
            let open = span.end.min(times.end).since(start).max(SignedDuration::ZERO);
            if open >= left {
                return Spent::By(start + left);
            }
            left -= open;
        }
        Spent::Leaving(left)
    }

    fn spans_on(&self, zone: &TimeZone, day: Date) -> Vec<Range<Time>> {
        let at = |minutes: i32| {
            let local = day.at(0, 0, 0, 0).saturating_add(minutes.minutes());
            zone.to_timestamp(local).map_or(Time::MAX, Time::from)
        };
        if self.holidays.iter().any(|holiday| holiday.is_on(day)) {
            return Vec::new();
        }
        if self.week().iter().all(|spans| spans.0.is_empty()) {
            return Vec::from([at(0)..at(DAY); 1]);
        }
        self.week()[day.weekday().to_monday_zero_offset() as usize]
            .0
            .iter()
            .map(|span| at(span.start)..at(span.end))
            .collect()
    }
}

impl TryFrom<String> for Spans {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let text = text.to_lowercase();
        let parts = text.split([',', ';']).map(str::trim).filter(|part| !["", "closed"].contains(part));
        let mut spans = parts.map(span).collect::<Result<Vec<_>, _>>()?;
        spans.sort_by_key(|span| span.start);
        match spans.windows(2).any(|pair| pair[0].end > pair[1].start) {
            true => Err("two of its spans overlap".to_owned()),
            false if spans.len() > MAX_SPANS => Err(format!("a day can have {MAX_SPANS} spans")),
            false => Ok(Self(spans)),
        }
    }
}

fn span(text: &str) -> Result<Range<i32>, String> {
    let ends = text.split_once(['-', '–', '—']).or(text.split_once(" to "));
    match ends.and_then(|(start, end)| minutes(start).zip(minutes(end))) {
        Some((start, 0)) if start < DAY => Ok(start..DAY),
        // "1-5pm" is not from one in the morning.
        Some(_) if text.matches('m').count() == 1 => {
            Err("write am or pm after both times, or neither".to_owned())
        }
        // In "9-12, 1-5" the second span is not at night.
        Some((start, end))
            if end <= DAY / 2
                && start < end
                && start < DAY / 4
                && !text.starts_with('0')
                && !text.contains('m') =>
        {
            Err(format!("{text} could be night or afternoon; write 13:00 or 1pm, and 01:00 for the night"))
        }
        Some((start, end)) if start < end => Ok(start..end),
        Some(_) => {
            Err(format!("{text} ends before it begins; write 17:00 or 5pm, and split a night at midnight"))
        }
        None => Err(format!("write `{}` as 09:00-17:00, with a comma between spans", one_line(text, 30))),
    }
}

/// Reads 9, 9:30, 09.30, 5pm or 24:00.
pub fn minutes(text: &str) -> Option<i32> {
    static CLOCK: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^([0-9]{1,2})(?:[:.]([0-5][0-9]))?\s*(am|pm)?$").expect("the pattern is valid")
    });
    let found = CLOCK.captures(text.trim())?;
    let (hour, minute): (i32, i32) =
        (found[1].parse().ok()?, found.get(2).map_or("0", |it| it.as_str()).parse().ok()?);
    let hour = match found.get(3).map(|half| half.as_str()) {
        None => hour,
        Some(half) => (1..=12).contains(&hour).then_some(hour % 12 + if half == "pm" { 12 } else { 0 })?,
    };
    Some(hour * 60 + minute).filter(|minutes| *minutes <= DAY)
}

pub fn clock(minutes: i32) -> String {
    format!("{:02}:{:02}", minutes / 60, minutes % 60)
}

impl From<Spans> for String {
    fn from(spans: Spans) -> Self {
        spans
            .0
            .iter()
            .map(|span| format!("{}-{}", clock(span.start), clock(span.end)))
            .collect::<Vec<_>>()
            .join(", ")
    }
}

impl Holiday {
    fn is_on(&self, day: Date) -> bool {
        (day.month(), day.day()) == (self.date.month(), self.date.day())
            && (self.is_yearly || day.year() == self.date.year())
    }
}

impl TryFrom<String> for Holiday {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let (text, is_yearly) = (text.trim(), text.trim().len() == "MM-DD".len());
        // A leap year, so that 02-29 is a date.
        let date =
            Date::strptime("%Y-%m-%d", if is_yearly { format!("2000-{text}") } else { text.to_owned() });
        let date = date.ok().filter(|date| date.year() >= 2000);
        date.map(|date| Self { date, is_yearly }).ok_or_else(|| {
            format!("write `{}` as 2027-12-25, or as 12-25 for every year", one_line(text, 30))
        })
    }
}

impl From<Holiday> for String {
    fn from(holiday: Holiday) -> Self {
        holiday.date.strftime(if holiday.is_yearly { "%m-%d" } else { "%Y-%m-%d" }).to_string()
    }
}
