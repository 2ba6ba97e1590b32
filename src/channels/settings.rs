//! What owners do with channels: list, connect, change, test and disconnect them.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::mail::fetching;
use super::mail::mailbox::{self, Mailbox, Settings};
use super::texting::connect::{self, Given, Kind};
use super::texting::connection::{Connection, Details};
use super::texting::tending;
use crate::access::Actor;
use crate::desk::channels::health::{self, Direction, Fault};
use crate::desk::channels::list::Integration;
use crate::desk::channels::{self, Channel};
use crate::desk::deliveries;
use crate::operation::{Call, Class, Nothing, Operation};
use crate::platform::Platform;
use crate::platform::error::Result;
use crate::platform::events::{Event, EventKind};
use crate::platform::id::ChannelId;
use crate::platform::store::Tx;

pub fn list_channels() -> Operation {
    let list = |call: &Call, _: Nothing| {
        Ok(Channels { channels: Shown::all(call.tx, &call.dispatcher.platform, call.actor)? })
    };
    Operation::with_call("list_channels", Class::Read, list)
        .describe("Lists the channels with their servers and settings, without passwords.")
}

pub fn connect_channel() -> Operation {
    let connect = |call: &Call, input: Connect| {
        let channel = match input.kind {
            Kind::Email => {
                input.account.require_none().and_then(|()| mailbox::connect::connect(call, input.mailbox))?
            }
            Kind::Texting(provider) => connect::connect(call, provider, input.account, input.mailbox.name)?,
        };
        finish(call, channel, EventKind::ChannelConnected)
    };
    Operation::with_call("connect_channel", Class::Sensitive, connect)
        .completed_by(|platform, _, saved| {
            Box::pin(async {
                fetching::mark_end_of_old_mail(platform, serde_json::from_value(saved["channel"]["id"].clone())?).await;
                Ok(())
            })
        })
        .describe("Connects a mailbox, a Twilio number, or an account at Meta. The first mailbox completes the workspace's default email channel.")
}

pub fn update_channel() -> Operation {
    let update = |call: &Call, input: Update| {
        let (Call { tx, actor, .. }, vault) = (*call, &call.dispatcher.platform.vault);
        let channel = match Connection::of(tx, vault, channels::find(tx, actor, input.channel_id)?)? {
            Some(connection) => connect::apply(call, connection, input.account, input.mailbox.name)?,
            None => {
                input.account.require_none()?;
                mailbox::connect::apply(
                    call,
                    Mailbox::find(tx, vault, actor, input.channel_id)?,
                    input.mailbox,
                )?
            }
        };
        finish(call, channel, EventKind::ChannelUpdated)
    };
    Operation::with_call("update_channel", Class::Sensitive, update)
        .describe("Changes a channel. What you leave out stays, and an empty text takes a text away.")
}

pub fn disconnect_channel() -> Operation {
    let disconnect = |call: &Call, input: OneChannel| {
        let Call { tx, actor, .. } = *call;
        let channel = channels::find(tx, actor, input.channel_id)?;
        match mailbox::connect::forget(tx, channel.id)? | connect::forget(tx, channel.id)? {
            true => finish(
                call,
                Channel { can_send: false, is_connected: false, ..channel },
                EventKind::ChannelDisconnected,
            ),
            false => {
                Shown::of(tx, &call.dispatcher.platform, actor, channel).map(|channel| Saved { channel })
            }
        }
    };
    Operation::with_call("disconnect_channel", Class::Sensitive, disconnect).describe(
        "Stops a channel's receiving and sending, and forgets its passwords. Its conversations stay.",
    )
}

pub fn test_channel() -> Operation {
    Operation::waiting("test_channel", |platform, actor, input| Box::pin(test(platform, actor, input)))
        .describe("Signs in to a channel's servers or provider, and names the step that fails. At Meta it also subscribes the app to the account. It sends no message.")
}

