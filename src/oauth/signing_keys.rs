//! The RSA keys behind access tokens. The first is made when first needed, so it never delays a start.

use std::sync::Arc;

use jiff::SignedDuration;
use jsonwebtoken::jwk::{Jwk, PublicKeyUse};
use jsonwebtoken::{Algorithm, DecodingKey, EncodingKey};
use rsa::pkcs1::EncodeRsaPrivateKey;
use rsa::{Generate, PrivateKey};
use serde_json::Value;
use tokio::sync::Mutex;

use super::access_tokens;
use crate::platform::Platform;
use crate::platform::error::{Error, Result};
use crate::platform::secret::random_hex;
use crate::platform::store::Tx;

pub struct SigningKey {
    pub id: String,
    pub private: EncodingKey,
}

impl SigningKey {
    /// Takes a second or so. Only this step uses the `rsa` crate; signing is aws-lc's.
    pub async fn generate() -> Result<Self> {
        let der = tokio::task::spawn_blocking(|| PrivateKey::generate().to_pkcs1_der())
            .await
            .map_err(Error::internal)?;
        Ok(Self {
            id: random_hex::<8>(),
            private: EncodingKey::from_rsa_der(der.map_err(Error::internal)?.as_bytes()),
        })
    }

    /// Makes this the key that signs. Earlier ones still verify for `overlap` at most.
    pub async fn install(&self, platform: &Platform, overlap: SignedDuration) -> Result<()> {
        let mut public = Jwk::from_encoding_key(&self.private, Algorithm::RS256).map_err(Error::internal)?;
        (public.common.key_id, public.common.public_key_use) =
            (Some(self.id.clone()), Some(PublicKeyUse::Signature));
        let row = (
            &self.id,
            serde_json::to_value(public)?,
            platform.vault.seal(self.private.as_bytes()).map_err(Error::internal)?,
        );
        let install = |tx: &Tx| {
            tx.execute(
                "UPDATE signing_keys SET expires_at = min(coalesce(expires_at, ?1), ?1)",
                [tx.now + overlap],
            )?;
            tx.execute("INSERT INTO signing_keys (id, public_jwk, sealed_private_key) VALUES (?, ?, ?)", row)
                .map(drop)
        };
        platform.store.write(install).await
    }
}

pub async fn current(platform: &Platform) -> Result<SigningKey> {
    static ONE_AT_A_TIME: Mutex<()> = Mutex::const_new(());
    if let Some(key) = stored(platform).await? {
        return Ok(key);
    }
    let _turn = ONE_AT_A_TIME.lock().await;
    if let Some(key) = stored(platform).await? {
        return Ok(key);
    }
    let key = SigningKey::generate().await?;
    key.install(platform, access_tokens::LIFETIME).await?;
    Ok(key)
}

/// Has the key ready by the time a person has read the consent page. If this fails, the next use tries again.
pub(super) fn prepare_in_background(platform: &Arc<Platform>) {
    let platform = platform.clone();
    tokio::spawn(async move { current(&platform).await.map(drop) });
}

pub(super) fn verifying(tx: &Tx, id: &str) -> Result<Option<DecodingKey>> {
    let sql = "SELECT public_jwk FROM signing_keys WHERE id = ? AND (expires_at IS NULL OR expires_at > ?)";
    let Some(jwk) = tx.first(sql, (id, tx.now), |row| row.get::<_, String>(0))? else { return Ok(None) };
    DecodingKey::from_jwk(&serde_json::from_str(&jwk)?).map(Some).map_err(Error::internal)
}

pub(super) fn published(tx: &Tx) -> Result<Vec<Value>> {
    let sql =
        "SELECT public_jwk FROM signing_keys WHERE expires_at IS NULL OR expires_at > ? ORDER BY rowid DESC";
    tx.all(sql, [tx.now], |row| row.get(0))
}

/// A key sealed under a key file that has since been lost counts as none, and is replaced.
async fn stored(platform: &Platform) -> Result<Option<SigningKey>> {
    let sql = "SELECT id, sealed_private_key FROM signing_keys WHERE expires_at IS NULL";
    let row = platform.store.read(|tx| tx.first(sql, [], |row| <(String, Vec<u8>)>::try_from(row))).await?;
    Ok(row.and_then(|(id, sealed)| {
        Some(SigningKey { id, private: EncodingKey::from_rsa_der(&platform.vault.unseal(&sealed)?) })
    }))
}
