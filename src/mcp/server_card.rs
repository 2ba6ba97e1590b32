//! What this server is, for directories and clients that ask before they connect.

use axum::extract::State;
use axum::http::header;
use axum::response::IntoResponse;
use serde_json::json;

use super::Endpoint;
use crate::oauth::discovery;

pub async fn show(State(endpoint): State<std::sync::Arc<Endpoint>>) -> impl IntoResponse {
    let config = &endpoint.dispatcher.platform.config;
    let public_url = config.public_url();
    let labels = public_url
        .host()
        .split(|c: char| !c.is_ascii_alphanumeric() && c != '-')
        .filter(|label| !label.is_empty());
    let card = json!({
        "$schema": "https://static.modelcontextprotocol.io/schemas/v2/server-card.schema.json",
        "name": format!("{}/helpdesk", labels.rev().collect::<Vec<_>>().join(".")),
        "title": "Helpdesk",
        "version": env!("CARGO_PKG_VERSION"),
        "description": env!("CARGO_PKG_DESCRIPTION"),
        "websiteUrl": public_url.as_str(),
        "remotes": [{
            "type": "streamable-http",
            "url": discovery::resource(config),
            "supportedProtocolVersions": ["2026-07-28", "2025-11-25", "2025-06-18", "2025-03-26"],
        }],
    });
    ([(header::CONTENT_TYPE, "application/mcp-server-card+json")], card.to_string())
}
