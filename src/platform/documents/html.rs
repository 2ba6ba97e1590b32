//! A web page's title, links, wishes for robots, and main content.

mod furniture;
mod hidden;
mod layout;

use dom_query::{Document as Page, NodeRef};
use regex::Regex;
use url::Url;

use super::encoding::decode_markup;
use super::{Document, Input, Problem, web_links};

/// The parser's time grows with the square of the depth.
const MAX_OPEN_BLOCKS: usize = 2000;
const MAIN: &str = "main, [role=main]";

pub fn read(input: Input) -> Result<Document, Problem> {
    let page = parse(&decode_markup(input.bytes, input.charset)?)?;
    let robots = page.select("meta[name=robots i]");
    let forbids = |wish: &str| {
        robots
            .nodes()
            .iter()
            .any(|meta| has_word(meta, "content", wish) || attribute(meta, "content") == "none")
    };
    let (forbids_indexing, forbids_following) = (forbids("noindex"), forbids("nofollow"));
    let links = if forbids_following { Vec::new() } else { links(&page, input.url) };
    let title = page.select_single("title:not(svg *)").text().to_string();

    name_icons(&page);
    hidden::remove(&page);
    furniture::remove(&page);
    let main = page.select(MAIN);
    let outermost = main.nodes().iter().filter(|main| !is_within(main, MAIN));
    let mut text = layout::text(outermost.copied());
    if text.is_empty() {
        text = layout::text(page.body());
    }
    Ok(Document { title: Some(title), text, links, is_cut: false, forbids_indexing })
}

/// For HTML that is all content.
pub fn whole_text(html: &str) -> Result<String, Problem> {
    let page = parse(html)?;
    hidden::remove(&page);
    Ok(layout::text(page.body()))
}

fn parse(html: &str) -> Result<Page, Problem> {
    let blocks = Regex::new(r"(?i-u)</?(?:div|section|article|blockquote|ul|ol|dl|table)\b");
    let mut open = 0_usize;
    for tag in blocks.expect("the pattern is valid").find_iter(html) {
        open = if tag.as_str().starts_with("</") { open.saturating_sub(1) } else { open + 1 };
        if open > MAX_OPEN_BLOCKS {
            return Err(Problem::TooComplex);
        }
    }
    Ok(Page::from(html))
}

/// A table's cell may say yes or no with nothing but a picture.
fn name_icons(page: &Page) {
    for icon in page.select("td img[alt], td [aria-label]").nodes() {
        let cell = icon.ancestors_it(None).find(|ancestor| ancestor.has_name("td"));
        if let Some(cell) = cell.filter(|cell| cell.text().trim().is_empty()) {
            cell.set_text(icon.attr("aria-label").or(icon.attr("alt")).unwrap_or_default());
        }
    }
}

fn links(page: &Page, url: Option<&Url>) -> Vec<Url> {
    let base = page.select_single("base[href]").attr("href");
    let base = base.and_then(|base| Url::options().base_url(url).parse(&base).ok());
    let anchors = page.select("a[href], area[href]");
    let followed = anchors.nodes().iter().filter(|anchor| !has_word(anchor, "rel", "nofollow"));
    let refresh = page.select_single("meta[http-equiv=refresh i]").attr("content");
    let onward =
        refresh.and_then(|content| Some(content.split_once('=')?.1.trim_matches(['\'', '"']).into()));
    web_links(
        onward.into_iter().chain(followed.filter_map(|anchor| anchor.attr("href"))),
        base.as_ref().or(url),
    )
}

/// In lower case, and empty if it is missing.
fn attribute(element: &NodeRef, name: &str) -> String {
    element.attr(name).map(|value| value.trim().to_lowercase()).unwrap_or_default()
}

fn has_word(element: &NodeRef, name: &str, word: &str) -> bool {
    attribute(element, name).split(|c: char| !c.is_alphanumeric()).any(|found| found == word)
}

/// Whether its class or id contains any of the space-separated `parts`.
fn is_called(element: &NodeRef, parts: &str) -> bool {
    let names = attribute(element, "class") + " " + &attribute(element, "id");
    names.len() > 1 && parts.split(' ').any(|part| names.contains(part))
}

fn is_within(element: &NodeRef, selector: &str) -> bool {
    element.ancestors_it(None).any(|ancestor| ancestor.is(selector))
}

fn contains(element: &NodeRef, selector: &str) -> bool {
    dom_query::Selection::from(*element).select_single(selector).exists()
}
