//! The text of an HTML mail, sorted into what a reader sees and what they do not.
//!
//! It reads tokens and builds no tree, so its time is linear however deeply a sender nests things.

mod colour;
mod elements;
mod look;
mod page;
mod stylesheet;

use std::collections::HashMap;

use html5gum::emitters::callback::{CallbackEmitter, CallbackEvent};
use html5gum::{Span, Tokenizer};

use self::elements::OpenElements;
use self::look::{Look, Style};
use self::page::Page;
use self::stylesheet::Stylesheet;
use super::parts::Text;

const USED_ATTRIBUTES: [&str; 12] = [
    "href",
    "alt",
    "style",
    "class",
    "id",
    "hidden",
    "type",
    "size",
    "color",
    "text",
    "bgcolor",
    "background",
];

type Attributes = HashMap<&'static str, String>;

pub fn read(html: &str) -> Text {
    let mut reader = Reader { stylesheet: Stylesheet::of(html), ..Reader::default() };
    let (mut tag, mut attribute, mut attributes) = (String::new(), None, Attributes::new());
    let emitter = CallbackEmitter::new(|event: CallbackEvent<'_>, _: Span<()>| -> Option<()> {
        let text = String::from_utf8_lossy;
        match event {
            CallbackEvent::OpenStartTag { name } => {
                tag = text(name).into_owned();
                attributes.clear();
            }
            CallbackEvent::AttributeName { name } => {
                // Of two attributes with one name, browsers keep the first.
                attribute = USED_ATTRIBUTES
                    .into_iter()
                    .find(|used| used.as_bytes() == name && !attributes.contains_key(used));
                attributes.extend(attribute.map(|name| (name, String::new())))
            }
            CallbackEvent::AttributeValue { value } => {
                attributes.extend(attribute.map(|name| (name, text(value).into_owned())))
            }
            CallbackEvent::CloseStartTag { .. } => reader.open(&tag, std::mem::take(&mut attributes)),
            CallbackEvent::EndTag { name } => reader.close(&text(name)),
            CallbackEvent::String { value } => reader.write(&text(value)),
            _ => {}
        }
        None
    });
    let code = [("<!--", "-->"), ("<style", "</style"), ("<script", "</script"), ("<title", "</title")];
    let prose = code
        .into_iter()
        .fold(html.to_owned(), |html, (opening, closing)| without(&html, opening, closing))
        .replace("<!--", "");
    Tokenizer::new_with_emitter(&prose, emitter).for_each(drop);
    Text { shown: reader.shown.text, hidden: reader.hidden, collapsed: reader.collapsed.text }
}

/// Removes what stands between each closing and the nearest opening before it. What is never closed stays, or it
/// would swallow the mail.
fn without(html: &str, opening: &str, closing: &str) -> String {
    let (lowercase, mut kept, mut from) = (html.to_ascii_lowercase(), String::new(), 0);
    for (end, _) in lowercase.match_indices(closing) {
        if let Some(start) = lowercase[from..end].rfind(opening) {
            // What is left is an end tag, which the tokenizer passes over.
            kept.extend([&html[from..from + start], "</x"]);
        } else {
            kept.push_str(&html[from..end + closing.len()]);
        }
        from = end + closing.len();
        kept.extend((closing.ends_with('>') && kept.ends_with("</x")).then_some('>'));
    }
    kept + &html[from..]
}

#[derive(Default)]
struct Reader {
    stylesheet: Stylesheet,
    elements: OpenElements,
    shown: Page,
    collapsed: Page,
    hidden: String,
}

impl Reader {
    fn open(&mut self, tag: &str, attributes: Attributes) {
        let style = Style::of(tag, &attributes, &self.stylesheet.declarations(tag, &attributes));
        let look = self.elements.open(tag, style);
        self.hidden.extend((!elements::is_inline(tag)).then_some(' '));
        if let Some(page) = self.page(look) {
            page.open(tag, attributes);
        }
    }

    fn close(&mut self, tag: &str) {
        let look = self.elements.close(tag);
        self.hidden.extend((!elements::is_inline(tag)).then_some(' '));
        if let Some(page) = self.page(look) {
            page.close(tag);
        }
    }

    fn write(&mut self, text: &str) {
        let look = self.elements.look();
        // A space is worth keeping in any size or colour, or the words around it would run together.
        match self.page(look).filter(|_| look.is_legible() || text.trim().is_empty()) {
            Some(page) => {
                page.write(text);
                self.hidden.push(' ');
            }
            None => self.hidden.push_str(text),
        }
    }

    fn page(&mut self, look: Look) -> Option<&mut Page> {
        let page = if look.is_collapsed { &mut self.collapsed } else { &mut self.shown };
        look.is_drawn().then_some(page)
    }
}
