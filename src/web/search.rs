//! The search page.

use askama::Template;
use serde::Deserialize;

use super::frame::Frame;
use super::inbox::View;
use super::page::{Page, Query, render_refusing};
use super::session::SignedIn;
use super::{State, display};
use crate::desk::search::{self, MAX_QUERY_CHARS, Results, Search};
use crate::platform::error::{Error, Failure};
use crate::platform::text::one_line;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Question {
    q: String,
    cursor: Option<String>,
}

#[derive(Template)]
#[template(path = "search.html")]
struct SearchPage<'a> {
    frame: Frame,
    query: &'a str,
    results: Option<Results>,
    error: Option<&'a Error>,
}

pub async fn show(site: State, SignedIn { actor, .. }: SignedIn, Query(question): Query<Question>) -> Page {
    let query = &one_line(&question.q, MAX_QUERY_CHARS);
    let input = Search { query: Some(query.clone()), cursor: question.cursor, ..Search::default() };
    let (results, failure) = match search::search(&site.platform, &actor, input).await {
        Ok(results) => (Some(results), None),
        Err(error) => (None, Some(Failure::from(error))),
    };
    let frame = site.platform.store.read(|tx| Frame::read(tx, &actor, Some(View::All))).await?;
    let error = failure.as_ref().map(|failure| &failure.error);
    render_refusing(&SearchPage { frame, query, results, error }, error)
}
