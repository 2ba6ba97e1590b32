//! Contact lists, made from a filter or a file.

use askama::Template;
use axum::extract::Request;
use axum::response::{IntoResponse, Redirect};
use serde_json::json;
use tokio::task::block_in_place;

use super::PATH;
use crate::access::Actor;
use crate::desk::campaigns::lists::{self, List, MAX_ADDED_AT_ONCE};
use crate::desk::contacts::profile::ContactType;
use crate::platform::error::{Error, Failure};
use crate::platform::store::Tx;
use crate::transfer::contact_rows;
use crate::web::acting::{Acting, Fields, Posted};
use crate::web::frame::Frame;
use crate::web::page::{Page, render_refusing};
use crate::web::session::SignedIn;
use crate::web::{Site, State, display, uploads};

#[derive(Template)]
#[template(path = "campaigns/lists.html")]
struct ListsPage {
    frame: Frame,
    lists: Vec<List>,
    form: Posted,
}

pub async fn show(site: State, Acting { actor, form, .. }: Acting) -> Page {
    render(&site, &actor, form).await
}

pub async fn upload(site: State, SignedIn { actor, .. }: SignedIn, request: Request) -> Page {
    lists::create_contact_list().permit(&actor)?;
    match take_file(&site, &actor, request).await {
        Ok(()) => Ok(Redirect::to(&format!("{PATH}/lists#saved")).into_response()),
        Err(failure) => render(&site, &actor, Posted::refused(failure.error)).await,
    }
}

/// The whole file is checked before anything is made of it.
async fn take_file(site: &Site, actor: &Actor, request: Request) -> Result<(), Failure> {
    let (fields, files) = uploads::read(request).await?;
    let (fields, file) =
        (Fields(fields), files.first().ok_or_else(|| Error::invalid("file", "Choose a file."))?);
    let people = block_in_place(|| contact_rows::parse(&file.content, fields.get("country")))?;
    let made = site
        .call(actor, "create_contact_list", json!({"name": fields.get("name"), "contact_ids": []}))
        .await?;
    for some in people.chunks(MAX_ADDED_AT_ONCE) {
        site.call(actor, "add_to_contact_list", json!({"list_id": made["list"]["id"], "people": some}))
            .await?;
    }
    Ok(())
}

async fn render(site: &Site, actor: &Actor, form: Posted) -> Page {
    let read =
        |tx: &Tx| Ok(ListsPage { frame: Frame::read(tx, actor, PATH)?, lists: lists::all(tx, actor)?, form });
    let page = site.platform.store.read(read).await?;
    render_refusing(&page, page.form.error.as_ref())
}
