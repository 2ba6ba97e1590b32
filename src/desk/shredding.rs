//! Taking files that nothing needs any more out of the database, and off the disk.

use serde::{Deserialize, Serialize};

use crate::platform::Platform;
use crate::platform::error::Result;
use crate::platform::id::FileId;
use crate::platform::jobs::{Job, Lane};
use crate::platform::secret::Hash;
use crate::platform::store::Tx;

/// A file stays if someone else sent the same bytes.
pub fn discard(tx: &Tx, files: impl IntoIterator<Item = FileId>) -> Result<()> {
    let mut on_disk = Vec::new();
    for file in files {
        let deleted = tx.first(
            "DELETE FROM files WHERE id = ?1
               AND NOT EXISTS (SELECT 1 FROM attachments WHERE file_id = ?1) AND NOT EXISTS (SELECT 1 FROM uploads WHERE file_id = ?1)
               AND NOT EXISTS (SELECT 1 FROM assets WHERE file_id = ?1)
               AND NOT EXISTS (SELECT 1 FROM messages WHERE original_id = ?1) AND NOT EXISTS (SELECT 1 FROM mail_receipts WHERE original_id = ?1)
             RETURNING iif(content IS NULL, hash, NULL)",
            [file],
            |row| row.get::<_, Option<Hash>>(0),
        )?;
        on_disk.extend(deleted.flatten());
    }
    Shred(on_disk).schedule(tx, tx.now)
}

/// Removes from the disk what is gone from the database, also from its write-ahead log.
#[derive(Serialize, Deserialize)]
pub struct Shred(Vec<Hash>);

impl Job for Shred {
    const KIND: &str = "shred";
    const LANE: Lane = Lane::Upkeep;

    async fn run(self, platform: &Platform) -> anyhow::Result<()> {
        platform
            .store
            .write(|tx| self.0.iter().try_for_each(|hash| platform.files.remove_if_unnamed(tx, hash)))
            .await?;
        anyhow::ensure!(
            platform.store.scrub().await?,
            "a reader kept the write-ahead log from being emptied"
        );
        Ok(())
    }
}
