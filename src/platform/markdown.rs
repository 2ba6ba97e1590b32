//! What the team writes is Markdown, read as people type it in a message: a line break is one, and HTML is text.

use std::collections::HashMap;
use std::ops::Range;

use ammonia::UrlRelative;
use pulldown_cmark::{Event, HeadingLevel, LinkType, Options, Parser, Tag, TagEnd};

/// Deeper quotes and lists are flattened, so that no reader of the HTML has to nest without end.
const MAX_DEPTH: usize = 24;
/// Keeps a heading's id from being one that the page around it uses.
const ANCHOR: &str = "section-";

pub fn to_html(markdown: &str) -> String {
    render(markdown, as_typed, UrlRelative::Deny)
}

/// For a page of our own: its lines flow, it may link to its neighbours, and it shows the images that `locate` finds an address for.
pub fn to_page(markdown: &str, locate: impl Fn(&str) -> Option<String>) -> String {
    let (mut open_images, mut anchors) = (Vec::new(), anchors(markdown).into_iter());
    let below_title = |level: HeadingLevel| level.max(HeadingLevel::H2);
    let adapt = |event| match event {
        Event::SoftBreak => event,
        Event::Start(Tag::Heading { level, classes, attrs, .. }) => Event::Start(Tag::Heading {
            level: below_title(level),
            id: anchors.next().map(Into::into),
            classes,
            attrs,
        }),
        Event::End(TagEnd::Heading(level)) => Event::End(TagEnd::Heading(below_title(level))),
        Event::Start(Tag::Link { link_type, dest_url, title, id }) => Event::Start(Tag::Link {
            link_type,
            dest_url: locate(&dest_url).or_else(|| to_anchor(&dest_url)).map_or(dest_url, Into::into),
            title,
            id,
        }),
        Event::Start(Tag::Image { link_type, dest_url, title, id }) => {
            let located = locate(&dest_url);
            open_images.push(located.is_some());
            match located {
                Some(address) => Event::Start(Tag::Image { link_type, dest_url: address.into(), title, id }),
                None => Event::Start(Tag::Link { link_type, dest_url, title, id }),
            }
        }
        Event::End(TagEnd::Image) if open_images.pop() == Some(true) => event,
        other => as_typed(other),
    };
    render(markdown, adapt, UrlRelative::PassThrough)
}

/// The id of each heading, as GitHub makes it.
fn anchors(markdown: &str) -> Vec<String> {
    let mut repeats = HashMap::new();
    let anchor = |(event, range): (Event, Range<usize>)| {
        let words = matches!(event, Event::Start(Tag::Heading { .. })).then(|| to_words(&markdown[range]))?;
        let name = words
            .trim()
            .to_lowercase()
            .replace(' ', "-")
            .replace(|c: char| !c.is_alphanumeric() && !"-_".contains(c), "");
        Some(match *repeats.entry(name.clone()).and_modify(|count| *count += 1).or_insert(0) {
            0 => format!("{ANCHOR}{name}"),
            count => format!("{ANCHOR}{name}-{count}"),
        })
    };
    Parser::new(markdown).into_offset_iter().filter_map(anchor).collect()
}

/// For a link to a heading on this page or a neighbour.
fn to_anchor(destination: &str) -> Option<String> {
    let (page, name) = destination
        .split_once('#')
        .filter(|(page, name)| !page.contains([':', '/']) && !name.starts_with(ANCHOR))?;
    Some(format!("{page}#{ANCHOR}{name}"))
}

/// Its words alone, for a preview.
pub fn to_words(markdown: &str) -> String {
    let word = |event| match event {
        Event::Text(text) | Event::Code(text) => text,
        Event::End(TagEnd::Emphasis | TagEnd::Strong | TagEnd::Link) | Event::Start(_) => "".into(),
        _ => " ".into(),
    };
    Parser::new_ext(markdown, Options::ENABLE_TABLES).map(word).fold(String::new(), |all, word| all + &word)
}

/// Where its links and images lead.
pub fn destinations(markdown: &str) -> impl Iterator<Item = String> {
    Parser::new(markdown).filter_map(|event| match event {
        Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
            Some(dest_url.into_string())
        }
        _ => None,
    })
}

/// The same text, with each destination that `relink` has another for replaced.
pub fn relinked(markdown: &str, relink: impl Fn(&str) -> Option<String>) -> String {
    let parser = Parser::new(markdown);
    let mut places: Vec<_> = parser
        .reference_definitions()
        .iter()
        .map(|(_, it)| (it.span.clone(), it.dest.to_string(), "]:"))
        .collect();
    places.extend(parser.into_offset_iter().filter_map(|(event, range)| match event {
        Event::Start(
            Tag::Link { link_type: LinkType::Inline, dest_url, .. }
            | Tag::Image { link_type: LinkType::Inline, dest_url, .. },
        ) => Some((range, dest_url.into_string(), "](")),
        _ => None,
    }));
    let change = |(range, old, opening): (Range<usize>, String, &str)| {
        let after_label = range.start + markdown[range.clone()].rfind(opening)?;
        let start = after_label + markdown[after_label..range.end].find(&old).filter(|_| !old.is_empty())?;
        Some((start, start + old.len(), relink(&old)?))
    };
    let mut changes: Vec<_> = places.into_iter().filter_map(change).collect();
    changes.sort();
    let (mut text, mut copied) = (String::new(), 0);
    for (start, end, new) in changes {
        if let Some(before) = markdown.get(copied..start) {
            text.extend([before, &new]);
            copied = end;
        }
    }
    text + &markdown[copied..]
}

fn render<'a>(
    markdown: &'a str,
    adapt: impl FnMut(Event<'a>) -> Event<'a>,
    relative: UrlRelative<'static>,
) -> String {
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
    pulldown_cmark::html::push_html(&mut html, shallow.map(adapt));
    // Ammonia takes out links that are not to the web or to an address.
    ammonia::Builder::default().add_generic_attributes(["id"]).url_relative(relative).clean(&html).to_string()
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
