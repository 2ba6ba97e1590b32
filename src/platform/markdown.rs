//! What the team writes is Markdown, read as people type it in a message: a line break is one, and HTML is text.

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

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
