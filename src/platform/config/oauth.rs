//! The `[oauth]` section.

use jiff::SignedDuration;
use serde::{Deserialize, Deserializer};

use super::redirect_uri::RedirectUri;
use crate::platform::secret::{Hash, sha256};

const MAX_GRACE_SECONDS: u32 = 600;
const MIN_SECRET_CHARS: usize = 16;

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct OAuth {
    #[serde(rename = "refresh_grace_seconds", deserialize_with = "grace")]
    pub refresh_grace: SignedDuration,
    pub client_id_metadata_documents: bool,
    pub muse_meta_secret: Option<ClientSecret>,
    #[serde(deserialize_with = "distinct")]
    pub clients: Vec<ConfiguredClient>,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ConfiguredClient {
    pub id: String,
    pub name: String,
    pub redirect_uris: Vec<RedirectUri>,
    pub secret: Option<ClientSecret>,
    #[serde(default)]
    pub approved_on_sign_in: bool,
}

/// Hashed as it is read, so that the configuration holds no secret.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(try_from = "String")]
pub struct ClientSecret(pub Hash);

impl Default for OAuth {
    fn default() -> Self {
        Self {
            refresh_grace: SignedDuration::from_secs(15),
            client_id_metadata_documents: false,
            muse_meta_secret: None,
            clients: Vec::new(),
        }
    }
}

impl TryFrom<String> for ClientSecret {
    type Error = String;

    fn try_from(secret: String) -> Result<Self, String> {
        let is_long_enough = secret.chars().count() >= MIN_SECRET_CHARS;
        is_long_enough
            .then(|| Self(sha256(secret.as_bytes())))
            .ok_or(format!("expected at least {MIN_SECRET_CHARS} characters"))
    }
}

fn grace<'de, D: Deserializer<'de>>(deserializer: D) -> Result<SignedDuration, D::Error> {
    let seconds = u32::deserialize(deserializer).ok().filter(|seconds| *seconds <= MAX_GRACE_SECONDS);
    let mistake =
        || serde::de::Error::custom(format!("expected a whole number from 0 to {MAX_GRACE_SECONDS}"));
    seconds.map(|seconds| SignedDuration::from_secs(seconds.into())).ok_or_else(mistake)
}

fn distinct<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<ConfiguredClient>, D::Error> {
    let clients = Vec::<ConfiguredClient>::deserialize(deserializer)?;
    for (index, client) in clients.iter().enumerate() {
        let is_repeated = clients[..index].iter().any(|earlier| earlier.id == client.id);
        if is_repeated || client.id.is_empty() || client.redirect_uris.is_empty() {
            let mistake =
                format!("client {} needs an id of its own and at least one redirect URI", index + 1);
            return Err(serde::de::Error::custom(mistake));
        }
    }
    Ok(clients)
}
