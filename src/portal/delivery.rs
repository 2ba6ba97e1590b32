//! Documents as JSON, for whoever holds a delivery token.

use std::sync::Arc;

use axum::extract::Path;
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use axum::{Json, Router};
use serde_json::{Value, json};

use super::gate::Stranger;
use super::{Portal, State};
use crate::api::refusal;
use crate::desk::content::delivery::{Reader, Wanted};
use crate::oauth::bearer;
use crate::platform::Platform;
use crate::platform::error::{Code, Error, Failure, Result};
use crate::platform::id::DocumentId;
use crate::platform::store::Tx;
use crate::web::cors;
use crate::web::page::Query;

pub fn routes() -> Router<Arc<Portal>> {
    Router::new()
        .route("/delivery/v1/documents", get(answer))
        .route("/delivery/v1/documents/{id}", get(answer))
        .layer(cors::without_cookies())
}

async fn answer(
    portal: State,
    _: Stranger,
    headers: HeaderMap,
    id: Option<Path<String>>,
    wanted: Result<Query<Wanted>, Failure>,
) -> Response {
    let platform = &portal.platform;
    let read = async || {
        let Query(wanted) = wanted?;
        Ok(platform
            .store
            .read(|tx| deliver(tx, platform, &headers, id.as_deref().map(String::as_str), &wanted))
            .await?)
    };
    let mut response = read()
        .await
        .map_or_else(refusal, |json| ([(header::CACHE_CONTROL, "no-store")], Json(json)).into_response());
    if response.status() == StatusCode::UNAUTHORIZED {
        response.headers_mut().insert(header::WWW_AUTHENTICATE, header::HeaderValue::from_static("Bearer"));
    }
    response
}

fn deliver(
    tx: &Tx,
    platform: &Platform,
    headers: &HeaderMap,
    id: Option<&str>,
    wanted: &Wanted,
) -> Result<Value> {
    let reader = bearer::token(headers)
        .map(|token| Reader::with_token(tx, platform, &token))
        .transpose()?
        .flatten()
        .ok_or_else(|| {
            Error::new(
                Code::Unauthorized,
                "The delivery token is missing, unknown, revoked or paused.",
                "An owner creates one under Help centre → Settings.",
            )
        })?;
    match id {
        Some(id) => Ok(json!({"document": reader.get(tx, DocumentId::parse(id).unwrap_or(DocumentId(0)), wanted)?})),
        None => reader.list(tx, wanted).map(|(documents, paging)| json!({"documents": documents, "page": paging.page, "has_more": paging.has_more})),
    }
}
