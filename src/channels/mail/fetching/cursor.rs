//! How far a folder has been read. Only UIDs count, so no outage is too long and no flag matters.

use serde::Serialize;

use crate::channels::mail::imap::Folder;
use crate::channels::mail::mailbox::Mailbox;
use crate::platform::error::{Code, Error, Result};
use crate::platform::id::{ChannelId, ReceiptId};
use crate::platform::store::{Store, Tx};

/// One mail on a server.
#[derive(Clone, Serialize)]
pub struct Place {
    channel: ChannelId,
    #[serde(skip)]
    revision: i64,
    folder: String,
    uid_validity: u32,
    pub uid: u32,
}

pub struct Cursor {
    pub last: Place,
    /// Every mail below it was there when the folder was first opened.
    pub first_new_uid: u32,
}

impl Cursor {
    /// It is at the start of a folder that is new to us, or whose UIDs have begun again.
    pub async fn open(store: &Store, mailbox: &Mailbox, name: &str, folder: &Folder) -> Result<Self> {
        if let Some(cursor) = store.read(|tx| Self::stored(tx, mailbox, name, folder)).await? {
            return Ok(cursor);
        }
        store
            .write(|tx| {
                Self::stored(tx, mailbox, name, folder)?
                    .map_or_else(|| Self::begin(tx, mailbox, name, folder), Ok)
            })
            .await
    }

    fn stored(tx: &Tx, mailbox: &Mailbox, name: &str, folder: &Folder) -> Result<Option<Self>> {
        let sql = "SELECT last_uid, first_new_uid FROM mail_folders WHERE channel_id = ? AND name = ? AND uid_validity = ?";
        let found = tx.first(sql, (mailbox.channel.id, name, folder.uid_validity), |row| row.try_into())?;
        Ok(found.map(|(uid, first_new_uid)| Self::new(mailbox, name, folder, uid, first_new_uid)))
    }

    fn begin(tx: &Tx, mailbox: &Mailbox, name: &str, folder: &Folder) -> Result<Self> {
        require_revision(tx, mailbox.channel.id, mailbox.revision)?;
        let first_new_uid = folder.next_uid.unwrap_or(u32::MAX);
        let sql = "REPLACE INTO mail_folders VALUES (?, ?, ?, 0, ?)";
        tx.execute(sql, (mailbox.channel.id, name, folder.uid_validity, first_new_uid))?;
        Ok(Self::new(mailbox, name, folder, 0, first_new_uid))
    }

    /// The receipts and UIDs of this folder's mails that could not be fetched, and whose next try has come.
    pub fn due_again(&self, tx: &Tx) -> Result<Vec<(ReceiptId, u32)>> {
        tx.all(
            "SELECT id, place ->> 'uid' FROM mail_receipts
             WHERE retry_at <= ? AND channel_id = ? AND place ->> 'folder' = ? AND place ->> 'uid_validity' = ?",
            (tx.now, self.last.channel, &self.last.folder, self.last.uid_validity),
            |row| row.try_into(),
        )
    }

    pub fn at(&self, uid: u32) -> Place {
        Place { uid, ..self.last.clone() }
    }

    fn new(mailbox: &Mailbox, name: &str, folder: &Folder, uid: u32, first_new_uid: u32) -> Self {
        let (channel, revision, uid_validity) = (mailbox.channel.id, mailbox.revision, folder.uid_validity);
        Self { last: Place { channel, revision, folder: name.to_owned(), uid_validity, uid }, first_new_uid }
    }
}

impl Place {
    /// Marks everything up to here as read.
    pub fn pass(&self, tx: &Tx) -> Result<()> {
        require_revision(tx, self.channel, self.revision)?;
        let sql = "UPDATE mail_folders SET last_uid = max(last_uid, ?) WHERE channel_id = ? AND name = ?";
        tx.execute(sql, (self.uid, self.channel, &self.folder)).map(drop)
    }
}

/// The next wait is as long as all before it.
pub fn put_off(tx: &Tx, receipt: ReceiptId) -> Result<()> {
    tx.execute(
        "UPDATE mail_receipts SET retry_at = ?1 + max(?1 - received_at, 60000) WHERE id = ?2",
        (tx.now, receipt),
    )
    .map(drop)
}

/// The fetcher starts anew, and so gets to it at once.
pub fn retry_now(tx: &Tx, receipt: ReceiptId, channel: ChannelId) -> Result<()> {
    tx.execute("UPDATE mail_receipts SET retry_at = ? WHERE id = ?", (tx.now, receipt))?;
    tx.execute("UPDATE mailboxes SET revision = revision + 1 WHERE channel_id = ?", [channel]).map(drop)
}

pub fn forget_all(tx: &Tx, channel: ChannelId) -> Result<()> {
    tx.execute("DELETE FROM mail_folders WHERE channel_id = ?", [channel]).map(drop)
}

/// A fetcher outlives a change of settings by a moment, in which it must record nothing.
pub fn require_revision(tx: &Tx, channel: ChannelId, revision: i64) -> Result<()> {
    let sql = "SELECT EXISTS (SELECT 1 FROM mailboxes WHERE channel_id = ? AND revision = ?)";
    let is_current: bool = tx.value(sql, (channel, revision))?;
    is_current
        .then_some(())
        .ok_or_else(|| Error::new(Code::Conflict, "The mailbox has changed.", "Fetching starts anew."))
}
