//! The face for agents: MCP over stateless Streamable HTTP, at `/mcp`.

mod tools;

use std::sync::Arc;

use axum::Router;
use axum::extract::{Request, State};
use axum::http::{HeaderMap, HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::any;
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::streamable_http_server::{StreamableHttpServerConfig, StreamableHttpService};

use self::tools::Tools;
use crate::access::last_seen::LastSeen;
use crate::access::{Actor, credentials};
use crate::operation::{Dispatcher, MAX_INPUT_BYTES};
use crate::platform::Platform;
use crate::platform::config::Config;
use crate::platform::error::{Code, Error, Failure, Result};
use crate::platform::secret::Secret;

/// Hosted clients that send an `Origin` although they call from a server.
const HOSTED_CLIENT_ORIGINS: [&str; 3] = ["https://claude.ai", "https://claude.com", "https://chatgpt.com"];

struct Endpoint {
    platform: Arc<Platform>,
    protocol: StreamableHttpService<Tools, NeverSessionManager>,
    last_seen: LastSeen,
}

pub fn routes(dispatcher: Arc<Dispatcher>) -> Router {
    let platform = dispatcher.platform.clone();
    let tools = Tools::new(dispatcher);
    let protocol =
        StreamableHttpService::new(move || Ok(tools.clone()), Arc::default(), settings(&platform.config));
    let endpoint = Arc::new(Endpoint { platform, protocol, last_seen: LastSeen::default() });
    // Both spellings answer directly, because some clients do not follow a redirect.
    Router::new().route("/mcp", any(handle)).route("/mcp/", any(handle)).with_state(endpoint)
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
    let actor = match authenticate(&endpoint.platform, request.headers()).await {
        Ok(actor) => actor,
        Err(error) => return refuse(error),
    };
    endpoint.last_seen.note(&endpoint.platform, &actor);
    request.extensions_mut().insert(Arc::new(actor));
    // Every answer is JSON, so a client that does not also ask for event streams loses nothing.
    request
        .headers_mut()
        .insert(header::ACCEPT, HeaderValue::from_static("application/json, text/event-stream"));
    endpoint.protocol.handle(request).await.into_response()
}

async fn authenticate(platform: &Platform, headers: &HeaderMap) -> Result<Actor> {
    let unauthorized = || {
        let message = "The bearer token is missing, unknown, expired or revoked.";
        Error::new(
            Code::Unauthorized,
            message,
            "Create an agent token under Settings, and send it as `Authorization: Bearer`.",
        )
    };
    let authorization =
        headers.get(header::AUTHORIZATION).and_then(|value| value.to_str().ok()?.split_once(' '));
    let (_, token) =
        authorization.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")).ok_or_else(unauthorized)?;
    platform
        .store
        .read(|tx| credentials::authenticate(tx, &Secret::from(token.trim())))
        .await?
        .ok_or_else(unauthorized)
}

/// A token that could not be checked gets no challenge, or the client would throw away a good one.
fn refuse(error: Error) -> Response {
    let failure = Failure::from(error);
    let body = axum::Json(failure.envelope());
    match failure.error.code {
        Code::Unauthorized => {
            (StatusCode::UNAUTHORIZED, [(header::WWW_AUTHENTICATE, "Bearer")], body).into_response()
        }
        _ => (StatusCode::SERVICE_UNAVAILABLE, body).into_response(),
    }
}
