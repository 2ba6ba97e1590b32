//! The text of an HTML mail, with quotes marked by `>` as in plain mail.
//!
//! It reads tokens and builds no tree, so its time is linear however deeply a sender nests things.

use html5gum::emitters::default::DefaultEmitter;
use html5gum::{Token, Tokenizer};

const MAX_QUOTE_MARKS: usize = 8;

pub fn to_text(html: &str) -> String {
    let mut emitter = DefaultEmitter::default();
    emitter.naively_switch_states(true);
    let mut page = Page::default();
    for Ok(token) in Tokenizer::new_with_emitter(html, emitter) {
        match token {
            Token::StartTag(tag) => {
                let href = tag.attributes.get(b"href".as_slice()).map(|href| String::from_utf8_lossy(href));
                page.open(&String::from_utf8_lossy(&tag.name), href.as_deref());
            }
            Token::EndTag(tag) => page.close(&String::from_utf8_lossy(&tag.name)),
            Token::String(text) if !page.is_in_code => page.write(&String::from_utf8_lossy(&text)),
            _ => {}
        }
    }
    page.text
}

#[derive(Default)]
struct Page {
    text: String,
    /// Separators wait for the next word, so that runs of empty elements leave no gaps.
    owed_newlines: usize,
    owes_space: bool,
    quote_depth: usize,
    is_in_code: bool,
    is_preformatted: bool,
    /// The open link's target, and where its text began.
    link: Option<(String, usize)>,
}

impl Page {
    fn open(&mut self, tag: &str, href: Option<&str>) {
        self.separate(tag);
        match tag {
            "script" | "style" | "title" => self.is_in_code = true,
            "br" => self.owed_newlines += 1,
            "pre" => self.is_preformatted = true,
            "blockquote" => self.quote_depth += 1,
            "li" => self.write("- "),
            "a" => {
                self.link =
                    href.filter(|url| url.starts_with("http")).map(|url| (url.to_owned(), self.text.len()))
            }
            _ => {}
        }
    }

    fn close(&mut self, tag: &str) {
        self.separate(tag);
        match tag {
            "script" | "style" | "title" => self.is_in_code = false,
            "pre" => self.is_preformatted = false,
            "blockquote" => self.quote_depth = self.quote_depth.saturating_sub(1),
            "a" => self.close_link(),
            _ => {}
        }
    }

    /// A link's target is part of what the customer sent, so it follows the words unless they spell it out.
    fn close_link(&mut self) {
        let Some((url, start)) = self.link.take() else { return };
        let label = self.text[start..].trim_matches(|c: char| c.is_whitespace() || c == '>');
        let is_spelled_out =
            label.contains('.') && url.trim_end_matches('/').ends_with(label.trim_end_matches('/'));
        if !label.is_empty() && !is_spelled_out {
            self.write(&format!(" <{url}>"));
        }
    }

    fn separate(&mut self, tag: &str) {
        let newlines = match tag {
            "p" | "blockquote" | "pre" | "ul" | "ol" | "hr" | "h1" | "h2" | "h3" | "h4" | "h5" | "h6" => 2,
            "div" | "li" | "tr" | "table" | "dt" | "dd" | "section" | "article" | "header" | "footer"
            | "center" | "address" | "caption" | "figure" | "form" | "main" => 1,
            _ => 0,
        };
        self.owes_space |= matches!(tag, "td" | "th");
        self.owed_newlines = self.owed_newlines.max(newlines);
    }

    fn write(&mut self, text: &str) {
        for c in text.chars() {
            match c {
                '\n' if self.is_preformatted => self.owed_newlines += 1,
                _ if c.is_whitespace() && !self.is_preformatted => self.owes_space = true,
                _ => {
                    self.pay_separators();
                    self.text.push(c);
                }
            }
        }
    }

    fn pay_separators(&mut self) {
        if self.owed_newlines > 0 || self.text.is_empty() {
            let newlines = if self.text.is_empty() { 0 } else { self.owed_newlines.min(2) };
            self.text.extend(std::iter::repeat_n('\n', newlines));
            self.text.extend(std::iter::repeat_n("> ", self.quote_depth.min(MAX_QUOTE_MARKS)));
        } else if self.owes_space {
            self.text.push(' ');
        }
        (self.owed_newlines, self.owes_space) = (0, false);
    }
}
