//! The face for staff: server-rendered pages that work as links and forms, under a strict CSP.

pub mod assets;
pub mod client_address;
pub mod client_setup;
mod conversation;
pub mod cors;
pub mod display;
mod downloads;
mod formatted;
mod frame;
mod inbox;
pub mod page;
mod search;
pub mod session;
mod settings;
mod setup;
mod sign_in;
mod uploads;

use std::sync::Arc;

use axum::Router;
use axum::extract::DefaultBodyLimit;
use axum::middleware::map_response;
use axum::response::{IntoResponse, Redirect};
use axum::routing::{get, post};
use serde_json::Value;
use tower_http::compression::CompressionLayer;
use tower_http::csrf::CsrfLayer;

use crate::access::Actor;
use crate::access::last_seen::LastSeen;
use crate::channels::mail::mailbox::sign_in::CALLBACK_PATH;
use crate::operation::{Dispatcher, MAX_INPUT_BYTES};
use crate::platform::Platform;
use crate::platform::error::{Code, Error, Failure};
use crate::platform::secret::Secret;

const MAX_POST_WITH_FILES: usize = crate::desk::uploads::MAX_BYTES + MAX_INPUT_BYTES;

/// What every page's handler is given.
pub struct Site {
    dispatcher: Arc<Dispatcher>,
    pub platform: Arc<Platform>,
    setup_token: Option<Secret>,
    last_seen: LastSeen,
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
    let pages = Router::new()
        .route("/", get(async || Redirect::to("/inbox")))
        .route("/setup/{token}", get(setup::form).post(setup::create))
        .route("/login", get(sign_in::form).post(sign_in::submit))
        .route("/logout", post(sign_in::sign_out))
        .route("/workspace", post(sign_in::switch_workspace))
        .route("/inbox", get(inbox::show))
        .route("/search", get(search::show))
        .route("/conversations/{id}", get(conversation::show).post(conversation::update))
        .route(
            "/conversations/{id}/messages",
            post(conversation::composer::write).layer(DefaultBodyLimit::max(MAX_POST_WITH_FILES)),
        )
        .route("/conversations/{id}/act/{operation}", post(conversation::act))
        .route("/messages/{id}/formatted", get(formatted::show))
        .route("/settings", get(settings::tokens::show))
        .route("/settings/tokens", get(settings::tokens::show).post(settings::tokens::create))
        .route("/settings/tokens/{id}/revoke", post(settings::tokens::revoke))
        .route("/settings/apps", get(settings::apps::show))
        .route("/settings/apps/{id}/revoke", post(settings::apps::revoke))
        .route("/settings/webhooks", get(settings::webhooks::show).post(settings::webhooks::create))
        .route("/settings/webhooks/{id}/delete", post(settings::webhooks::delete))
        .route("/settings/webhooks/deliveries/{id}/resend", post(settings::webhooks::resend))
        .route("/settings/channels", get(settings::channels::list))
        .route("/settings/channels/new", get(settings::mailbox::new).post(settings::mailbox::connect))
        .route(CALLBACK_PATH, get(settings::provider_sign_in::finish))
        .route("/settings/channels/{id}", get(settings::mailbox::edit).post(settings::mailbox::update))
        .route("/settings/channels/{id}/sign-in", get(settings::provider_sign_in::begin))
        .route("/settings/channels/{id}/test", get(settings::channels::test))
        .route("/settings/channels/{id}/disconnect", post(settings::channels::disconnect))
        .route("/settings/mail", get(settings::receipts::show))
        .route("/settings/mail/{id}/retry", post(settings::receipts::retry))
        .route("/assets/{version}/{*path}", get(assets::serve))
        .fallback(async || Failure::from(Error::not_found("Page", "Check the address.")))
        .layer(CompressionLayer::new())
        .route("/attachments/{id}", get(downloads::attachment))
        .route("/attachments/{id}/view", get(downloads::viewed))
        .route("/files/{link}", get(downloads::linked))
        .route("/messages/{id}/original", get(downloads::original))
        .route("/settings/mail/{id}", get(downloads::received_mail))
        .layer(DefaultBodyLimit::max(MAX_INPUT_BYTES))
        .layer(same_origin_only)
        .layer(map_response(page::secure));
    Ok(pages.with_state(site))
}

impl Site {
    pub fn new(dispatcher: Arc<Dispatcher>, setup_token: Option<Secret>) -> Self {
        Self {
            platform: dispatcher.platform.clone(),
            dispatcher,
            setup_token,
            last_seen: LastSeen::default(),
        }
    }

    /// Pages change things only through the dispatcher, like every other caller.
    async fn call(&self, actor: &Actor, operation: &str, input: Value) -> Result<Value, Failure> {
        Ok(self.dispatcher.call(actor, operation, input).await?.to_value()?)
    }
}
