//! Words and meaning as one confidence. The constants were fitted to the usual model, as `docs/knowledge.md` tells.

use super::{Article, Shelf, meaning};
use crate::platform::embedding::{Model, Pace, Vector};
use crate::platform::search::words::words;

const WORDING_WEIGHT: f32 = 0.75;
/// A longer question is spread thinner over any article, and is given credit for that up to this many words.
const LONG_QUESTION_WORDS: usize = 64;

pub struct Ranking {
    /// Best first.
    pub articles: Vec<Ranked>,
    pub vector: Option<Vector>,
    /// The question's stems that some article has, each with its share of their weight.
    pub stems: Vec<(String, f32)>,
}

#[derive(Clone, Copy)]
pub struct Ranked {
    pub id: i64,
    /// From 0 to 1. It is an answer from 0.5 on.
    pub confidence: f32,
    /// It has enough in common with the question to be shown to someone who searches.
    pub is_related: bool,
    /// If false, it is certain not to hold the question literally.
    pub may_hold_it: bool,
}

impl Shelf {
    /// Without a `model`, it goes by words alone.
    pub fn rank(
        &self,
        question: &str,
        model: Option<&Model>,
        is_wanted: impl Fn(i64, &Article) -> bool,
    ) -> anyhow::Result<Ranking> {
        let (vector, matches) = std::thread::scope(|scope| {
            let embedding = model.map(|model| scope.spawn(|| model.embed(question, Pace::Prompt)));
            let matches = self.words.matches(question);
            (
                embedding
                    .map(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))),
                matches,
            )
        });
        let (vector, matches) = (vector.transpose()?, matches?);
        let wanted: Vec<_> =
            self.articles.iter().enumerate().filter(|(_, (id, article))| is_wanted(**id, article)).collect();
        let meanings: Vec<_> = wanted.iter().map(|(_, (_, article))| article.meaning.as_ref()).collect();
        let nearness = vector
            .as_ref()
            .map_or_else(|| vec![None; wanted.len()], |vector| meaning::scores(vector, &meanings));
        let length = (words(question).take(LONG_QUESTION_WORDS).count().max(1) as f32).ln();
        let ranked = wanted.into_iter().zip(nearness).map(|((place, (id, _)), nearness)| {
            let share = matches.shares[place];
            let odds = match nearness {
                Some(nearness) => 5.0 * (nearness + WORDING_WEIGHT * share + 0.1 * length - 1.0),
                None => 10.0 * (share + 0.05 * length - 0.31),
            };
            let is_related = share > 0.04 || nearness.is_some_and(|nearness| nearness > 0.2);
            Ranked {
                id: *id,
                confidence: 1.0 / (1.0 + (-odds).exp()),
                is_related,
                may_hold_it: matches.may_hold_it[place],
            }
        });
        let mut articles: Vec<_> = ranked.filter(|it| it.is_related || it.may_hold_it).collect();
        articles.sort_by(|a, b| b.confidence.total_cmp(&a.confidence));
        Ok(Ranking { articles, vector, stems: matches.stems })
    }
}
