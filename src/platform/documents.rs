//! Turning a file or a web page into text. The parsers run in a process of their own, so a bad file fails alone.

mod confined;
mod docx;
pub mod encoding;
mod format;
mod html;
mod pdf;
mod plain;
mod problem;
mod reader;
mod robots;
mod sitemap;
mod writer;
mod xml;

use std::collections::HashSet;

use serde::{Deserialize, Serialize};
use url::Url;

pub use self::confined::read_confined;
pub use self::format::Format;
pub use self::problem::Problem;
pub use self::reader::Reader;
pub use self::robots::Robots;

pub const MAX_BYTES: usize = 25 * 1024 * 1024;
pub const MAX_TEXT_CHARS: usize = 1_000_000;
/// As many as one sitemap may hold.
const MAX_LINKS: usize = 50_000;
const MAX_LINK_BYTES: usize = 2048;

#[derive(Clone, Copy)]
pub struct Input<'a> {
    pub format: Format,
    pub bytes: &'a [u8],
    /// As the `Content-Type` header declared it.
    pub charset: Option<&'a str>,
    /// Where it came from, after redirects. Without it, relative links are left out.
    pub url: Option<&'a Url>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Document {
    pub title: Option<String>,
    /// Paragraphs apart by blank lines, `#` headings, fenced code, and a line for each list item and table row.
    /// Empty only for a sitemap, and for a fetched page that has links to follow or forbids indexing.
    pub text: String,
    pub links: Vec<Url>,
    /// Some text is missing: there was too much, or some pages of a PDF could not be read.
    pub is_cut: bool,
    pub forbids_indexing: bool,
}

/// The distinct web addresses among `written`, in order and without fragments.
fn web_links(written: impl IntoIterator<Item = impl AsRef<str>>, base: Option<&Url>) -> Vec<Url> {
    let mut seen = HashSet::new();
    let resolve = |link: &str| {
        let mut url = Url::options().base_url(base).parse(link.trim()).ok()?;
        url.set_fragment(None);
        (matches!(url.scheme(), "http" | "https") && url.as_str().len() <= MAX_LINK_BYTES).then_some(url)
    };
    let links = written.into_iter().filter_map(|link| resolve(link.as_ref()));
    links.filter(|url| seen.insert(url.clone())).take(MAX_LINKS).collect()
}
