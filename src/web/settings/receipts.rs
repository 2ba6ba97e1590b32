use askama::Template;
use axum::extract::Path;
use axum::response::{IntoResponse, Redirect};
use serde::Deserialize;
use serde_json::json;

use crate::channels::mail::receipts::Outcome;
use crate::channels::mail::receipts::list::{self, Filter, Receipts};
use crate::platform::store::Tx;
use crate::web::frame::{Frame, SETTINGS};
use crate::web::page::{Page, Query, render};
use crate::web::session::SignedIn;
use crate::web::{State, display};

#[derive(Template)]
#[template(path = "settings/receipts.html")]
struct ReceiptsPage {
    frame: Frame,
    filter: Filter,
    log: Receipts,
    is_retrying: bool,
}

impl ReceiptsPage {
    const PATH: &str = "/settings/mail";

    fn link(&self, outcome: Option<Outcome>, page: u32) -> String {
        let mut query = url::form_urlencoded::Serializer::new(String::new());
        query.extend_pairs(outcome.map(|outcome| ("outcome", outcome.as_str())));
        query.extend_pairs(self.filter.sender.as_ref().map(|sender| ("sender", sender)));
        format!("{}?{}", Self::PATH, query.append_pair("page", &page.to_string()).finish())
    }
}

#[derive(Deserialize)]
pub struct Notice {
    #[serde(default)]
    retrying: bool,
}

pub async fn show(
    site: State,
    SignedIn { actor, .. }: SignedIn,
    Query(filter): Query<Filter>,
    Query(notice): Query<Notice>,
) -> Page {
    let read = |tx: &Tx| {
        let (frame, log) = (Frame::read(tx, &actor, SETTINGS)?, list::list(tx, &actor, &filter)?);
        Ok(ReceiptsPage { frame, filter, log, is_retrying: notice.retrying })
    };
    render(&site.platform.store.read(read).await?)
}

pub async fn retry(site: State, session: SignedIn, Path(id): Path<String>) -> Page {
    site.call(&session.actor, "retry_mail", json!({"receipt_id": id})).await?;
    Ok(Redirect::to(&format!("{}?retrying=true", ReceiptsPage::PATH)).into_response())
}
