//! A member's files, kept from when they are uploaded until their message is written or the knowledge base has read them.

use jiff::SignedDuration;

use super::attachments::{self, NewAttachment};
use super::shredding;
use crate::access::Actor;
use crate::platform::clock::days;
use crate::platform::error::{Code, Error, Result};
use crate::platform::id::{FileId, MessageId, UploadId};
use crate::platform::store::Tx;

pub const MAX_FILES: usize = 20;
/// For all of a message's uploads together. Few providers take more.
pub const MAX_BYTES: usize = 25 * 1024 * 1024;
const LIFETIME: SignedDuration = days(30);

pub struct Upload {
    pub id: UploadId,
    pub filename: String,
    pub size: i64,
    pub file: FileId,
}

pub fn keep(tx: &Tx, actor: &Actor, new: &NewAttachment) -> Result<UploadId> {
    let (filename, content_type) = attachments::safe_name_and_type(new.filename, new.content_type);
    let id = tx.insert(
        "INSERT INTO uploads (member_id, file_id, filename, content_type, expires_at) VALUES (?, ?, ?, ?, ?)",
        (actor.member()?.id, new.file.keep(tx)?, filename, content_type, tx.now + LIFETIME),
    )?;
    Ok(UploadId(id))
}

pub fn find(tx: &Tx, actor: &Actor, id: UploadId) -> Result<Option<Upload>> {
    tx.first(
        "SELECT u.filename, f.size, f.id FROM uploads u JOIN files f ON f.id = u.file_id WHERE u.id = ? AND u.member_id = ?",
        (id, actor.member_id()),
        |row| Ok(Upload { id, filename: row.get(0)?, size: row.get(1)?, file: row.get(2)? }),
    )
}

pub fn attach(tx: &Tx, actor: &Actor, ids: &[UploadId], message: MessageId) -> Result<()> {
    let mut bytes = 0;
    for id in ids {
        let upload =
            find(tx, actor, *id)?.ok_or_else(|| Error::not_found("Upload", "Add the file again."))?;
        bytes += upload.size as usize;
        tx.execute(
            "INSERT INTO attachments (message_id, file_id, filename, content_type)
             SELECT ?, file_id, filename, content_type FROM uploads WHERE id = ?",
            (message, id),
        )?;
        tx.execute("DELETE FROM uploads WHERE id = ?", [id])?;
    }
    if bytes > MAX_BYTES { Err(too_large()) } else { Ok(()) }
}

pub fn file_of(tx: &Tx, id: UploadId) -> Result<Option<FileId>> {
    tx.first("SELECT file_id FROM uploads WHERE id = ?", [id], |row| row.get(0))
}

pub fn discard(tx: &Tx, id: UploadId) -> Result<()> {
    shredding::discard(
        tx,
        tx.first("DELETE FROM uploads WHERE id = ? RETURNING file_id", [id], |row| row.get(0))?,
    )
}

pub fn discard_expired(tx: &Tx) -> Result<()> {
    let files =
        tx.all("DELETE FROM uploads WHERE expires_at <= ? RETURNING file_id", [tx.now], |row| row.get(0))?;
    if files.is_empty() { Ok(()) } else { shredding::discard(tx, files) }
}

pub fn too_large() -> Error {
    let message = format!("The files may have {} MB together.", MAX_BYTES >> 20);
    Error::new(Code::TooLarge, message, "Leave one out, or send a link to it.")
}
