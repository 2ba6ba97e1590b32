//! One attempt to send one queued message, on whichever channel.

use std::time::{Duration, Instant};

use super::{mail, texting};
use crate::desk::channels::health::{self, Direction};
use crate::desk::deliveries::outgoing::Outgoing;
use crate::desk::deliveries::{self, Attempt, Deliver};
use crate::desk::texts::progress;
use crate::platform::Platform;
use crate::platform::jobs::{Job, Lane};
use crate::platform::store::Tx;

/// A failure that takes longer has its channel rest.
const SLOW: Duration = Duration::from_secs(10);

impl Job for Deliver {
    const KIND: &str = "deliver";
    const LANE: Lane = Lane::Sending;

    async fn run(self, platform: &Platform) -> anyhow::Result<()> {
        let begin = |tx: &Tx| {
            let Some(outgoing) = Outgoing::queued(tx, self.0)? else { return Ok(None) };
            if progress::waits_its_turn(tx, &outgoing)? {
                return Ok(None);
            }
            match health::take_turn(tx, outgoing.channel.id)? {
                Some(fault) => {
                    deliveries::record(tx, &outgoing.desk, self.0, Attempt::Deferred(fault)).map(|()| None)
                }
                None => Ok(Some(outgoing)),
            }
        };
        let Some(outgoing) = platform.store.write(begin).await? else { return Ok(()) };
        let started = Instant::now();
        let outcome = match outgoing.recipients.via {
            Some(_) => texting::sending::send(platform, &outgoing).await.map(|()| None),
            None => mail::sending::send(platform, &outgoing).await,
        };
        let record = |tx: &Tx| {
            let of_channel = outcome.as_ref().err().filter(|setback| setback.is_the_channels);
            health::report(
                tx,
                outgoing.channel.id,
                Direction::Sending,
                of_channel.map(|setback| &setback.fault),
            )?;
            health::set_resting(tx, outgoing.channel.id, started.elapsed() >= SLOW)?;
            deliveries::record(
                tx,
                &outgoing.desk,
                self.0,
                outcome.map_or_else(Attempt::from, Attempt::Sent),
            )?;
            progress::call_next(tx, &outgoing)
        };
        Ok(platform.store.write(record).await?)
    }
}
