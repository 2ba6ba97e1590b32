//! A second try for a mail that failed. One that was never fetched is fetched again. One that still cannot be read
//! becomes a conversation with the original attached.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tokio::task::block_in_place;

use super::list;
use crate::access::Actor;
use crate::access::permissions::Role;
use crate::channels::mail::fetching::cursor;
use crate::channels::mail::intake::Arrival;
use crate::channels::mail::parse;
use crate::desk::channels;
use crate::operation::{Class, Operation};
use crate::platform::Platform;
use crate::platform::error::{Code, Error, Result};
use crate::platform::id::ReceiptId;
use crate::platform::jobs::{Job, Lane};
use crate::platform::store::Tx;

pub fn retry_mail() -> Operation {
    Operation::new("retry_mail", Class::Write, retry).for_people(Role::Agent).describe(
        "Tries a failed mail again, within a few seconds. If it still cannot be read, it becomes a conversation with the \
         original attached.",
    )
}

#[derive(Deserialize, Serialize, JsonSchema)]
pub struct Retry {
    receipt_id: ReceiptId,
}

fn retry(tx: &Tx, actor: &Actor, input: Retry) -> Result<Retry> {
    let receipt = list::find(tx, actor, input.receipt_id)?;
    if !receipt.can_retry {
        return Err(Error::new(
            Code::Conflict,
            "There is nothing to try again.",
            "Only a failed mail that was kept can be.",
        ));
    }
    match receipt.original {
        Some(_) => input.schedule(tx, tx.now)?,
        None => cursor::retry_now(tx, receipt.id, receipt.channel_id)?,
    }
    Ok(input)
}

impl Job for Retry {
    const KIND: &str = "retry_mail";
    const LANE: Lane = Lane::Timers;

    async fn run(self, platform: &Platform) -> anyhow::Result<()> {
        let read = |tx: &Tx| {
            let sql = "SELECT channel_id FROM mail_receipts WHERE id = ?";
            let Some(channel) = tx.first(sql, [self.receipt_id], |row| row.get(0))? else { return Ok(None) };
            let desk = channels::system_actor(tx, channel)?;
            let receipt = list::find(tx, &desk, self.receipt_id)?;
            let arrival = Arrival::new(desk, receipt.via, Some(channel));
            Ok(receipt.original.zip(Some(Arrival {
                authentication: receipt.authentication,
                is_unanswerable: true,
                ..arrival
            })))
        };
        let Some((original, arrival)) = platform.store.read(read).await? else { return Ok(()) };
        let raw = platform.files.read(&platform.store, original).await?;
        let mail =
            block_in_place(|| parse::parse(&raw).unwrap_or_else(|reason| parse::salvage(&raw, &reason)));
        Ok(arrival.store(platform, &raw, &mail).await.map(drop)?)
    }
}
