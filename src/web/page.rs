//! Turning templates and failures into responses.

use std::sync::LazyLock;

use askama::Template;
use axum::Extension;
use axum::extract::{FromRequest, FromRequestParts, Request};
use axum::http::request::Parts;
use axum::http::{HeaderValue, Method, StatusCode, header};
use axum::middleware::Next;
use axum::response::{Html, IntoResponse, Response};
use regex::Regex;
use serde::de::DeserializeOwned;

use crate::operation::MAX_INPUT_BYTES;
use crate::platform::error::{Code, Error, Failure};
use crate::platform::text::one_line;

pub type Page = Result<Response, Failure>;

macro_rules! policy {
    ($more:literal) => {
        concat!("default-src 'self'; object-src 'none'; base-uri 'none'; frame-ancestors 'none'", $more)
    };
}

pub fn render(template: &impl Template) -> Page {
    render_refusing(template, None)
}

/// A form shown again, with the status of the error that it reports.
pub fn render_refusing(template: &impl Template, error: Option<&Error>) -> Page {
    let status =
        error.and_then(|error| StatusCode::from_u16(error.code.status()).ok()).unwrap_or(StatusCode::OK);
    Ok((status, Html(template.render().map_err(Error::internal)?)).into_response())
}

/// Has the browser come back to `address`. It is spelled out, since a page that has a fragment would not be loaded again.
pub fn refreshing(mut response: Response, seconds: u8, address: Option<String>) -> Page {
    if let Some(address) = address {
        response
            .headers_mut()
            .insert("refresh", format!("{seconds}; url={address}").try_into().map_err(Error::internal)?);
    }
    Ok(response)
}

/// For a form whose answer may redirect to an app. Browsers hold every hop of that to `form-action`.
pub fn may_lead_elsewhere(mut response: Response) -> Response {
    response.headers_mut().insert(header::CONTENT_SECURITY_POLICY, HeaderValue::from_static(policy!("")));
    response
}

/// Marks a response whose own Content-Security-Policy says who may put it in a frame.
#[derive(Clone)]
pub struct AllowsFraming;

/// Adds the headers that a response has not chosen for itself.
pub async fn secure(mut response: Response) -> Response {
    for (name, value) in [
        (header::CONTENT_SECURITY_POLICY, policy!("; form-action 'self'")),
        (header::X_FRAME_OPTIONS, "DENY"),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::REFERRER_POLICY, "same-origin"),
        (header::CACHE_CONTROL, "no-store"),
    ] {
        response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
    }
    if response.extensions().get::<AllowsFraming>().is_some() {
        response.headers_mut().remove(header::X_FRAME_OPTIONS);
    }
    response
}

#[derive(Template)]
#[template(path = "error.html")]
struct ErrorPage<'a> {
    failure: &'a Failure,
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        let page = render_refusing(&ErrorPage { failure: &self }, Some(&self.error));
        let toast = Extension(Toast { text: self.error.to_string() });
        (toast, page.unwrap_or_else(|_| StatusCode::INTERNAL_SERVER_ERROR.into_response())).into_response()
    }
}

#[derive(Clone, Template)]
#[template(source = "{{ text }}", ext = "html")]
struct Toast {
    text: String,
}

/// A change that a script posts is refused in a few words, and the page stays as it is.
pub async fn refuse_in_a_toast(request: Request, next: Next) -> Response {
    let is_from_script = request.method() == Method::POST && request.headers().contains_key("hx-request");
    let response = next.run(request).await;
    match response.extensions().get::<Toast>().filter(|_| is_from_script) {
        Some(toast) => {
            (response.status(), [("hx-retarget", "#problem"), ("hx-reswap", "innerHTML")], render(toast))
                .into_response()
        }
        None => response,
    }
}

/// A posted form. One that cannot be read gets an error page like any other.
pub struct Form<T>(pub T);

impl<T: DeserializeOwned, S: Send + Sync> FromRequest<S> for Form<T> {
    type Rejection = Failure;

    async fn from_request(request: Request, state: &S) -> Result<Self, Failure> {
        match axum_extra::extract::Form::from_request(request, state).await {
            Ok(form) => Ok(Self(form.0)),
            Err(rejection) if rejection.status() == StatusCode::PAYLOAD_TOO_LARGE => {
                let message = format!("The form is larger than {} MB.", MAX_INPUT_BYTES >> 20);
                Err(Error::new(Code::TooLarge, message, "Go back and shorten it.").into())
            }
            Err(rejection) => Err(unreadable("form", &rejection.body_text())),
        }
    }
}

/// An empty field counts as not given, as it does in `Form` and `Query`.
pub fn from_fields<T: DeserializeOwned>(
    fields: &[(String, String)],
) -> Result<T, serde_html_form::de::Error> {
    let filled = fields.iter().filter(|(_, value)| !value.is_empty());
    serde_html_form::from_str(
        &url::form_urlencoded::Serializer::new(String::new()).extend_pairs(filled).finish(),
    )
}

/// The query of a page's address, with the same kind of error.
pub struct Query<T>(pub T);

impl<T: DeserializeOwned, S: Send + Sync> FromRequestParts<S> for Query<T> {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, Failure> {
        let query = axum_extra::extract::Query::from_request_parts(parts, state).await;
        query.map(|query| Self(query.0)).map_err(|rejection| unreadable("address", &rejection.body_text()))
    }
}

pub fn unreadable(what: &str, reason: &str) -> Failure {
    Error::new(Code::Validation, format!("The {what} cannot be read."), format!("{}.", one_line(reason, 200)))
        .into()
}

/// The entries of a field of addresses, however they are set apart. A name's comma does not end one.
pub fn addresses(typed: &str) -> Vec<String> {
    static ENTRY: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(?:"[^"]*"|[^<>@"])*<[^<>]*>|[^\s,;]+"#).expect("the pattern is valid")
    });
    ENTRY.find_iter(typed).map(|entry| entry.as_str().trim_matches([' ', ',', ';']).to_owned()).collect()
}

/// Browsers read `//host` and `/\host` as another site, even with a tab between the slashes.
pub fn local_path(next: Option<&str>) -> &str {
    let is_local = |path: &&str| {
        path.starts_with('/')
            && !matches!(path.as_bytes().get(1), Some(b'/' | b'\\'))
            && path.bytes().all(|byte| byte.is_ascii_graphic())
    };
    next.filter(is_local).unwrap_or("/inbox")
}
