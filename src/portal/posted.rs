//! A message with files, as the widget and the contact form post it.

use axum::extract::Request;
use axum::http::header;
use tokio::task::block_in_place;

use super::gate::{Place, Stranger, UPLOADS};
use crate::desk::strangers::{MAX_FILE_BYTES, MAX_FILES, Sent};
use crate::platform::Platform;
use crate::platform::error::{Code, Error, Failure, Result};
use crate::platform::store::Tx;
use crate::web::acting::Fields;
use crate::web::uploads::{self, PostedFile};

/// A body up to this size needs no place among the uploads, so slow uploads never keep anyone from writing.
const SMALL_BYTES: usize = 64 * 1024;

#[derive(Default)]
pub struct Posted {
    pub fields: Fields,
    files: Vec<PostedFile>,
    _place: Option<Place>,
}

impl Posted {
    pub async fn read(stranger: &Stranger, request: Request) -> Result<Self, Failure> {
        let length = request
            .headers()
            .get(header::CONTENT_LENGTH)
            .and_then(|value| value.to_str().ok()?.parse::<usize>().ok());
        let _place = length
            .is_none_or(|length| length > SMALL_BYTES)
            .then(|| stranger.take_place(UPLOADS))
            .transpose()?;
        let (fields, files) = uploads::read(request).await.map_err(|failure| match failure.error.code {
            Code::TooLarge => too_large().into(),
            _ => failure,
        })?;
        Ok(Self { fields: Fields(fields), files, _place })
    }

    /// Stages the files, runs `work` in a transaction, and takes off the disk whatever that did not keep.
    pub async fn store<T>(
        &self,
        platform: &Platform,
        stranger: &Stranger,
        text: &str,
        work: impl FnOnce(&Tx, &Sent) -> Result<T>,
    ) -> Result<T> {
        if self.files.len() > MAX_FILES
            || self.files.iter().map(|file| file.content.len()).sum::<usize>() > MAX_FILE_BYTES
        {
            return Err(too_large());
        }
        let attachments = block_in_place(|| {
            self.files.iter().map(|file| file.stage(&platform.files)).collect::<Result<Vec<_>>>()
        })?;
        let (name, email) = (self.fields.get("name"), self.fields.get("email"));
        let sent = Sent { source: stranger.source.as_deref(), name, email, text, attachments: &attachments };
        let outcome = platform.store.write(|tx| work(tx, &sent)).await;
        platform.job_awaited.notify_waiters();
        platform
            .files
            .unstage(&platform.store, &attachments.iter().map(|it| &it.file).collect::<Vec<_>>())
            .await?;
        outcome
    }
}

fn too_large() -> Error {
    let message = format!("A message can have {MAX_FILES} files, of {} MB together.", MAX_FILE_BYTES >> 20);
    Error::new(Code::TooLarge, message, "Please leave one out, or send a link to it.")
}
