//! One source, and the form for a new one.

use askama::Template;
use axum::extract::Path;
use axum::response::{IntoResponse, Redirect};
use serde::Deserialize;

use super::PATH;
use crate::desk::knowledge::content::{self, Content, Version};
use crate::desk::knowledge::scanning::{self, Scan};
use crate::desk::knowledge::{self, Audience, Source, SourceKind, Status, add, gaps};
use crate::platform::error::Error;
use crate::platform::id::{GapId, SourceId};
use crate::platform::markdown;
use crate::platform::secret::random_hex;
use crate::platform::store::Tx;
use crate::web::acting::{Acting, Posted};
use crate::web::frame::Frame;
use crate::web::page::{Page, Query, render_refusing};
use crate::web::{State, display};

const MAX_SHOWN_BYTES: usize = 100_000;

#[derive(Template)]
#[template(path = "knowledge/source.html")]
struct SourcePage {
    frame: Frame,
    source: Source,
    content: Content,
    /// The number of the version on show, if it is not the newest.
    earlier: Option<i64>,
    versions: Vec<Version>,
    scans: Vec<Scan>,
    form: Posted,
}

#[derive(Template)]
#[template(path = "knowledge/new.html")]
struct NewPage {
    frame: Frame,
    content: Content,
    key: String,
    form: Posted,
}

#[derive(Deserialize)]
pub struct Focus {
    version: Option<i64>,
}

#[derive(Deserialize)]
pub struct Start {
    gap: Option<GapId>,
    question: Option<String>,
}

pub async fn show(
    site: State,
    Path(id): Path<SourceId>,
    Query(focus): Query<Focus>,
    Acting { actor, form, .. }: Acting,
) -> Page {
    let read = |tx: &Tx| {
        let source = knowledge::find(tx, &actor, id)?;
        let earlier = focus.version.filter(|version| *version != source.version);
        let content = match earlier {
            Some(version) => Content::in_version(tx, id, version)?
                .ok_or_else(|| Error::not_found("Version", "Only the latest are kept."))?,
            None => Content::of(tx, &source)?,
        };
        let (versions, scans) = (content::versions(tx, id)?, scanning::history(tx, id)?);
        Ok(SourcePage {
            frame: Frame::read(tx, &actor, PATH)?,
            source,
            content,
            earlier,
            versions,
            scans,
            form,
        })
    };
    let page = site.platform.store.read(read).await?;
    render_refusing(&page, page.form.error.as_ref())
}

pub async fn new(site: State, Query(start): Query<Start>, Acting { actor, form, .. }: Acting) -> Page {
    add::add_knowledge_text().permit(&actor)?;
    if let Some(id) = form.shows("/source/id") {
        return Ok(Redirect::to(&format!("{PATH}/{id}#saved")).into_response());
    }
    let read = |tx: &Tx| {
        let gap = start.gap.map(|id| gaps::find(tx, &actor, id)).transpose()?;
        let questions =
            gap.map_or_else(|| start.question.into_iter().collect(), |gap| gap.text.wordings.clone());
        let content =
            Content { name: questions.first().cloned().unwrap_or_default(), questions, body: String::new() };
        Ok(NewPage { frame: Frame::read(tx, &actor, PATH)?, content, key: random_hex::<16>(), form })
    };
    let page = site.platform.store.read(read).await?;
    render_refusing(&page, page.form.error.as_ref())
}

impl SourcePage {
    fn is_written(&self) -> bool {
        matches!(self.source.cited.kind, SourceKind::Manual | SourceKind::Faq)
    }

    fn shown_body(&self) -> &str {
        &self.content.body[..self.content.body.floor_char_boundary(MAX_SHOWN_BYTES)]
    }
}
