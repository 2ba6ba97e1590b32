//! What a website loads: the script, the look of its button, and the page that the script puts in a frame.

use askama::Template;
use axum::Json;
use axum::extract::Path;
use axum::http::{HeaderMap, header};
use axum::response::IntoResponse;

use super::State;
use super::chat::Answer;
use super::gate::Stranger;
use super::page::Page;
use crate::desk::widgets::{self, origins};
use crate::desk::{ratings, strangers};
use crate::platform::error::{Code, Error};
use crate::web::assets;
use crate::web::page::{AllowsFraming, render};

#[derive(Template)]
#[template(path = "portal/chat.html")]
struct ChatPage;

/// Its address has no version, so a browser may keep it only for a while.
pub async fn loader() -> Page {
    Ok(assets::with_cache_control("scripts/widget.js", "public, max-age=3600")?)
}

pub async fn look(
    portal: State,
    _: Stranger,
    Path(key): Path<String>,
    request: HeaderMap,
) -> impl IntoResponse {
    let read = async || -> Answer {
        let settings = portal.platform.store.read(|tx| widgets::with_key(tx, &key)).await?.settings;
        let origin = request.get(header::ORIGIN).map(|origin| origin.to_str().unwrap_or_default());
        if origin.is_some_and(|origin| !origins::admit(&settings.allowed_origins, origin)) {
            let next_step = "An owner can add this site to the widget's allowed sites.";
            return Err(Error::new(Code::Forbidden, "This site may not show the widget.", next_step).into());
        }
        Ok(Json(settings.look).into_response())
    };
    ([(header::ACCESS_CONTROL_ALLOW_ORIGIN, "*")], read().await)
}

pub async fn frame(portal: State, _: Stranger, Path(key): Path<String>) -> Page {
    let sites = portal.platform.store.read(|tx| widgets::with_key(tx, &key)).await?.settings.allowed_origins;
    // `*` would leave out a page that is opened from a file.
    let ancestors = if sites.is_empty() {
        String::new()
    } else {
        format!("; frame-ancestors 'self' {}", sites.join(" "))
    };
    let policy = format!(
        "default-src 'self'; img-src https: http: 'self'; object-src 'none'; base-uri 'none'; form-action 'none'{ancestors}"
    );
    Ok((axum::Extension(AllowsFraming), [(header::CONTENT_SECURITY_POLICY, policy)], render(&ChatPage)?)
        .into_response())
}
