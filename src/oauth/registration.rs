//! Dynamic client registration (RFC 7591).

use axum::Json;
use axum::body::Bytes;
use axum::extract::rejection::BytesRejection;
use axum::http::StatusCode;
use jiff::SignedDuration;
use serde_json::{Value, json};

use super::clients::{Client, Metadata};
use super::refusal::Refusal;
use crate::access::throttle;
use crate::platform::error::{Code, Error, Result};
use crate::platform::secret::{Secret, random_hex};
use crate::platform::store::Tx;
use crate::web::State;
use crate::web::client_address::ClientAddress;

const MAX_UNUSED_PER_SOURCE_AND_HOUR: i64 = 100;

pub async fn register(
    site: State,
    ClientAddress(from): ClientAddress,
    body: Result<Bytes, BytesRejection>,
) -> Result<(StatusCode, Json<Value>), Refusal> {
    let unreadable = |reason: String| {
        Refusal::new("invalid_client_metadata", format!("The registration cannot be read: {reason}"))
    };
    let body = body.map_err(|rejection| unreadable(rejection.body_text()).with_status(rejection.status()))?;
    let metadata: Metadata = serde_json::from_slice(&body).map_err(|error| unreadable(error.to_string()))?;
    // Any method that we lack becomes `none`: PKCE protects a public client.
    let method = metadata.token_endpoint_auth_method.as_deref();
    let method = method.filter(|method| matches!(*method, "client_secret_post" | "client_secret_basic"));
    let secret = method.map(|_| Secret::generate("hdc_"));
    let client = Client {
        secret_hash: secret.as_ref().map(Secret::hash),
        ..Client::described(random_hex::<16>(), &metadata)?
    };
    let source = throttle::source(from);
    let issued_at = site
        .platform
        .store
        .write(|tx| admit(tx, &source).and_then(|()| client.save(tx, Some(&source))).map(|()| tx.now))
        .await?;

    let mut answer = json!({
        "client_id": client.id,
        "client_id_issued_at": issued_at.as_second(),
        "client_name": client.name,
        "redirect_uris": client.redirect_uris,
        "grant_types": ["authorization_code", "refresh_token"],
        "response_types": ["code"],
        "token_endpoint_auth_method": method.unwrap_or("none"),
    });
    // Some clients reject a null, so what is absent is left out.
    if let Some(secret) = secret {
        (answer["client_secret"], answer["client_secret_expires_at"]) = (json!(secret), json!(0));
    }
    Ok((StatusCode::CREATED, Json(answer)))
}

fn admit(tx: &Tx, source: &str) -> Result<()> {
    let sql =
        "SELECT count(*) FROM oauth_clients WHERE expires_at IS NOT NULL AND created_at > ? AND source = ?";
    if tx.value::<i64>(sql, (tx.now - SignedDuration::from_hours(1), source))?
        < MAX_UNUSED_PER_SOURCE_AND_HOUR
    {
        return Ok(());
    }
    let message = format!(
        "This address has registered {MAX_UNUSED_PER_SOURCE_AND_HOUR} unused clients within an hour."
    );
    Err(Error::new(Code::RateLimited, message, "Use one of them, or try again later."))
}
