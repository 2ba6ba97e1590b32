//! Handing a text to its provider, part by part.

use super::api::Api;
use super::connection::Connection;
use super::{Card, Dispatch, Part};
use crate::desk::attachments;
use crate::desk::campaigns::rounds::Parcel;
use crate::desk::channels::Channel;
use crate::desk::channels::health::Fault;
use crate::desk::consent;
use crate::desk::deliveries::outgoing::Outgoing;
use crate::desk::deliveries::setback::Setback;
use crate::desk::texts::clearance::{self, NOT_CONNECTED, Wording};
use crate::desk::texts::progress;
use crate::platform::Platform;
use crate::platform::store::Tx;

pub async fn send(platform: &Platform, outgoing: &Outgoing) -> Result<(), Setback> {
    let (Outgoing { channel, message, desk, token, .. }, store) = (outgoing, &platform.store);
    let to = outgoing.recipients.to.first().map(String::as_str);
    let read =
        |tx: &Tx| Ok((progress::parts_sent(tx, outgoing)?, clearance::wording(tx, channel.id, to, message)?));
    let (sent, wording) = store.read(read).await.map_err(Fault::from)?;
    let sent = sent.ok_or_else(|| Setback {
        is_the_channels: false,
        ..Setback::unknown("The desk stopped while it was being sent.")
    })?;
    let wording = wording.map_err(|obstacle| Setback::refusal(Fault::new(obstacle)))?;
    let (connection, to) = (&connection_of(platform, channel).await?, to.unwrap_or_default());
    let mut parts = match &wording {
        Wording::Free(text) => split(text, connection.provider.card()).map(Part::Text).collect(),
        Wording::Template(filled) => vec![Part::Template(filled)],
    };
    let link = |id| {
        format!(
            "{}{}",
            platform.config.public_url(),
            attachments::get::link(platform, desk.workspace.id, id).0
        )
    };
    parts.extend(message.attachments.iter().map(|file| Part::File(file, link(file.id))));
    let count = parts.len();
    for (index, part) in parts.into_iter().enumerate().skip(sent as usize) {
        let is_last = index + 1 == count;
        store.write(|tx| progress::begin_part(tx, outgoing)).await.map_err(Fault::from)?;
        let dispatch = Dispatch { to, token: is_last.then_some(token), part };
        let outcome = connection.provider.send(&Api { platform, connection }, &dispatch).await;
        let note = |tx: &Tx| {
            progress::end_part(tx, outgoing, outcome.as_deref().ok(), is_last)?;
            outcome.as_ref().map_or_else(
                |setback| consent::learn_from(tx, channel.id, consent::hash(to), &setback.fault),
                |_| Ok(()),
            )
        };
        store.write(note).await.map_err(Fault::from)?;
        outcome.map_err(|setback| if index > 0 { after_a_part(setback) } else { setback })?;
    }
    Ok(())
}

pub async fn send_parcel(
    platform: &Platform,
    channel: &Channel,
    Parcel { token, letter, .. }: &Parcel,
) -> Result<String, Setback> {
    let connection = &connection_of(platform, channel).await?;
    let part = letter.template.as_ref().map_or(Part::Text(&letter.text), Part::Template);
    connection
        .provider
        .send(&Api { platform, connection }, &Dispatch { to: &letter.address, token: Some(token), part })
        .await
}

async fn connection_of(platform: &Platform, channel: &Channel) -> Result<Connection, Setback> {
    let found = platform.store.read(|tx| Connection::of(tx, &platform.vault, channel.clone())).await;
    found.map_err(Fault::from)?.ok_or_else(|| Setback::breakdown(Fault::new(NOT_CONNECTED)))
}

fn after_a_part(mut setback: Setback) -> Setback {
    if setback.is_final && !setback.is_the_channels {
        setback.fault.reason.insert_str(0, "Only its first part went. ");
    }
    setback
}

/// Between words, where there are any.
fn split<'a>(mut text: &'a str, card: &Card) -> impl Iterator<Item = &'a str> {
    std::iter::from_fn(move || {
        let mut used = 0;
        let over = text.char_indices().find(|(_, c)| {
            used += (card.size_of)(*c);
            used > card.longest
        });
        let end = over.map_or(text.len(), |(end, _)| {
            text[..end].rfind(char::is_whitespace).filter(|space| *space > end / 2).unwrap_or(end)
        });
        let part = text[..end].trim_end();
        text = text[end..].trim_start();
        (!part.is_empty()).then_some(part)
    })
}
