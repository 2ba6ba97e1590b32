use std::cmp::Reverse;
use std::collections::BTreeMap;

use jiff::ToSpan;
use schemars::JsonSchema;
use serde::Serialize;

use super::period::{Period, PeriodInput};
use super::tallies::Tallies;
use crate::access::Actor;
use crate::operation::{Operation, fit};
use crate::platform::clock::Day;
use crate::platform::error::Result;
use crate::platform::store::Tx;

const BUSIEST: usize = 5;
/// More days than fit into a result.
const MAX_DAYS: usize = 500;
const FRAME_BYTES: usize = 1_200;

pub fn get_trends() -> Operation {
    super::declare("get_trends", "/metrics/trends", get).describe(
        "Gives a period day by day: new and resolved conversations, messages and the average first response; and its \
         busiest days and hours, in the workspace's time zone.",
    )
}

#[derive(Serialize, JsonSchema)]
struct Trends {
    #[serde(flatten)]
    period: Period,
    days: Vec<DayFigures>,
    /// By new conversations.
    busiest_days: Vec<BusyDay>,
    busiest_hours: Vec<BusyHour>,
    #[serde(skip_serializing_if = "Option::is_none")]
    truncated: Option<&'static str>,
}

#[derive(Serialize, JsonSchema)]
struct DayFigures {
    date: Day,
    new: i64,
    /// Resolved that day, and not reopened since.
    resolved: i64,
    messages: i64,
    /// Of the conversations begun that day.
    first_response_seconds: Option<f64>,
}

#[derive(Serialize, JsonSchema)]
struct BusyDay {
    date: Day,
    weekday: String,
    conversations: i64,
}

#[derive(Serialize, JsonSchema)]
struct BusyHour {
    hour: u8,
    conversations: i64,
}

fn get(tx: &Tx, actor: &Actor, input: PeriodInput) -> Result<Trends> {
    let period = input.resolve(tx, actor)?;
    let tallies = Tallies { tx, actor, period: &period };
    let (begun, messages) = (tallies.conversations_by::<Day>("day")?, tallies.messages_by::<Day>("day")?);
    let resolved: BTreeMap<Day, _> = tallies
        .figures("day", "figure = 'resolved'")?
        .into_iter()
        .map(|(day, _, count)| (day, count))
        .collect();

    let newest_first =
        period.last.0.series(-1.day()).map(Day).take_while(|day| *day >= period.first).take(MAX_DAYS);
    let figures = newest_first.map(|date| {
        let begun = begun.get(&date).copied().unwrap_or_default();
        let (resolved, messages) =
            (resolved.get(&date).copied().unwrap_or(0), messages.get(&date).map_or(0, |counts| counts.total));
        DayFigures {
            date,
            new: begun.total,
            resolved,
            messages,
            first_response_seconds: begun.first_response_seconds(),
        }
    });
    let mut days: Vec<_> = figures.collect();
    fit::keep_first_rows(&mut days, FRAME_BYTES)?;
    days.reverse();
    let is_cut = days.first().is_some_and(|day| day.date > period.first);

    let busiest_hours = busiest(tallies.hours()?.into_iter());
    let busiest_days = busiest(begun.iter().map(|(day, counts)| (*day, counts.total)));
    Ok(Trends {
        days,
        busiest_days: busiest_days
            .map(|(date, conversations)| BusyDay {
                date,
                weekday: date.0.strftime("%A").to_string(),
                conversations,
            })
            .collect(),
        busiest_hours: busiest_hours.map(|(hour, conversations)| BusyHour { hour, conversations }).collect(),
        truncated: is_cut.then_some("Only the latest days fit. Ask for earlier ones with from and to."),
        period,
    })
}

/// Of equally busy ones, the earlier comes first.
fn busiest<K: Ord + Copy>(counts: impl Iterator<Item = (K, i64)>) -> impl Iterator<Item = (K, i64)> {
    let mut counts: Vec<_> = counts.filter(|(_, count)| *count > 0).collect();
    counts.sort_by_key(|(key, count)| (Reverse(*count), *key));
    counts.into_iter().take(BUSIEST)
}
