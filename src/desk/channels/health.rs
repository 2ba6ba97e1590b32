//! Whether a channel works. Its workers report here, and the inbox shows it until they report success.

use jiff::SignedDuration;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::access::Actor;
use crate::desk::visibility::Visible;
use crate::platform::clock::Time;
use crate::platform::error::{Error, Result};
use crate::platform::events::{Event, EventKind};
use crate::platform::id::ChannelId;
use crate::platform::store::Tx;
use crate::platform::text::one_line;
use crate::platform::words::words;

const REST: SignedDuration = SignedDuration::from_mins(1);
const MAX_DETAIL_CHARS: usize = 400;

words! {
    pub enum Direction {
        Receiving = "receiving",
        Sending = "sending",
    }
}

/// What went wrong between us and another server.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Fault {
    /// In our own words, with no address or server setting.
    pub reason: String,
    /// What the other side or the system said.
    pub detail: Option<String>,
}

impl Fault {
    pub fn new(reason: impl Into<String>) -> Self {
        Self { reason: reason.into(), detail: None }
    }

    pub fn saying(reason: impl Into<String>, detail: impl ToString) -> Self {
        Self { reason: reason.into(), detail: Some(one_line(&detail.to_string(), MAX_DETAIL_CHARS)) }
    }
}

/// A fault of our own, such as a full disk.
impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        Self::saying(
            "The desk could not read or write its own data.",
            format!("{:#}", anyhow::Error::from(error)),
        )
    }
}

pub struct Problem {
    pub channel: ChannelId,
    pub address: Option<String>,
    pub direction: Direction,
    pub fault: Fault,
    pub since: Time,
}

/// With no fault, it works.
pub fn report(tx: &Tx, channel: ChannelId, direction: Direction, fault: Option<&Fault>) -> Result<()> {
    let changed = match fault {
        None => tx.execute("DELETE FROM channel_problems WHERE channel_id = ? AND direction = ?", (channel, direction))?,
        Some(Fault { reason, detail }) => tx.execute(
            "INSERT INTO channel_problems VALUES (?, ?, ?, ?, ?, NULL)
             ON CONFLICT DO UPDATE SET reason = excluded.reason, detail = excluded.detail WHERE reason <> excluded.reason",
            (channel, direction, reason, detail, tx.now),
        )?,
    };
    if changed == 0 {
        return Ok(());
    }
    let state = serde_json::json!({"id": channel, "direction": direction, "works": fault.is_none()});
    Event::new(EventKind::ChannelHealthChanged).after(state).record(tx, &super::system_actor(tx, channel)?)
}

/// After a failure that took long, the channel tries one message at a time, with a rest between.
pub fn set_resting(tx: &Tx, channel: ChannelId, is_resting: bool) -> Result<()> {
    let sql = "UPDATE channel_problems SET resting_until = ? WHERE channel_id = ? AND direction = 'sending'";
    tx.execute(sql, (is_resting.then(|| tx.now + REST), channel)).map(drop)
}

/// Why the channel is resting. If its rest is over, the caller has the next try and the others rest on.
pub fn take_turn(tx: &Tx, channel: ChannelId) -> Result<Option<Fault>> {
    let sql = "SELECT reason, resting_until > ? FROM channel_problems WHERE channel_id = ? AND resting_until IS NOT NULL";
    match tx.first(sql, (tx.now, channel), |row| <(String, bool)>::try_from(row))? {
        Some((reason, true)) => Ok(Some(Fault::new(reason))),
        Some(_) => set_resting(tx, channel, true).map(|()| None),
        None => Ok(None),
    }
}

pub fn problems(tx: &Tx, actor: &Actor) -> Result<Vec<Problem>> {
    let visible = Visible::to(actor);
    let sql = format!(
        "SELECT c.id, c.address, p.direction, p.reason, p.detail, p.since
         FROM channel_problems p CROSS JOIN channels c ON c.id = p.channel_id WHERE {}",
        visible.conditions()
    );
    tx.all(&sql, visible.params(), |row| {
        let (channel, address, direction, reason, detail, since) = row.try_into()?;
        Ok(Problem { channel, address, direction, fault: Fault { reason, detail }, since })
    })
}
