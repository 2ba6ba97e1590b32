//! Files that others gave us. Only kinds that can hold no script are shown; the rest are downloads.

use std::io::SeekFrom;

use axum::body::Body;
use axum::extract::Path;
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Response};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use tokio::io::{AsyncReadExt, AsyncSeekExt};
use tokio_util::io::ReaderStream;

use super::page::Page;
use super::session::SignedIn;
use super::{Site, State};
use crate::access::{Actor, workspaces};
use crate::channels::mail::receipts;
use crate::desk::attachments::{self, Preview};
use crate::desk::content::assets;
use crate::desk::{messages, playbooks, signed_links};
use crate::platform::error::Error;
use crate::platform::id::{AssetId, AttachmentId, ContactId, FileId, MessageId, ReceiptId};
use crate::transfer::{erasure, person};

const CHUNK_BYTES: usize = 64 * 1024;

pub async fn attachment(site: State, session: SignedIn, Path(id): Path<AttachmentId>) -> Page {
    let attachment = site.platform.store.read(|tx| attachments::find(tx, &session.actor, id)).await?;
    download(&site, attachment.file, &attachment.text.filename).await
}

pub async fn viewed(
    site: State,
    session: SignedIn,
    Path(id): Path<AttachmentId>,
    request: HeaderMap,
) -> Page {
    let attachment = site.platform.store.read(|tx| attachments::find(tx, &session.actor, id)).await?;
    view(&site, attachment.file, &attachment.text.filename, &attachment.content_type, &request).await
}

pub async fn own_asset(site: State, session: SignedIn, Path(id): Path<AssetId>, request: HeaderMap) -> Page {
    asset(&site, &session.actor, id, &request).await
}

/// The link is its own permission.
pub async fn linked_asset(site: State, Path(link): Path<String>, request: HeaderMap) -> Page {
    let (workspace, id) = signed_links::read(&site.platform, &link, AssetId::parse)?;
    let workspace = site.platform.store.read(|tx| workspaces::get(tx, workspace)).await?;
    asset(&site, &Actor::system(workspace), id, &request).await
}

pub async fn asset(site: &Site, actor: &Actor, id: AssetId, request: &HeaderMap) -> Page {
    let asset = site.platform.store.read(|tx| assets::find(tx, actor, id)).await?;
    view(site, asset.file, &asset.filename, &asset.content_type, request).await
}

async fn view(site: &Site, file: FileId, filename: &str, content_type: &str, request: &HeaderMap) -> Page {
    let Some(preview) = Preview::of(content_type) else { return download(site, file, filename).await };
    let mut content = site.platform.files.open(&site.platform.store, file).await?;
    let size = content.seek(SeekFrom::End(0)).await.map_err(Error::from)?;
    // A browser shows a PDF in a viewer with an origin of its own, and will not start that in a sandbox.
    let policy = format!(
        "default-src 'none'; frame-ancestors 'self'{}",
        if preview == Preview::Pdf { "" } else { "; sandbox" }
    );
    let headers = [
        (header::CONTENT_TYPE, content_type),
        (header::CONTENT_SECURITY_POLICY, &policy),
        (header::X_FRAME_OPTIONS, "SAMEORIGIN"),
        (header::ACCEPT_RANGES, "bytes"),
    ];
    // Safari plays sound only from a server that answers ranges.
    let wanted = range(request, size);
    let (first, length) = wanted.map_or((0, size), |(first, last)| (first, last + 1 - first));
    content.seek(SeekFrom::Start(first)).await.map_err(Error::from)?;
    let status = wanted.map_or(StatusCode::OK, |_| StatusCode::PARTIAL_CONTENT);
    let place = wanted.map(|(first, last)| [(header::CONTENT_RANGE, format!("bytes {first}-{last}/{size}"))]);
    let body = Body::from_stream(ReaderStream::with_capacity(content.take(length), CHUNK_BYTES));
    Ok((status, headers, place, [(header::CONTENT_LENGTH, length)], body).into_response())
}

/// Any other kind of range is answered with the whole file, as RFC 9110 section 14.2 allows.
fn range(request: &HeaderMap, size: u64) -> Option<(u64, u64)> {
    let (first, last) = request.get(header::RANGE)?.to_str().ok()?.strip_prefix("bytes=")?.split_once('-')?;
    let (first, last) = (first.parse().ok()?, if last.is_empty() { u64::MAX } else { last.parse().ok()? });
    Some((first, last.min(size.checked_sub(1)?))).filter(|(first, last)| first <= last)
}

pub async fn person(site: State, SignedIn { actor, .. }: SignedIn, Path(id): Path<ContactId>) -> Page {
    // Whoever may erase a person may export them.
    erasure::erase_contact().permit(&actor)?;
    let file = tokio::fs::File::from_std(person::export(&site.platform, &actor, id).await?);
    Ok(as_download(&format!("contact-{}.zip", id.0), Body::from_stream(ReaderStream::new(file))))
}

pub async fn plugin(site: State, _: SignedIn) -> Page {
    Ok(as_download("helpdesk-plugin.zip", playbooks::plugin(&site.platform.config.public_url())?.into()))
}

/// The link is its own permission.
pub async fn linked(site: State, Path(link): Path<String>) -> Page {
    let attachment = attachments::get::behind_link(&site.platform, &link).await?;
    let mut response = download(&site, attachment.file, &attachment.text.filename).await?;
    // Providers go by the type. Only media and documents keep theirs, so that nothing can run as a page or a script.
    let kept = ["image/", "audio/", "video/", "application/pdf", "application/msword", "application/vnd."];
    let kind = attachment.content_type.to_lowercase();
    if kept.iter().any(|start| kind.starts_with(start)) && !kind.contains("+xml") && !kind.contains(',') {
        response
            .headers_mut()
            .insert(header::CONTENT_TYPE, attachment.content_type.parse().map_err(Error::internal)?);
    }
    Ok(response)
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
    Ok(as_download(filename, site.platform.files.read(&site.platform.store, file).await?.into()))
}

fn as_download(filename: &str, content: Body) -> Response {
    let disposition =
        format!("attachment; filename*=UTF-8''{}", utf8_percent_encode(filename, NON_ALPHANUMERIC));
    let headers = [
        (header::CONTENT_TYPE, "application/octet-stream"),
        (header::CONTENT_DISPOSITION, &disposition),
        (header::CONTENT_SECURITY_POLICY, "default-src 'none'; sandbox"),
    ];
    (headers, content).into_response()
}