#[derive(Deserialize, JsonSchema)]
struct Connect {
    #[serde(rename = "type")]
    kind: Kind,
    #[serde(flatten)]
    mailbox: mailbox::connect::Changes,
    #[serde(flatten)]
    account: Given,
}

#[derive(Deserialize, JsonSchema)]
struct Update {
    channel_id: ChannelId,
    #[serde(flatten)]
    mailbox: mailbox::connect::Changes,
    #[serde(flatten)]
    account: Given,
}

#[derive(Deserialize, JsonSchema)]
struct OneChannel {
    channel_id: ChannelId,
}

/// A channel as an owner sees it.
#[derive(Serialize, JsonSchema)]
pub struct Shown {
    #[serde(flatten)]
    pub channel: Integration,
    #[serde(flatten)]
    pub settings: Option<Settings>,
    #[serde(flatten)]
    pub connection: Option<Details>,
    pub faults: Vec<Fault>,
}

#[derive(Serialize, JsonSchema)]
struct Channels {
    channels: Vec<Shown>,
}

#[derive(Serialize, JsonSchema)]
struct Saved {
    channel: Shown,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Tested {
    pub checks: Vec<Check>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Check {
    pub direction: Direction,
    works: bool,
    #[serde(flatten)]
    pub fault: Option<Fault>,
}

impl Shown {
    pub fn all(tx: &Tx, platform: &Platform, actor: &Actor) -> Result<Vec<Self>> {
        channels::all(tx, actor)?.into_iter().map(|channel| Self::of(tx, platform, actor, channel)).collect()
    }

    fn of(tx: &Tx, platform: &Platform, actor: &Actor, channel: Channel) -> Result<Self> {
        let mut problems = health::problems(tx, actor)?;
        problems.retain(|problem| problem.channel == channel.id);
        Ok(Self {
            settings: Settings::of(tx, channel.id)?,
            connection: Connection::of(tx, &platform.vault, channel.clone())?
                .map(|it| it.details(&platform.config)),
            channel: Integration::new(channel, &problems),
            faults: problems.into_iter().map(|problem| problem.fault).collect(),
        })
    }
}

/// What was wrong with the old settings says nothing of the new, so whatever waited is tried at once.
fn finish(call: &Call, channel: Channel, event: EventKind) -> Result<Saved> {
    let Call { tx, actor, .. } = *call;
    channels::save(tx, &channel)?;
    Direction::ALL.iter().try_for_each(|direction| health::report(tx, channel.id, *direction, None))?;
    deliveries::hasten(tx, channel.id)?;
    Event::new(event).after(json!({"id": channel.id, "address": channel.address})).record(tx, actor)?;
    Shown::of(tx, &call.dispatcher.platform, actor, channel).map(|channel| Saved { channel })
}

async fn test(
    platform: &Arc<Platform>,
    actor: &Actor,
    OneChannel { channel_id }: OneChannel,
) -> Result<Tested> {
    let (store, vault) = (&platform.store, &platform.vault);
    let outcomes =
        match store.read(|tx| Connection::of(tx, vault, channels::find(tx, actor, channel_id)?)).await? {
            Some(connection) => vec![(Direction::Sending, tending::check(platform, &connection).await.err())],
            None => {
                mailbox::test::check(
                    platform,
                    &store.read(|tx| Mailbox::find(tx, vault, actor, channel_id)).await?,
                )
                .await
            }
        };
    // Receiving reports on itself all the time, but sending only when there is something to send.
    if let Some((direction, fault)) = outcomes.iter().find(|(direction, _)| *direction == Direction::Sending)
    {
        store.write(|tx| health::report(tx, channel_id, *direction, fault.as_ref())).await?;
    }
    Ok(Tested {
        checks: outcomes
            .into_iter()
            .map(|(direction, fault)| Check { direction, works: fault.is_none(), fault })
            .collect(),
    })
}
