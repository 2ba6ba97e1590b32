//! Asking a provider, and telling a request that never arrived from one that may have.

use std::time::Duration;

use reqwest::header::CONTENT_LENGTH;
use reqwest::{Method, RequestBuilder, StatusCode};
use serde_json::Value;
use url::Url;

use super::connection::Connection;
use crate::desk::channels::health::Fault;
use crate::desk::deliveries::setback::Setback;
use crate::platform::Platform;
use crate::platform::outbound::{self, Answer};

pub const MAX_MEDIA_BYTES: usize = 100 * 1024 * 1024;
const MAX_ANSWER_BYTES: usize = 5 * 1024 * 1024;
const TIMEOUT: Duration = Duration::from_secs(20);
const MEDIA_TIMEOUT: Duration = Duration::from_mins(3);
const UNREACHABLE: &str = "The provider cannot be reached.";
pub const UNAVAILABLE: &str = "The provider is busy or unavailable.";

pub struct Api<'a> {
    pub platform: &'a Platform,
    pub connection: &'a Connection,
}

/// Reads a provider's error, if it is one that it knows.
pub type Explain = fn(&Value) -> Option<Setback>;

impl Api<'_> {
    pub fn request(&self, method: Method, url: &str) -> Result<RequestBuilder, Setback> {
        let build = || self.platform.partners.request(method, &url.parse()?, TIMEOUT);
        build().map_err(|error| Setback::breakdown(Fault::saying(UNREACHABLE, error)))
    }

    /// For a call that can safely be made again.
    pub async fn ask(&self, request: RequestBuilder, explain: Explain) -> Result<Value, Setback> {
        self.tell(request, explain).await.map_err(|setback| match setback.is_unknown() {
            true => Fault { reason: UNAVAILABLE.to_owned(), ..setback.fault }.into(),
            false => setback,
        })
    }

    /// For one that sends a message.
    pub async fn tell(&self, request: RequestBuilder, explain: Explain) -> Result<Value, Setback> {
        let response =
            request.send().await.map_err(|error| match error.is_connect() || error.is_builder() {
                true => Fault::saying(UNREACHABLE, outbound::in_plain_words(error)).into(),
                false => Setback::unknown(outbound::in_plain_words(error)),
            })?;
        let Answer { status, body, .. } =
            outbound::read(response, MAX_ANSWER_BYTES).await.map_err(Setback::unknown)?;
        let json = serde_json::from_slice(&body).unwrap_or_default();
        match status {
            status if status.is_success() => Ok(json),
            _ if let Some(setback) = explain(&json) => Err(setback),
            StatusCode::TOO_MANY_REQUESTS | StatusCode::SERVICE_UNAVAILABLE => {
                Err(Fault::saying(UNAVAILABLE, status).into())
            }
            status if status.is_server_error() => Err(Setback::unknown(status)),
            status => Err(Setback::breakdown(Fault::saying(
                "The provider gave an answer that is not its API's.",
                status,
            ))),
        }
    }

    /// Whatever signs `request` is not passed on to where it redirects.
    pub async fn download(&self, request: RequestBuilder, url: &Url) -> Result<Answer, Setback> {
        let trouble = |error| Setback::from(Fault::saying(UNREACHABLE, error));
        let response =
            request.timeout(MEDIA_TIMEOUT).send().await.map_err(outbound::in_plain_words).map_err(trouble)?;
        if response.headers().get(CONTENT_LENGTH).and_then(|length| length.to_str().ok()?.parse().ok())
            > Some(MAX_MEDIA_BYTES)
        {
            return Err(Setback::refusal(Fault::new("It is larger than 100 MB.")));
        }
        let mut answer = outbound::read(response, MAX_MEDIA_BYTES).await.map_err(trouble)?;
        if let Some(next) = answer.redirect_from(url) {
            answer =
                self.platform.partners.follow(next, MEDIA_TIMEOUT, MAX_MEDIA_BYTES).await.map_err(trouble)?.1;
        }
        if answer.status.is_success() {
            Ok(answer)
        } else {
            Err(Fault::saying("The provider did not give it out.", answer.status).into())
        }
    }
}

pub fn parse_url(text: &str) -> Result<Url, Setback> {
    text.parse().map_err(|_| Setback::refusal(Fault::new("The provider gave no address for it.")))
}

/// A success without one is no proof that the message went.
pub fn id_in(id: &Value) -> Result<String, Setback> {
    id.as_str().map(str::to_owned).ok_or_else(|| Setback::unknown("its answer names no message"))
}
