//! A form that may bring files.

use axum::body::Bytes;
use axum::extract::multipart::MultipartError;
use axum::extract::{DefaultBodyLimit, FromRequest, Multipart, Request};
use axum::http::{StatusCode, header};
use serde::de::DeserializeOwned;
use tokio::task::block_in_place;

use super::Site;
use super::page::{Form, from_fields, unreadable};
use crate::access::Actor;
use crate::access::permissions::Scope;
use crate::desk::attachments::NewAttachment;
use crate::desk::uploads::{self, MAX_FILES};
use crate::operation::MAX_INPUT_BYTES;
use crate::operation::permission::require_scope;
use crate::platform::error::{Error, Failure, Result};
use crate::platform::files::Files;

/// More than any form has.
const MAX_PARTS: usize = 1_000;

/// The name and type are as the browser gave them.
pub struct PostedFile {
    filename: String,
    content_type: String,
    pub content: Bytes,
}

/// Reads it as two types. Each file is kept as an upload, and stands in the form as one of `new_upload_ids`.
pub async fn form<A: DeserializeOwned, B: DeserializeOwned>(
    site: &Site,
    actor: &Actor,
    request: Request,
) -> Result<(A, B), Failure> {
    require_scope(actor, Scope::ConversationsWrite)?;
    let (mut fields, files) = read(request).await?;
    if files.len() > MAX_FILES {
        return Err(Error::invalid("files", format!("Up to {MAX_FILES} files can be added at once.")).into());
    }
    for file in &files {
        let new = block_in_place(|| file.stage(&site.platform.files))?;
        let id = site.platform.store.write(|tx| uploads::keep(tx, actor, &new)).await?;
        fields.push(("new_upload_ids".to_owned(), id.to_string()));
    }
    let read = || Ok((from_fields(&fields)?, from_fields(&fields)?));
    read().map_err(|error: serde_html_form::de::Error| unreadable("form", &error.to_string()))
}

/// Its fields and its files, in either encoding that a browser posts.
pub async fn read(mut request: Request) -> Result<(Vec<(String, String)>, Vec<PostedFile>), Failure> {
    if !request
        .headers()
        .get(header::CONTENT_TYPE)
        .is_some_and(|kind| kind.as_bytes().starts_with(b"multipart/"))
    {
        // A field costs many times its bytes, so without files a form may not be as large.
        DefaultBodyLimit::max(MAX_INPUT_BYTES).apply(&mut request);
        return Ok((Form::from_request(request, &()).await?.0, Vec::new()));
    }
    let mut parts = Multipart::from_request(request, &())
        .await
        .map_err(|rejection| unreadable("form", &rejection.body_text()))?;
    let (mut fields, mut files) = (Vec::new(), Vec::new());
    while let Some(part) = parts.next_field().await.map_err(refusal)? {
        let [name, content_type] =
            [part.name(), part.content_type()].map(|it| it.unwrap_or_default().to_owned());
        match part.file_name().map(str::to_owned) {
            _ if fields.len() + files.len() == MAX_PARTS => {
                return Err(unreadable("form", "It has too many fields"));
            }
            None => fields.push((name, part.text().await.map_err(refusal)?)),
            // A file field in which nothing was chosen.
            Some(filename) if filename.is_empty() => {}
            Some(filename) => files.push(PostedFile {
                filename,
                content_type,
                content: part.bytes().await.map_err(refusal)?,
            }),
        }
    }
    Ok((fields, files))
}

impl PostedFile {
    pub fn stage(&self, files: &Files) -> Result<NewAttachment<'_>> {
        let Self { filename, content_type, content } = self;
        Ok(NewAttachment {
            filename: Some(filename),
            content_type,
            content_id: None,
            file: files.stage(content)?,
        })
    }
}

fn refusal(error: MultipartError) -> Failure {
    match error.status() {
        StatusCode::PAYLOAD_TOO_LARGE => uploads::too_large().into(),
        _ => unreadable("form", &error.body_text()),
    }
}
