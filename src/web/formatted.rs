//! A mail's HTML as a page of its own, for a frame in which nothing runs and nothing is fetched unasked.

use askama::Template;
use axum::extract::Path;
use axum::http::header;
use axum::response::IntoResponse;
use serde::Deserialize;

use super::State;
use super::page::{Page, Query, render};
use super::session::SignedIn;
use crate::channels::mail::formatted::{self, Formatted};
use crate::desk::messages;
use crate::platform::error::Error;
use crate::platform::id::MessageId;

#[derive(Template)]
#[template(path = "conversation/formatted.html")]
struct FormattedPage {
    mail: Option<Formatted>,
    remote_images: bool,
}

#[derive(Deserialize)]
pub struct Choice {
    #[serde(default)]
    remote_images: bool,
}

pub async fn show(
    site: State,
    session: SignedIn,
    Path(id): Path<MessageId>,
    Query(Choice { remote_images }): Query<Choice>,
) -> Page {
    let (store, files) = (&site.platform.store, &site.platform.files);
    let message = store.read(|tx| messages::find(tx, &session.actor, id, None)).await?;
    let original =
        message.original.ok_or_else(|| Error::not_found("Original", "Only a received mail has one."))?;
    let raw = files.read(store, original).await?;
    let inline = message
        .attachments
        .into_iter()
        .filter_map(|it| Some((it.content_id?, format!("/attachments/{}/view", it.id))));
    let mail = tokio::task::block_in_place(|| formatted::of(&raw, inline.collect(), remote_images));
    // Its own origin lets it have the inline images and be measured, and is harmless where no script runs.
    let policy = format!(
        "default-src 'none'; style-src 'unsafe-inline'; img-src 'self' data:{}; form-action 'none'; base-uri 'none'; \
         frame-ancestors 'self'; sandbox allow-same-origin allow-popups allow-popups-to-escape-sandbox",
        if remote_images { " https: http:" } else { "" }
    );
    let headers = [(header::CONTENT_SECURITY_POLICY, &*policy), (header::X_FRAME_OPTIONS, "SAMEORIGIN")];
    Ok((headers, render(&FormattedPage { mail, remote_images })?).into_response())
}
