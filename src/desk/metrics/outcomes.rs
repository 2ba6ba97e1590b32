//! How conversations went: their ratings, their quality scores, their response targets, and what came of first answers.

use std::collections::BTreeMap;

use rusqlite::types::FromSql;
use schemars::JsonSchema;
use serde::Serialize;

use super::tallies::Tallies;
use crate::desk::first_answers::Outcome;
use crate::desk::targets::Target;
use crate::platform::error::Result;
use crate::platform::id::MemberId;

const RATINGS: &str = "figure > 'rated ' AND figure < 'rated!'";

/// How many of each score, from 1.
#[derive(Clone, Copy, Default)]
pub struct Ratings(pub [i64; 5]);

#[derive(Serialize, JsonSchema)]
pub struct Csat {
    /// From 1 to 5.
    average: f64,
    responses: i64,
}

/// Of the conversations begun in a period.
#[derive(Clone, Copy, Default, Serialize, JsonSchema)]
pub struct FirstAnswers {
    /// The customer said that it helped.
    pub confirmed: i64,
    /// They said nothing more, which is not the same.
    pub silence: i64,
    pub handed_over: i64,
}

/// How often a response target was kept.
#[derive(Clone, Copy, Default, Serialize, JsonSchema)]
pub struct Record {
    pub met: i64,
    pub missed: i64,
}

impl Ratings {
    pub fn average(&self) -> Option<f64> {
        let (points, count) = (
            self.0.iter().zip(1..).map(|(count, score)| count * score).sum::<i64>(),
            self.0.iter().sum::<i64>(),
        );
        (count > 0).then(|| (100.0 * points as f64 / count as f64).round() / 100.0)
    }

    pub fn csat(&self) -> Option<Csat> {
        self.average().map(|average| Csat { average, responses: self.0.iter().sum() })
    }

    pub fn and(self, other: Self) -> Self {
        Self(std::array::from_fn(|score| self.0[score] + other.0[score]))
    }
}

impl FirstAnswers {
    pub fn count(mut self, outcome: Outcome) -> i64 {
        *self.of(outcome)
    }

    fn of(&mut self, outcome: Outcome) -> &mut i64 {
        match outcome {
            Outcome::Confirmed => &mut self.confirmed,
            Outcome::Silence => &mut self.silence,
            Outcome::HandedOver => &mut self.handed_over,
        }
    }
}

impl Tallies<'_> {
    pub fn ratings(&self) -> Result<Ratings> {
        Ok(self.ratings_by::<i64>("0")?.remove(&0).unwrap_or_default())
    }

    /// By whom each conversation is assigned to now.
    pub fn ratings_by_member(&self) -> Result<BTreeMap<MemberId, Ratings>> {
        self.ratings_by("CAST(substr(figure, 9) AS INTEGER)")
    }

    /// Those given in the period.
    pub fn ratings_by<K: FromSql + Ord>(&self, key: &'static str) -> Result<BTreeMap<K, Ratings>> {
        let mut groups = BTreeMap::<K, Ratings>::new();
        for (key, figure, count) in self.figures(key, RATINGS)? {
            groups.entry(key).or_default().0[usize::from(figure.as_bytes()["rated ".len()] - b'1')] += count;
        }
        Ok(groups)
    }

    pub fn first_answers(&self) -> Result<FirstAnswers> {
        let mut counts = FirstAnswers::default();
        for (outcome, _, count) in
            self.figures("substr(figure, 14)", "figure > 'first answer ' AND figure < 'first answer!'")?
        {
            *counts.of(outcome) = count;
        }
        Ok(counts)
    }

    pub fn targets(&self) -> Result<BTreeMap<Target, Record>> {
        let (mut records, target) = (
            BTreeMap::<Target, Record>::new(),
            "replace(replace(substr(figure, 8), ' met', ''), ' missed', '')",
        );
        for (target, figure, count) in
            self.figures(target, "figure > 'target ' AND figure < 'target!' AND count <> 0")?
        {
            let record = records.entry(target).or_default();
            *if figure.ends_with(" met") { &mut record.met } else { &mut record.missed } = count;
        }
        Ok(records)
    }

    /// The mean, of the conversations resolved in the period.
    pub fn quality(&self) -> Result<Option<f64>> {
        let sums = self.figures::<i64>("0", "figure IN ('quality points', 'scored')")?;
        let sum =
            |name| sums.iter().find(|(_, figure, _)| figure == name).map_or(0.0, |(.., sum)| *sum as f64);
        Ok((sum("scored") > 0.0).then(|| (sum("quality points") / sum("scored")).round()))
    }
}
