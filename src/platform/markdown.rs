//! What the team writes is Markdown, read as people type it in a message: a line break is one, and HTML is text.

use std::ops::Range;

use pulldown_cmark::{Event, LinkType, Options, Parser, Tag, TagEnd};

/// Deeper quotes and lists are flattened, so that no reader of the HTML has to nest without end.
const MAX_DEPTH: usize = 24;

pub fn to_html(markdown: &str) -> String {
    let (mut html, mut depth) = (String::new(), 0_usize);
    let events = Parser::new_ext(markdown, Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TABLES);
    let shallow = events.filter(|event| match event {
        Event::Start(_) => {
            depth += 1;
            depth <= MAX_DEPTH
        }
        Event::End(_) => {
            depth -= 1;
            depth < MAX_DEPTH
        }
        _ => true,
    });
    pulldown_cmark::html::push_html(&mut html, shallow.map(as_typed));
    // Ammonia takes out links that are not to the web or to an address.
    ammonia::Builder::default().url_relative(ammonia::UrlRelative::Deny).clean(&html).to_string()
}

/// For a channel that shows no formatting. A link keeps its address.
pub fn to_plain(markdown: &str) -> String {
    let (mut text, mut copied) = (String::new(), 0);
    let mut replace = |range: Range<usize>, with: &str| {
        if let Some(before) = markdown.get(copied..range.start) {
            text.extend([before, with]);
            copied = range.end;
        }
    };
    for (event, range) in Parser::new(markdown).into_offset_iter() {
        let (source, start) = (&markdown[range.clone()], range.start);
        match event {
            // A single star stays, since it may be a product or a footnote.
            Event::Start(Tag::Strong) if source.starts_with('*') => replace(start..start + 2, ""),
            Event::End(TagEnd::Strong) if source.starts_with('*') => replace(range.end - 2..range.end, ""),
            Event::Start(Tag::Link { link_type: LinkType::Inline, dest_url, .. }) => {
                let label = source[1..].rsplit_once("](").map_or("", |(label, _)| label).replace("**", "");
                replace(range, &if label == *dest_url { label } else { format!("{label} ({dest_url})") });
            }
            Event::Text(_) if markdown[..start].ends_with('\\') => replace(start - 1..start, ""),
            _ => {}
        }
    }
    (text + &markdown[copied..]).trim().to_owned()
}

/// Plain text as Markdown that shows just that text.
pub fn escaped(text: &str) -> String {
    text.chars().flat_map(|c| "\\`*_[]<>#|~&".contains(c).then_some('\\').into_iter().chain([c])).collect()
}

fn as_typed(event: Event) -> Event {
    match event {
        Event::SoftBreak => Event::HardBreak,
        Event::Html(text) | Event::InlineHtml(text) => Event::Text(text),
        Event::Start(Tag::HtmlBlock) => Event::Start(Tag::Paragraph),
        Event::End(TagEnd::HtmlBlock) => Event::End(TagEnd::Paragraph),
        // An image would be fetched without a click, which tells its server that the message was read.
        Event::Start(Tag::Image { link_type, dest_url, title, id }) => {
            Event::Start(Tag::Link { link_type, dest_url, title, id })
        }
        Event::End(TagEnd::Image) => Event::End(TagEnd::Link),
        other => other,
    }
}
