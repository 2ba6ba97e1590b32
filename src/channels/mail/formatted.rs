//! A mail's HTML, cleaned for showing in a sandbox. It is made from the original when someone asks for it.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use ammonia::Builder;
use html5gum::{Token, Tokenizer};
use percent_encoding::percent_decode_str;

use super::parse;

const MAX_BYTES: usize = 5 * 1024 * 1024;
/// Past these, building the tree takes time or memory out of all proportion to the text.
const MAX_TAGS: usize = 20_000;
const MAX_OPEN_FORMATTING: usize = 60;
const FORMATTING: [&str; 14] =
    ["a", "b", "big", "code", "em", "font", "i", "nobr", "s", "small", "strike", "strong", "tt", "u"];
const LAYOUT: [&str; 14] = [
    "style",
    "align",
    "valign",
    "width",
    "height",
    "bgcolor",
    "color",
    "face",
    "size",
    "border",
    "cellpadding",
    "cellspacing",
    "dir",
    "hidden",
];

pub struct Formatted {
    pub html: String,
    pub has_remote_images: bool,
}

/// `inline` has the address of each part by its Content-ID. `None` if there is no HTML, or too much.
pub fn of(raw: &[u8], inline: HashMap<String, String>, show_remote_images: bool) -> Option<Formatted> {
    let html = parse::parse(raw).ok()?.body.html.filter(|html| is_within_limits(html))?;
    let has_remote_images = Arc::new(AtomicBool::new(false));
    let seen = has_remote_images.clone();
    let cleaned = Builder::default()
        .add_tags(["font", "tfoot", "big", "address", "section", "main"])
        .add_clean_content_tags(["title"])
        .add_generic_attributes(LAYOUT)
        .url_schemes(["http", "https", "mailto", "tel", "cid", "data"].into())
        .set_tag_attribute_value("a", "target", "_blank")
        .attribute_filter(move |tag, attribute, value| {
            let scheme = url::Url::parse(value).map(|url| url.scheme().to_owned()).unwrap_or_default();
            match (tag, attribute, &*scheme) {
                ("img", "src", "cid") => {
                    let id = percent_decode_str(value.split_once(':')?.1).decode_utf8_lossy();
                    inline.get(id.trim_matches(['<', '>', ' '])).cloned().map(Cow::Owned)
                }
                ("img", "src", "http" | "https") => {
                    seen.store(true, Ordering::Relaxed);
                    show_remote_images.then_some(value.into())
                }
                // A relative address would be one of ours.
                (_, "href" | "src", "") | (_, "href", "cid" | "data") => None,
                _ => Some(value.into()),
            }
        })
        .clean(&html)
        .to_string();
    Some(Formatted { html: cleaned, has_remote_images: has_remote_images.load(Ordering::Relaxed) })
}

/// A browser's parser opens every unclosed formatting element again in each new paragraph.
fn is_within_limits(html: &str) -> bool {
    let (mut tags, mut open) = (0, [0_usize; FORMATTING.len()]);
    let position = |name: &[u8]| FORMATTING.iter().position(|formatting| formatting.as_bytes() == name);
    html.len() <= MAX_BYTES
        && Tokenizer::new(html).flatten().all(|token| {
            match token {
                Token::StartTag(tag) => {
                    tags += 1;
                    position(&tag.name).into_iter().for_each(|index| open[index] += 1);
                }
                Token::EndTag(tag) => position(&tag.name)
                    .into_iter()
                    .for_each(|index| open[index] = open[index].saturating_sub(1)),
                _ => {}
            }
            tags <= MAX_TAGS && open.iter().sum::<usize>() <= MAX_OPEN_FORMATTING
        })
}
