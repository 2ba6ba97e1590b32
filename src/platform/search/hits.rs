//! Walking a query's hits in order, doing no more work than the caller reads.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use tantivy::columnar::Column;
use tantivy::query::{BooleanQuery, ConstScoreQuery, EnableScoring, Query as IndexQuery, Scorer, TermQuery};
use tantivy::schema::IndexRecordOption;
use tantivy::{DocSet, SegmentReader, TERMINATED, Term};

use super::Snapshot;
use super::query::{Clause, Query};
use super::schema::WORKSPACE;
use crate::platform::error::{Error, Result};
use crate::platform::id::WorkspaceId;
use crate::platform::words::words;

words! {
    #[derive(Default)]
    pub enum Order {
        #[default]
        Newest = "newest",
        Oldest = "oldest",
        Relevance = "relevance",
    }
}

/// Hits come in falling order, so the last one read is the cursor to the rest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Hit {
    pub rank: u64,
    pub id: i64,
}

/// One segment's hits, newest first.
struct Walk<'a> {
    segment: &'a SegmentReader,
    scorer: Box<dyn Scorer>,
    ids: Column<i64>,
    recency: Column<u64>,
}

impl Snapshot {
    pub fn hits<'a>(
        &'a self,
        workspace: WorkspaceId,
        query: &Query,
        order: Order,
    ) -> Result<Box<dyn Iterator<Item = Hit> + 'a>> {
        let mut walks =
            self.walks(workspace, &query.0, order == Order::Relevance).map_err(Error::internal)?;
        if order == Order::Newest {
            let mut heads: BinaryHeap<_> = walks
                .iter_mut()
                .enumerate()
                .filter_map(|(index, walk)| Some((walk.next(order)?, Reverse(index))))
                .collect();
            return Ok(Box::new(std::iter::from_fn(move || {
                let (hit, index) = heads.pop()?;
                heads.extend(walks[index.0].next(order).map(|next| (next, index)));
                Some(hit)
            })));
        }
        let mut all: BinaryHeap<_> =
            walks.into_iter().flat_map(|mut walk| std::iter::from_fn(move || walk.next(order))).collect();
        Ok(Box::new(std::iter::from_fn(move || all.pop())))
    }

    /// Loosens each word that the workspace has nowhere, and returns whether there was one.
    pub fn allow_for_typos(&self, workspace: WorkspaceId, query: &mut Query) -> Result<bool> {
        let mut has_loosened = false;
        for clause in &mut query.0 {
            let Some(loose) = clause.loosened() else { continue };
            let mut walks =
                self.walks(workspace, std::slice::from_ref(clause), false).map_err(Error::internal)?;
            if walks.iter_mut().all(|walk| walk.next(Order::Newest).is_none()) {
                (*clause, has_loosened) = (loose, true);
            }
        }
        Ok(has_loosened)
    }

    fn walks(
        &self,
        workspace: WorkspaceId,
        clauses: &[Clause],
        is_ranked: bool,
    ) -> tantivy::Result<Vec<Walk<'_>>> {
        if clauses.is_empty() {
            return Ok(Vec::new());
        }
        let ours = TermQuery::new(Term::from_field_i64(WORKSPACE, workspace.0), IndexRecordOption::Basic);
        let ours: Box<dyn IndexQuery> = Box::new(ConstScoreQuery::new(Box::new(ours), 0.0));
        let all = BooleanQuery::intersection(
            clauses.iter().map(|clause| clause.to_index_query(is_ranked)).chain([ours]).collect(),
        );
        let scoring = if is_ranked {
            EnableScoring::enabled_from_searcher
        } else {
            EnableScoring::disabled_from_searcher
        };
        let (weight, mut walks) = (all.weight(scoring(&self.searcher))?, Vec::new());
        for segment in self.searcher.segment_readers() {
            let (scorer, columns) = (weight.scorer(segment, 1.0)?, segment.fast_fields());
            if scorer.doc() != TERMINATED {
                walks.push(Walk {
                    segment,
                    scorer,
                    ids: columns.i64("id")?,
                    recency: columns.u64("recency")?,
                });
            }
        }
        Ok(walks)
    }
}

impl Walk<'_> {
    fn next(&mut self, order: Order) -> Option<Hit> {
        while self.scorer.doc() != TERMINATED && self.segment.is_deleted(self.scorer.doc()) {
            self.scorer.advance();
        }
        let doc = Some(self.scorer.doc()).filter(|doc| *doc != TERMINATED)?;
        let rank = match order {
            Order::Newest => self.recency.first(doc)?,
            Order::Oldest => !self.recency.first(doc)?,
            // A positive float's bits are in the order of its value.
            Order::Relevance => self.scorer.score().to_bits().into(),
        };
        self.scorer.advance();
        Some(Hit { rank, id: self.ids.first(doc)? })
    }
}
