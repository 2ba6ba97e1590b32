//! The face for staff: server-rendered pages that work as links and forms, under a strict CSP.

pub mod acting;
mod activity;
pub mod assets;
mod bulk;
mod campaigns;
pub mod client_address;
pub mod client_setup;
mod contacts;
mod content;
mod conversation;
pub mod cors;
pub mod display;
pub mod downloads;
mod formatted;
mod frame;
mod inbox;
mod knowledge;
mod links;
mod live;
mod notifications;
pub mod page;
mod reports;
mod routes;
mod search;
pub mod session;
mod settings;
mod setup;
mod sign_in;
mod undo;
pub mod uploads;

use std::sync::Arc;

use axum::Router;
use axum::extract::DefaultBodyLimit;
use axum::middleware::{from_fn, map_response};
use axum::response::IntoResponse;
use serde_json::Value;
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;
use tower_http::compression::CompressionLayer;
use tower_http::csrf::CsrfLayer;

use crate::access::Actor;
use crate::access::last_seen::LastSeen;
use crate::operation::{Dispatcher, MAX_INPUT_BYTES};
use crate::platform::Platform;
use crate::platform::error::{Code, Error, Failure};
use crate::platform::secret::Secret;

/// Browsers that are told of changes. A browser's tabs share one.
const MAX_LIVE_STREAMS: usize = 500;

/// What every page's handler is given.
pub struct Site {
    dispatcher: Arc<Dispatcher>,
    pub platform: Arc<Platform>,
    setup_token: Option<Secret>,
    last_seen: LastSeen,
    live_places: Arc<Semaphore>,
    /// Ends the live streams, which would otherwise keep the server from stopping.
    pub stop: CancellationToken,
}

pub type State = axum::extract::State<Arc<Site>>;

pub fn routes(site: Arc<Site>) -> anyhow::Result<Router> {
    let refusal = |_| {
        let error = Error::new(
            Code::Forbidden,
            "This form came from another site.",
            "Open the page here, and send it again.",
        );
        Failure::from(error).into_response()
    };
    let same_origin_only = CsrfLayer::new()
        .add_trusted_origin(site.platform.config.public_url().as_str())?
        .with_rejection_response(refusal);
    let pages = routes::pages()
        .fallback(async || Failure::from(Error::not_found("Page", "Check the address.")))
        .layer(from_fn(page::refuse_in_a_toast))
        .layer(CompressionLayer::new())
        .merge(routes::files())
        .layer(DefaultBodyLimit::max(MAX_INPUT_BYTES))
        .layer(same_origin_only)
        .layer(map_response(page::secure));
    Ok(pages.with_state(site))
}

impl Site {
    pub fn new(dispatcher: Arc<Dispatcher>, setup_token: Option<Secret>, stop: CancellationToken) -> Self {
        Self {
            platform: dispatcher.platform.clone(),
            dispatcher,
            setup_token,
            last_seen: LastSeen::default(),
            live_places: Semaphore::new(MAX_LIVE_STREAMS).into(),
            stop,
        }
    }

    /// Pages change things only through the dispatcher, like every other caller.
    async fn call(&self, actor: &Actor, operation: &str, input: Value) -> Result<Value, Failure> {
        Ok(self.dispatcher.call(actor, operation, input).await?.to_value()?)
    }
}
