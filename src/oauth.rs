//! The OAuth 2.1 authorization server, by which an MCP client gets a credential with nothing but our URL.

pub mod access_tokens;
mod authorization;
pub mod bearer;
mod clients;
mod codes;
mod connections;
mod consent;
pub mod discovery;
mod metadata_documents;
mod offer;
mod redirects;
mod refusal;
mod registration;
pub mod signing_keys;
mod token_endpoint;

use std::sync::Arc;

use axum::Router;
use axum::extract::DefaultBodyLimit;
use axum::middleware::map_response;
use axum::routing::{get, post};

use crate::web::{Site, cors, page};

const MAX_BODY_BYTES: usize = 64 * 1024;

pub fn routes(site: Arc<Site>) -> Router {
    Router::new()
        .route("/.well-known/oauth-protected-resource", get(discovery::protected_resource))
        .route("/.well-known/oauth-protected-resource/mcp", get(discovery::protected_resource))
        .route("/.well-known/oauth-protected-resource/mcp/", get(discovery::protected_resource))
        .route("/.well-known/oauth-authorization-server", get(discovery::authorization_server))
        .route("/.well-known/oauth-authorization-server/mcp", get(discovery::authorization_server))
        .route("/.well-known/jwks.json", get(discovery::keys))
        .route("/oauth/register", post(registration::register))
        .route("/oauth/token", post(token_endpoint::exchange))
        .route("/oauth/revoke", post(token_endpoint::revoke))
        .layer(cors::without_cookies())
        .route("/oauth/authorize", get(consent::ask).post(consent::decide))
        .layer(DefaultBodyLimit::max(MAX_BODY_BYTES))
        .layer(map_response(page::secure))
        .with_state(site)
}
