//! The list of conversations, and saving its selection as a view.

mod checklist;
pub mod list;

use std::sync::Arc;

use askama::Template;
use axum::extract::{FromRequestParts, Path};
use axum::http::request::Parts;
use axum::response::{IntoResponse, Redirect};
use serde::Deserialize;

use self::checklist::Step;
use self::list::List;
use super::frame::Frame;
use super::page::{Form, Page, Query, render};
use super::session::SignedIn;
use super::{Site, State, display};
use crate::desk::conversations::selection::Selection;
use crate::desk::paging::PageNumber;
use crate::desk::personal::views;
use crate::platform::error::Failure;
use crate::platform::id::ViewId;
use crate::platform::store::Tx;

/// Which list is on show. It lives in the address of the inbox and of each conversation opened from it.
#[derive(Clone, Copy)]
pub struct Listing {
    pub selection: Selection,
    page: PageNumber,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Position {
    pub page: PageNumber,
}

impl FromRequestParts<Arc<Site>> for Listing {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, site: &Arc<Site>) -> Result<Self, Failure> {
        let Query(selection) = Query::from_request_parts(parts, site).await?;
        let Query(Position { page }) = Query::from_request_parts(parts, site).await?;
        Ok(Self { selection, page })
    }
}

impl Listing {
    pub fn of(selection: Selection) -> Self {
        Self { selection, page: PageNumber::default() }
    }

    pub fn address(&self) -> String {
        format!("/inbox{}", self.query())
    }

    pub fn query(&self) -> String {
        self.query_at(self.page.get())
    }

    pub fn query_at(&self, page: u32) -> String {
        let page = if page > 1 { format!("&page={page}") } else { String::new() };
        format!("?{}{page}", serde_html_form::to_string(self.selection).unwrap_or_default())
    }
}

#[derive(Template)]
#[template(path = "inbox.html")]
struct InboxPage {
    frame: Frame,
    list: List,
    checklist: Vec<Step>,
}

#[derive(Deserialize)]
pub struct NewView {
    name: String,
}

pub async fn show(site: State, SignedIn { actor, .. }: SignedIn, listing: Listing) -> Page {
    let read = |tx: &Tx| {
        let frame = Frame::around(tx, &actor, listing.selection)?;
        let (list, checklist) =
            (List::read(tx, &site.platform, &actor, listing, None)?, checklist::read(tx, &actor, &frame)?);
        Ok(InboxPage { frame, list, checklist })
    };
    render(&site.platform.store.read(read).await?)
}

pub async fn save_view(
    site: State,
    session: SignedIn,
    Listing { selection, .. }: Listing,
    Form(view): Form<NewView>,
) -> Page {
    site.platform.store.write(|tx| views::save(tx, session.actor.member()?, &view.name, &selection)).await?;
    Ok(Redirect::to(&Listing::of(selection).address()).into_response())
}

pub async fn delete_view(site: State, session: SignedIn, listing: Listing, Path(id): Path<ViewId>) -> Page {
    site.platform.store.write(|tx| views::delete(tx, session.actor.member()?, id)).await?;
    Ok(Redirect::to(&listing.address()).into_response())
}
