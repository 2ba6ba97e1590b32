//! The session cookie, and the extractor by which a page demands a signed-in person.

use std::sync::Arc;

use axum::extract::FromRequestParts;
use axum::http::request::Parts;
use axum::http::{Method, StatusCode, header};
use axum::response::{IntoResponse, Redirect, Response};
use axum_extra::extract::cookie::CookieJar;

use super::Site;
use crate::access::{Actor, sessions};
use crate::platform::error::Failure;
use crate::platform::secret::Secret;

pub struct SignedIn {
    pub actor: Actor,
    pub token: Secret,
}

pub enum Visitor {
    SignedIn(Box<SignedIn>),
    /// With the way to the sign-in page and back.
    Stranger(Response),
}

impl FromRequestParts<Arc<Site>> for Visitor {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, site: &Arc<Site>) -> Result<Self, Failure> {
        let cookies = CookieJar::from_headers(&parts.headers);
        let token = Secret::from(cookies.get(cookie_name(site)).map_or("", |cookie| cookie.value()));
        let Some(actor) = site.platform.store.read(|tx| sessions::authenticate(tx, &token)).await? else {
            return Ok(Self::Stranger(to_sign_in(parts)));
        };
        site.last_seen.note(&site.platform, &actor);
        Ok(Self::SignedIn(Box::new(SignedIn { actor, token })))
    }
}

impl FromRequestParts<Arc<Site>> for SignedIn {
    type Rejection = Response;

    async fn from_request_parts(parts: &mut Parts, site: &Arc<Site>) -> Result<Self, Response> {
        match Visitor::from_request_parts(parts, site).await.map_err(IntoResponse::into_response)? {
            Visitor::SignedIn(session) => Ok(*session),
            Visitor::Stranger(to_sign_in) => Err(to_sign_in),
        }
    }
}

/// Redirects to `path`, with the cookie set to `token` or, without one, removed.
pub fn redirect_with(site: &Site, token: Option<&Secret>, path: &str) -> Response {
    let (value, seconds) = token.map_or(("", 0), |token| (token.expose(), sessions::LIFETIME.as_secs()));
    let secure = if site.platform.config.public_url().is_https() { "; Secure" } else { "" };
    let cookie =
        format!("{}={value}; Path=/; Max-Age={seconds}; HttpOnly; SameSite=Lax{secure}", cookie_name(site));
    ([(header::SET_COOKIE, cookie)], Redirect::to(path)).into_response()
}

/// The prefix stops a neighbouring subdomain from planting a cookie, but browsers allow it only over HTTPS.
fn cookie_name(site: &Site) -> &'static str {
    if site.platform.config.public_url().is_https() { "__Host-helpdesk_session" } else { "helpdesk_session" }
}

fn to_sign_in(parts: &Parts) -> Response {
    let mut query = url::form_urlencoded::Serializer::new(String::new());
    let wanted = parts.uri.path_and_query().filter(|path| parts.method == Method::GET && *path != "/inbox");
    let location = match wanted {
        Some(path) => format!("/login?{}", query.append_pair("next", path.as_str()).finish()),
        None => "/login".to_owned(),
    };
    // htmx would follow a redirect and draw the sign-in form under the old address.
    if parts.headers.contains_key("hx-request") {
        return (StatusCode::UNAUTHORIZED, [("hx-redirect", location)]).into_response();
    }
    Redirect::to(&location).into_response()
}
