//! Listing sources, and reading one.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::content::{self, Content, Version};
use super::scanning::{self, Scan};
use super::{STATUS, Source, SourceKind, Status};
use crate::access::Actor;
use crate::access::permissions::{Scope, Tier};
use crate::desk::paging::{PageNumber, Paging};
use crate::operation::{Class, Operation, fit};
use crate::platform::error::Result;
use crate::platform::id::{SiteId, SourceId};
use crate::platform::store::Tx;
use crate::platform::text::{filled, json_prefix};
use crate::platform::words::words;

/// What a result's fields take at most, besides its long texts.
const OTHER_BYTES_IN_LIST: usize = 24_000;
const MAX_BODY_BYTES: usize = 18_000;
const OTHER_BYTES_BESIDE_QUESTIONS: usize = MAX_BODY_BYTES + 15_000;

pub fn list_knowledge_sources() -> Operation {
    Operation::new("list_knowledge_sources", Class::Read, list_to_fit)
        .tool(Scope::KnowledgeRead, Tier::Read)
        .get("/knowledge/sources")
        .describe("Lists the knowledge base's web pages, files, texts and FAQ entries with their status, newest first, 50 to a page.")
}

pub fn get_knowledge_source() -> Operation {
    Operation::new("get_knowledge_source", Class::Read, get).tool(Scope::KnowledgeRead, Tier::Read).get("/knowledge/sources/{source_id}").describe(
        "Reads one knowledge source: its status and error, text and questions, versions and scans. It is fully searchable once it is completed.",
    )
}

words! {
    pub enum KindFilter {
        Url = "url",
        File = "file",
        Manual = "manual",
        Faq = "faq",
        Document = "document",
        All = "all",
    }
}

#[derive(Default, Deserialize, JsonSchema)]
pub struct Filter {
    #[serde(rename = "type")]
    pub kind: Option<KindFilter>,
    #[schemars(length(max = 100))]
    pub tag: Option<String>,
    pub page: Option<PageNumber>,
}

#[derive(Serialize, JsonSchema)]
pub struct Sources {
    pub sources: Vec<Source>,
    pub total: i64,
    #[serde(flatten)]
    pub paging: Paging,
    #[serde(skip_serializing_if = "Option::is_none")]
    truncated: Option<&'static str>,
}

/// Which of the sites' pages a list has.
pub enum SitePages {
    All,
    None,
    Only(SiteId),
}

#[derive(Deserialize, JsonSchema)]
struct Reading {
    source_id: SourceId,
    /// From next_offset, to read on in a long text.
    offset: Option<usize>,
}

#[derive(Serialize, JsonSchema)]
struct One {
    source: Detailed,
}

#[derive(Serialize, JsonSchema)]
struct Detailed {
    #[serde(flatten)]
    source: Source,
    questions: Vec<String>,
    body: String,
    /// If set, body is only a part. Pass it as offset for the next.
    next_offset: Option<usize>,
    versions: Vec<Version>,
    scans: Vec<Scan>,
    #[serde(skip_serializing_if = "Option::is_none")]
    truncated: Option<&'static str>,
}

#[derive(Default, Serialize, JsonSchema)]
pub struct Counts {
    pub total: i64,
    completed: i64,
    /// Or pending.
    pub processing: i64,
    failed: i64,
}

pub fn list(tx: &Tx, actor: &Actor, filter: &Filter, pages: SitePages) -> Result<Sources> {
    let conditions = "workspace_id = ?1 AND coalesce(kind = ?2, TRUE) AND (?3 IS NULL OR ?3 IN (SELECT value FROM json_each(tags))) AND (?4 OR site_id IS ?5)";
    let kind = filter.kind.and_then(|kind| kind.as_str().parse::<SourceKind>().ok());
    let (workspace, tag) = (actor.workspace.id, filled(filter.tag.as_deref()).map(str::to_lowercase));
    let (has_all, site) =
        (matches!(pages, SitePages::All), if let SitePages::Only(site) = pages { Some(site) } else { None });
    let sql = super::select(&format!("{conditions} ORDER BY id DESC LIMIT ?6 OFFSET ?7"));
    let read =
        |limit, offset| tx.all(&sql, (workspace, kind, &tag, has_all, site, limit, offset), super::from_row);
    let (sources, paging) = filter.page.unwrap_or_default().read(read)?;
    let total = tx.value(
        &format!("SELECT count(*) FROM knowledge_sources WHERE {conditions}"),
        (workspace, kind, &tag, has_all, site),
    )?;
    Ok(Sources { sources, total, paging, truncated: None })
}

fn list_to_fit(tx: &Tx, actor: &Actor, filter: Filter) -> Result<Sources> {
    let mut found = list(tx, actor, &filter, SitePages::All)?;
    let texts = found.sources.iter_mut().flat_map(|Source { cited, source_url, error, tags, .. }| {
        [&mut cited.url, source_url, error].into_iter().flatten().chain([&mut cited.name]).chain(tags)
    });
    found.truncated = fit::shorten_texts(texts, OTHER_BYTES_IN_LIST).then_some(fit::SHORTENED);
    Ok(found)
}

fn get(tx: &Tx, actor: &Actor, input: Reading) -> Result<One> {
    let source = super::find(tx, actor, input.source_id)?;
    let Content { mut questions, body, .. } = Content::of(tx, &source)?;
    let start = body.floor_char_boundary(input.offset.unwrap_or(0));
    let part = json_prefix(&body[start..], MAX_BODY_BYTES);
    let is_shortened = fit::shorten_texts(questions.iter_mut(), OTHER_BYTES_BESIDE_QUESTIONS);
    let source = Detailed {
        source,
        questions,
        body: part.to_owned(),
        next_offset: Some(start + part.len()).filter(|end| *end < body.len()),
        versions: content::versions(tx, input.source_id)?,
        scans: scanning::history(tx, input.source_id)?,
        truncated: is_shortened
            .then_some("The longest questions were cut to fit, so do not pass them back as they are."),
    };
    Ok(One { source })
}

pub fn counts(tx: &Tx, actor: &Actor) -> Result<Counts> {
    let sql = format!("SELECT {STATUS}, count(*) FROM knowledge_sources s WHERE workspace_id = ? GROUP BY 1");
    let mut counts = Counts::default();
    for (status, count) in tx.all(&sql, [actor.workspace.id], |row| <(Status, i64)>::try_from(row))? {
        counts.total += count;
        *match status {
            Status::Pending | Status::Processing => &mut counts.processing,
            Status::Completed | Status::CompletedPartial => &mut counts.completed,
            Status::Failed => &mut counts.failed,
        } += count;
    }
    Ok(counts)
}

pub fn is_empty(tx: &Tx, actor: &Actor) -> Result<bool> {
    tx.value(
        "SELECT NOT EXISTS (SELECT 1 FROM knowledge_totals WHERE workspace_id = ? AND passages > 0)",
        [actor.workspace.id],
    )
}

pub fn has_any_for_customers(tx: &Tx, actor: &Actor) -> Result<bool> {
    let sql =
        "SELECT EXISTS (SELECT 1 FROM knowledge_sources s WHERE workspace_id = ? AND audience = 'customers'
                 AND EXISTS (SELECT 1 FROM knowledge_passages WHERE source_id = s.id))";
    tx.value(sql, [actor.workspace.id])
}
