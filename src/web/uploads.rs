//! A form that may bring files.

use axum::extract::multipart::MultipartError;
use axum::extract::{FromRequest, Multipart, Request};
use axum::http::{StatusCode, header};
use serde::de::DeserializeOwned;
use tokio::task::block_in_place;

use super::Site;
use super::page::{Form, unreadable};
use crate::access::Actor;
use crate::access::permissions::Scope;
use crate::desk::attachments::NewAttachment;
use crate::desk::uploads::{self, MAX_FILES};
use crate::operation::permission::require_scope;
use crate::platform::error::{Error, Failure};

/// Reads it as two types. Each file is kept as an upload, and stands in the form as one of `new_upload_ids`.
pub async fn form<A: DeserializeOwned, B: DeserializeOwned>(
    site: &Site,
    actor: &Actor,
    request: Request,
) -> Result<(A, B), Failure> {
    require_scope(actor, Scope::ConversationsWrite)?;
    let has_parts = request
        .headers()
        .get(header::CONTENT_TYPE)
        .is_some_and(|kind| kind.as_bytes().starts_with(b"multipart/"));
    let fields = if has_parts {
        keep_files(site, actor, request).await?
    } else {
        Form::from_request(request, &()).await?.0
    };
    let encoded = url::form_urlencoded::Serializer::new(String::new()).extend_pairs(fields).finish();
    let read = || Ok((serde_html_form::from_str(&encoded)?, serde_html_form::from_str(&encoded)?));
    read().map_err(|error: serde_html_form::de::Error| unreadable("form", &error.to_string()))
}

async fn keep_files(site: &Site, actor: &Actor, request: Request) -> Result<Vec<(String, String)>, Failure> {
    let mut parts = Multipart::from_request(request, &())
        .await
        .map_err(|rejection| unreadable("form", &rejection.body_text()))?;
    let (mut fields, mut files) = (Vec::new(), 0);
    while let Some(part) = parts.next_field().await.map_err(refusal)? {
        let [name, filename, content_type] =
            [part.name(), part.file_name(), part.content_type()].map(|it| it.map(str::to_owned));
        match filename.as_deref() {
            None => fields.push((name.unwrap_or_default(), part.text().await.map_err(refusal)?)),
            // A file field in which nothing was chosen.
            Some("") => {}
            Some(_) if files == MAX_FILES => {
                return Err(Error::invalid(
                    "files",
                    format!("Up to {MAX_FILES} files can be added at once."),
                )
                .into());
            }
            filename => {
                let content = part.bytes().await.map_err(refusal)?;
                let file = block_in_place(|| site.platform.files.stage(&content))?;
                let new = NewAttachment {
                    filename,
                    content_type: &content_type.unwrap_or_default(),
                    content_id: None,
                    file,
                };
                let id = site.platform.store.write(|tx| uploads::keep(tx, actor, &new)).await?;
                fields.push(("new_upload_ids".to_owned(), id.to_string()));
                files += 1;
            }
        }
    }
    Ok(fields)
}

fn refusal(error: MultipartError) -> Failure {
    match error.status() {
        StatusCode::PAYLOAD_TOO_LARGE => uploads::too_large().into(),
        _ => unreadable("form", &error.body_text()),
    }
}
