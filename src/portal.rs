//! The face for customers: the help centre and its API, the chat widget, the contact form, the links under a mail and providers' webhooks. Nothing here reads a cookie.

mod chat;
mod contact_form;
mod delivery;
mod gate;
mod help;
mod hooks;
mod hub;
mod links;
mod page;
mod posted;
mod widget;

use std::sync::Arc;

use axum::Router;
use axum::extract::DefaultBodyLimit;
use axum::middleware::map_response;
use axum::routing::{get, post};
use tower_http::compression::CompressionLayer;

use self::gate::Gate;
use self::hub::Hub;
use crate::channels::texting::connection::HOOKS_PATH;
use crate::desk::strangers;
use crate::platform::Platform;
use crate::web::{self, Site};

const MAX_SMALL_BODY_BYTES: usize = 32 * 1024;
/// A form spends up to twelve bytes on a character.
const WITH_FILES: DefaultBodyLimit =
    DefaultBodyLimit::max(strangers::MAX_FILE_BYTES + 13 * strangers::MAX_TEXT_CHARS);

pub struct Portal {
    site: Arc<Site>,
    platform: Arc<Platform>,
    gate: Gate,
    hub: Hub,
}

type State = axum::extract::State<Arc<Portal>>;

impl Portal {
    pub fn new(site: Arc<Site>) -> Arc<Self> {
        Arc::new(Self { platform: site.platform.clone(), site, gate: Gate::default(), hub: Hub::default() })
    }

    pub fn routes(self: &Arc<Self>) -> Router {
        let form = get(contact_form::show).post(contact_form::submit).layer(WITH_FILES);
        Router::new()
            .route("/widget.js", get(widget::loader))
            .route("/chat/{key}", get(widget::frame))
            .route("/chat/{key}/look", get(widget::look))
            .route("/chat/{key}/messages", post(chat::write).layer(WITH_FILES))
            .route("/chat/{key}/acts", post(chat::act))
            .route("/chat/{key}/typing", post(chat::note_typing))
            .route("/contact", form.clone())
            .route("/w/{slug}/contact", form)
            .route("/rate/{token}", get(links::ask_for_rating).post(links::rate))
            .route("/solved/{token}", get(links::ask_if_solved).post(links::confirm))
            .route("/unsubscribe/{token}", get(links::ask_to_unsubscribe).post(links::unsubscribe))
            .route("/unsubscribe/{token}/undo", post(links::subscribe_again))
            .route(
                &format!("{HOOKS_PATH}/{{key}}"),
                get(hooks::shake_hands).post(hooks::take).layer(DefaultBodyLimit::max(hooks::MAX_BODY_BYTES)),
            )
            .merge(help::routes())
            .merge(delivery::routes())
            .layer(CompressionLayer::new())
            .merge(help::files())
            .route("/chat/{key}/stream", get(chat::stream::open))
            .layer(DefaultBodyLimit::max(MAX_SMALL_BODY_BYTES))
            .layer(map_response(web::page::secure))
            .with_state(self.clone())
    }

    /// Wakes the open chats that have news, until it is dropped.
    pub async fn relay_news(&self) {
        self.hub.run(&self.platform).await;
    }
}
