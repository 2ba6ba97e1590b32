//! The knowledge base: sources of answers, cut into passages that can be found by their words and their meaning.

pub mod add;
pub mod answer;
pub mod content;
pub mod delete;
pub mod embedding;
pub(super) mod fetching;
pub mod gaps;
pub mod import;
pub mod inquiry;
pub mod list;
mod passages;
pub mod published;
pub mod scanning;
pub mod search;
mod shelving;
pub mod sites;
pub mod update;

use rusqlite::Row;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::access::Actor;
use crate::platform::clock::Time;
use crate::platform::error::{Code, Error, Result};
use crate::platform::events::{Event, EventKind};
use crate::platform::id::{SiteId, SourceId};
use crate::platform::store::{AsJson, Tx};
use crate::platform::words::words;

pub const MAX_NAME_CHARS: usize = 300;
pub const MAX_URL_CHARS: usize = 2048;
/// A source that has been read is still being processed while passages of it await the embedding model.
const STATUS: &str = "iif(status GLOB 'completed*' AND (SELECT is_expected FROM embedding_model) AND EXISTS
    (SELECT 1 FROM knowledge_passages INDEXED BY knowledge_passages_to_embed WHERE source_id = s.id AND vector IS NULL), 'processing', status)";

words! {
    pub enum SourceKind {
        Url = "url",
        File = "file",
        Manual = "manual",
        Faq = "faq",
        /// A page of the help centre.
        Document = "document",
    }
}

words! {
    /// Whom a source may be shown to. The team sees both, and is the stricter.
    pub enum Audience {
        Customers = "customers",
        Team = "team",
    }
}

words! {
    pub enum Status {
        Pending = "pending",
        Processing = "processing",
        Completed = "completed",
        /// Not all of it could be read.
        CompletedPartial = "completed_partial",
        Failed = "failed",
    }
}

/// Enough to cite a source.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct Citation {
    pub id: SourceId,
    pub name: String,
    #[serde(rename = "type")]
    pub kind: SourceKind,
    pub url: Option<String>,
    /// Never show or paraphrase a team source to a customer.
    pub audience: Audience,
}

#[derive(Serialize, JsonSchema)]
pub struct Source {
    #[serde(flatten)]
    pub cited: Citation,
    /// The same as url.
    source_url: Option<String>,
    pub status: Status,
    /// Why its latest scan failed. What earlier ones read is still used.
    pub error: Option<String>,
    pub chunks_count: i64,
    pub citations_count: i64,
    pub tags: Vec<String>,
    pub version: i64,
    pub site_id: Option<SiteId>,
    pub created_at: Time,
    pub updated_at: Time,
    pub last_scanned_at: Option<Time>,
    /// It takes its name from its content.
    #[serde(skip)]
    takes_title: bool,
}

#[derive(Deserialize, JsonSchema)]
pub struct OneSource {
    source_id: SourceId,
}

pub fn find(tx: &Tx, actor: &Actor, id: SourceId) -> Result<Source> {
    let found = tx.first(&select("workspace_id = ? AND id = ?"), (actor.workspace.id, id), from_row)?;
    found.ok_or_else(|| Error::not_found("Knowledge source", "Take an id from list_knowledge_sources."))
}

fn with_url(tx: &Tx, actor: &Actor, url: &str) -> Result<Option<Source>> {
    tx.first(&select("workspace_id = ? AND url = ?"), (actor.workspace.id, url), from_row)
}

fn select(rest: &str) -> String {
    format!(
        "SELECT id, name, kind, url, audience, {STATUS}, error, passages, citations, tags, version, site_id, created_at, updated_at,
           scanned_at, takes_title FROM knowledge_sources s WHERE {rest}"
    )
}

fn from_row(row: &Row) -> rusqlite::Result<Source> {
    let (
        id,
        name,
        kind,
        url,
        audience,
        status,
        error,
        chunks_count,
        citations_count,
        AsJson(tags),
        version,
        site_id,
    ) = row.try_into()?;
    Ok(Source {
        source_url: Option::clone(&url),
        cited: Citation { id, name, kind, url, audience },
        status,
        error,
        chunks_count,
        citations_count,
        tags,
        version,
        site_id,
        created_at: row.get(12)?,
        updated_at: row.get(13)?,
        last_scanned_at: row.get(14)?,
        takes_title: row.get(15)?,
    })
}

impl Source {
    fn require_not_published(&self) -> Result<()> {
        let refusal = || {
            Error::new(
                Code::Conflict,
                "This source is a page of the help centre.",
                "Change or unpublish its document instead.",
            )
        };
        (self.cited.kind != SourceKind::Document).then_some(()).ok_or_else(refusal)
    }

    fn event(&self, kind: EventKind) -> Event {
        Event::new(kind).after(self.state())
    }

    fn state(&self) -> serde_json::Value {
        json!({"id": self.cited.id, "name": self.cited.name, "audience": self.cited.audience, "version": self.version})
    }
}
