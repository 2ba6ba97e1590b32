//! The job that hands a campaign's messages to their channel.

use std::time::{Duration, Instant};

use futures_util::future::join_all;

use super::{mail, texting};
use crate::desk::campaigns::rounds::{Advance, Parcel, Round};
use crate::desk::deliveries::setback::Setback;
use crate::desk::texts::receipts::{self, Subject};
use crate::platform::Platform;
use crate::platform::jobs::{Job, Lane};
use crate::platform::store::Tx;

/// Then other campaigns have their turn, and a server that is stopping can.
const TURN: Duration = Duration::from_secs(2);

impl Job for Advance {
    const KIND: &str = "advance_campaign";
    const LANE: Lane = Lane::Campaigns;

    async fn run(self, platform: &Platform) -> anyhow::Result<()> {
        let start = Instant::now();
        let mut next =
            platform.store.write(|tx| self.recover(tx).and_then(|()| self.begin_round(tx))).await?;
        while let Some(round) = next {
            let sends: Vec<_> = round.parcels.iter().map(|parcel| send(platform, &round, parcel)).collect();
            let outcomes = join_all(sends).await;
            let settle = |tx: &Tx| {
                let mut ended = Vec::new();
                for (Parcel { recipient, .. }, outcome) in round.parcels.iter().zip(outcomes) {
                    if let Ok(Some(provider_id)) = &outcome {
                        receipts::remember(
                            tx,
                            &round.desk,
                            provider_id,
                            Subject::Campaign(*recipient),
                            true,
                        )?;
                    }
                    ended.push((*recipient, outcome.map(drop)));
                }
                self.end_round(tx, ended)?;
                if start.elapsed() < TURN {
                    self.begin_round(tx)
                } else {
                    self.schedule(tx, tx.now).map(|()| None)
                }
            };
            next = platform.store.write(settle).await?;
        }
        Ok(())
    }
}

/// Returns a provider's id for it.
async fn send(platform: &Platform, round: &Round, parcel: &Parcel) -> Result<Option<String>, Setback> {
    match round.channel.kind.is_texting() {
        true => texting::sending::send_parcel(platform, &round.channel, parcel).await.map(Some),
        false => mail::campaigns::send(platform, round, parcel).await.map(|()| None),
    }
}
