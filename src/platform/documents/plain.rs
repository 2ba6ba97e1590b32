//! Files that are already text.

use pulldown_cmark::{Event, Options, Parser};

use super::encoding::decode;
use super::writer::Writer;
use super::{Document, Input, Problem, html};

const INLINE_TAGS: &str =
    "a abbr b br code del details em i img ins kbd li mark ol p s small span strong sub summary sup u ul";

pub fn text(input: Input) -> Result<Document, Problem> {
    let mut writer = Writer::default();
    writer.verbatim(&decode(input.bytes, input.charset)?.replace('\u{c}', "\n"));
    Ok(Document { text: writer.finish(), ..Document::default() })
}

/// Goes by way of HTML, since Markdown may hold any.
pub fn markdown(input: Input) -> Result<Document, Problem> {
    let source = decode(input.bytes, input.charset)?;
    let (front_matter, body) = split_front_matter(&source).unwrap_or(("", &source));
    let title = front_matter.lines().find_map(|line| {
        let value = line.strip_prefix("title")?.trim_start().strip_prefix([':', '='])?;
        Some(value.trim().trim_matches(['"', '\'']).to_owned())
    });
    let options = Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TASKLISTS;
    let mut rendered = String::new();
    pulldown_cmark::html::push_html(&mut rendered, Parser::new_ext(body, options).map(as_meant));
    Ok(Document { title, text: html::whole_text(&rendered)?, ..Document::default() })
}

/// Within a sentence, `<script>` and `<your-key>` are words.
fn as_meant(event: Event) -> Event {
    let is_markup = |tag: &str| {
        let name = tag.trim_start_matches(['<', '/']).split([' ', '\n', '/', '>']).next().unwrap_or_default();
        tag.starts_with("<!--") || INLINE_TAGS.split(' ').any(|known| known.eq_ignore_ascii_case(name))
    };
    match event {
        Event::InlineHtml(tag) if !is_markup(&tag) => Event::Text(tag),
        other => other,
    }
}

/// The settings that site generators keep at the top of a file, and the rest.
fn split_front_matter(source: &str) -> Option<(&str, &str)> {
    let (fence, rest) = source.trim_start().split_once('\n')?;
    let fence = Some(fence.trim_end()).filter(|fence| matches!(*fence, "---" | "+++"))?;
    // Otherwise the fence is a rule across the page.
    rest.lines().next().filter(|line| line.contains([':', '=']))?;
    rest.split_once(&format!("\n{fence}"))
}
