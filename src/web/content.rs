//! The help centre's list of documents.

pub mod assets;
mod controls;
pub mod editor;
pub mod setup;

use askama::Template;
use axum::extract::RawQuery;

use super::frame::Frame;
use super::page::{Page, Query, render};
use super::session::SignedIn;
use super::{State, display};
use crate::access::Actor;
use crate::desk::content::coverage;
use crate::desk::content::documents::Status;
use crate::desk::content::publications::Library;
use crate::desk::content::shown::{self, Documents, Filter};
use crate::platform::error::Result;
use crate::platform::store::Tx;

const PATH: &str = "/content";

/// What all of its pages have around them.
struct Surroundings {
    library: Library,
    is_open: bool,
}

#[derive(Template)]
#[template(path = "content/list.html")]
struct ListPage {
    frame: Frame,
    around: Surroundings,
    filter: Filter,
    query: String,
    found: Documents,
}

impl Surroundings {
    fn read(tx: &Tx, actor: &Actor) -> Result<(Frame, Self)> {
        let library = Library::of(tx, actor)?;
        Ok((Frame::read(tx, actor, PATH)?, Self { is_open: library.is_open(tx)?, library }))
    }
}

pub async fn list(
    site: State,
    SignedIn { actor, .. }: SignedIn,
    RawQuery(query): RawQuery,
    Query(filter): Query<Filter>,
) -> Page {
    let read = |tx: &Tx| {
        let ((frame, around), found) =
            (Surroundings::read(tx, &actor)?, shown::list(tx, &actor, filter.clone())?);
        Ok(ListPage { frame, around, filter, query: query.unwrap_or_default(), found })
    };
    render(&site.platform.store.read(read).await?)
}

impl ListPage {
    fn next_page(&self) -> String {
        format!(
            "{PATH}?{}&page={}",
            self.query.split("&page=").next().unwrap_or_default(),
            self.found.paging.page + 1
        )
    }
}
