//! The addresses in a sitemap, or in an index of sitemaps.

use flate2::read::MultiGzDecoder;

use super::encoding::decode_markup;
use super::xml::{Element, unpack};
use super::{Document, Input, Problem, web_links};

const GZIP_SIGNATURE: &[u8] = b"\x1f\x8b";

pub fn read(input: Input) -> Result<Document, Problem> {
    let xml = if input.bytes.starts_with(GZIP_SIGNATURE) {
        decode_markup(&unpack(MultiGzDecoder::new(input.bytes))?, None)?
    } else {
        decode_markup(input.bytes, input.charset)?
    };
    let root = Element::parse(&xml).ok().filter(|root| matches!(root.name(), "urlset" | "sitemapindex"));
    let entries = root.ok_or(Problem::NotSitemap)?.children;
    // The locations of an entry's images and videos lie deeper, and so are passed over.
    let locations = entries.iter().filter_map(|entry| entry.at(&["loc"])).map(|location| &location.text);
    Ok(Document { links: web_links(locations, input.url), ..Document::default() })
}
