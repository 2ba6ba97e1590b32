use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::inquiry::{Hit, Inquiry, Passage};
use super::{Audience, Citation};
use crate::access::Actor;
use crate::access::permissions::{Scope, Tier};
use crate::operation::{Operation, fit};
use crate::platform::Platform;
use crate::platform::error::{Error, Result};
use crate::platform::id::{PassageId, SourceId};
use crate::platform::search::words::fold;
use crate::platform::store::Tx;
use crate::platform::text::one_line;

pub const MAX_QUERY_CHARS: usize = 10_000;
const USUAL_LIMIT: usize = 10;
const MAX_LIMIT: usize = 50;
/// What a full result takes at most, besides its long texts.
const OTHER_BYTES: usize = 13_000;

pub fn search_knowledge() -> Operation {
    Operation::waiting("search_knowledge", |platform, actor, input| Box::pin(search(platform, actor, input)))
        .tool(Scope::KnowledgeRead, Tier::Read)
        .get("/knowledge/search")
        .describe(
            "Finds knowledge base passages by words and meaning, best first: each source's best one, and any that holds the query \
             literally. Pass a customer's whole question as it is. A query wholly in \"quotes\" finds only literal matches. \
             A confidence under 0.5 is no answer, only the nearest thing.",
        )
}

#[derive(Default, Deserialize, JsonSchema)]
pub struct Search {
    #[schemars(length(min = 1, max = MAX_QUERY_CHARS))]
    pub query: String,
    /// Default: 10.
    #[schemars(range(min = 1, max = MAX_LIMIT))]
    pub limit: Option<usize>,
    /// Ranks all the passages of this one source.
    pub source_id: Option<SourceId>,
    /// With customers, only what they may be told. Default: team, which is everything.
    pub audience: Option<Audience>,
}

#[derive(Serialize, JsonSchema)]
pub struct Results {
    query: String,
    results_count: usize,
    pub results: Vec<Found>,
    #[serde(skip_serializing_if = "Option::is_none")]
    truncated: Option<&'static str>,
}

#[derive(Serialize, JsonSchema)]
pub struct Found {
    chunk_id: PassageId,
    chunk_index: usize,
    pub content_preview: String,
    /// From 0 to 1, for the source as a whole.
    pub confidence: f64,
    is_literal_match: bool,
    pub source: Citation,
}

pub async fn search(platform: &Platform, actor: &Actor, input: Search) -> Result<Results> {
    let typed = input.query.trim();
    let quoted = typed
        .strip_prefix(['"', '“', '„'])
        .and_then(|rest| rest.strip_suffix(['"', '”', '“']))
        .filter(|it| !it.contains('"'));
    let text = quoted.unwrap_or(typed);
    if text.trim().is_empty() {
        return Err(Error::invalid("query", "Give some words to search for."));
    }
    let inquiry =
        Inquiry::put(platform, actor, text, input.audience.unwrap_or(Audience::Team), input.source_id)
            .await?;
    let wanted = Wanted {
        literal: one_line(&fold(text), usize::MAX),
        limit: input.limit.unwrap_or(USUAL_LIMIT),
        ranked_per_source: if quoted.is_some() {
            0
        } else if input.source_id.is_some() {
            usize::MAX
        } else {
            1
        },
    };
    let read = |tx: &Tx| {
        input
            .source_id
            .map(|id| super::find(tx, actor, id))
            .transpose()
            .and_then(|_| wanted.gather(tx, &inquiry))
    };
    let (mut results, mut query) = (platform.store.read(read).await?, input.query);
    let texts = results
        .iter_mut()
        .flat_map(|it| [&mut it.content_preview, &mut it.source.name].into_iter().chain(&mut it.source.url));
    let truncated = fit::shorten_texts(texts.chain([&mut query]), OTHER_BYTES).then_some(fit::SHORTENED);
    Ok(Results { query, results_count: results.len(), results, truncated })
}

struct Wanted {
    literal: String,
    limit: usize,
    ranked_per_source: usize,
}

impl Wanted {
    /// The first test is the cheap one.
    fn is_held_by(&self, text: &str) -> bool {
        self.literal.split(' ').all(|word| text.contains(word))
            && one_line(text, usize::MAX).contains(&self.literal)
    }

    /// If the literal matches all fit, they are all there. If not, they take at least half the places.
    fn gather(&self, tx: &Tx, inquiry: &Inquiry) -> Result<Vec<Found>> {
        let (mut found, mut literal_count, mut ranked_count) = (Vec::new(), 0, 0);
        for ranked in &inquiry.ranked {
            let is_ranked = ranked.is_related && self.ranked_per_source > 0 && ranked_count < self.limit;
            let seeks_literal = ranked.may_hold_it && literal_count <= self.limit;
            let Some(hit) =
                (is_ranked || seeks_literal).then(|| inquiry.hit(tx, ranked)).transpose()?.flatten()
            else {
                continue;
            };
            for (place, passage) in hit.passages.iter().enumerate() {
                let is_literal = ranked.may_hold_it && self.is_held_by(&passage.folded);
                let is_ranked = is_ranked && place < self.ranked_per_source && ranked_count < self.limit;
                if is_ranked || (is_literal && literal_count <= self.limit) {
                    found.push((is_ranked, Found::of(&hit, passage, is_literal)));
                    (literal_count, ranked_count) =
                        (literal_count + usize::from(is_literal), ranked_count + usize::from(is_ranked));
                }
            }
        }
        let mut reserved = if literal_count <= self.limit { literal_count } else { self.limit.div_ceil(2) };
        let mut free = self.limit - reserved;
        found.retain(|(is_ranked, it)| {
            let places = if it.is_literal_match && reserved > 0 {
                &mut reserved
            } else if *is_ranked || ranked_count < self.limit {
                &mut free
            } else {
                return false;
            };
            places.checked_sub(1).map(|left| *places = left).is_some()
        });
        Ok(found.into_iter().map(|(_, it)| it).collect())
    }
}

impl Found {
    fn of(hit: &Hit, passage: &Passage, is_literal_match: bool) -> Self {
        Self {
            chunk_id: passage.id,
            chunk_index: passage.index,
            content_preview: passage.text.clone(),
            confidence: rounded(hit.confidence),
            is_literal_match,
            source: hit.source.clone(),
        }
    }
}

/// Down, so that nothing under the threshold shows as on it.
pub(super) fn rounded(confidence: f32) -> f64 {
    (f64::from(confidence) * 100.0).floor() / 100.0
}
