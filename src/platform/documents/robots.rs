//! What a site's robots.txt allows (RFC 9309).

use std::time::Duration;

use percent_encoding::{NON_ALPHANUMERIC, percent_decode_str, percent_encode};
use url::{Position, Url};

use super::web_links;
use crate::platform::text::without_bom;

/// The least that section 2.5 asks a crawler to read.
const MAX_BYTES: usize = 500 * 1024;

/// The default allows everything, as a site without the file does.
#[derive(Clone, Debug, Default)]
pub struct Robots {
    rules: Vec<Rule>,
    crawl_delay: Option<Duration>,
    sitemaps: Vec<Url>,
}

#[derive(Clone, Debug)]
struct Rule {
    /// What stands between the wildcards. The path must end with the last.
    pieces: Vec<String>,
    length: usize,
    allows: bool,
}

impl Robots {
    /// `agent` is the crawler's name, with or without a version.
    pub fn parse(agent: &str, bytes: &[u8]) -> Self {
        let text = String::from_utf8_lossy(without_bom(&bytes[..bytes.len().min(MAX_BYTES)]));
        let (mut ours, mut anyones, mut sitemaps) = (None, None, Vec::new());
        let (mut is_for_us, mut is_for_anyone, mut is_naming) = (false, false, false);
        for line in text.split(['\n', '\r']) {
            let Some((key, value)) = line.split('#').next().and_then(|line| line.split_once(':')) else {
                continue;
            };
            let (key, value) = (key.trim().to_ascii_lowercase(), value.trim());
            match key.as_str() {
                "sitemap" => sitemaps.push(value),
                "user-agent" => {
                    is_for_us =
                        (is_naming && is_for_us) || product(value).eq_ignore_ascii_case(product(agent));
                    is_for_anyone = (is_naming && is_for_anyone) || value == "*";
                    is_naming = true;
                }
                // Other records do not end a group's list of names (section 2.2.4).
                "allow" | "disallow" => is_naming = false,
                _ => {}
            }
            for (group, applies) in [(&mut ours, is_for_us), (&mut anyones, is_for_anyone)] {
                if applies {
                    group.get_or_insert_with(Self::default).record(&key, value);
                }
            }
        }
        Self { sitemaps: web_links(sitemaps, None), ..ours.or(anyones).unwrap_or_default() }
    }

    /// The longest matching rule decides, and of two as long, the one that allows.
    pub fn allows(&self, url: &Url) -> bool {
        let path = normal(&url[Position::BeforePath..Position::AfterQuery]);
        let matching = self.rules.iter().filter(|rule| rule.matches(&path));
        url.path() == "/robots.txt"
            || matching.max_by_key(|rule| (rule.length, rule.allows)).is_none_or(|rule| rule.allows)
    }

    pub fn sitemaps(&self) -> &[Url] {
        &self.sitemaps
    }

    /// As the site asks, however long.
    pub fn crawl_delay(&self) -> Option<Duration> {
        self.crawl_delay
    }

    fn record(&mut self, key: &str, value: &str) {
        match key {
            "allow" | "disallow" if !value.is_empty() => self.rules.push(Rule::new(value, key == "allow")),
            // By the RFC, a group with only a delay runs on into the next, whose delay is not meant for it.
            "crawl-delay" if self.crawl_delay.is_none() => {
                self.crawl_delay =
                    value.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
            }
            _ => {}
        }
    }
}

impl Rule {
    fn new(pattern: &str, allows: bool) -> Self {
        let whole = pattern.strip_suffix('$').map_or_else(|| format!("{pattern}*"), str::to_owned);
        let length = percent_decode_str(pattern).count();
        Self { pieces: whole.split('*').map(normal).collect(), length, allows }
    }

    fn matches(&self, path: &str) -> bool {
        let [first, middle @ .., last] = &self.pieces[..] else { return self.pieces == [path] };
        let rest = path.strip_prefix(first.as_str()).and_then(|rest| {
            middle.iter().try_fold(rest, |rest, piece| Some(rest.split_once(piece.as_str())?.1))
        });
        rest.is_some_and(|rest| rest.ends_with(last.as_str()))
    }
}

fn product(agent: &str) -> &str {
    agent.split(|c: char| !c.is_ascii_alphabetic() && !matches!(c, '-' | '_')).next().unwrap_or_default()
}

/// One spelling for each path, in which an escaped slash still differs from a plain one (section 2.2.2).
fn normal(path: &str) -> String {
    let respell = |segment| {
        percent_encode(&percent_decode_str(segment).collect::<Vec<_>>(), NON_ALPHANUMERIC).to_string()
    };
    path.split('/').map(respell).collect::<Vec<_>>().join("/")
}
