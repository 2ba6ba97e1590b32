//! Which elements are open, closing them where a browser would, so that no style reaches further than it does there.

use std::collections::VecDeque;

use super::look::{Look, Style};

/// Beyond this the outermost is forgotten. What it passed on to the others stays.
const MAX_OPEN: usize = 128;

#[derive(Default)]
pub struct OpenElements {
    open: VecDeque<Element>,
    forgotten: usize,
    /// Of the element that was forgotten last.
    outer_look: Look,
}

struct Element {
    tag: String,
    role: Role,
    style: Style,
    look: Look,
}

/// From the weakest. An end tag does not reach out of an element stronger than its own.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Role {
    Void,
    Inline,
    Block,
    Cell,
    Row,
    Table,
}

impl OpenElements {
    pub fn look(&self) -> Look {
        let outer = (self.forgotten > 0).then_some(self.outer_look);
        self.open.back().map(|element| element.look).or(outer).unwrap_or_default()
    }

    /// Returns how the new element looks.
    pub fn open(&mut self, tag: &str, style: Style) -> Look {
        let role = role(tag);
        self.close_implied_by(tag, role);
        let look = self.look().with(&style);
        if role != Role::Void {
            if self.open.len() == MAX_OPEN
                && let Some(outermost) = self.open.pop_front()
            {
                (self.forgotten, self.outer_look) = (self.forgotten + 1, outermost.look);
            }
            self.open.push_back(Element { tag: tag.to_owned(), role, style, look });
        }
        look
    }

    /// Returns how the closed element looked.
    pub fn close(&mut self, tag: &str) -> Look {
        let role = role(tag);
        let reach = if role == Role::Inline && tag != "span" { Role::Block } else { role };
        let Some(place) = self.innermost(|open| open.tag == tag, |open| open.role > reach) else {
            let look = self.look();
            self.forgotten = self.forgotten.saturating_sub(usize::from(self.open.is_empty()));
            return look;
        };
        let (look, mut inner) = (self.open[place].look, self.open.split_off(place + 1));
        self.open.pop_back();
        // In `<b><div></b>` the bold ends, and the div goes on.
        inner.retain(|element| element.role > role);
        for element in inner {
            self.open.push_back(Element { look: self.look().with(&element.style), ..element });
        }
        look
    }

    /// Paragraphs, items, cells, rows and links need no end tag before the next one.
    fn close_implied_by(&mut self, tag: &str, role: Role) {
        let is_item = |tag: &str| matches!(tag, "li" | "dt" | "dd");
        let place = match role {
            Role::Cell | Role::Row => {
                let sibling = |role| self.innermost(|open| open.role == role, |open| open.role > role);
                sibling(role).or_else(|| sibling(Role::Cell))
            }
            _ if is_item(tag) => self.innermost(
                |open| is_item(&open.tag),
                |open| open.role > Role::Block || matches!(&*open.tag, "ul" | "ol" | "dl"),
            ),
            Role::Block | Role::Table => {
                self.innermost(|open| open.tag == "p", |open| open.role > Role::Inline)
            }
            _ if tag == "a" => self.innermost(|open| open.tag == "a", |open| open.role > Role::Inline),
            _ => None,
        };
        self.open.truncate(place.unwrap_or(MAX_OPEN));
    }

    fn innermost(
        &self,
        is_wanted: impl Fn(&Element) -> bool,
        is_wall: impl Fn(&Element) -> bool,
    ) -> Option<usize> {
        self.open
            .iter()
            .rposition(|open| is_wanted(open) || is_wall(open))
            .filter(|&place| is_wanted(&self.open[place]))
    }
}

pub fn is_inline(tag: &str) -> bool {
    role(tag) == Role::Inline
}

fn role(tag: &str) -> Role {
    match tag {
        "area" | "base" | "br" | "col" | "embed" | "head" | "hr" | "img" | "input" | "link" | "meta"
        | "param" | "source" | "track" | "wbr" => Role::Void,
        "address" | "article" | "aside" | "blockquote" | "body" | "center" | "dd" | "div" | "dl" | "dt"
        | "figure" | "footer" | "form" | "h1" | "h2" | "h3" | "h4" | "h5" | "h6" | "header" | "html"
        | "li" | "main" | "nav" | "ol" | "p" | "pre" | "section" | "tbody" | "tfoot" | "thead" | "ul" => {
            Role::Block
        }
        "td" | "th" | "caption" => Role::Cell,
        "tr" => Role::Row,
        "table" => Role::Table,
        _ => Role::Inline,
    }
}
