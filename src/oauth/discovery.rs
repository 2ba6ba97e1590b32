//! What a client reads to find its way in: RFC 9728, RFC 8414 and the public keys.

use axum::Json;
use serde_json::{Value, json};
use url::Url;

use super::refusal::Refusal;
use super::signing_keys;
use crate::access::permissions::Scope;
use crate::platform::config::Config;
use crate::web::State;

const CLIENT_AUTHENTICATION: [&str; 3] = ["none", "client_secret_post", "client_secret_basic"];

/// The one protected resource, which is every access token's audience.
pub fn resource(config: &Config) -> String {
    format!("{}/mcp", config.public_url())
}

/// The `WWW-Authenticate` value of a 401.
pub fn challenge(config: &Config, had_token: bool) -> String {
    let error = if had_token { ", error=\"invalid_token\"" } else { "" };
    format!(
        "Bearer resource_metadata=\"{}/.well-known/oauth-protected-resource\"{error}",
        config.public_url()
    )
}

/// Clients spell the resource with a final slash, in upper case or with a query (RFC 8707).
pub(super) fn require_our_resource(config: &Config, given: &[String]) -> Result<(), Refusal> {
    let ours = resource(config);
    let is_ours = |url: Url| {
        url.fragment().is_none()
            && url.origin().ascii_serialization() + url.path().trim_end_matches('/') == ours
    };
    if given.iter().all(|text| text.is_empty() || Url::parse(text).is_ok_and(is_ours)) {
        return Ok(());
    }
    Err(Refusal::new("invalid_target", format!("The resource must be {ours}.")))
}

pub(super) async fn protected_resource(site: State) -> Json<Value> {
    let config = &site.platform.config;
    Json(json!({
        "resource": resource(config),
        "resource_name": "helpdesk",
        "authorization_servers": [config.public_url().as_str()],
        "scopes_supported": Scope::ALL,
        "bearer_methods_supported": ["header"],
    }))
}

pub(super) async fn authorization_server(site: State) -> Json<Value> {
    let issuer = site.platform.config.public_url();
    Json(json!({
        "issuer": issuer.as_str(),
        "authorization_endpoint": format!("{issuer}/oauth/authorize"),
        "token_endpoint": format!("{issuer}/oauth/token"),
        "registration_endpoint": format!("{issuer}/oauth/register"),
        "revocation_endpoint": format!("{issuer}/oauth/revoke"),
        "jwks_uri": format!("{issuer}/.well-known/jwks.json"),
        "scopes_supported": Scope::ALL,
        "response_types_supported": ["code"],
        "response_modes_supported": ["query"],
        "grant_types_supported": ["authorization_code", "refresh_token"],
        "code_challenge_methods_supported": ["S256"],
        "token_endpoint_auth_methods_supported": CLIENT_AUTHENTICATION,
        "revocation_endpoint_auth_methods_supported": CLIENT_AUTHENTICATION,
        "authorization_response_iss_parameter_supported": true,
        "client_id_metadata_document_supported": site.platform.config.oauth.client_id_metadata_documents,
    }))
}

pub(super) async fn keys(site: State) -> Result<Json<Value>, Refusal> {
    signing_keys::current(&site.platform).await?;
    Ok(Json(json!({"keys": site.platform.store.read(signing_keys::published).await?})))
}
