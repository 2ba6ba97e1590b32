//! How near each article's meaning is to a question's.

use crate::platform::embedding::Vector;

const VOTERS: usize = 64;
const RIDGE: f32 = 0.5;
const VOTE_WEIGHT: f32 = 0.25;

pub struct Meaning {
    passages: Vec<Vector>,
    centre: Vector,
}

impl Meaning {
    pub fn of(passages: Vec<Vector>) -> Self {
        Self { centre: Vector::mean(passages.iter().map(Vector::parts)), passages }
    }
}

/// For each article: the mean of its best passage's likeness and its centre's, and its share of the vote.
pub fn scores<'a>(question: &Vector, articles: &[Option<&'a Meaning>]) -> Vec<Option<f32>> {
    let mut passages = Vec::new();
    let score = |(place, article): (usize, &Option<&'a Meaning>)| {
        let (Meaning { passages: own, centre }, start) = ((*article)?, passages.len());
        passages.extend(own.iter().map(|passage| (passage.likeness(question), passage, place)));
        let best = passages[start..].iter().fold(-1.0, |best, (likeness, ..)| likeness.max(best));
        Some((best + centre.likeness(question)) / 2.0)
    };
    let mut scores: Vec<_> = articles.iter().enumerate().map(score).collect();
    if passages.len() > VOTERS {
        passages.select_nth_unstable_by(VOTERS, |a, b| b.0.total_cmp(&a.0));
        passages.truncate(VOTERS);
    }
    for ((.., place), weight) in passages.iter().zip(vote(&passages)) {
        scores[*place] = scores[*place].map(|score| score + VOTE_WEIGHT * weight);
    }
    scores
}

/// The weights with which the nearest passages add up to the question, by ridge regression. What all of them share
/// then counts for little, and what tells them apart for much.
fn vote(nearest: &[(f32, &Vector, usize)]) -> Vec<f32> {
    let equation = |(index, (likeness, passage, _)): (usize, &(f32, &Vector, usize))| {
        let mut row: Vec<_> =
            nearest.iter().map(|(_, other, _)| passage.likeness(other)).chain([*likeness]).collect();
        row[index] += RIDGE;
        row
    };
    let mut rows: Vec<_> = nearest.iter().enumerate().map(equation).collect();
    // Gauss-Jordan elimination. The matrix is positive definite, so no pivot is zero.
    for index in 0..rows.len() {
        let pivot: Vec<_> = rows[index].iter().map(|cell| cell / rows[index][index]).collect();
        for row in &mut rows {
            let factor = row[index];
            row.iter_mut().zip(&pivot).for_each(|(cell, above)| *cell -= factor * above);
        }
        rows[index] = pivot;
    }
    rows.iter().map(|row| row[nearest.len()]).collect()
}
