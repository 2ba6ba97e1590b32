//! Getting a web page through the guarded client, with what went wrong in plain words.

use std::time::Duration;

use reqwest::{StatusCode, header};
use url::Url;

use crate::platform::Platform;
use crate::platform::documents::{Document, Format, Input, MAX_BYTES};
use crate::platform::error::{Error, Result};
use crate::platform::outbound::Answer;

const TIME_LIMIT: Duration = Duration::from_secs(30);

/// What a person may type for a page: `shop.example/help` will do.
pub fn address(platform: &Platform, field: &str, typed: &str) -> Result<Url> {
    let typed = typed.trim();
    let parsed =
        Url::parse(&if typed.contains("://") { typed.to_owned() } else { format!("https://{typed}") });
    let is_public = |url: &Url| {
        matches!(url.scheme(), "http" | "https") && url.username().is_empty() && url.password().is_none()
    };
    let refusal = || {
        Error::invalid(field, "Give a web address that needs no password, such as https://shop.example/help.")
    };
    let mut url = parsed.ok().filter(is_public).ok_or_else(refusal)?;
    url.set_fragment(None);
    // A copy would go on answering after its article was unpublished.
    let is_help =
        matches!(url.path().split('/').collect::<Vec<_>>()[..], ["", "help", ..] | ["", "w", _, "help", ..]);
    if is_help && url.origin().ascii_serialization() == platform.config.public_url().as_str() {
        return Err(Error::invalid(
            field,
            "That is the desk's own help centre, whose articles answer already.",
        ));
    }
    platform
        .pages
        .guard
        .check_literal(&url)
        .map_err(|reason| Error::invalid(field, format!("That page cannot be fetched: {reason}.")))?;
    Ok(url)
}

/// Returns where it led, too.
pub async fn following_redirects(platform: &Platform, url: Url) -> Result<(Url, Answer), String> {
    platform.pages.follow(url, TIME_LIMIT, MAX_BYTES).await.map_err(unreachable)
}

pub async fn once(platform: &Platform, url: &Url) -> Result<Answer, String> {
    platform.pages.get(url, TIME_LIMIT, MAX_BYTES).await.map_err(unreachable)
}

fn unreachable(cause: anyhow::Error) -> String {
    format!("It cannot be fetched: {cause}.")
}

pub fn require_success(answer: &Answer) -> Result<(), String> {
    let reason = match answer.status {
        status if status.is_success() => return Ok(()),
        StatusCode::NOT_FOUND | StatusCode::GONE => "There is no page at this address",
        StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN => {
            "The site wants a sign-in, or turns programs away"
        }
        StatusCode::TOO_MANY_REQUESTS => "The site asks to be visited less often",
        _ => "The site did not give the page",
    };
    Err(format!("{reason} ({}).", answer.status))
}

pub fn format_of(url: &Url, answer: &Answer) -> Option<Format> {
    Format::of(answer.header(header::CONTENT_TYPE), url.path())
}

pub async fn read(platform: &Platform, url: &Url, answer: &Answer) -> Result<Document, String> {
    require_success(answer)?;
    let format =
        format_of(url, answer).ok_or("It is not a web page, nor a PDF, DOCX, Markdown or text file.")?;
    let parameters =
        answer.header(header::CONTENT_TYPE).map(mailparse::parse_content_type).unwrap_or_default().params;
    let input = Input {
        format,
        bytes: &answer.body,
        charset: parameters.get("charset").map(String::as_str),
        url: Some(url),
    };
    platform.documents.read(input).await
}
