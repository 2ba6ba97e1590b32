//! A reader's search of the help centre. It asks the knowledge base, and keeps what has a page here.

use jiff::SignedDuration;

use super::publications::{Library, Publication};
use crate::desk::knowledge::inquiry::{Inquiry, MAY_HELP};
use crate::desk::knowledge::search::MAX_QUERY_CHARS;
use crate::desk::knowledge::{Audience, gaps, published};
use crate::platform::allowance::Allowance;
use crate::platform::clock::days;
use crate::platform::error::Result;
use crate::platform::id::SourceId;
use crate::platform::search::words::fold;
use crate::platform::store::Tx;
use crate::platform::text::one_line;
use crate::platform::{Platform, markdown};

const MAX_RESULTS: usize = 10;
const MAX_CANDIDATES: usize = 50;
/// So that no stranger can bury the real gaps, and a reload does not count again.
const GAPS_OF_SOURCE: Allowance =
    Allowance { name: "source's gaps", most: 10, period: SignedDuration::from_hours(1) };
const SAME_SEARCH: Allowance = Allowance { name: "same search", most: 1, period: days(1) };

/// Each comes with the words of its best passage. `source` is the reader's network address, unless rate limits are off.
pub async fn search(
    platform: &Platform,
    library: &Library,
    query: &str,
    source: Option<&str>,
) -> Result<Vec<(Publication, String)>> {
    let query = &one_line(query, MAX_QUERY_CHARS);
    let inquiry = Inquiry::put(platform, &library.desk, query, Audience::Customers, None).await?;
    let found = platform.store.read(|tx| results(tx, library, &inquiry, &fold(query))).await?;
    let note = |tx: &Tx| match source {
        Some(source)
            if !(SAME_SEARCH.take(tx, format!("{source} {} {query}", library.root), 1)?
                && GAPS_OF_SOURCE.take(tx, source, 1)?) =>
        {
            Ok(())
        }
        _ => gaps::note(tx, &library.desk, query, &inquiry, None),
    };
    if found.is_empty() {
        platform.store.write(note).await?;
    }
    Ok(found)
}

fn results(
    tx: &Tx,
    library: &Library,
    inquiry: &Inquiry,
    folded_query: &str,
) -> Result<Vec<(Publication, String)>> {
    let mut found: Vec<(Publication, String)> = Vec::new();
    let related = inquiry.ranked.iter().filter(|ranked| ranked.is_related);
    let documents = related.filter_map(|ranked| {
        published::document_of(tx, SourceId(ranked.id)).map(|id| Some((ranked, id?))).transpose()
    });
    for candidate in documents.take(MAX_CANDIDATES) {
        let (ranked, id) = candidate?;
        if found.len() < MAX_RESULTS
            && found.iter().all(|(known, _)| known.id != id)
            && let Some(hit) = inquiry.hit(tx, ranked)?
            && (hit.confidence >= MAY_HELP
                || fold(&hit.source.name).contains(folded_query)
                || hit.passages.iter().any(|it| it.folded.contains(folded_query)))
        {
            found.extend(library.with_id(tx, id)?.map(|it| (it, markdown::to_words(&hit.excerpt(1)))));
        }
    }
    Ok(found)
}
