//! The sites that may show a widget, in the form that a Content-Security-Policy takes them.

use url::Url;

use crate::platform::error::{Error, Result};
use crate::platform::text::one_line;

/// `https://shop.example` or `https://*.shop.example`, from that or from a bare host or a page's address.
pub(super) fn checked(typed: &str) -> Result<String> {
    let typed = typed.trim();
    let url = Url::parse(&if typed.contains("://") { typed.to_owned() } else { format!("https://{typed}") });
    let is_plain = |url: &Url| {
        let host = url.host_str().unwrap_or_default();
        ["http", "https"].contains(&url.scheme())
            && host
                .strip_prefix("*.")
                .unwrap_or(host)
                .bytes()
                .all(|it| it.is_ascii_alphanumeric() || b".-".contains(&it))
    };
    url.ok().filter(is_plain).map(|url| url.origin().ascii_serialization()).ok_or_else(|| {
        let message = format!(
            "`{}` is not a site such as https://shop.example or https://*.shop.example.",
            one_line(typed, 80)
        );
        Error::invalid("allowed_origins", message)
    })
}

pub fn admit(allowed: &[String], origin: &str) -> bool {
    let fits = |pattern: &String| match pattern.split_once('*') {
        Some((scheme, domain)) => origin.starts_with(scheme) && origin.ends_with(domain),
        None => pattern == origin,
    };
    allowed.is_empty() || allowed.iter().any(fits)
}
