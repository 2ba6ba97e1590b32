//! Errors in OAuth's own form (RFC 6749 section 5.2).

use axum::Json;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use serde_json::json;

use crate::platform::error::{Code, Error, Failure};

pub struct Refusal {
    pub error: &'static str,
    pub description: String,
    status: StatusCode,
}

impl Refusal {
    pub fn new(error: &'static str, description: impl AsRef<str>) -> Self {
        let status =
            if error == "invalid_client" { StatusCode::UNAUTHORIZED } else { StatusCode::BAD_REQUEST };
        let is_allowed = |c: &char| matches!(c, ' '..='~') && !matches!(c, '"' | '\\');
        Self {
            error,
            description: description.as_ref().chars().filter(is_allowed).take(300).collect(),
            status,
        }
    }

    pub fn request(description: impl AsRef<str>) -> Self {
        Self::new("invalid_request", description)
    }

    pub fn grant(description: &str) -> Self {
        Self::new("invalid_grant", description)
    }

    pub fn with_status(self, status: StatusCode) -> Self {
        Self { status, ..self }
    }
}

/// A fault of ours is never `invalid_grant`, or the client would throw away a good token.
impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        let status = if error.code == Code::RateLimited {
            StatusCode::TOO_MANY_REQUESTS
        } else {
            StatusCode::SERVICE_UNAVAILABLE
        };
        Self::new("temporarily_unavailable", Failure::from(error).error.to_string()).with_status(status)
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let challenge = (self.status == StatusCode::UNAUTHORIZED)
            .then_some([(header::WWW_AUTHENTICATE, "Basic realm=\"oauth\"")]);
        (self.status, challenge, Json(json!({"error": self.error, "error_description": self.description})))
            .into_response()
    }
}
