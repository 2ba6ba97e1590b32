//! The files of a message.

pub mod get;

use rusqlite::Row;
use schemars::JsonSchema;
use serde::Serialize;

use super::visibility::Visible;
use crate::access::Actor;
use crate::operation::Untrusted;
use crate::platform::error::{Error, Result};
use crate::platform::files::Staged;
use crate::platform::id::{AttachmentId, FileId, MessageId};
use crate::platform::store::Tx;
use crate::platform::text::{one_line, without_direction_marks};

const MAX_FILENAME_CHARS: usize = 200;
const SELECT: &str = "SELECT a.id, a.file_id, a.content_type, f.size, a.filename, a.content_id
                      FROM attachments a JOIN files f ON f.id = a.file_id";

#[derive(Serialize, JsonSchema)]
pub struct Attachment {
    pub id: AttachmentId,
    #[serde(skip)]
    pub file: FileId,
    /// Always a registered type, never the sender's own text.
    pub content_type: String,
    pub size: i64,
    #[serde(skip)]
    pub content_id: Option<String>,
    #[serde(flatten)]
    pub text: Untrusted<Filename>,
}

/// The kinds of file that a browser can show, and that can run no script on our origin.
#[derive(Clone, Copy, PartialEq)]
pub enum Preview {
    Image,
    Pdf,
    Audio,
    Video,
}

impl Attachment {
    pub fn preview(&self) -> Option<Preview> {
        Preview::of(&self.content_type)
    }
}

impl Preview {
    pub fn of(content_type: &str) -> Option<Self> {
        match content_type.split_once('/')? {
            ("image", "png" | "jpeg" | "gif" | "webp" | "avif" | "bmp") => Some(Preview::Image),
            ("application", "pdf") => Some(Preview::Pdf),
            ("audio", "mpeg" | "mp4" | "m4a" | "aac" | "ogg" | "wav" | "x-wav" | "flac" | "webm") => {
                Some(Preview::Audio)
            }
            ("video", "mp4" | "webm" | "quicktime") => Some(Preview::Video),
            _ => None,
        }
    }
}

#[derive(Serialize, JsonSchema)]
pub struct Filename {
    pub filename: String,
}

/// The name and type are as the sender gave them.
pub struct NewAttachment<'a> {
    pub filename: Option<&'a str>,
    pub content_type: &'a str,
    pub content_id: Option<&'a str>,
    pub file: Staged<'a>,
}

pub fn add(tx: &Tx, message: MessageId, new: &NewAttachment) -> Result<i64> {
    let (filename, content_type) = safe_name_and_type(new.filename, new.content_type);
    tx.insert(
        "INSERT INTO attachments (message_id, file_id, filename, content_type, content_id) VALUES (?, ?, ?, ?, ?)",
        (message, new.file.keep(tx)?, &filename, content_type, new.content_id),
    )
}

pub(super) fn safe_name_and_type<'a>(filename: Option<&str>, content_type: &'a str) -> (String, &'a str) {
    let filename = filename.map(safe_filename).filter(|name| !name.is_empty());
    let filename = filename.unwrap_or_else(|| format!("attachment.{}", usual_extension(content_type)));
    let content_type = match mime_guess::get_mime_extensions_str(content_type) {
        Some(_) if content_type != "application/octet-stream" && !content_type.contains('*') => content_type,
        _ => mime_guess::from_path(&filename).first_raw().unwrap_or("application/octet-stream"),
    };
    (filename, content_type)
}

pub fn of_message(tx: &Tx, message: MessageId) -> Result<Vec<Attachment>> {
    tx.all(&format!("{SELECT} WHERE a.message_id = ? ORDER BY a.id"), [message], from_row)
}

pub fn find(tx: &Tx, actor: &Actor, id: AttachmentId) -> Result<Attachment> {
    let visible = Visible::to(actor).and("a.id = ?", id);
    let sql = format!(
        "{SELECT} JOIN messages m ON m.id = a.message_id JOIN conversations c ON c.id = m.conversation_id WHERE {}",
        visible.conditions()
    );
    tx.first(&sql, visible.params(), from_row)?
        .ok_or_else(|| Error::not_found("Attachment", "Use an id from get_conversation."))
}

fn safe_filename(given: &str) -> String {
    let name = one_line(&without_direction_marks(given).replace(['/', '\\'], "_"), usize::MAX);
    match name.rsplit_once('.') {
        Some((stem, extension)) if name.chars().count() > MAX_FILENAME_CHARS && extension.len() < 10 => {
            format!("{}.{extension}", one_line(stem, MAX_FILENAME_CHARS - 10))
        }
        _ => one_line(&name, MAX_FILENAME_CHARS),
    }
}

fn usual_extension(content_type: &str) -> &str {
    let known = mime_guess::get_mime_extensions_str(content_type).unwrap_or_default();
    let subtype = content_type.rsplit('/').next().unwrap_or_default();
    let usual = known.iter().find(|extension| [subtype, "txt", "eml", "ics", "bin"].contains(extension));
    let is_text = content_type.starts_with("text/") || content_type.starts_with("message/");
    usual.or(known.first()).copied().unwrap_or(if is_text { "txt" } else { "bin" })
}

fn from_row(row: &Row) -> rusqlite::Result<Attachment> {
    let (id, file, content_type, size, filename, content_id) = row.try_into()?;
    Ok(Attachment { id, file, content_type, size, content_id, text: Filename { filename }.into() })
}
