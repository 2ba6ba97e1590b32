//! Which tables the reports page has, and what goes into each.

use jiff::ToSpan;
use jiff::civil::Date;

use super::table::{Row, Table, Unit};
use crate::access::{Actor, members};
use crate::desk::channels;
use crate::desk::conversations::selection::{ANY_RATING, NOBODY, Selection, View};
use crate::desk::first_answers::Outcome;
use crate::desk::metrics::outcomes::{Ratings, Record};
use crate::desk::metrics::period::PeriodInput;
use crate::desk::metrics::review::{Breakdown, Figures, Review};
use crate::desk::ratings::SCORES;
use crate::desk::tags;
use crate::platform::clock::Day;
use crate::platform::error::Result;
use crate::platform::store::Tx;
use crate::platform::text::capitalized;
use crate::web::display;

const MAX_BARS: i64 = 62;
const MAX_TAGS: usize = 20;

/// A title, its unit, the view that holds its conversations, and how to read it off.
type Measure = (&'static str, Unit, View, fn(Figures) -> Option<f64>);

const MEASURES: [Measure; 6] = [
    ("New conversations", Unit::Conversations, View::All, |it| Some(it.begun as f64)),
    ("Resolved", Unit::Conversations, View::Resolved, |it| Some(it.resolved as f64)),
    ("First response", Unit::Seconds, View::All, |it| it.first_response_seconds()),
    ("Time to resolve", Unit::Seconds, View::Resolved, |it| it.resolution_seconds()),
    ("Rating", Unit::Rating, View::All, |it| it.ratings.average()),
    ("Quality score", Unit::Points, View::Resolved, |it| it.quality()),
];

pub struct Sections {
    pub first: Date,
    pub last: Date,
    pub before: (Date, Date),
    /// Each has one row.
    pub totals: Vec<Table>,
    pub over_time: Vec<Table>,
    pub breakdowns: Vec<Table>,
}

/// A period, and the one that it is compared with.
struct Pair {
    now: Review,
    before: Review,
}

impl Sections {
    pub fn read(tx: &Tx, actor: &Actor, input: &PeriodInput) -> Result<Self> {
        let period = input.resolve(tx, actor)?;
        let pair = Pair {
            before: Review::of(tx, actor, period.previous(&actor.workspace.zone()))?,
            now: Review::of(tx, actor, period)?,
        };
        let team = members::list(tx, actor.workspace.id)?.into_iter().map(|member| (member.id, member.name));
        let channels = channels::all(tx, actor)?
            .into_iter()
            .map(|channel| (channel.id, display::channel_name(&channel).to_owned()));
        let breakdowns = vec![
            pair.by(
                "By member",
                "Assignee",
                team.chain([(NOBODY, "Nobody".to_owned())]),
                |it| &it.members,
                |it, id| it.assignee = Some(id),
            ),
            pair.by("By channel", "Channel", channels, |it| &it.channels, |it, id| it.channel = Some(id)),
            pair.by_tag(tx, actor)?,
            pair.by_target(),
            pair.by_score(),
            pair.by_first_answer(),
        ];
        Ok(Self {
            first: pair.now.period.first.0,
            last: pair.now.period.last.0,
            before: (pair.before.period.first.0, pair.before.period.last.0),
            totals: MEASURES.iter().map(|measure| pair.total(measure)).collect(),
            over_time: MEASURES
                .iter()
                .map(|measure| pair.over_time(measure))
                .chain([pair.by_hour()])
                .collect(),
            breakdowns,
        })
    }

    pub fn tables(&self) -> impl Iterator<Item = &Table> {
        self.totals.iter().chain(&self.over_time).chain(&self.breakdowns)
    }
}

impl Pair {
    fn selection(&self, view: View) -> Selection {
        Selection {
            from: Some(self.now.period.first.0),
            to: Some(self.now.period.last.0),
            ..Selection::of(view)
        }
    }

    fn total(&self, (title, unit, view, read): &Measure) -> Table {
        let values = vec![read(self.now.total()), read(self.before.total())];
        Table::compared(
            title,
            "",
            *unit,
            vec![Row {
                label: "Total".to_owned(),
                selection: narrowed(self.selection(*view), *unit),
                values,
            }],
        )
    }

    fn over_time(&self, (title, unit, view, read): &Measure) -> Table {
        let days = self.now.period.days();
        let step = [1, 7].into_iter().find(|step| days <= step * MAX_BARS).unwrap_or(days / MAX_BARS + 1);
        let rows = (0..days).step_by(step as usize).map(|offset| {
            let span = |review: &Review| {
                let first = review.period.first.0.saturating_add(offset.days());
                (Day(first), Day(first.saturating_add((step - 1).days())).min(review.period.last))
            };
            let values =
                [&self.now, &self.before].map(|review| read(review.between(span(review).0, span(review).1)));
            let (Day(first), Day(last)) = span(&self.now);
            let selection = Selection { from: Some(first), to: Some(last), ..Selection::of(*view) };
            Row { label: first.to_string(), selection: narrowed(selection, *unit), values: values.into() }
        });
        Table::compared(title, if step == 1 { "Day" } else { "From" }, *unit, rows.collect())
    }

    fn by_hour(&self) -> Table {
        let rows = (0..24).map(|hour| Row {
            label: format!("{hour:02}:00"),
            selection: Selection { hour: Some(hour), ..self.selection(View::All) },
            values: [&self.now, &self.before]
                .map(|review| Some(review.hours.get(&hour).copied().unwrap_or(0) as f64))
                .into(),
        });
        Table::compared("Busiest hours", "Hour", Unit::Conversations, rows.collect())
    }

    fn by<K: Copy + Ord>(
        &self,
        title: &'static str,
        row_name: &'static str,
        names: impl Iterator<Item = (K, String)>,
        breakdown: fn(&Review) -> &Breakdown<K>,
        narrow: fn(&mut Selection, K),
    ) -> Table {
        let rows = names.map(|(key, label)| {
            let [now, before] = [&self.now, &self.before]
                .map(|review| breakdown(review).conversations.get(&key).copied().unwrap_or_default());
            let mut selection = self.selection(View::All);
            narrow(&mut selection, key);
            let values = vec![
                Some(now.total as f64),
                Some(before.total as f64),
                Some(now.resolved as f64),
                now.first_response_seconds(),
                breakdown(&self.now).ratings.get(&key).and_then(Ratings::average),
            ];
            Row { label, selection, values }
        });
        let mut table = Table::compared(title, row_name, Unit::Conversations, busiest_first(rows));
        table.columns.extend([
            ("Of those, resolved", Unit::Conversations),
            ("First response", Unit::Seconds),
            ("Rating", Unit::Rating),
        ]);
        table
    }

    fn by_target(&self) -> Table {
        let rows = self.now.targets.iter().map(|(target, Record { met, missed })| {
            let before = self.before.targets.get(target).map(|record| record.missed);
            let share = 100.0 * *met as f64 / (met + missed) as f64;
            Row {
                label: capitalized(&target.in_words()),
                selection: Selection { missed: Some(*target), ..self.selection(View::All) },
                values: vec![
                    Some(*missed as f64),
                    before.map(|count| count as f64),
                    Some(*met as f64),
                    Some(share),
                ],
            }
        });
        let mut table = Table::compared("Missed targets", "Target", Unit::Conversations, rows.collect());
        table.columns.extend([("Met", Unit::Conversations), ("Met, of 100", Unit::Points)]);
        table
    }

    fn by_score(&self) -> Table {
        let rows = (1..=SCORES.len()).rev().map(|score| Row {
            label: format!("{score} · {}", SCORES[score - 1]),
            selection: Selection { rating: Some(score as u8), ..self.selection(View::All) },
            values: [&self.now, &self.before]
                .map(|review| Some(review.total().ratings.0[score - 1] as f64))
                .into(),
        });
        Table::compared("Ratings", "Score", Unit::Conversations, unless_all_nought(rows))
    }

    fn by_first_answer(&self) -> Table {
        let rows = Outcome::ALL.iter().map(|outcome| Row {
            label: display::first_answer(outcome).to_owned(),
            selection: Selection { first_answer: Some(*outcome), ..self.selection(View::All) },
            values: [&self.now, &self.before]
                .map(|review| Some(review.first_answers.count(*outcome) as f64))
                .into(),
        });
        Table::compared("Automatic answers", "Outcome", Unit::Conversations, unless_all_nought(rows))
    }

    fn by_tag(&self, tx: &Tx, actor: &Actor) -> Result<Table> {
        let rows = tags::first(tx, actor, i64::MAX)?.into_iter().map(|tag| Row {
            selection: Selection { tag: Some(tag.id), ..self.selection(View::All) },
            values: [&self.now, &self.before]
                .map(|review| Some(review.tags.get(&tag.id).copied().unwrap_or(0) as f64))
                .into(),
            label: tag.name,
        });
        Ok(Table::compared(
            "By tag",
            "Tag",
            Unit::Conversations,
            busiest_first(rows).into_iter().take(MAX_TAGS).collect(),
        ))
    }
}

/// Behind an average rating stand the conversations that were rated.
fn narrowed(selection: Selection, unit: Unit) -> Selection {
    Selection { rating: (unit == Unit::Rating).then_some(ANY_RATING), ..selection }
}

fn has_any(row: &Row) -> bool {
    row.values[..2].iter().flatten().any(|count| *count > 0.0)
}

fn unless_all_nought(rows: impl Iterator<Item = Row>) -> Vec<Row> {
    Some(rows.collect::<Vec<_>>()).filter(|rows| rows.iter().any(has_any)).unwrap_or_default()
}

fn busiest_first(rows: impl Iterator<Item = Row>) -> Vec<Row> {
    let mut rows: Vec<_> = rows.filter(has_any).collect();
    rows.sort_by(|a, b| b.values[0].partial_cmp(&a.values[0]).unwrap_or(std::cmp::Ordering::Equal));
    rows
}
