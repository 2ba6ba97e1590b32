//! Which addresses can be an app's OAuth redirect, whether it is configured or registers itself.

use serde::Deserialize;
use url::Url;

pub const RULE: &str =
    "A redirect URI must be https, http on loopback, or an app's own scheme, with no fragment.";
const MAX_BYTES: usize = 512;
/// Schemes that the browser itself would run, open or send over the network in the clear.
const BROWSER_SCHEMES: &[&str] = &[
    "javascript",
    "vbscript",
    "data",
    "file",
    "blob",
    "about",
    "filesystem",
    "view-source",
    "intent",
    "ftp",
    "ws",
    "wss",
    "mailto",
    "tel",
    "sms",
    "urn",
];

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(try_from = "String")]
pub struct RedirectUri(pub String);

impl TryFrom<String> for RedirectUri {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        parse(&text).map(|_| Self(text)).ok_or(RULE)
    }
}

pub fn parse(text: &str) -> Option<Url> {
    let url = Url::parse(text).ok()?;
    let is_plain =
        text.len() <= MAX_BYTES && text.bytes().all(|byte| byte.is_ascii_graphic() && byte != b'\\');
    let has_good_scheme = match url.scheme() {
        "http" => is_loopback(&url),
        "https" => true,
        // Such as `x-safari-https:` and `microsoft-edge:https:`, which only hand a web address to a browser.
        scheme => !BROWSER_SCHEMES.contains(&scheme) && !text.to_lowercase().contains("http"),
    };
    let has_user = !url.username().is_empty() || url.password().is_some();
    (is_plain && has_good_scheme && !has_user && url.fragment().is_none()).then_some(url)
}

pub fn is_loopback(url: &Url) -> bool {
    matches!(url.scheme(), "http" | "https")
        && matches!(url.host_str(), Some("localhost" | "127.0.0.1" | "[::1]"))
}
