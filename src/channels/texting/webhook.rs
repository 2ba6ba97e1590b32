//! Taking a provider's call. Nothing is believed before its signature, and nothing is acknowledged before it is stored.

use aws_lc_rs::constant_time::verify_slices_are_equal;

use super::connection::Connection;
use super::fetching::{Fetch, Wanted};
use super::tending::Tend;
use super::{Inbound, Media, News, connect};
use crate::access::Actor;
use crate::desk::channels::health::{self, Direction, Fault};
use crate::desk::channels::{self, Channel, ChannelKind};
use crate::desk::consent;
use crate::desk::texts::{receipts, receive};
use crate::platform::Platform;
use crate::platform::clock::days;
use crate::platform::error::{Code, Error, Result};
use crate::platform::id::MessageId;
use crate::platform::jobs::Job;
use crate::platform::store::Tx;

pub const CALL: &str = "[Call]";
const VOICEMAIL: &str = "[Voicemail]";
const MISSIGNED: &str = "A call to its webhook had the wrong signature. Check the secret, and that public_url is the address that the provider calls.";

/// Returns XML for the provider, if it expects any.
pub async fn take(platform: &Platform, key: &str, call: &Inbound<'_>) -> Result<Option<String>> {
    let (desk, connection) = find(platform, key).await?;
    let Some(heard) = connection.provider.hear(&connection, call) else {
        let report =
            |tx: &Tx| health::report(tx, connection.id, Direction::Receiving, Some(&Fault::new(MISSIGNED)));
        // Where calls have lately been right, a wrong one says nothing of the settings.
        if connection.channel.last_received_at < Some(platform.clock.now() - days(1)) {
            platform.store.write(report).await?;
        }
        return Err(forbidden());
    };
    let store = |tx: &Tx| {
        health::report(tx, connection.id, Direction::Receiving, None)?;
        heard.news.into_iter().try_for_each(|(to, news)| file(tx, &desk, &connection, to, news))
    };
    platform.store.write(store).await?;
    platform.job_awaited.notify_waiters();
    Ok(heard.answer)
}

/// Meta's question whether we want its calls.
pub async fn shake_hands(platform: &Platform, key: &str, mode: &str, token: &str) -> Result<()> {
    let (_, connection) = find(platform, key).await?;
    let is_ours = verify_slices_are_equal(token.as_bytes(), connection.verify_token().as_bytes()).is_ok();
    (connection.provider.card().has_handshake && mode == "subscribe" && is_ours)
        .then_some(())
        .ok_or_else(forbidden)
}

async fn find(platform: &Platform, key: &str) -> Result<(Actor, Connection)> {
    let read = |tx: &Tx| {
        let id =
            tx.first("SELECT channel_id FROM connections WHERE hook_key = ?", [key], |row| row.get(0))?;
        id.map_or(Ok(None), |id| Connection::with_id(tx, &platform.vault, id))
    };
    platform
        .store
        .read(read)
        .await?
        .ok_or_else(|| Error::not_found("Webhook", "Copy its address from Settings, Channels."))
}

fn forbidden() -> Error {
    Error::new(
        Code::Forbidden,
        "The signature does not match.",
        "Check the channel's secret and the desk's public_url.",
    )
}

fn file(tx: &Tx, desk: &Actor, connection: &Connection, to: (ChannelKind, String), news: News) -> Result<()> {
    let fetch = |channel, message: MessageId, media: Vec<Media>| {
        media.into_iter().try_for_each(|media| {
            Fetch { channel, message, wanted: Wanted::File(media) }.schedule(tx, tx.now)
        })
    };
    match news {
        News::Receipt(receipt) => receipts::take(tx, desk, receipt),
        News::ReadUntil { address, time } => addressed(tx, desk, connection, to)?
            .map_or(Ok(()), |channel| receipts::read_until(tx, desk, channel.id, &address, time)),
        News::Preference { address, wants_campaigns } => addressed(tx, desk, connection, to)?
            .map_or(Ok(()), |channel| {
                consent::choose(tx, channel.id, consent::hash(&address), wants_campaigns)
            }),
        News::Text(text, media) => {
            let Some(channel) = addressed(tx, desk, connection, to)? else { return Ok(()) };
            let Some(filed) = receive::file(tx, desk, &channel, &text)? else { return Ok(()) };
            if connection.provider.card().lacks_names
                && filed.contact.is_some_and(|contact| contact.details.name.is_none())
            {
                Fetch { channel: channel.id, message: filed.message, wanted: Wanted::Name }
                    .schedule(tx, tx.now)?;
            }
            fetch(channel.id, filed.message, media)
        }
        News::Sequel { of, id, words, media } => {
            let Some(call) = receive::with_provider_id(tx, desk, &of)? else { return Ok(()) };
            if !receive::is_new(tx, desk, &id)? {
                return Ok(());
            }
            receive::complete(tx, desk, call, |content| match words {
                Some(words) => format!("{VOICEMAIL} {words}"),
                None => content.replacen(CALL, VOICEMAIL, 1),
            })?;
            fetch(connection.id, call, media)
        }
    }
}

/// A provider has one webhook for all of an app's numbers, so the call may be for another of the workspace's channels.
fn addressed(
    tx: &Tx,
    desk: &Actor,
    connection: &Connection,
    (kind, address): (ChannelKind, String),
) -> Result<Option<Channel>> {
    let is_it = |it: &Channel| it.is_connected && it.kind == kind && it.address.as_ref() == Some(&address);
    let known = channels::all(tx, desk)?.into_iter().find(is_it);
    if known.is_some() || !connection.provider.card().has_many_numbers {
        if known.is_none() {
            tracing::warn!(%kind, address, "a message for an account that is not connected was left out");
        }
        return Ok(known);
    }
    let channel = connect::channel_for(tx, desk, kind, &address)?;
    tx.execute("UPDATE channels SET connection_id = ? WHERE id = ?", (connection.id, channel.id))?;
    if kind == ChannelKind::WhatsApp {
        Tend(channel.id).schedule(tx, tx.now)?;
    }
    channels::save(tx, &channel).map(|()| Some(channel))
}
