//! Which addresses a scan of a site may visit.

use std::time::Duration;

use reqwest::StatusCode;
use serde::{Deserialize, Serialize};
use url::Url;

use crate::desk::knowledge::fetching;
use crate::platform::Platform;
use crate::platform::documents::{Format, Robots};
use crate::platform::outbound::MAX_REDIRECTS;

const AGENT: &str = "helpdesk";
/// The least that RFC 9309 section 2.5 lets us read.
const MAX_ROBOTS_BYTES: usize = 500 * 1024;
const MAX_PAUSE: Duration = Duration::from_secs(60);

#[derive(Serialize, Deserialize)]
pub struct Reach {
    /// Where the site's address leads.
    pub root: Url,
    /// Then it has just the pages listed there, and no link is followed.
    pub is_sitemap: bool,
    /// The path below which its pages are.
    folder: String,
    robots: String,
}

impl Reach {
    /// The address may redirect to another host, whose robots.txt then counts.
    pub async fn survey(platform: &Platform, typed: Url) -> Result<Self, String> {
        let mut url = typed.clone();
        for _ in 0..MAX_REDIRECTS {
            let reach = Self {
                robots: robots_of(platform, &url).await?,
                folder: folder(&typed, &url).to_owned(),
                root: url,
                is_sitemap: false,
            };
            if !reach.robots().allows(&reach.root) {
                return Err("The site's robots.txt forbids reading it.".to_owned());
            }
            let answer = fetching::once(platform, &reach.root).await?;
            let Some(next) = answer.redirect_from(&reach.root) else {
                fetching::require_success(&answer)?;
                return Ok(Self {
                    is_sitemap: fetching::format_of(&reach.root, &answer) == Some(Format::Sitemap),
                    ..reach
                });
            };
            url = next;
        }
        Err("The address redirects without end.".to_owned())
    }

    pub fn robots(&self) -> Robots {
        Robots::parse(AGENT, self.robots.as_bytes())
    }

    pub fn pause(&self) -> Duration {
        self.robots().crawl_delay().unwrap_or_default().min(MAX_PAUSE)
    }

    pub fn sitemaps(&self) -> Vec<Url> {
        match self.robots().sitemaps() {
            _ if self.is_sitemap => vec![self.root.clone()],
            [] => self.root.join("/sitemap.xml").into_iter().collect(),
            named => named.to_vec(),
        }
    }

    pub fn holds(&self, page: &Url) -> bool {
        let is_no_text = mime_guess::from_path(page.path()).first().is_some_and(|kind| {
            ["image", "audio", "video", "font"].contains(&kind.type_().as_str()) || kind.subtype() == "zip"
        });
        page.origin() == self.root.origin()
            && (is_below(page, &self.folder) || self.is_sitemap)
            && !is_no_text
    }
}

/// `/help`, `/help/` and `/help/index.html` all stand for what is under `/help`, even if they lead to `/help/start`.
fn folder<'a>(typed: &'a Url, reached: &'a Url) -> &'a str {
    let of = |url: &'a Url| match url.path().rsplit_once('/').unwrap_or_default() {
        (folder, last) if last.is_empty() || mime_guess::from_path(last).first().is_some() => folder,
        _ => url.path(),
    };
    let host = |url: &'a Url| (url.host_str().map(|host| host.trim_start_matches("www.")), url.port());
    of(if host(typed) == host(reached) && is_below(reached, of(typed)) { typed } else { reached })
}

fn is_below(page: &Url, folder: &str) -> bool {
    page.path().strip_prefix(folder).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// By RFC 9309 section 2.3.1, a missing file allows everything and an unreachable one nothing.
async fn robots_of(platform: &Platform, url: &Url) -> Result<String, String> {
    let (_, answer) =
        fetching::following_redirects(platform, url.join("/robots.txt").map_err(|error| error.to_string())?)
            .await?;
    match answer.status {
        status if status.is_success() => {
            Ok(String::from_utf8_lossy(&answer.body[..answer.body.len().min(MAX_ROBOTS_BYTES)]).into_owned())
        }
        status if status.is_client_error() && status != StatusCode::TOO_MANY_REQUESTS => Ok(String::new()),
        status => Err(format!("The site's robots.txt cannot be read ({status}), so nothing may be.")),
    }
}
