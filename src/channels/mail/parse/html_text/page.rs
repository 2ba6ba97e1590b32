//! Laying elements out as plain text, with quotes marked by `>` as in plain mail.

use super::Attributes;

const MAX_QUOTE_MARKS: usize = 8;

#[derive(Default)]
pub struct Page {
    pub text: String,
    /// Separators wait for the next word, so that runs of empty elements leave no gaps.
    owed_newlines: usize,
    owes_space: bool,
    quote_depth: usize,
    is_preformatted: bool,
    /// The open link's target, and where its text began.
    link: Option<(String, usize)>,
}

impl Page {
    pub fn open(&mut self, tag: &str, mut attributes: Attributes) {
        self.separate(tag);
        match tag {
            "br" => self.owed_newlines += 1,
            "pre" => self.is_preformatted = true,
            "blockquote" => self.quote_depth += 1,
            "li" => self.write("- "),
            // An address in angle brackets that nobody escaped.
            _ if tag.contains('@') => self.write(&format!("<{tag}>")),
            "sup" => self.write("^"),
            "s" | "del" | "strike" => self.write("~~"),
            "a" => self.link = attributes.remove("href").map(|url| (url, self.text.len())),
            "img" if let Some(alt) = attributes.get("alt").filter(|alt| !alt.trim().is_empty()) => {
                self.write(&format!("[{alt}]"))
            }
            _ => {}
        }
    }

    pub fn close(&mut self, tag: &str) {
        self.separate(tag);
        match tag {
            "pre" => self.is_preformatted = false,
            "blockquote" => self.quote_depth = self.quote_depth.saturating_sub(1),
            "s" | "del" | "strike" => self.write("~~"),
            "a" => self.close_link(),
            _ => {}
        }
    }

    /// A link's target is part of what the customer sent, so it follows the words unless they spell it out.
    fn close_link(&mut self) {
        let Some((url, start)) = self.link.take() else { return };
        let Some(target) = bare_address(&url) else { return };
        let label = self.text[start..].trim_matches(|c: char| c.is_whitespace() || c == '>');
        if !bare_address(label).unwrap_or(label.trim_end_matches('/')).eq_ignore_ascii_case(target) {
            self.write(&format!(" <{}>", url.trim()));
        }
    }

    fn separate(&mut self, tag: &str) {
        let newlines = match tag {
            "p" | "blockquote" | "pre" | "ul" | "ol" | "hr" | "h1" | "h2" | "h3" | "h4" | "h5" | "h6" => 2,
            "div" | "li" | "tr" | "table" | "dt" | "dd" | "section" | "article" | "header" | "footer"
            | "center" | "address" | "caption" | "figure" | "form" | "main" | "body" => 1,
            _ => 0,
        };
        self.owes_space |= matches!(tag, "td" | "th");
        self.owed_newlines = self.owed_newlines.max(newlines);
    }

    pub fn write(&mut self, text: &str) {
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

/// A web or mail address without its scheme.
fn bare_address(url: &str) -> Option<&str> {
    let (scheme, rest) = url.trim().split_once(':')?;
    ["http", "https", "mailto"]
        .iter()
        .any(|known| scheme.eq_ignore_ascii_case(known))
        .then(|| rest.trim_matches('/'))
}
