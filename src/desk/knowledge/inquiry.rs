//! One question put to the knowledge base: its sources in order, and the best passages of each.

use tokio::task::block_in_place;

use super::{Audience, Citation, SourceKind, embedding, shelving};
use crate::access::Actor;
use crate::platform::Platform;
use crate::platform::embedding::Vector;
use crate::platform::error::{Code, Error, Result};
use crate::platform::id::{PassageId, SourceId};
use crate::platform::retrieval::{Article, Ranked};
use crate::platform::search::words::fold;
use crate::platform::store::Tx;

/// From here on, the best source is right more often than not.
pub const ANSWERS: f32 = 0.5;
/// From here on, a source is worth a look.
pub const MAY_HELP: f32 = 0.2;
/// From here on, it is worth a customer's or an agent's time, who cannot tell at a glance that it is beside the point.
pub const WORTH_OFFERING: f32 = 0.35;
const PASSAGES_OF_AN_ANSWER: usize = 4;
const TELLING_STEMS: usize = 16;
const STEM_WEIGHT: f32 = 0.5;

pub struct Inquiry<'a> {
    actor: &'a Actor,
    reader: Audience,
    pub ranked: Vec<Ranked>,
    pub vector: Option<Vector>,
    /// The rarest of the question's stems, each with its share of their weight.
    stems: Vec<(String, f32)>,
}

pub struct Hit {
    pub source: Citation,
    pub confidence: f32,
    /// Best first, with the source's questions last.
    pub passages: Vec<Passage>,
}

pub struct Passage {
    pub id: PassageId,
    pub index: usize,
    pub is_question: bool,
    pub text: String,
    /// As `fold` gives it.
    pub folded: String,
    score: f32,
}

impl<'a> Inquiry<'a> {
    /// For a `reader` who is a customer, the team's sources do not exist.
    pub async fn put(
        platform: &Platform,
        actor: &'a Actor,
        text: &str,
        reader: Audience,
        only: Option<SourceId>,
    ) -> Result<Self> {
        let shelf = shelving::current(platform, actor.workspace.id).await?;
        let model = shelf
            .articles
            .values()
            .any(|article| article.meaning.is_some())
            .then(|| platform.embedder.at_hand())
            .flatten();
        let model = match model {
            Some(model) if platform.store.read(|tx| embedding::made_the_vectors(tx, &model)).await? => {
                Some(model)
            }
            _ => None,
        };
        let is_wanted = |id, article: &Article| {
            (article.is_public || reader == Audience::Team) && only.is_none_or(|only| only.0 == id)
        };
        let mut ranking =
            block_in_place(|| shelf.rank(text, model.as_deref(), is_wanted)).map_err(Error::internal)?;
        ranking.stems.sort_by(|a, b| b.1.total_cmp(&a.1));
        ranking.stems.truncate(TELLING_STEMS);
        Ok(Self { actor, reader, ranked: ranking.articles, vector: ranking.vector, stems: ranking.stems })
    }

    pub fn confidence(&self) -> f32 {
        self.ranked.first().map_or(0.0, |best| best.confidence)
    }

    /// Up to `most` related sources with at least this confidence.
    pub fn best(&self, tx: &Tx, most: usize, least: f32) -> Result<Vec<Hit>> {
        let helpful = self.ranked.iter().filter(|ranked| ranked.is_related && ranked.confidence >= least);
        helpful.filter_map(|ranked| self.hit(tx, ranked).transpose()).take(most).collect()
    }

    /// `None` if the source has been deleted, emptied or taken from this reader since the ranking.
    pub fn hit(&self, tx: &Tx, ranked: &Ranked) -> Result<Option<Hit>> {
        let source = match super::find(tx, self.actor, SourceId(ranked.id)) {
            Err(error) if error.code == Code::NotFound => return Ok(None),
            found => found?.cited,
        };
        let sql =
            "SELECT id, is_question, vector, text FROM knowledge_passages WHERE source_id = ? ORDER BY id";
        let rows = tx.all(sql, [source.id], |row| <(_, bool, Option<Vector>, String)>::try_from(row))?;
        let passage = |(index, (id, is_question, vector, text)): (usize, (_, _, Option<Vector>, String))| {
            let folded = fold(&text).into_owned();
            // The stem of "delivery" ends in an i that the word does not have.
            let held =
                self.stems.iter().filter(|(stem, _)| folded.contains(stem.strip_suffix('i').unwrap_or(stem)));
            let likeness =
                vector.zip(self.vector.as_ref()).map_or(0.0, |(own, question)| own.likeness(question));
            let score = likeness + STEM_WEIGHT * held.map(|(_, share)| share).sum::<f32>();
            Passage { id, index, is_question, text, folded, score }
        };
        let mut passages: Vec<_> = rows.into_iter().enumerate().map(passage).collect();
        passages.sort_by(|a, b| a.is_question.cmp(&b.is_question).then(b.score.total_cmp(&a.score)));
        // A question may be another customer's wording.
        let is_for_team = self.reader == Audience::Team;
        passages.retain(|passage| is_for_team || !passage.is_question);
        let has_content =
            passages.first().is_some_and(|best| !best.is_question || source.kind == SourceKind::Faq);
        let is_shown = has_content && (is_for_team || source.audience == Audience::Customers);
        Ok(is_shown.then_some(Hit { source, confidence: ranked.confidence, passages }))
    }
}

impl Hit {
    /// An FAQ entry's answer was written to be given whole.
    pub fn quotation(&self) -> String {
        self.excerpt(if self.source.kind == SourceKind::Faq { PASSAGES_OF_AN_ANSWER } else { 1 })
    }

    /// The best `most` passages, in the order in which they stand. An entry with nothing but questions gives its name.
    pub fn excerpt(&self, most: usize) -> String {
        let mut best: Vec<_> =
            self.passages.iter().filter(|passage| !passage.is_question).take(most).collect();
        best.sort_by_key(|passage| passage.index);
        let parts = best.iter().enumerate().map(|(place, passage)| match place.checked_sub(1) {
            None => passage.text.clone(),
            Some(before) if best[before].index + 1 == passage.index => format!("\n\n{}", passage.text),
            Some(_) => format!("\n\n…\n\n{}", passage.text),
        });
        if best.is_empty() { self.source.name.clone() } else { parts.collect() }
    }
}
