//! The apps that may ask for access: built in, configured, self-registered, or known by a metadata document.

use serde::Deserialize;
use serde_json::{Value, json};

use super::redirects;
use super::refusal::Refusal;
use crate::access::MAX_NAME_CHARS;
use crate::access::profiles::{self, MUSE, PROFILES, Profile};
use crate::platform::clock::{Time, days};
use crate::platform::config::oauth::OAuth;
use crate::platform::config::redirect_uri;
use crate::platform::error::Result;
use crate::platform::secret::Hash;
use crate::platform::store::Tx;
use crate::platform::text::{one_line, without_direction_marks};

const MAX_REDIRECT_URIS: usize = 10;
/// Strangers can register, so what nobody has approved is kept only so long and so many.
const UNUSED_DAYS: i64 = 7;
const MAX_UNUSED: i64 = 5_000;

#[derive(Clone, Copy, PartialEq)]
pub enum Trust {
    /// Its name is only its own claim.
    SelfDescribed,
    Known,
    ApprovedOnSignIn,
}

pub struct Client {
    pub id: String,
    pub name: String,
    pub redirect_uris: Vec<String>,
    pub secret_hash: Option<Hash>,
    pub trust: Trust,
    /// Until when a metadata document need not be fetched again.
    pub fresh_until: Option<Time>,
}

/// What an app says of itself (RFC 7591 section 2). Fields that we have no use for are ignored.
#[derive(Deserialize)]
pub struct Metadata {
    pub client_id: Option<String>,
    pub client_name: Option<String>,
    pub token_endpoint_auth_method: Option<String>,
    redirect_uris: Option<Vec<Value>>,
}

impl Client {
    /// One unusable redirect URI is dropped, so that it does not sink the others.
    pub fn described(id: String, metadata: &Metadata) -> Result<Self, Refusal> {
        let given = metadata.redirect_uris.iter().flatten().filter_map(Value::as_str);
        let redirect_uris: Vec<_> =
            given.filter(|uri| redirect_uri::parse(uri).is_some()).map(str::to_owned).collect();
        if !(1..=MAX_REDIRECT_URIS).contains(&redirect_uris.len()) {
            let description =
                format!("Give 1 to {MAX_REDIRECT_URIS} usable redirect_uris. {}", redirect_uri::RULE);
            return Err(Refusal::new("invalid_redirect_uri", description));
        }
        let name = one_line(
            &without_direction_marks(metadata.client_name.as_deref().unwrap_or_default()),
            MAX_NAME_CHARS,
        );
        let name = if name.is_empty() { "Unnamed app".to_owned() } else { name };
        Ok(Self {
            id,
            name,
            redirect_uris,
            secret_hash: None,
            trust: Trust::SelfDescribed,
            fresh_until: None,
        })
    }

    pub fn profile(&self) -> Option<&'static Profile> {
        let returns_to =
            |callback: &&str| self.redirect_uris.iter().any(|uri| redirects::is_same_page(uri, callback));
        PROFILES.iter().copied().find(|profile| profile.callbacks.iter().any(returns_to))
    }

    pub fn save(&self, tx: &Tx, source: Option<&str>) -> Result<()> {
        tx.execute(
            "INSERT INTO oauth_clients (id, name, secret_hash, source, created_at, expires_at, fresh_until, redirect_uris)
             VALUES (?, ?, ?, ?, ?, ?, ?, ?)
             ON CONFLICT DO UPDATE SET name = excluded.name, fresh_until = excluded.fresh_until,
               redirect_uris = excluded.redirect_uris",
            (&self.id, &self.name, self.secret_hash, source, tx.now, tx.now + days(UNUSED_DAYS), self.fresh_until, json!(self.redirect_uris)),
        )?;
        tx.execute(
            "DELETE FROM oauth_clients WHERE rowid IN (
               SELECT rowid FROM oauth_clients WHERE expires_at IS NOT NULL ORDER BY created_at DESC LIMIT -1 OFFSET ?)",
            [MAX_UNUSED],
        )?;
        Ok(())
    }

    /// Clients retry a deleted id for ever, so one that somebody has approved is never purged.
    pub fn keep_for_good(&self, tx: &Tx) -> Result<usize> {
        tx.execute("UPDATE oauth_clients SET expires_at = NULL, source = NULL WHERE id = ?", [&self.id])
    }
}

pub fn find(tx: &Tx, settings: &OAuth, id: &str) -> Result<Option<Client>> {
    if let Some(client) = configured(settings, id).or_else(|| built_in(settings, id)) {
        return Ok(Some(client));
    }
    let stored = tx.first(
        "SELECT name, redirect_uris, secret_hash, fresh_until FROM oauth_clients WHERE id = ?",
        [id],
        |row| {
            let (name, uris, secret_hash, fresh_until): (_, Value, _, _) = row.try_into()?;
            let redirect_uris = serde_json::from_value(uris).unwrap_or_default();
            Ok(Client {
                id: id.to_owned(),
                name,
                redirect_uris,
                secret_hash,
                trust: Trust::SelfDescribed,
                fresh_until,
            })
        },
    )?;
    Ok(stored.filter(|client| client.fresh_until.is_none() || settings.client_id_metadata_documents))
}

fn configured(settings: &OAuth, id: &str) -> Option<Client> {
    settings.clients.iter().find(|client| client.id == id).map(|client| Client {
        id: client.id.clone(),
        name: one_line(if client.name.trim().is_empty() { id } else { &client.name }, MAX_NAME_CHARS),
        redirect_uris: client.redirect_uris.iter().map(|uri| uri.0.clone()).collect(),
        secret_hash: client.secret.map(|secret| secret.0),
        trust: if client.approved_on_sign_in { Trust::ApprovedOnSignIn } else { Trust::Known },
        fresh_until: None,
    })
}

fn built_in(settings: &OAuth, id: &str) -> Option<Client> {
    let (profile, secret_hash) = match id {
        "muse-meta" => (&MUSE, Some(settings.muse_meta_secret?.0)),
        _ => (profiles::by_id(id)?, None),
    };
    let redirect_uris = profile.callbacks.iter().map(|callback| (*callback).to_owned()).collect();
    Some(Client {
        id: id.to_owned(),
        name: profile.name.to_owned(),
        redirect_uris,
        secret_hash,
        trust: Trust::Known,
        fresh_until: None,
    })
}
