//! The backup that the server takes each day, and how it last went.

use anyhow::ensure;
use jiff::SignedDuration;
use tokio::sync::oneshot;

use super::shelf;
use crate::platform::Platform;
use crate::platform::clock::{Time, days};
use crate::platform::error::Result;
use crate::platform::store::Tx;

const RETRY: SignedDuration = SignedDuration::from_hours(6);

pub struct Status {
    pub last_good_at: Option<Time>,
    tried_at: Option<Time>,
    pub failure: Option<String>,
}

impl Status {
    pub fn read(tx: &Tx) -> Result<Self> {
        let row =
            tx.first("SELECT last_good_at, tried_at, failure FROM backup_status", [], |row| row.try_into())?;
        let (last_good_at, tried_at, failure) = row.unwrap_or_default();
        Ok(Self { last_good_at, tried_at, failure })
    }

    fn is_due(&self, now: Time) -> bool {
        self.tried_at.is_none_or(|tried| {
            now.since(tried).abs() >= if self.failure.is_some() { RETRY } else { days(1) }
        })
    }
}

pub async fn take_if_due(platform: &Platform) -> anyhow::Result<()> {
    let (config, now) = (platform.config.clone(), platform.clock.now());
    if !config.backup.daily || !platform.store.read(Status::read).await?.is_due(now) {
        return Ok(());
    }
    // A thread of its own, which the server does not wait for when it stops.
    let (sender, receiver) = oneshot::channel();
    std::thread::spawn(move || sender.send(shelf::add(&config, shelf::DAILY, now)).ok());
    let outcome = receiver.await?.and_then(|manifest| {
        ensure!(
            manifest.lost_files == 0,
            "it was taken without {} files that are missing or damaged in the data folder",
            manifest.lost_files
        );
        Ok(())
    });
    let failure = outcome.as_ref().err().map(|error| format!("{error:#}"));
    let sql = "UPDATE backup_status SET tried_at = ?1, failure = ?2, last_good_at = iif(?2 IS NULL, ?1, last_good_at)";
    platform.store.write(|tx| tx.execute(sql, (now, failure))).await?;
    outcome
}
