//! Fetching what a provider's call only pointed to: a message's files, and its sender's name.

use anyhow::anyhow;
use jiff::SignedDuration;
use reqwest::header::CONTENT_TYPE;
use serde::{Deserialize, Serialize};
use tokio::task::block_in_place;

use super::Media;
use super::api::Api;
use super::connection::Connection;
use crate::access::Actor;
use crate::desk::attachments::{self, NewAttachment};
use crate::desk::contacts::edit;
use crate::desk::contacts::profile::Profile;
use crate::desk::texts::receive;
use crate::platform::Platform;
use crate::platform::clock::{Time, days};
use crate::platform::id::{ChannelId, ContactId, MessageId};
use crate::platform::jobs::{Job, Lane};
use crate::platform::store::Tx;

const GIVE_UP_AFTER: SignedDuration = days(1);

#[derive(Serialize, Deserialize)]
pub struct Fetch {
    pub(super) channel: ChannelId,
    pub(super) message: MessageId,
    pub(super) wanted: Wanted,
}

#[derive(Serialize, Deserialize)]
pub(super) enum Wanted {
    File(Media),
    Name,
}

impl Job for Fetch {
    const KIND: &str = "fetch_from_provider";
    const LANE: Lane = Lane::Media;

    async fn run(self, platform: &Platform) -> anyhow::Result<()> {
        let sql = "SELECT m.created_at, address, c.contact_id FROM texts JOIN messages m ON m.id = message_id JOIN conversations c ON c.id = conversation_id WHERE m.id = ?";
        let read = |tx: &Tx| {
            let text =
                tx.first(sql, [self.message], |row| <(Time, String, Option<ContactId>)>::try_from(row))?;
            Ok(text.zip(Connection::with_id(tx, &platform.vault, self.channel)?))
        };
        let Some(((came_at, address, contact), (desk, connection))) = platform.store.read(read).await? else {
            return Ok(());
        };
        let api = &Api { platform, connection: &connection };
        match (&self.wanted, contact) {
            (Wanted::File(media), _) => {
                self.keep(api, &desk, media, platform.clock.now().since(came_at) > GIVE_UP_AFTER).await
            }
            (Wanted::Name, Some(contact)) => name(api, &desk, &address, contact).await,
            (Wanted::Name, None) => Ok(()),
        }
    }
}

impl Fetch {
    async fn keep(
        &self,
        api: &Api<'_>,
        desk: &Actor,
        media: &Media,
        is_last_try: bool,
    ) -> anyhow::Result<()> {
        let (Platform { store, files, .. }, once) =
            (api.platform, &format!("{} {}", self.message, media.source));
        let answer = match api.connection.provider.fetch(api, &media.source).await {
            Ok(answer) => answer,
            Err(setback) if is_last_try || (setback.is_final && !setback.is_the_channels) => {
                let notice =
                    |content| format!("{content}\n[A file could not be fetched. {}]", setback.fault.reason);
                return Ok(store.write(|tx| receive::complete(tx, desk, self.message, notice)).await?);
            }
            Err(setback) => {
                return Err(anyhow!("{} {}", setback.fault.reason, setback.fault.detail.unwrap_or_default()));
            }
        };
        let content_type = media
            .content_type
            .as_deref()
            .or(answer.header(CONTENT_TYPE))
            .and_then(|it| it.split(';').next())
            .unwrap_or_default();
        let file = block_in_place(|| files.stage(&answer.body))?;
        let new = NewAttachment { filename: media.filename.as_deref(), content_type, content_id: None, file };
        let attach = |tx: &Tx| {
            let is_wanted = tx
                .value("SELECT EXISTS (SELECT 1 FROM messages WHERE id = ?)", [self.message])?
                && receive::is_new(tx, desk, once)?;
            if is_wanted {
                attachments::add(tx, self.message, &new)?;
                receive::complete(tx, desk, self.message, |content| content)?;
            }
            Ok(())
        };
        store.write(attach).await?;
        Ok(files.unstage(store, &[&new.file]).await?)
    }
}

/// A provider may withhold it, and their next message asks again.
async fn name(api: &Api<'_>, desk: &Actor, address: &str, contact: ContactId) -> anyhow::Result<()> {
    let Ok(Some(name)) = api.connection.provider.name_of(api, address).await else { return Ok(()) };
    let save = |tx: &Tx| {
        let mut profile = Profile::find(tx, desk, contact)?;
        profile.details.name = profile.details.name.take().or(receive::tidy_name(&name));
        tx.execute("UPDATE messages SET from_name = ? WHERE from_name IS NULL AND id IN (SELECT message_id FROM texts WHERE channel_id = ? AND address = ?)", (&profile.details.name, api.connection.channel.id, address))?;
        edit::save(tx, desk, profile).map(drop)
    };
    Ok(api.platform.store.write(save).await?)
}
