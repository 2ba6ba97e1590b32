//! The face for agents: MCP over stateless Streamable HTTP, at `/mcp`.

mod handler;
mod legacy_tasks;
mod prompts;
mod resources;
mod server_card;
mod tasks;
mod tools;

use std::sync::Arc;

use axum::body::{Body, to_bytes};
use axum::extract::{Request, State};
use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::{any, get};
use axum::{Json, Router};
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::streamable_http_server::{StreamableHttpServerConfig, StreamableHttpService};

use self::handler::Handler;
use self::legacy_tasks::Peek;
use crate::access::last_seen::LastSeen;
use crate::oauth::bearer;
use crate::operation::{Dispatcher, MAX_INPUT_BYTES, too_large};
use crate::platform::config::Config;
use crate::platform::error::Failure;
use crate::web::cors;

/// Hosted clients that send an `Origin` although they call from a server.
const HOSTED_CLIENT_ORIGINS: [&str; 3] = ["https://claude.ai", "https://claude.com", "https://chatgpt.com"];

struct Endpoint {
    dispatcher: Arc<Dispatcher>,
    protocol: StreamableHttpService<Handler, NeverSessionManager>,
    last_seen: LastSeen,
}

pub fn routes(dispatcher: Arc<Dispatcher>) -> Router {
    let platform = dispatcher.platform.clone();
    let handler = Handler(dispatcher.clone());
    let protocol =
        StreamableHttpService::new(move || Ok(handler.clone()), Arc::default(), settings(&platform.config));
    let endpoint = Arc::new(Endpoint { dispatcher, protocol, last_seen: LastSeen::default() });
    Router::new()
        // Both spellings answer directly, because some clients do not follow a redirect.
        .route("/mcp", any(handle))
        .route("/mcp/", any(handle))
        .route("/mcp/server-card", get(server_card::show))
        .route("/.well-known/mcp/server-card.json", get(server_card::show))
        .layer(cors::without_cookies())
        .with_state(endpoint)
}

fn settings(config: &Config) -> StreamableHttpServerConfig {
    let public_url = config.public_url();
    let configured = config.network.allowed_origins.iter().chain([&public_url]).map(|origin| origin.as_str());
    let origins = configured.chain(HOSTED_CLIENT_ORIGINS).filter_map(|origin| {
        // Without a port, rmcp would accept every port of the host.
        let url = url::Url::parse(origin).ok()?;
        Some(format!("{}://{}:{}", url.scheme(), url.host_str()?, url.port_or_known_default()?))
    });
    StreamableHttpServerConfig::default()
        .with_legacy_session_mode(false)
        .with_json_response(true)
        .with_allowed_hosts([public_url.host(), &config.listen.to_string(), "localhost", "127.0.0.1", "::1"])
        .with_allowed_origins(origins)
}

/// The token is checked before anything else, since clients probe with a bare `GET` to learn how to sign in.
async fn handle(State(endpoint): State<Arc<Endpoint>>, request: Request) -> Response {
    let (platform, (mut parts, body)) = (&endpoint.dispatcher.platform, request.into_parts());
    let actor = match bearer::authenticate(platform, &parts.headers).await {
        Ok(actor) => actor,
        Err(refusal) => return refusal,
    };
    endpoint.last_seen.note(platform, &actor);
    parts.extensions.insert(Arc::new(actor));
    // Every answer is JSON, so a client that does not also ask for event streams loses nothing.
    parts.headers.insert(header::ACCEPT, HeaderValue::from_static("application/json, text/event-stream"));
    let Ok(body) = to_bytes(body, MAX_INPUT_BYTES).await else {
        return (StatusCode::PAYLOAD_TOO_LARGE, Json(Failure::from(too_large()).envelope())).into_response();
    };
    let peek = Peek::at(&body, parts.headers.get("mcp-protocol-version").map(HeaderValue::as_bytes));
    let response = endpoint
        .protocol
        .handle(Request::from_parts(parts, Body::from(peek.rename(body))))
        .await
        .into_response();
    if !peek.needs_amending() || response.status() != StatusCode::OK {
        return response;
    }
    let (parts, body) = response.into_parts();
    let mut answer =
        serde_json::from_slice(&to_bytes(body, usize::MAX).await.unwrap_or_default()).unwrap_or_default();
    legacy_tasks::amend(&endpoint.dispatcher, &mut answer);
    Response::from_parts(parts, answer.to_string().into())
}
