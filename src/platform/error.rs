//! The one error that callers see. Start-up, commands and jobs use `anyhow` instead.

use std::fmt;

use serde_json::{Value, json};

use super::secret::request_id;
use super::words::words;

pub type Result<T, E = Error> = std::result::Result<T, E>;

words! {
    pub enum Code {
        Validation = "validation_error",
        Unauthorized = "unauthorized",
        InsufficientScope = "insufficient_scope",
        InsufficientTier = "insufficient_tier",
        Forbidden = "forbidden",
        NotFound = "not_found",
        MethodNotAllowed = "method_not_allowed",
        Conflict = "conflict",
        IdempotencyConflict = "idempotency_conflict",
        PreviewExpired = "preview_expired",
        TooLarge = "too_large",
        RateLimited = "rate_limited",
        BudgetExhausted = "budget_exhausted",
        Internal = "internal_error",
        Unavailable = "unavailable",
        Timeout = "timeout",
    }
}

impl Code {
    pub const fn status(self) -> u16 {
        match self {
            Self::Validation => 400,
            Self::Unauthorized => 401,
            Self::InsufficientScope | Self::InsufficientTier | Self::Forbidden => 403,
            Self::BudgetExhausted => 402,
            Self::NotFound => 404,
            Self::MethodNotAllowed => 405,
            Self::Conflict | Self::IdempotencyConflict => 409,
            Self::PreviewExpired => 410,
            Self::TooLarge => 413,
            Self::RateLimited => 429,
            Self::Internal => 500,
            Self::Unavailable => 503,
            Self::Timeout => 504,
        }
    }
}

/// What went wrong and what to do next, in words that are safe to show to the caller.
#[derive(Debug)]
pub struct Error {
    pub code: Code,
    pub message: String,
    pub next_step: String,
    details: Option<Box<Value>>,
    /// Logged, never shown.
    cause: Option<anyhow::Error>,
}

impl Error {
    pub fn new(code: Code, message: impl Into<String>, next_step: impl Into<String>) -> Self {
        Self { code, message: message.into(), next_step: next_step.into(), details: None, cause: None }
    }

    /// One input is wrong.
    pub fn invalid(field: &str, message: impl Into<String>) -> Self {
        Self::new(Code::Validation, message, "Correct it and try again.")
            .with_details(json!({"field": field}))
    }

    /// Says the same for a record that never existed and for one that the caller may not see.
    pub fn not_found(noun: &str, next_step: impl Into<String>) -> Self {
        Self::new(Code::NotFound, format!("{noun} not found."), next_step)
    }

    pub fn internal(cause: impl Into<anyhow::Error>) -> Self {
        let next_step = "Try again; if it repeats, ask whoever runs the desk to look in its log.";
        Self::new(Code::Internal, "Could not finish the request.", next_step).caused_by(cause)
    }

    pub fn timeout() -> Self {
        let message = "The request timed out, and nothing was changed.";
        Self::new(Code::Timeout, message, "Try again in a moment.")
    }

    pub fn busy() -> Self {
        let message = "The desk is too busy right now, and nothing was changed.";
        Self::new(Code::Unavailable, message, "Try again in a moment.")
    }

    pub fn with_details(self, details: Value) -> Self {
        Self { details: Some(Box::new(details)), ..self }
    }

    pub fn with_next_step(self, next_step: impl Into<String>) -> Self {
        Self { next_step: next_step.into(), ..self }
    }

    pub fn caused_by(self, cause: impl Into<anyhow::Error>) -> Self {
        Self { cause: Some(cause.into()), ..self }
    }
}

/// Takes "not found" for an answer.
pub fn if_found<T>(found: Result<T>) -> Result<Option<T>> {
    found.map(Some).or_else(|error| if error.code == Code::NotFound { Ok(None) } else { Err(error) })
}

/// An error on its way to the caller, with the id under which its hidden cause was logged.
#[derive(Debug)]
pub struct Failure {
    pub error: Error,
    pub request_id: String,
}

impl Failure {
    pub fn new(error: Error, request_id: String) -> Self {
        if let Some(cause) = &error.cause {
            tracing::error!(request_id, code = %error.code, "{cause:#}");
        }
        Self { error, request_id }
    }

    /// The form in which every interface reports a failure to a program.
    pub fn envelope(&self) -> Value {
        let Error { code, message, next_step, details, .. } = &self.error;
        let mut error = json!({"code": code, "message": message, "next_step": next_step});
        if let Some(details) = details {
            error["details"] = Value::clone(details);
        }
        json!({"status": code.status(), "request_id": self.request_id, "error": error})
    }
}

impl<E: Into<Error>> From<E> for Failure {
    fn from(error: E) -> Self {
        Self::new(error.into(), request_id())
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} {}", self.message, self.next_step)
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        self.cause.as_ref().map(AsRef::as_ref)
    }
}

impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Self {
        match error.sqlite_error_code() {
            Some(rusqlite::ErrorCode::OperationInterrupted) => Self::timeout().caused_by(error),
            Some(rusqlite::ErrorCode::DatabaseBusy) => Self::busy().caused_by(error),
            _ => Self::internal(error),
        }
    }
}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        Self::internal(error)
    }
}

impl From<serde_json::Error> for Error {
    fn from(error: serde_json::Error) -> Self {
        Self::internal(error)
    }
}
