//! The pages that customers see when something has ended, well or badly.

use askama::Template;
use axum::response::{IntoResponse, Response};

use crate::platform::error::Failure;
use crate::web::page::render_refusing;

pub type Page = Result<Response, Refused>;

/// A failure as a page that does not lead to the team's inbox.
pub struct Refused(Failure);

#[derive(Template)]
#[template(path = "portal/notice.html")]
pub struct Notice<'a> {
    pub team: &'a str,
    pub heading: &'a str,
    pub text: &'a str,
}

pub fn refusal(Failure { error, .. }: Failure) -> Response {
    render_refusing(&Notice { team: "", heading: &error.message, text: &error.next_step }, Some(&error))
        .into_response()
}

impl<E: Into<Failure>> From<E> for Refused {
    fn from(error: E) -> Self {
        Self(error.into())
    }
}

impl IntoResponse for Refused {
    fn into_response(self) -> Response {
        refusal(self.0)
    }
}
