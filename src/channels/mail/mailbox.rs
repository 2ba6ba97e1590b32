//! A mailbox is an email channel's servers, sign-in and texts. Only owners manage them.

pub mod connect;
pub mod providers;
pub mod servers;
pub mod sign_in;
pub mod test;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use self::providers::Provider;
use self::servers::Server;
use crate::access::Actor;
use crate::desk::channels::{self, Channel};
use crate::platform::clock::Time;
use crate::platform::error::{Error, Result};
use crate::platform::id::ChannelId;
use crate::platform::secret::Secret;
use crate::platform::store::{AsJson, Tx};
use crate::platform::vault::Vault;

pub struct Mailbox {
    pub channel: Channel,
    pub revision: i64,
    pub connected_at: Time,
    /// Mail from before this is left where it is.
    pub read_since: Time,
    pub settings: Settings,
    secrets: Secrets,
}

#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct Settings {
    pub provider: Option<Provider>,
    /// It signs in through the provider, not with a password.
    pub uses_oauth: bool,
    pub imap: Option<Server>,
    pub smtp: Option<Server>,
    pub aliases: Vec<String>,
    pub signature: Option<String>,
    pub acknowledgement: Option<String>,
}

#[derive(Default, Serialize, Deserialize)]
struct Secrets {
    imap_password: Option<Secret>,
    smtp_password: Option<Secret>,
    refresh_token: Option<Secret>,
    /// With the second at which it is too old to use.
    access_token: Option<(Secret, i64)>,
}

impl Settings {
    pub fn of(tx: &Tx, channel: ChannelId) -> Result<Option<Self>> {
        let sql = "SELECT settings FROM mailboxes WHERE channel_id = ?";
        tx.first(sql, [channel], |row| row.get(0).map(|AsJson(settings)| settings))
    }
}

impl Mailbox {
    /// Secrets that were sealed under a lost key file count as not given.
    pub fn of(tx: &Tx, vault: &Vault, channel: Channel) -> Result<Option<Self>> {
        let sql = "SELECT revision, connected_at, read_since, settings, sealed_secrets FROM mailboxes WHERE channel_id = ?";
        tx.first(sql, [channel.id], |row| {
            let (revision, connected_at, read_since, AsJson(settings), sealed): (_, _, _, _, Vec<u8>) =
                row.try_into()?;
            let secrets =
                vault.unseal(&sealed).and_then(|json| serde_json::from_slice(&json).ok()).unwrap_or_default();
            Ok(Self { channel, revision, connected_at, read_since, settings, secrets })
        })
    }

    pub fn find(tx: &Tx, vault: &Vault, actor: &Actor, id: ChannelId) -> Result<Self> {
        Self::of(tx, vault, channels::find(tx, actor, id)?)?
            .ok_or_else(|| Error::not_found("Mailbox", "Connect one with connect_channel."))
    }

    pub fn address(&self) -> &str {
        self.channel.address.as_deref().unwrap_or_default()
    }

    fn save(&self, tx: &Tx, vault: &Vault) -> Result<()> {
        let sealed = vault.seal(&serde_json::to_vec(&self.secrets)?).map_err(Error::internal)?;
        tx.execute(
            "INSERT INTO mailboxes VALUES (?1, ?2, ?3, ?4, ?5, ?6)
             ON CONFLICT DO UPDATE SET revision = ?2, connected_at = ?3, read_since = ?4, settings = ?5, sealed_secrets = ?6",
            (self.channel.id, self.revision, self.connected_at, self.read_since, AsJson(&self.settings), sealed),
        )
        .map(drop)
    }
}
