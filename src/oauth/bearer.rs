//! Turning an `Authorization` header into an actor, for agent tokens and access tokens alike.

use axum::Json;
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Response};

use super::{access_tokens, discovery};
use crate::access::Actor;
use crate::access::credentials::{self, TOKEN_PREFIX};
use crate::platform::Platform;
use crate::platform::error::{Code, Error, Failure};
use crate::platform::secret::Secret;
use crate::platform::store::Tx;

pub async fn authenticate(platform: &Platform, headers: &HeaderMap) -> Result<Actor, Response> {
    let token = token(headers).ok_or_else(|| challenge(platform, false))?;
    let look_up = |tx: &Tx| {
        if token.expose().starts_with(TOKEN_PREFIX) {
            credentials::authenticate(tx, &token)
        } else {
            access_tokens::authenticate(tx, &platform.config, &token)
        }
    };
    platform.store.read(look_up).await.map_err(unchecked)?.ok_or_else(|| challenge(platform, true))
}

pub fn token(headers: &HeaderMap) -> Option<Secret> {
    let (scheme, token) = headers.get(header::AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| token.trim().into())
}

fn challenge(platform: &Platform, had_token: bool) -> Response {
    let message = if had_token {
        "The bearer token is unknown, expired or revoked."
    } else {
        "The bearer token is missing."
    };
    let next_step = "Sign in with OAuth, refresh the token, or create an agent token under Settings.";
    let envelope = Failure::from(Error::new(Code::Unauthorized, message, next_step)).envelope();
    let headers = [(header::WWW_AUTHENTICATE, discovery::challenge(&platform.config, had_token))];
    (StatusCode::UNAUTHORIZED, headers, Json(envelope)).into_response()
}

/// No challenge, or the client would throw away a good token.
fn unchecked(cause: Error) -> Response {
    let error = Error::new(
        Code::Unavailable,
        "The token could not be checked.",
        "Keep it, and try again in a moment.",
    );
    (StatusCode::SERVICE_UNAVAILABLE, Json(Failure::from(error.caused_by(cause)).envelope())).into_response()
}
