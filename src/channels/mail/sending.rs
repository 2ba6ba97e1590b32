//! One attempt to send one queued message as a mail.

use std::time::Instant;

use tokio::task::block_in_place;

use super::compose::{Letter, domain_of};
use super::mailbox::Mailbox;
use super::mailbox::servers::STEP_TIMEOUT;
use super::smtp::{self, Setback};
use super::threading;
use crate::desk::channels::health::{self, Direction, Fault};
use crate::desk::deliveries::outgoing::Outgoing;
use crate::desk::deliveries::{self, Attempt, Deliver};
use crate::platform::Platform;
use crate::platform::error::Result;
use crate::platform::jobs::{Job, Lane};
use crate::platform::store::Tx;

impl Job for Deliver {
    const KIND: &str = "deliver";
    const LANE: Lane = Lane::Sending;

    async fn run(self, platform: &Platform) -> anyhow::Result<()> {
        let begin = |tx: &Tx| {
            let Some(outgoing) = Outgoing::queued(tx, self.0)? else { return Ok(None) };
            match health::take_turn(tx, outgoing.channel.id)? {
                Some(fault) => {
                    deliveries::record(tx, &outgoing.desk, self.0, Attempt::Deferred(fault)).map(|()| None)
                }
                None => Ok(Some(outgoing)),
            }
        };
        let Some(outgoing) = platform.store.write(begin).await? else { return Ok(()) };
        let started = Instant::now();
        let outcome = send(platform, &outgoing).await;
        let record = |tx: &Tx| {
            let of_channel = outcome.as_ref().err().filter(|setback| setback.is_the_channels);
            health::report(
                tx,
                outgoing.channel.id,
                Direction::Sending,
                of_channel.map(|setback| &setback.fault),
            )?;
            health::set_resting(tx, outgoing.channel.id, started.elapsed() >= STEP_TIMEOUT / 2)?;
            deliveries::record(tx, &outgoing.desk, self.0, outcome.map_or_else(Attempt::from, Attempt::Sent))
        };
        Ok(platform.store.write(record).await?)
    }
}

async fn send(platform: &Platform, outgoing: &Outgoing) -> Result<Option<Fault>, Setback> {
    let read = |tx: &Tx| Mailbox::of(tx, &platform.vault, outgoing.channel.clone());
    let mailbox = platform.store.read(read).await.map_err(Fault::from)?;
    let mailbox = mailbox.ok_or_else(Setback::no_server)?;
    let mail = write(platform, &mailbox, outgoing).await.map_err(Fault::from)?;
    smtp::send(platform, &mailbox, &outgoing.recipients, &mail).await
}

async fn write(platform: &Platform, mailbox: &Mailbox, outgoing: &Outgoing) -> Result<Vec<u8>> {
    let mut letter = Letter {
        outgoing,
        mailbox,
        site: platform.config.public_url(),
        lineage: Vec::new(),
        files: Vec::new(),
    };
    if !outgoing.is_forward {
        let read = |tx: &Tx| {
            threading::lineage(tx, outgoing.conversation, outgoing.message.id, &domain_of(mailbox.address()))
        };
        letter.lineage = platform.store.read(read).await?;
    }
    for attachment in &outgoing.message.attachments {
        letter.files.push((attachment, platform.files.read(&platform.store, attachment.file).await?));
    }
    block_in_place(|| letter.write())
}

impl From<Setback> for Attempt {
    fn from(setback: Setback) -> Self {
        // The details of a channel's trouble may name its servers, which only owners are told.
        let detail = setback.fault.detail.filter(|_| !setback.is_the_channels);
        let fault = Fault { detail, ..setback.fault };
        if setback.is_final { Self::Refused(fault) } else { Self::Deferred(fault) }
    }
}
