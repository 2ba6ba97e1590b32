//! Where a client trades a code or a refresh token for tokens, and gives them up (RFC 7009).

use axum::Json;
use axum::extract::{FromRequest, Request};
use axum::http::{HeaderMap, header};
use axum_extra::extract::Form;
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::Deserialize;
use serde_json::{Value, json};

use super::clients::{self, Client};
use super::codes::{self, Redemption};
use super::connections::{Connection, Presented};
use super::refusal::Refusal;
use super::{access_tokens, discovery, signing_keys};
use crate::platform::Platform;
use crate::platform::error::Result;
use crate::platform::secret::Secret;
use crate::platform::store::Tx;
use crate::web::State;

/// A `scope` on a refresh is ignored, as RFC 6749 section 3.3 allows: clients repeat what they first asked for,
/// which is often more than the person gave.
#[derive(Deserialize)]
pub struct TokenRequest {
    grant_type: Option<String>,
    client_id: Option<String>,
    client_secret: Option<Secret>,
    code: Option<Secret>,
    code_verifier: Option<Secret>,
    redirect_uri: Option<String>,
    refresh_token: Option<Secret>,
    token: Option<Secret>,
    #[serde(default)]
    resource: Vec<String>,
    /// A Basic secret as RFC 6749 section 2.3.1 has it encoded, which many clients skip.
    #[serde(skip)]
    decoded_secret: Option<Secret>,
}

pub async fn exchange(site: State, request: TokenRequest) -> Result<Json<Value>, Refusal> {
    let Platform { store, config, vault, .. } = &*site.platform;
    let is_refresh = match required(&request.grant_type, "grant_type")?.as_str() {
        "authorization_code" => false,
        "refresh_token" => true,
        _ => return Err(Refusal::new("unsupported_grant_type", "Use authorization_code or refresh_token.")),
    };
    let client = authenticate(&site.platform, &request, request.refresh_token.as_ref()).await?;
    discovery::require_our_resource(config, &request.resource)?;
    // Before the grant is spent, so that a failure here leaves it usable.
    let key = signing_keys::current(&site.platform).await?;
    let connection = if is_refresh {
        let token = required(&request.refresh_token, "refresh_token")?;
        let refresh = |tx: &Tx| match Presented::read(tx, vault, token)? {
            Some(presented) if presented.connection.client_id == client.id => {
                presented.refresh(tx, config.oauth.refresh_grace)
            }
            _ => Ok(Err(dead_refresh_token())),
        };
        store.write(refresh).await??
    } else {
        let redemption = Redemption {
            code: required(&request.code, "code")?,
            verifier: required(&request.code_verifier, "code_verifier")?,
            redirect_uri: request.redirect_uri.as_deref(),
        };
        store.write(|tx| codes::redeem(tx, &client, &redemption)).await??
    };
    Ok(Json(json!({
        "access_token": tokio::task::block_in_place(|| access_tokens::sign(config, &key, &connection))?,
        "token_type": "Bearer",
        "expires_in": access_tokens::LIFETIME.as_secs(),
        "refresh_token": connection.refresh_token(vault),
        "scope": connection.actor.scopes().to_string(),
    })))
}

/// Either token ends the whole connection. One that is unknown or already dead is no error.
pub async fn revoke(site: State, request: TokenRequest) -> Result<Json<Value>, Refusal> {
    let (platform, token) = (&*site.platform, required(&request.token, "token")?);
    let connection = platform.store.read(|tx| connection_of(tx, platform, token)).await?;
    if connection.is_some() || request.client_id.is_some() {
        let client = authenticate(platform, &request, Some(token)).await?;
        if let Some(connection) = connection {
            if connection.client_id != client.id {
                return Err(Refusal::grant("The token belongs to another client."));
            }
            platform.store.write(|tx| connection.revoke(tx)).await?;
        }
    }
    Ok(Json(json!({})))
}

/// A public client need not name itself when its token does.
async fn authenticate(
    platform: &Platform,
    request: &TokenRequest,
    token: Option<&Secret>,
) -> Result<Client, Refusal> {
    let id = match (&request.client_id, token) {
        (Some(id), _) => id.clone(),
        (None, Some(token)) => {
            platform
                .store
                .read(|tx| connection_of(tx, platform, token))
                .await?
                .ok_or_else(dead_refresh_token)?
                .client_id
        }
        (None, None) => return Err(Refusal::new("invalid_client", "The client_id is missing.")),
    };
    let client = platform.store.read(|tx| clients::find(tx, &platform.config.oauth, &id)).await?;
    let mut hashes = request.client_secret.iter().chain(&request.decoded_secret).map(Secret::hash);
    client
        .filter(|client| client.secret_hash.is_none_or(|right| hashes.any(|hash| hash == right)))
        .ok_or_else(|| Refusal::new("invalid_client", "The client is unknown, or its secret is wrong."))
}

fn connection_of(tx: &Tx, platform: &Platform, token: &Secret) -> Result<Option<Connection>> {
    match Presented::read(tx, &platform.vault, token)? {
        Some(presented) => Ok(Some(presented.connection)),
        None => Ok(access_tokens::read(tx, &platform.config, token)?.map(|(connection, _)| connection)),
    }
}

fn dead_refresh_token() -> Refusal {
    Refusal::grant("The refresh token is unknown, expired or revoked.")
}

fn required<'a, T>(value: &'a Option<T>, name: &str) -> Result<&'a T, Refusal> {
    value.as_ref().ok_or_else(|| Refusal::request(format!("The {name} is missing.")))
}

impl<S: Send + Sync> FromRequest<S> for TokenRequest {
    type Rejection = Refusal;

    async fn from_request(request: Request, state: &S) -> Result<Self, Refusal> {
        let basic = basic_credentials(request.headers());
        let form = Form::<Self>::from_request(request, state).await;
        let Form(mut form) = form.map_err(|rejection| Refusal::request(rejection.body_text()))?;
        if let Some((id, secret)) = basic {
            if form.client_id.as_ref().is_some_and(|in_form| *in_form != id) {
                return Err(Refusal::request("The header and the body name different clients."));
            }
            form.decoded_secret = Some(form_decode(&secret).into());
            (form.client_id, form.client_secret) = (Some(id), Some(secret.into()));
        }
        Ok(form)
    }
}

fn basic_credentials(headers: &HeaderMap) -> Option<(String, String)> {
    let (scheme, encoded) = headers.get(header::AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    let pair = String::from_utf8(BASE64_STANDARD.decode(encoded.trim()).ok()?)
        .ok()
        .filter(|_| scheme.eq_ignore_ascii_case("basic"))?;
    pair.split_once(':').map(|(id, secret)| (form_decode(id), secret.to_owned()))
}

fn form_decode(text: &str) -> String {
    percent_encoding::percent_decode_str(&text.replace('+', " ")).decode_utf8_lossy().into_owned()
}
