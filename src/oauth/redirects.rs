//! Where an app may be sent back to.

use url::Url;

use crate::platform::config::redirect_uri::{is_loopback, parse};

/// Exact, except that an app on the person's own computer listens on whichever port is free (RFC 8252 section 7.3).
pub fn matches(registered: &str, requested: &str) -> bool {
    registered == requested
        || without_port(registered).is_some_and(|rest| Some(rest) == without_port(requested))
}

fn without_port(text: &str) -> Option<(&str, &str)> {
    let url = parse(text).filter(is_loopback)?;
    let (start, rest) = text.split_at_checked(url.scheme().len() + "://".len() + url.host_str()?.len())?;
    Some((
        start,
        rest.strip_prefix(':').map_or(rest, |port| port.trim_start_matches(|c: char| c.is_ascii_digit())),
    ))
}

/// Whether two addresses lead to the same page, whatever their query or final slash.
pub fn is_same_page(a: &str, b: &str) -> bool {
    let page = |text| parse(text).map(|url| (url.origin(), url.path().trim_end_matches('/').to_lowercase()));
    page(a).is_some_and(|first| Some(first) == page(b))
}

/// What the consent page calls the place, and whether that is on the person's own computer.
pub fn destination(url: &Url) -> (String, bool) {
    let host = url.host_str().unwrap_or_default();
    match url.scheme() {
        "http" | "https" => (host.to_owned(), is_loopback(url)),
        _ => (url.to_string(), true),
    }
}
