//! Getting the embedding model, and giving each passage its vector.

use std::time::{Duration, Instant};

use jiff::SignedDuration;
use serde::{Deserialize, Serialize};
use tokio::task::block_in_place;

use super::shelving;
use crate::platform::Platform;
use crate::platform::config::ai::EmbeddingModel;
use crate::platform::embedding::{Model, Pace};
use crate::platform::error::Result;
use crate::platform::id::SourceId;
use crate::platform::jobs::{Job, Lane};
use crate::platform::store::Tx;

const BATCH: i64 = 16;
/// Short, since stopping the server waits for the run under way.
const RUN_TIME: Duration = Duration::from_secs(2);
const RETRY_AFTER: SignedDuration = SignedDuration::from_mins(10);

#[derive(Serialize, Deserialize)]
pub struct Embed;

/// Also runs at each start, when the configuration may have changed.
#[derive(Serialize, Deserialize)]
pub struct ObtainModel;

impl Job for Embed {
    const KIND: &str = "embed";
    const LANE: Lane = Lane::Embedding;

    async fn run(self, platform: &Platform) -> anyhow::Result<()> {
        let (store, start) = (&platform.store, Instant::now());
        match platform.embedder.at_hand() {
            None => store.write(|tx| ObtainModel.schedule_once(tx, tx.now)).await?,
            Some(model) => {
                store.write(|tx| adopt(tx, &model)).await?;
                while embed_some(platform, &model).await? {
                    if start.elapsed() > RUN_TIME {
                        store.write(|tx| self.schedule(tx, tx.now)).await?;
                        break;
                    }
                }
            }
        }
        Ok(shelving::refresh_all(platform).await?)
    }
}

impl Job for ObtainModel {
    const KIND: &str = "obtain_embedding_model";
    const LANE: Lane = Lane::Embedding;

    async fn run(self, platform: &Platform) -> anyhow::Result<()> {
        let is_needed: bool = platform
            .store
            .read(|tx| tx.value("SELECT EXISTS (SELECT 1 FROM knowledge_passages)", []))
            .await?;
        let outcome = if is_needed { platform.embedder.obtain(&platform.configured).await } else { Ok(None) };
        let problem = outcome.as_ref().err().map(|error| format!("{error:#}"));
        let is_expected = problem.is_none() && platform.config.ai.embedding_model != EmbeddingModel::Off;
        let note = |tx: &Tx| {
            tx.execute("UPDATE embedding_model SET is_expected = ?, problem = ?", (is_expected, &problem))?;
            match outcome {
                Ok(Some(_)) => Embed.schedule(tx, tx.now),
                // A source may have been added since we looked.
                Ok(None)
                    if is_expected && tx.value("SELECT EXISTS (SELECT 1 FROM knowledge_passages)", [])? =>
                {
                    self.schedule(tx, tx.now)
                }
                Ok(None) => Ok(()),
                Err(error) => {
                    tracing::warn!(
                        "the knowledge base is searched by words alone until the embedding model can be had: {error:#}"
                    );
                    self.schedule(tx, tx.now + RETRY_AFTER)
                }
            }
        };
        platform.store.write(note).await?;
        Ok(shelving::refresh_all(platform).await?)
    }
}

/// Why there is no search by meaning, if that is not by choice.
pub fn problem(tx: &Tx) -> Result<Option<String>> {
    tx.value("SELECT problem FROM embedding_model", [])
}

pub(super) fn made_the_vectors(tx: &Tx, model: &Model) -> Result<bool> {
    tx.value("SELECT fingerprint IS ? FROM embedding_model", [model.fingerprint])
}

fn adopt(tx: &Tx, model: &Model) -> Result<()> {
    if !made_the_vectors(tx, model)? {
        tx.execute("UPDATE knowledge_passages SET vector = NULL WHERE vector IS NOT NULL", [])?;
        tx.execute("UPDATE knowledge_gaps SET vector = NULL", [])?;
        tx.execute("UPDATE knowledge_sources SET revision = revision + 1", [])?;
        tx.execute(
            "UPDATE embedding_model SET fingerprint = ?, is_expected = TRUE, problem = NULL",
            [model.fingerprint],
        )?;
    }
    Ok(())
}

/// Newest first, so that what someone has just written does not wait behind a site. Returns whether there were any.
async fn embed_some(platform: &Platform, model: &Model) -> anyhow::Result<bool> {
    let sql = "SELECT p.id, s.id, iif(is_question, text, name || char(10) || text) FROM knowledge_passages p JOIN knowledge_sources s ON s.id = source_id
               WHERE p.id IN (SELECT id FROM knowledge_passages INDEXED BY knowledge_passages_to_embed WHERE vector IS NULL ORDER BY id DESC LIMIT ?)";
    let batch: Vec<(i64, SourceId, String)> =
        platform.store.read(|tx| tx.all(sql, [BATCH], |row| row.try_into())).await?;
    let vectors = block_in_place(|| {
        batch.iter().map(|(.., text)| model.embed(text, Pace::Leisurely)).collect::<anyhow::Result<Vec<_>>>()
    })?;
    let keep = |tx: &Tx| {
        for ((passage, source, _), vector) in batch.iter().zip(vectors) {
            tx.execute("UPDATE knowledge_passages SET vector = ? WHERE id = ?", (vector, passage))?;
            let sql = "UPDATE knowledge_sources SET revision = revision + 1 WHERE id = ?1 AND NOT EXISTS
                       (SELECT 1 FROM knowledge_passages INDEXED BY knowledge_passages_to_embed WHERE source_id = ?1 AND vector IS NULL)";
            tx.execute(sql, [source])?;
        }
        Ok(!batch.is_empty())
    };
    Ok(platform.store.write(keep).await?)
}
