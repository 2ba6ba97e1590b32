//! Laying elements out as text.

use dom_query::NodeRef;

use super::{contains, is_within};
use crate::platform::documents::writer::{Gap, Writer};

const HEADINGS: &str = "h1, h2, h3, h4, h5, h6";
const MAX_COLUMN_SPAN: usize = 20;

pub fn text<'a>(roots: impl IntoIterator<Item = NodeRef<'a>>) -> String {
    let mut layout = Layout::default();
    roots.into_iter().for_each(|root| layout.node(&root));
    layout.writer.finish()
}

#[derive(Default)]
struct Layout {
    writer: Writer,
    /// The next number of each open list, if it is numbered.
    lists: Vec<Option<usize>>,
    heading_level: usize,
    /// Inside a heading or a cell, which is one line.
    is_flat: bool,
}

impl Layout {
    fn node(&mut self, node: &NodeRef) {
        let Some(name) = node.node_name() else {
            return self.writer.words(&node.text());
        };
        match &*name {
            // Text that is struck out, such as an old price, would read as true.
            "del" | "s" | "strike" => {}
            // Or 10² would read as 102.
            "sup" if node.text().starts_with(|c: char| c.is_ascii_digit()) => {
                self.writer.words("^");
                self.children(node);
            }
            name if self.is_flat => self.apart(node, gap_around(name).min(Gap::Space)),
            "br" => self.writer.line_break(),
            "h1" | "h2" | "h3" | "h4" | "h5" | "h6" => {
                self.heading_level = name[1..].parse().unwrap_or(1);
                self.writer.heading(self.heading_level, &flat(node));
            }
            // The question of an FAQ heads its answer.
            "summary" | "button" if is_plain_label(node) && !is_within(node, "p, li") => {
                self.writer.heading(self.heading_level.max(1) + 1, &flat(node));
            }
            "pre" => self.writer.code(&preformatted(node)),
            "ul" | "ol" => self.list(node, &name == "ol"),
            "li" => self.item(node),
            "tr" if is_data(node) => self.row(node),
            // An item's own paragraphs stay with it.
            name if !self.lists.is_empty() => self.apart(node, gap_around(name).min(Gap::Line)),
            name => self.apart(node, gap_around(name)),
        }
    }

    fn apart(&mut self, node: &NodeRef, gap: Gap) {
        self.writer.gap(gap);
        self.children(node);
        self.writer.gap(gap);
    }

    fn children(&mut self, node: &NodeRef) {
        let mut follows_link = false;
        for child in node.children_it(false) {
            // Links with nothing between them are usually set apart by a style sheet.
            if follows_link && child.has_name("a") {
                self.writer.gap(Gap::Space);
            }
            follows_link = child.has_name("a");
            self.node(&child);
        }
    }

    fn list(&mut self, list: &NodeRef, is_numbered: bool) {
        let gap = if self.lists.is_empty() { Gap::Paragraph } else { Gap::Line };
        let first = list.attr("start").and_then(|start| start.parse().ok()).unwrap_or(1);
        self.lists.push(is_numbered.then_some(first));
        self.apart(list, gap);
        self.lists.pop();
    }

    fn item(&mut self, item: &NodeRef) {
        let next = self.lists.last_mut().and_then(Option::as_mut);
        let number = next.map(|next| std::mem::replace(next, next.saturating_add(1)));
        self.writer.item(self.lists.len().saturating_sub(1), number);
        self.children(item);
        self.writer.end_item();
    }

    fn row(&mut self, row: &NodeRef) {
        let mut cells = Vec::new();
        for cell in row.element_children() {
            let span = cell.attr("colspan").and_then(|span| span.parse().ok()).unwrap_or(1_usize);
            cells.push(flat(&cell));
            cells.resize(cells.len() + span.clamp(1, MAX_COLUMN_SPAN) - 1, String::new());
        }
        self.writer.row(&cells);
    }
}

fn gap_around(name: &str) -> Gap {
    match name {
        "p" | "div" | "section" | "article" | "main" | "header" | "footer" | "aside" | "blockquote"
        | "table" | "dl" | "details" | "figure" | "form" | "fieldset" | "address" | "center" | "hr"
        | "pre" | "h1" | "h2" | "h3" | "h4" | "h5" | "h6" => Gap::Paragraph,
        "br" | "li" | "dt" | "dd" | "tr" | "td" | "th" | "caption" | "figcaption" | "legend" | "summary" => {
            Gap::Line
        }
        "label" | "button" | "img" | "input" => Gap::Space,
        _ => Gap::None,
    }
}

fn flat(node: &NodeRef) -> String {
    let mut layout = Layout { is_flat: true, ..Layout::default() };
    layout.children(node);
    layout.writer.finish()
}

fn is_plain_label(node: &NodeRef) -> bool {
    !contains(node, HEADINGS) && node.attr("role").as_deref() != Some("tab")
}

/// Older sites lay out whole pages in tables.
fn is_data(row: &NodeRef) -> bool {
    row.element_children().len() > 1 && !contains(row, "table, h1, h2, pre")
}

/// Highlighters end lines with elements as well as with characters.
fn preformatted(node: &NodeRef) -> String {
    let piece = |child: NodeRef| match child.node_name().as_deref() {
        None => child.text().to_string(),
        Some("br") => "\n".to_owned(),
        Some("div") => preformatted(&child).trim_end_matches('\n').to_owned() + "\n",
        Some(_) => preformatted(&child),
    };
    node.children_it(false).map(piece).collect()
}
