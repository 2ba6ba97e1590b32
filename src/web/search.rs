//! The search page.

use askama::Template;
use serde::Deserialize;

use super::frame::Frame;
use super::inbox::list::Choices;
use super::page::{Page, Query, render_refusing};
use super::session::SignedIn;
use super::{State, display};
use crate::desk::conversations::list::StatusFilter;
use crate::desk::search::{self, Filters, MAX_QUERY_CHARS, Results, Search};
use crate::platform::error::{Error, Failure};
use crate::platform::store::Tx;
use crate::platform::text::one_line;

const PAGE_SIZE: usize = 25;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Question {
    q: String,
    status: Option<StatusFilter>,
    cursor: Option<String>,
}

#[derive(Template)]
#[template(path = "search.html")]
struct SearchPage<'a> {
    frame: Frame,
    query: &'a str,
    status: StatusFilter,
    here: String,
    results: Option<Results>,
    offered: Choices,
    error: Option<&'a Error>,
}

pub async fn show(site: State, SignedIn { actor, .. }: SignedIn, Query(question): Query<Question>) -> Page {
    let (query, status) =
        (&one_line(&question.q, MAX_QUERY_CHARS), question.status.unwrap_or(StatusFilter::All));
    let filters = Filters::with_status(status);
    let input = Search {
        query: Some(query.clone()),
        filters,
        cursor: question.cursor,
        limit: Some(PAGE_SIZE),
        ..Search::default()
    };
    let (results, failure) = match search::search(&site.platform, &actor, input).await {
        Ok(results) => (Some(results), None),
        Err(error) => (None, Some(Failure::from(error))),
    };
    let read = |tx: &Tx| Ok((Frame::read(tx, &actor, "")?, Choices::read(tx, &actor)?));
    let (frame, offered) = site.platform.store.read(read).await?;
    let here = format!(
        "/search?{}",
        serde_html_form::to_string([("q", &**query), ("status", status.as_str())]).unwrap_or_default()
    );
    let error = failure.as_ref().map(|failure| &failure.error);
    render_refusing(&SearchPage { frame, query, status, here, results, offered, error }, error)
}
