//! Access tokens: JWTs signed with RS256 (RFC 9068). The connection is looked up on every call all the same, so that
//! revoking, demoting or removing counts at once.

use jiff::SignedDuration;
use jsonwebtoken::{Algorithm, Header, Validation};
use serde::{Deserialize, Serialize};

use super::connections::Connection;
use super::signing_keys::{self, SigningKey};
use super::{clients, discovery};
use crate::access::Actor;
use crate::platform::config::Config;
use crate::platform::error::{Error, Result};
use crate::platform::id::{CredentialId, MemberId, WorkspaceId};
use crate::platform::secret::{Secret, sha256};
use crate::platform::store::Tx;

pub const LIFETIME: SignedDuration = SignedDuration::from_hours(1);

#[derive(Serialize, Deserialize)]
struct Claims {
    iss: String,
    aud: String,
    sub: MemberId,
    iat: i64,
    exp: i64,
    jti: String,
    client_id: String,
    scope: String,
    workspace_id: WorkspaceId,
    credential_id: CredentialId,
}

/// RS256 has no randomness, so one generation of a connection always gets the same token.
pub(super) fn sign(config: &Config, key: &SigningKey, connection: &Connection) -> Result<Secret> {
    let claims = Claims {
        iss: config.public_url().to_string(),
        aud: discovery::resource(config),
        sub: connection.actor.member()?.id,
        iat: connection.issued_at.as_second(),
        exp: (connection.issued_at + LIFETIME).as_second(),
        jti: format!("{}{}", token_id_prefix(connection), connection.generation),
        client_id: connection.client_id.clone(),
        scope: connection.actor.scopes().to_string(),
        workspace_id: connection.actor.workspace.id,
        credential_id: connection.credential,
    };
    let header =
        Header { typ: Some("at+jwt".to_owned()), kid: Some(key.id.clone()), ..Header::new(Algorithm::RS256) };
    jsonwebtoken::encode(&header, &claims, &key.private).map(Secret::from).map_err(Error::internal)
}

pub fn authenticate(tx: &Tx, config: &Config, token: &Secret) -> Result<Option<Actor>> {
    let found = read(tx, config, token)?;
    let Some((connection, false)) = found else { return Ok(None) };
    // Its client may have been taken out of the configuration.
    Ok(clients::find(tx, &config.oauth, &connection.client_id)?.map(|_| connection.actor))
}

/// The live connection of a token that we signed, and whether the token has expired.
pub(super) fn read(tx: &Tx, config: &Config, token: &Secret) -> Result<Option<(Connection, bool)>> {
    let Some(key_id) = jsonwebtoken::decode_header(token.expose()).ok().and_then(|header| header.kid) else {
        return Ok(None);
    };
    let Some(key) = signing_keys::verifying(tx, &key_id)? else { return Ok(None) };
    let mut rules = Validation::new(Algorithm::RS256);
    rules.set_required_spec_claims(&["iss", "aud", "exp"]);
    rules.set_issuer(&[config.public_url()]);
    rules.set_audience(&[discovery::resource(config)]);
    // The library would read the system's clock instead of ours.
    rules.validate_exp = false;
    let Ok(verified) = jsonwebtoken::decode::<Claims>(token.expose(), &key, &rules) else { return Ok(None) };
    let Claims { credential_id, jti, exp, .. } = verified.claims;
    let connection = Connection::live(tx, credential_id)?
        .filter(|connection| jti.starts_with(&token_id_prefix(connection)));
    Ok(connection.map(|connection| (connection, exp <= tx.now.as_second())))
}

/// Binds a token to this very connection, should its id be given out again after a restore.
fn token_id_prefix(connection: &Connection) -> String {
    format!("{}.", hex::encode(&sha256(connection.salt.as_bytes())[..8]))
}
