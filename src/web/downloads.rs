//! Files from customers. Only kinds that can hold no script are shown; the rest are downloads.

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

pub async fn viewed(site: State, session: SignedIn, Path(id): Path<AttachmentId>) -> Page {
    let attachment = site.platform.store.read(|tx| attachments::find(tx, &session.actor, id)).await?;
    let mut response = download(&site, attachment.file, &attachment.text.filename).await?;
    if attachment.is_image() {
        let headers = response.headers_mut();
        headers.remove(header::CONTENT_DISPOSITION);
        headers.insert(header::CONTENT_TYPE, attachment.content_type.parse().map_err(Error::internal)?);
    }
    Ok(response)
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

pub async fn received_mail(site: State, session: SignedIn, Path(id): Path<ReceiptId>) -> Page {
    let receipt = site.platform.store.read(|tx| receipts::list::find(tx, &session.actor, id)).await?;
    let file = receipt.original.ok_or_else(|| Error::not_found("Original", "This mail was not kept."))?;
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
