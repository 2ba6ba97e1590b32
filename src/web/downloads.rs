//! Files from customers. They are only ever offered as downloads, so none can run on our origin.

use axum::extract::Path;
use axum::http::header;
use axum::response::IntoResponse;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

use super::page::Page;
use super::session::SignedIn;
use super::{Site, State};
use crate::channels::mail::receipts;
use crate::desk::{attachments, messages};
use crate::platform::error::Error;
use crate::platform::id::{AttachmentId, FileId, MessageId, ReceiptId};

pub async fn attachment(site: State, session: SignedIn, Path(id): Path<AttachmentId>) -> Page {
    let attachment = site.platform.store.read(|tx| attachments::find(tx, &session.actor, id)).await?;
    download(&site, attachment.file, &attachment.text.filename).await
}

/// The link is its own permission.
pub async fn linked(site: State, Path(link): Path<String>) -> Page {
    let attachment = attachments::get::behind_link(&site.platform, &link).await?;
    download(&site, attachment.file, &attachment.text.filename).await
}

pub async fn original(site: State, session: SignedIn, Path(id): Path<MessageId>) -> Page {
    let message = site.platform.store.read(|tx| messages::find(tx, &session.actor, id, None)).await?;
    let file =
        message.original.ok_or_else(|| Error::not_found("Original", "Only a received mail has one."))?;
    download(&site, file, &format!("{id}.eml")).await
}

pub async fn unreadable_mail(site: State, session: SignedIn, Path(id): Path<ReceiptId>) -> Page {
    let file = site.platform.store.read(|tx| receipts::failed_original(tx, &session.actor, id)).await?;
    download(&site, file, &format!("{id}.eml")).await
}

async fn download(site: &Site, file: FileId, filename: &str) -> Page {
    let content = site.platform.files.read(&site.platform.store, file).await?;
    let disposition =
        format!("attachment; filename*=UTF-8''{}", utf8_percent_encode(filename, NON_ALPHANUMERIC));
    let headers = [
        (header::CONTENT_TYPE, "application/octet-stream"),
        (header::CONTENT_DISPOSITION, &disposition),
        (header::CONTENT_SECURITY_POLICY, "default-src 'none'; sandbox"),
    ];
    Ok((headers, content).into_response())
}
