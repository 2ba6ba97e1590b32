//! The list of contacts.

pub mod page;

use askama::Template;
use axum::response::{IntoResponse, Redirect};
use serde::Deserialize;

use super::acting::{Acting, Posted};
use super::frame::Frame;
use super::page::{Page, Query, render_refusing};
use super::{State, display};
use crate::desk::contacts::list::{self, Contacts, ListContacts};
use crate::desk::paging::PageNumber;
use crate::platform::store::Tx;
use crate::platform::text::one_line;

const PATH: &str = "/contacts";

#[derive(Template)]
#[template(path = "contacts/list.html")]
struct ListPage {
    frame: Frame,
    query: String,
    found: Contacts,
    form: Posted,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Question {
    q: String,
    page: PageNumber,
}

pub async fn list(site: State, Query(question): Query<Question>, Acting { actor, form, .. }: Acting) -> Page {
    if let Some(created) = form.shows("/contact/id") {
        return Ok(Redirect::to(&format!("{PATH}/{created}")).into_response());
    }
    let query = one_line(&question.q, 300);
    let read = |tx: &Tx| {
        let found =
            list::list(tx, &actor, ListContacts { search: Some(query.clone()), page: Some(question.page) })?;
        Ok(ListPage { frame: Frame::read(tx, &actor, PATH)?, query, found, form })
    };
    let page = site.platform.store.read(read).await?;
    render_refusing(&page, page.form.error.as_ref())
}
