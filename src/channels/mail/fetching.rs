//! Keeping one fetcher running for each mailbox with an incoming server, through outages and changes of settings.

pub mod cursor;
mod folder;

use std::collections::HashMap;
use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use tokio::time::{Instant, sleep};
use tokio_util::task::AbortOnDropHandle;

use self::cursor::Cursor;
use self::folder::{Reader, Strikes};
use super::imap::{Connection, INBOX};
use super::mailbox::Mailbox;
use crate::access::Actor;
use crate::desk::channels;
use crate::desk::channels::health::{self, Direction, Fault};
use crate::platform::Platform;
use crate::platform::error::Result;
use crate::platform::id::ChannelId;
use crate::platform::store::Tx;

/// Also how soon a connection that died in silence is noticed, and how often the junk folder is read.
const LONGEST_IDLE: Duration = Duration::from_secs(60);
const MARKING_TIMEOUT: Duration = Duration::from_secs(3);
const FIRST_RETRY: Duration = Duration::from_secs(1);
const LONGEST_RETRY: Duration = Duration::from_secs(60);

/// Dropping it stops them.
#[derive(Default)]
pub struct Fetchers(HashMap<(ChannelId, i64), AbortOnDropHandle<()>>);

impl Fetchers {
    /// Starts and stops fetchers to match the mailboxes as they now are.
    pub async fn align(&mut self, platform: &Arc<Platform>) -> Result<()> {
        let sql = "SELECT channel_id, revision FROM mailboxes WHERE settings ->> 'imap' IS NOT NULL";
        let wanted: Vec<(ChannelId, i64)> =
            platform.store.read(|tx| tx.all(sql, [], |row| row.try_into())).await?;
        self.0.retain(|key, task| wanted.contains(key) && !task.is_finished());
        for (channel, revision) in wanted {
            let fetcher = || Fetcher {
                platform: platform.clone(),
                channel,
                revision,
                failures: 0,
                strikes: Strikes::default(),
            };
            self.0
                .entry((channel, revision))
                .or_insert_with(|| AbortOnDropHandle::new(tokio::spawn(fetcher().run())));
        }
        Ok(())
    }
}

/// Notes where the old mail ends, so that whatever comes once a mailbox is connected counts as new. Dates cannot tell
/// that within a second. If the server is slow, the fetcher does it later.
pub async fn mark_end_of_old_mail(platform: &Platform, channel: ChannelId) {
    let mark = async {
        let (mailbox, _) = load(platform, channel).await?;
        let inbox = Connection::open(platform, &mailbox).await?.select(INBOX).await?;
        Ok::<_, Fault>(Cursor::open(&platform.store, &mailbox, INBOX, &inbox).await?)
    };
    tokio::time::timeout(MARKING_TIMEOUT, mark).await.ok();
}

async fn load(platform: &Platform, channel: ChannelId) -> Result<(Mailbox, Actor)> {
    let read = |tx: &Tx| {
        let desk = channels::system_actor(tx, channel)?;
        Ok((Mailbox::find(tx, &platform.vault, &desk, channel)?, desk))
    };
    platform.store.read(read).await
}

struct Fetcher {
    platform: Arc<Platform>,
    channel: ChannelId,
    revision: i64,
    /// Since all last went well.
    failures: u32,
    strikes: Strikes,
}

impl Fetcher {
    async fn run(mut self) {
        loop {
            let mut is_connected = false;
            let Err(fault) = self.stay_connected(&mut is_connected).await;
            self.failures =
                if std::mem::take(&mut self.strikes.has_moved_on) { 1 } else { self.failures + 1 };
            // Servers drop connections all the time, so one loss is no news.
            if !is_connected || self.failures > 1 {
                tracing::warn!(channel = %self.channel, detail = fault.detail, "{}", fault.reason);
                self.report(Some(&fault)).await.ok();
            }
            sleep(FIRST_RETRY.saturating_mul(1 << (self.failures - 1).min(10)).min(LONGEST_RETRY)).await;
        }
    }

    async fn stay_connected(&mut self, is_connected: &mut bool) -> Result<Infallible, Fault> {
        let platform = &*self.platform.clone();
        let (mailbox, desk) = load(platform, self.channel).await?;
        let mut connection = Connection::open(platform, &mailbox).await?;
        *is_connected = true;
        let (mut can_idle, junk) =
            (connection.can_idle().await?, connection.junk_folder().await.unwrap_or_default());
        let (mut junk_due, mut must_report) = (Instant::now(), true);
        let reader = Reader { platform, mailbox: &mailbox, desk: &desk };
        loop {
            reader.read(&mut connection, INBOX, &mut self.strikes).await?;
            if let Some(junk) = junk.as_ref().filter(|_| Instant::now() >= junk_due) {
                // Trouble with this folder must not hold up the inbox.
                if let Err(fault) = reader.read(&mut connection, junk, &mut self.strikes).await {
                    tracing::warn!(channel = %self.channel, detail = fault.detail, "junk folder: {}", fault.reason);
                    connection = Connection::open(platform, &mailbox).await?;
                }
                junk_due = Instant::now() + LONGEST_IDLE / 2;
                continue;
            }
            if std::mem::take(&mut must_report) {
                self.report(None).await?;
            }
            match can_idle {
                // A server may refuse the IDLE that it offered.
                true => match connection.idle(LONGEST_IDLE).await {
                    Err(_) if connection.is_usable() => can_idle = false,
                    ended => ended?,
                },
                false => sleep(Duration::from_secs(platform.config.mail.poll_seconds.get().into())).await,
            }
            self.failures = 0;
        }
    }

    async fn report(&self, fault: Option<&Fault>) -> Result<()> {
        let report = |tx: &Tx| {
            cursor::require_revision(tx, self.channel, self.revision)?;
            health::report(tx, self.channel, Direction::Receiving, fault)
        };
        self.platform.store.write(report).await
    }
}
