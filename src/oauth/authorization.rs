//! An app's request for access, and the way back to the app.

use axum::response::{IntoResponse, Redirect, Response};
use serde::Deserialize;
use url::Url;

use super::clients::{self, Client};
use super::refusal::Refusal;
use super::{discovery, metadata_documents, redirects};
use crate::access::permissions::Scopes;
use crate::platform::Platform;
use crate::platform::config::Config;
use crate::platform::error::{Code, Error, Result};
use crate::platform::text::one_line;
use crate::web::page::from_fields;

const MAX_QUERY_BYTES: usize = 8 * 1024;
/// A SHA-256 hash in base64url.
const CHALLENGE_CHARS: usize = 43;

/// Parameters that we do not know, such as `prompt` and `ui_locales`, are ignored.
#[derive(Deserialize)]
pub struct Parameters {
    #[serde(default)]
    pub client_id: String,
    redirect_uri: Option<String>,
    response_type: Option<String>,
    code_challenge: Option<String>,
    code_challenge_method: Option<String>,
    scope: Option<String>,
    state: Option<String>,
    #[serde(default)]
    resource: Vec<String>,
}

/// A request from a known client to one of its own addresses. Only such a request may be answered by a redirect.
pub struct Authorization {
    pub client: Client,
    pub redirect_uri: String,
    pub redirect_url: Url,
    parameters: Parameters,
}

impl Parameters {
    pub fn parse(query: &str) -> Result<Self> {
        if query.len() > MAX_QUERY_BYTES {
            return Err(unusable(format!("Its request is longer than {MAX_QUERY_BYTES} bytes.")));
        }
        from_fields(&url::form_urlencoded::parse(query.as_bytes()).into_owned().collect::<Vec<_>>())
            .map_err(|_| unusable("Its request gives a parameter more than once."))
    }
}

impl Authorization {
    pub async fn identify(platform: &Platform, parameters: Parameters) -> Result<Self> {
        let client = find_client(platform, &parameters.client_id).await?;
        let redirect_uri = match (&parameters.redirect_uri, client.redirect_uris.as_slice()) {
            (None, [only]) => only.clone(),
            (None, _) => return Err(unusable("Its request has no redirect_uri.")),
            (Some(wanted), known) if known.iter().any(|uri| redirects::matches(uri, wanted)) => {
                wanted.clone()
            }
            (Some(_), _) => return Err(unusable("Its redirect_uri is not one that it registered.")),
        };
        let redirect_url = Url::parse(&redirect_uri).map_err(Error::internal)?;
        Ok(Self { client, redirect_uri, redirect_url, parameters })
    }

    /// Checks the rest of the request, and returns its PKCE challenge.
    pub fn challenge(&self, config: &Config) -> Result<&str, Refusal> {
        let Parameters { response_type, code_challenge, code_challenge_method, resource, .. } =
            &self.parameters;
        match response_type.as_deref() {
            Some("code") => {}
            Some(_) => {
                return Err(Refusal::new("unsupported_response_type", "The response_type must be code."));
            }
            None => return Err(Refusal::request("The response_type is missing.")),
        }
        let is_base64url =
            |text: &str| text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte));
        let challenge = code_challenge.as_deref().map(|text| text.trim_end_matches('='));
        let challenge = challenge
            .filter(|text| {
                code_challenge_method.as_deref() == Some("S256")
                    && text.len() == CHALLENGE_CHARS
                    && is_base64url(text)
            })
            .ok_or_else(|| {
                Refusal::request("PKCE is required: a code_challenge with the code_challenge_method S256.")
            })?;
        discovery::require_our_resource(config, resource)?;
        Ok(challenge)
    }

    /// Names that are no scope of ours, such as `openid` and `offline_access`, are dropped.
    pub fn requested_scopes(&self) -> Scopes {
        Scopes::parse(self.parameters.scope.as_deref().unwrap_or_default())
    }

    /// Always a 303, which makes the browser use GET, and always with `iss` (RFC 9207).
    pub fn send_back(&self, config: &Config, answer: Result<&str, Refusal>) -> Response {
        let mut url = self.redirect_url.clone();
        let mut query = url.query_pairs_mut();
        match answer {
            Ok(code) => query.append_pair("code", code),
            Err(refusal) => query
                .append_pair("error", refusal.error)
                .append_pair("error_description", &refusal.description),
        };
        query.extend_pairs(self.parameters.state.iter().map(|state| ("state", state)));
        Redirect::to(query.append_pair("iss", config.public_url().as_str()).finish().as_str()).into_response()
    }
}

async fn find_client(platform: &Platform, id: &str) -> Result<Client> {
    let known = platform.store.read(|tx| clients::find(tx, &platform.config.oauth, id)).await?;
    let is_fresh = |client: &Client| client.fresh_until.is_none_or(|end| platform.clock.now() < end);
    match (known.filter(is_fresh), metadata_documents::address(platform, id)) {
        (Some(client), _) => Ok(client),
        (None, Some(url)) => metadata_documents::fetch_and_save(platform, &url).await,
        (None, None) => Err(unusable(format!(
            "Its client_id `{}` is not known here. Remove this desk from the app and add it again.",
            one_line(id, 60)
        ))),
    }
}

pub fn unusable(reason: impl Into<String>) -> Error {
    Error::new(Code::Validation, "This app cannot be connected.", reason)
}
