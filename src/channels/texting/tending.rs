//! What an account needs now and then: its templates read again, and its token renewed.

use serde::{Deserialize, Serialize};

use super::api::Api;
use super::connection::Connection;
use crate::desk::channels::ChannelKind;
use crate::desk::channels::health::{self, Direction, Fault};
use crate::desk::deliveries::setback::Setback;
use crate::desk::texts::templates;
use crate::platform::Platform;
use crate::platform::clock::days;
use crate::platform::id::ChannelId;
use crate::platform::jobs::{Job, Lane};
use crate::platform::store::Tx;

#[derive(Serialize, Deserialize)]
pub struct Tend(pub ChannelId);

impl Job for Tend {
    const KIND: &str = "tend_connection";
    const LANE: Lane = Lane::Media;

    async fn run(self, platform: &Platform) -> anyhow::Result<()> {
        let find =
            |tx: &Tx| Ok(Connection::with_id(tx, &platform.vault, self.0)?.map(|(_, connection)| connection));
        let Some(connection) = platform.store.read(find).await? else { return Ok(()) };
        let api = Api { platform, connection: &connection };
        // A token under a day old is not renewed, and one that has lapsed shows when it is used.
        let renewed = connection.provider.renew(&api).await.ok().flatten();
        if let Err(setback) = read_templates(&api).await {
            tracing::warn!(
                detail = setback.fault.detail,
                "cannot read WhatsApp templates: {}",
                setback.fault.reason
            );
        }
        let save = |tx: &Tx| {
            if let Some(((field, value), mut present)) =
                renewed.zip(find(tx)?.filter(|present| present.values == connection.values))
            {
                present.values.insert(field.to_owned(), value);
                present.save(tx, &platform.vault)?;
            }
            self.schedule(tx, tx.now + days(1))
        };
        Ok(platform.store.write(save).await?)
    }
}

/// It also withdraws a warning of wrong signatures, which the next wrong call raises again.
pub async fn check(platform: &Platform, connection: &Connection) -> Result<(), Fault> {
    let api = Api { platform, connection };
    connection.provider.check(&api).await.map_err(|setback| setback.fault)?;
    read_templates(&api).await.map_err(|setback| setback.fault)?;
    Ok(platform.store.write(|tx| health::report(tx, connection.id, Direction::Receiving, None)).await?)
}

async fn read_templates(api: &Api<'_>) -> Result<(), Setback> {
    let Connection { channel, provider, .. } = api.connection;
    if channel.kind == ChannelKind::WhatsApp {
        let approved = provider.templates(api).await?;
        api.platform
            .store
            .write(|tx| templates::replace(tx, channel.id, &approved))
            .await
            .map_err(Fault::from)?;
    }
    Ok(())
}
