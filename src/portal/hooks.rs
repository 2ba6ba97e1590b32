//! Where providers call.

use axum::body::Bytes;
use axum::extract::Path;
use axum::http::{HeaderMap, Uri, header};
use axum::response::{IntoResponse, Response};
use serde::Deserialize;

use super::State;
use crate::api::refusal;
use crate::channels::texting::{Inbound, webhook};
use crate::web::page::Query;

/// Meta gathers up to 3 MB in one call.
pub const MAX_BODY_BYTES: usize = 3 * 1024 * 1024;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Handshake {
    #[serde(rename = "hub.mode")]
    mode: String,
    #[serde(rename = "hub.verify_token")]
    token: String,
    #[serde(rename = "hub.challenge")]
    challenge: String,
}

pub async fn take(
    portal: State,
    Path(key): Path<String>,
    uri: Uri,
    headers: HeaderMap,
    body: Bytes,
) -> Response {
    let path = uri.path_and_query().map_or("", |it| it.as_str());
    let url = &format!("{}{path}", portal.platform.config.public_url());
    match webhook::take(&portal.platform, &key, &Inbound { url, headers: &headers, body: &body }).await {
        Ok(Some(xml)) => ([(header::CONTENT_TYPE, "text/xml")], xml).into_response(),
        Ok(None) => ().into_response(),
        Err(error) => refusal(error.into()),
    }
}

pub async fn shake_hands(portal: State, Path(key): Path<String>, Query(asked): Query<Handshake>) -> Response {
    let outcome = webhook::shake_hands(&portal.platform, &key, &asked.mode, &asked.token).await;
    outcome.map_or_else(|error| refusal(error.into()), |()| asked.challenge.into_response())
}
