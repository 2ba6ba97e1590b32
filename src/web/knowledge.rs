//! The knowledge base's list of sources, and adding files to it.

pub mod asking;
pub mod gaps;
pub mod source;

use askama::Template;
use axum::extract::{RawQuery, Request};
use serde::Deserialize;
use serde_json::json;

use super::acting::{Acting, Posted};
use super::frame::Frame;
use super::page::{Page, Query, render_refusing};
use super::session::SignedIn;
use super::{Site, State, display};
use crate::access::Actor;
use crate::desk::knowledge::list::{self, Filter, KindFilter, SitePages, Sources};
use crate::desk::knowledge::{Audience, Status, embedding, sites};
use crate::desk::paging::PageNumber;
use crate::desk::uploads;
use crate::platform::error::{Error, Failure};
use crate::platform::id::{SiteId, UploadId};
use crate::platform::store::Tx;
use crate::transfer::faq;

const PATH: &str = "/knowledge";

#[derive(Template)]
#[template(path = "knowledge/sources.html")]
struct SourcesPage {
    frame: Frame,
    here: String,
    chosen: Chosen,
    found: Sources,
    /// All of them, or the one whose pages are listed.
    sites: Vec<sites::Site>,
    is_busy: bool,
    model_problem: Option<String>,
    /// What became of each uploaded file.
    outcomes: Vec<Result<String, Error>>,
    form: Posted,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct Chosen {
    kind: Option<KindFilter>,
    tag: Option<String>,
    site: Option<SiteId>,
    page: PageNumber,
}

#[derive(Deserialize)]
struct Files {
    #[serde(default)]
    new_upload_ids: Vec<UploadId>,
    audience: Option<Audience>,
}

pub async fn show(
    site: State,
    RawQuery(query): RawQuery,
    Query(chosen): Query<Chosen>,
    acting: Acting,
) -> Page {
    render(&site, &acting.actor, (chosen, query), acting.form, Vec::new()).await
}

pub async fn upload(site: State, SignedIn { actor, .. }: SignedIn, request: Request) -> Page {
    let (Files { new_upload_ids, audience }, serde::de::IgnoredAny) =
        super::uploads::form(&site, &actor, request).await?;
    let mut outcomes = Vec::new();
    for id in new_upload_ids {
        outcomes.push(take_file(&site, &actor, id, audience).await.map_err(|failure| failure.error));
    }
    render(&site, &actor, Default::default(), Posted::default(), outcomes).await
}

async fn take_file(
    site: &Site,
    actor: &Actor,
    id: UploadId,
    audience: Option<Audience>,
) -> Result<String, Failure> {
    let store = &site.platform.store;
    let upload = store.read(|tx| uploads::find(tx, actor, id)).await?.ok_or_else(Error::busy)?;
    let name = &upload.filename;
    if ![".csv", ".tsv"].iter().any(|ending| name.to_lowercase().ends_with(ending)) {
        return site
            .call(actor, "add_knowledge_file", json!({"upload_id": id, "audience": audience}))
            .await
            .map(|_| format!("{name} was added."));
    }
    let bytes = site.platform.files.read(store, upload.file).await?;
    store.write(|tx| uploads::discard(tx, id)).await?;
    let entries = tokio::task::block_in_place(|| faq::parse(&bytes)).map_err(|mut error| {
        error.message.insert_str(0, &format!("{name}: "));
        error
    })?;
    let entries = entries.into_iter().map(|entry| {
        let tags = Some(entry.tags).filter(|tags| !tags.is_empty());
        json!({"name": entry.question, "body": entry.answer, "questions": entry.phrasings, "audience": entry.audience.or(audience), "tags": tags})
    });
    let done =
        site.call(actor, "import_knowledge_entries", json!({"entries": entries.collect::<Vec<_>>()})).await?;
    Ok(format!(
        "{name}: {} added, {} updated, {} unchanged.",
        done["added"], done["updated"], done["unchanged"]
    ))
}

async fn render(
    site: &Site,
    actor: &Actor,
    (chosen, query): (Chosen, Option<String>),
    form: Posted,
    outcomes: Vec<Result<String, Error>>,
) -> Page {
    let read = |tx: &Tx| {
        let is_filtered = chosen.kind.is_some() || chosen.tag.is_some();
        let (pages, sites) = match chosen.site {
            Some(id) => (SitePages::Only(id), vec![sites::find(tx, actor, id)?]),
            None if is_filtered => (SitePages::All, Vec::new()),
            None => (SitePages::None, sites::list(tx, actor)?),
        };
        let filter = Filter { kind: chosen.kind, tag: chosen.tag.clone(), page: Some(chosen.page) };
        Ok(SourcesPage {
            frame: Frame::read(tx, actor, PATH)?,
            here: format!("{PATH}?{}", query.unwrap_or_default()),
            found: list::list(tx, actor, &filter, pages)?,
            is_busy: sites.iter().any(|site| site.status <= Status::Processing)
                || list::counts(tx, actor)?.processing > 0,
            model_problem: embedding::problem(tx)?,
            chosen,
            sites,
            outcomes,
            form,
        })
    };
    let page = site.platform.store.read(read).await?;
    render_refusing(
        &page,
        page.form.error.as_ref().or(page.outcomes.iter().find_map(|outcome| outcome.as_ref().err())),
    )
}

impl SourcesPage {
    fn at_page(&self, page: u32) -> String {
        format!("{}&page={page}", self.here.split("&page=").next().unwrap_or(PATH))
    }
}
