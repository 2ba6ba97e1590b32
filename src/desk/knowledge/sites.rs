//! A whole site or sitemap, each of whose pages becomes a source.

pub mod crawl;
mod reach;
mod visit;

use rusqlite::Row;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use self::crawl::Crawl;
use super::{Audience, MAX_URL_CHARS, Status, fetching};
use crate::access::Actor;
use crate::access::permissions::Role;
use crate::operation::{Call, Class, Nothing, Operation};
use crate::platform::clock::Time;
use crate::platform::error::{Code, Error, Result};
use crate::platform::events::{Event, EventKind};
use crate::platform::id::SiteId;
use crate::platform::store::Tx;

pub const USUAL_PAGES: i64 = 500;
pub const MAX_PAGES: i64 = 5000;
const MAX_SITES: usize = 20;

pub fn add_knowledge_site() -> Operation {
    Operation::with_call("add_knowledge_site", Class::Sensitive, add).for_people(Role::Agent).describe(
        "Reads the pages at and below an address, or those in a sitemap, now and each week. For a site that is already there, \
         it changes the audience or limit that you pass, and reads it again.",
    )
}

pub fn list_knowledge_sites() -> Operation {
    Operation::new("list_knowledge_sites", Class::Read, |tx, actor, _: Nothing| {
        Ok(Sites { sites: list(tx, actor)? })
    })
    .for_people(Role::Viewer)
    .describe("Lists the sites in the knowledge base, with how far their scan has got.")
}

pub fn delete_knowledge_site() -> Operation {
    let delete = |tx: &Tx, actor: &Actor, input: OneSite| {
        let site = find(tx, actor, input.site_id)?;
        tx.execute("DELETE FROM knowledge_sites WHERE id = ?", [site.id])?;
        Event::new(EventKind::KnowledgeDeleted)
            .before(json!({"id": site.id, "name": site.url}))
            .record(tx, actor)?;
        Ok(Saved { site })
    };
    Operation::new("delete_knowledge_site", Class::Sensitive, delete)
        .confirmed_after(|tx, actor, input: OneSite| Ok(Saved { site: find(tx, actor, input.site_id)? }))
        .describe("Deletes a site and all its pages. The first call returns a preview and a confirm_token.")
}

#[derive(Serialize, JsonSchema)]
pub struct Site {
    pub id: SiteId,
    pub url: String,
    pub audience: Audience,
    pub max_pages: i64,
    /// completed_partial: it has more pages than were taken.
    pub status: Status,
    pub error: Option<String>,
    pub last_scanned_at: Option<Time>,
    pub pages: i64,
    pub failed_pages: i64,
}

#[derive(Deserialize, JsonSchema)]
struct NewSite {
    #[schemars(length(min = 1, max = MAX_URL_CHARS))]
    url: String,
    /// Default: customers.
    audience: Option<Audience>,
    /// Default: 500.
    #[schemars(range(min = 1, max = MAX_PAGES))]
    max_pages: Option<i64>,
}

#[derive(Deserialize, JsonSchema)]
struct OneSite {
    site_id: SiteId,
}

#[derive(Serialize, JsonSchema)]
struct Saved {
    site: Site,
}

#[derive(Serialize, JsonSchema)]
struct Sites {
    sites: Vec<Site>,
}

fn add(call: &Call, input: NewSite) -> Result<Saved> {
    let Call { tx, actor, dispatcher } = *call;
    let (url, sites) =
        (fetching::address(&dispatcher.platform, "url", &input.url)?.to_string(), list(tx, actor)?);
    let known = sites.iter().find(|site| site.url == url);
    if known.is_none() && sites.len() >= MAX_SITES {
        return Err(Error::new(
            Code::Conflict,
            format!("A workspace can have {MAX_SITES} sites."),
            "Delete one first.",
        ));
    }
    let audience = input.audience.or(known.map(|site| site.audience)).unwrap_or(Audience::Customers);
    let max_pages = input.max_pages.or(known.map(|site| site.max_pages)).unwrap_or(USUAL_PAGES);
    let id = tx.value(
        "INSERT INTO knowledge_sites (workspace_id, url, audience, max_pages, status) VALUES (?1, ?2, ?3, ?4, ?5)
         ON CONFLICT DO UPDATE SET audience = ?3, max_pages = ?4, status = ?5, error = NULL RETURNING id",
        (actor.workspace.id, &url, audience, max_pages, Status::Pending),
    )?;
    // Otherwise a page that was given an audience of its own keeps it.
    if known.is_some_and(|site| site.audience != audience) {
        tx.execute(
            "UPDATE knowledge_sources SET audience = ?, revision = revision + 1 WHERE site_id = ?",
            (audience, id),
        )?;
    }
    Crawl::soon(tx, actor, id)?;
    let kind = if known.is_some() { EventKind::KnowledgeUpdated } else { EventKind::KnowledgeAdded };
    Event::new(kind).after(json!({"id": id, "name": url, "audience": audience})).record(tx, actor)?;
    Ok(Saved { site: find(tx, actor, id)? })
}

pub fn find(tx: &Tx, actor: &Actor, id: SiteId) -> Result<Site> {
    tx.first(&select("id = ?2"), (actor.workspace.id, id), from_row)?
        .ok_or_else(|| Error::not_found("Site", "Take an id from list_knowledge_sites."))
}

pub fn list(tx: &Tx, actor: &Actor) -> Result<Vec<Site>> {
    tx.all(&select("TRUE ORDER BY id DESC"), [actor.workspace.id], from_row)
}

fn select(rest: &str) -> String {
    format!(
        "SELECT id, url, audience, max_pages, status, error, scanned_at, (SELECT count(*) FROM knowledge_sources WHERE site_id = t.id),
           (SELECT count(*) FROM knowledge_sources WHERE site_id = t.id AND status = 'failed')
         FROM knowledge_sites t WHERE workspace_id = ?1 AND {rest}"
    )
}

fn from_row(row: &Row) -> rusqlite::Result<Site> {
    let (id, url, audience, max_pages, status, error, last_scanned_at, pages, failed_pages) =
        row.try_into()?;
    Ok(Site { id, url, audience, max_pages, status, error, last_scanned_at, pages, failed_pages })
}
