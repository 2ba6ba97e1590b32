//! The face for agents: MCP over stateless Streamable HTTP, at `/mcp`.

mod handler;
mod prompts;
mod resources;
mod server_card;
mod tools;

use std::sync::Arc;

use axum::Router;
use axum::extract::{Request, State};
use axum::http::{HeaderValue, header};
use axum::response::{IntoResponse, Response};
use axum::routing::{any, get};
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::streamable_http_server::{StreamableHttpServerConfig, StreamableHttpService};

use self::handler::Handler;
use crate::access::last_seen::LastSeen;
use crate::oauth::bearer;
use crate::operation::{Dispatcher, MAX_INPUT_BYTES};
use crate::platform::Platform;
use crate::platform::config::Config;
use crate::web::cors;

/// Hosted clients that send an `Origin` although they call from a server.
const HOSTED_CLIENT_ORIGINS: [&str; 3] = ["https://claude.ai", "https://claude.com", "https://chatgpt.com"];

struct Endpoint {
    platform: Arc<Platform>,
    protocol: StreamableHttpService<Handler, NeverSessionManager>,
    last_seen: LastSeen,
}

pub fn routes(dispatcher: Arc<Dispatcher>) -> Router {
    let platform = dispatcher.platform.clone();
    let handler = Handler(dispatcher);
    let protocol =
        StreamableHttpService::new(move || Ok(handler.clone()), Arc::default(), settings(&platform.config));
    let endpoint = Arc::new(Endpoint { platform, protocol, last_seen: LastSeen::default() });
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
        .with_max_request_body_bytes(MAX_INPUT_BYTES)
        .with_allowed_hosts([public_url.host(), &config.listen.to_string(), "localhost", "127.0.0.1", "::1"])
        .with_allowed_origins(origins)
}

/// The token is checked before anything else, since clients probe with a bare `GET` to learn how to sign in.
async fn handle(State(endpoint): State<Arc<Endpoint>>, mut request: Request) -> Response {
    let actor = match bearer::authenticate(&endpoint.platform, request.headers()).await {
        Ok(actor) => actor,
        Err(refusal) => return refusal,
    };
    endpoint.last_seen.note(&endpoint.platform, &actor);
    request.extensions_mut().insert(Arc::new(actor));
    // Every answer is JSON, so a client that does not also ask for event streams loses nothing.
    request
        .headers_mut()
        .insert(header::ACCEPT, HeaderValue::from_static("application/json, text/event-stream"));
    endpoint.protocol.handle(request).await.into_response()
}
