//! Everything that the reports page shows of one period.

use std::collections::BTreeMap;

use super::outcomes::{FirstAnswers, Ratings, Record};
use super::period::Period;
use super::tallies::{ConversationCounts, Tallies};
use crate::access::Actor;
use crate::desk::targets::Target;
use crate::platform::clock::Day;
use crate::platform::error::Result;
use crate::platform::id::{ChannelId, MemberId, TagId};
use crate::platform::store::Tx;

pub struct Review {
    pub period: Period,
    days: BTreeMap<Day, Figures>,
    /// Of the conversations begun in the period. Member 0 is nobody.
    pub members: Breakdown<MemberId>,
    pub channels: Breakdown<ChannelId>,
    pub first_answers: FirstAnswers,
    pub targets: BTreeMap<Target, Record>,
    pub tags: BTreeMap<TagId, i64>,
    pub hours: BTreeMap<u8, i64>,
}

pub struct Breakdown<K> {
    pub conversations: BTreeMap<K, ConversationCounts>,
    pub ratings: BTreeMap<K, Ratings>,
}

#[derive(Clone, Copy, Default)]
pub struct Figures {
    pub begun: i64,
    pub resolved: i64,
    answered: i64,
    response_millis: i64,
    resolution_seconds: i64,
    pub ratings: Ratings,
    scored: i64,
    quality_points: i64,
}

impl Review {
    pub fn of(tx: &Tx, actor: &Actor, period: Period) -> Result<Self> {
        let tallies = Tallies { tx, actor, period: &period };
        let mut days = BTreeMap::<Day, Figures>::new();
        for (day, ConversationCounts { total, answered, response_millis, .. }) in
            tallies.conversations_by("day")?
        {
            days.insert(day, Figures { begun: total, answered, response_millis, ..Figures::default() });
        }
        for (day, figure, sum) in tallies
            .figures("day", "figure IN ('resolved', 'seconds to resolve', 'scored', 'quality points')")?
        {
            let figures = days.entry(day).or_default();
            *match &*figure {
                "resolved" => &mut figures.resolved,
                "scored" => &mut figures.scored,
                "quality points" => &mut figures.quality_points,
                _ => &mut figures.resolution_seconds,
            } = sum;
        }
        for (day, ratings) in tallies.ratings_by("day")? {
            days.entry(day).or_default().ratings = ratings;
        }
        let tags =
            tallies.figures("CAST(substr(figure, 5) AS INTEGER)", "figure > 'tag ' AND figure < 'tag!'")?;
        Ok(Self {
            days,
            members: Breakdown {
                conversations: tallies.conversations_by("assignee_id")?,
                ratings: tallies.ratings_by_member()?,
            },
            channels: Breakdown {
                conversations: tallies.conversations_by("channel_id")?,
                ratings: tallies.ratings_by("channel_id")?,
            },
            first_answers: tallies.first_answers()?,
            targets: tallies.targets()?,
            tags: tags.into_iter().map(|(tag, _, count)| (tag, count)).collect(),
            hours: tallies.hours()?.into_iter().collect(),
            period,
        })
    }

    pub fn total(&self) -> Figures {
        self.between(self.period.first, self.period.last)
    }

    pub fn between(&self, first: Day, last: Day) -> Figures {
        self.days.range(first..=last.max(first)).fold(Figures::default(), |sum, (_, day)| Figures {
            begun: sum.begun + day.begun,
            resolved: sum.resolved + day.resolved,
            answered: sum.answered + day.answered,
            response_millis: sum.response_millis + day.response_millis,
            resolution_seconds: sum.resolution_seconds + day.resolution_seconds,
            ratings: sum.ratings.and(day.ratings),
            scored: sum.scored + day.scored,
            quality_points: sum.quality_points + day.quality_points,
        })
    }
}

impl Figures {
    /// The mean, of the conversations that began then.
    pub fn first_response_seconds(&self) -> Option<f64> {
        (self.answered > 0).then(|| self.response_millis as f64 / 1000.0 / self.answered as f64)
    }

    pub fn quality(&self) -> Option<f64> {
        (self.scored > 0).then(|| self.quality_points as f64 / self.scored as f64)
    }

    /// The mean, of the conversations that were resolved then.
    pub fn resolution_seconds(&self) -> Option<f64> {
        (self.resolved > 0).then(|| self.resolution_seconds as f64 / self.resolved as f64)
    }
}
