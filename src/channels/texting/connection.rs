//! An account at a provider, as one of its channels uses it.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;

use super::{Field, Provider};
use crate::access::Actor;
use crate::desk::channels::{self, Channel};
use crate::platform::config::Config;
use crate::platform::error::{Error, Result};
use crate::platform::id::ChannelId;
use crate::platform::store::{AsJson, Tx};
use crate::platform::vault::Vault;

pub const HOOKS_PATH: &str = "/hooks";
pub const API_URL: Field =
    Field::plain("api_url", "Address of the API", "Only for another region, version or compatible provider.")
        .optional();

pub struct Connection {
    /// The channel that it was connected for.
    pub id: ChannelId,
    pub channel: Channel,
    pub provider: &'static dyn Provider,
    pub(super) hook_key: String,
    /// Secrets too.
    pub(super) values: BTreeMap<String, String>,
}

#[derive(Serialize, JsonSchema)]
pub struct Details {
    /// The channel that it was connected for. A Twilio number's calls have a channel of their own.
    pub connected_for: ChannelId,
    /// The `type` that it was connected as.
    pub through: &'static str,
    pub webhook_url: String,
    /// Where that address goes.
    pub guide: &'static str,
    /// What Meta asks for beside the address.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub verify_token: Option<String>,
    /// Without its secrets.
    pub account: BTreeMap<String, String>,
}

impl Connection {
    /// Secrets that were sealed under a lost key file count as not given.
    pub fn of(tx: &Tx, vault: &Vault, channel: Channel) -> Result<Option<Self>> {
        let sql = "SELECT n.channel_id, provider, hook_key, settings, sealed_secrets FROM channels c JOIN connections n ON n.channel_id = c.connection_id WHERE c.id = ?";
        let found = tx.first(sql, [channel.id], |row| {
            <(_, String, _, AsJson<BTreeMap<_, _>>, Vec<u8>)>::try_from(row)
        })?;
        Ok(found.and_then(|(id, word, hook_key, AsJson(mut values), sealed)| {
            values.append(
                &mut vault
                    .unseal(&sealed)
                    .and_then(|json| serde_json::from_slice(&json).ok())
                    .unwrap_or_default(),
            );
            Some(Self { id, channel, provider: super::provider(&word)?, hook_key, values })
        }))
    }

    pub(super) fn with_id(tx: &Tx, vault: &Vault, id: ChannelId) -> Result<Option<(Actor, Self)>> {
        let desk = channels::system_actor(tx, id)?;
        Ok(Self::of(tx, vault, channels::find(tx, &desk, id)?)?.map(|connection| (desk, connection)))
    }

    /// Empty if it was not given.
    pub(super) fn get(&self, field: &Field) -> &str {
        self.values.get(field.name).map_or("", String::as_str)
    }

    /// `None` if it was not given, so that nobody can sign with an empty key.
    pub(super) fn key(&self, field: &Field) -> Option<&[u8]> {
        self.values.get(field.name).map(String::as_bytes)
    }

    pub(super) fn address(&self) -> &str {
        self.channel.address.as_deref().unwrap_or_default()
    }

    pub(super) fn api_url(&self) -> &str {
        self.values.get(API_URL.name).map_or(self.provider.card().api_url, |url| url.trim_end_matches('/'))
    }

    pub(super) fn webhook_url(&self, config: &Config) -> String {
        format!("{}{HOOKS_PATH}/{}", config.public_url(), self.hook_key)
    }

    pub(super) fn verify_token(&self) -> &str {
        self.values.get(super::meta::VERIFY_TOKEN.name).unwrap_or(&self.hook_key)
    }

    pub fn details(&self, config: &Config) -> Details {
        let card = self.provider.card();
        let verify_token = card.has_handshake.then(|| self.verify_token().to_owned());
        Details {
            connected_for: self.id,
            through: card.word,
            webhook_url: self.webhook_url(config),
            guide: card.guide,
            verify_token,
            account: self.those(false),
        }
    }

    pub(super) fn save(&self, tx: &Tx, vault: &Vault) -> Result<()> {
        let sealed = vault.seal(&serde_json::to_vec(&self.those(true))?).map_err(Error::internal)?;
        tx.execute(
            "INSERT INTO connections VALUES (?1, ?2, ?3, ?4, ?5) ON CONFLICT (channel_id) DO UPDATE SET settings = ?4, sealed_secrets = ?5",
            (self.id, &self.hook_key, self.provider.card().word, AsJson(self.those(false)), sealed),
        )?;
        tx.execute("UPDATE channels SET connection_id = ?1 WHERE id = ?1", [self.id]).map(drop)
    }

    fn those(&self, are_secret: bool) -> BTreeMap<String, String> {
        let is_secret = |name: &str| {
            self.provider.card().fields.iter().any(|field| field.name == name && field.is_secret)
        };
        self.values.clone().into_iter().filter(|(name, _)| is_secret(name) == are_secret).collect()
    }
}
