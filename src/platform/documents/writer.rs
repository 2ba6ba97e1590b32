//! The one form that every format's text takes.

use unicode_normalization::UnicodeNormalization;

const MAX_HEADING_LEVEL: usize = 6;
const MAX_LIST_DEPTH: usize = 8;

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Gap {
    #[default]
    None,
    Space,
    Line,
    Paragraph,
}

/// Gaps and markers wait for the next word, so that empty elements leave nothing behind.
#[derive(Default)]
pub struct Writer {
    text: String,
    gap: Gap,
    marker: String,
}

impl Writer {
    pub fn gap(&mut self, gap: Gap) {
        self.gap = self.gap.max(gap);
    }

    /// Two in a row end the paragraph.
    pub fn line_break(&mut self) {
        self.gap(if self.gap == Gap::Line { Gap::Paragraph } else { Gap::Line });
    }

    /// Runs of space become one.
    pub fn words(&mut self, text: &str) {
        for c in text.chars() {
            if c.is_whitespace() {
                self.gap(Gap::Space);
            } else if is_visible(c) {
                self.settle();
                match c {
                    // Ligatures such as "ﬁ" would hide a word from search.
                    '\u{fb00}'..='\u{fb06}' => self.text.extend(c.nfkc()),
                    _ => self.text.push(c),
                }
            }
        }
    }

    /// Writes a heading, whose `level` counts from 1.
    pub fn heading(&mut self, level: usize, text: &str) {
        self.gap(Gap::Paragraph);
        self.marker = "#".repeat(level.clamp(1, MAX_HEADING_LEVEL)) + " ";
        self.words(text);
        self.end_item();
        self.gap(Gap::Paragraph);
    }

    /// Begins a list item, whose `depth` counts from 0.
    pub fn item(&mut self, depth: usize, number: Option<usize>) {
        self.gap(Gap::Line);
        let bullet = number.map_or("-".to_owned(), |number| format!("{number}."));
        self.marker = format!("{}{bullet} ", "  ".repeat(depth.min(MAX_LIST_DEPTH)));
    }

    pub fn end_item(&mut self) {
        self.marker.clear();
        self.gap(Gap::Line);
    }

    /// Empty cells keep their place, so that the others stay under their headings.
    pub fn row(&mut self, cells: &[String]) {
        if cells.iter().any(|cell| !cell.trim().is_empty()) {
            self.gap(Gap::Line);
            self.words(&cells.join(" | "));
            self.gap(Gap::Line);
        }
    }

    /// Keeps the lines and their indentation.
    pub fn verbatim(&mut self, text: &str) {
        for line in text.lines() {
            let line: String = line.chars().filter(|c| *c == '\t' || is_visible(*c)).collect();
            if !line.trim().is_empty() {
                self.settle();
                self.text.push_str(line.trim_end());
            }
            self.line_break();
        }
    }

    /// Fenced, or its comments would pass for headings.
    pub fn code(&mut self, text: &str) {
        if !text.trim().is_empty() {
            self.gap(Gap::Paragraph);
            self.verbatim(&format!("```\n{}\n```", text.trim_start_matches('\n').trim_end()));
            self.gap(Gap::Paragraph);
        }
    }

    pub fn finish(self) -> String {
        self.text
    }

    fn settle(&mut self) {
        match std::mem::take(&mut self.gap) {
            _ if self.text.is_empty() => {}
            Gap::None => {}
            Gap::Space => self.text.push(' '),
            Gap::Line => self.text.push('\n'),
            Gap::Paragraph => self.text.push_str("\n\n"),
        }
        self.text.push_str(&std::mem::take(&mut self.marker));
    }
}

/// Not a control, a soft hyphen, a space of no width, an icon from a private font, or a tag character, in which
/// whole sentences can be hidden.
fn is_visible(c: char) -> bool {
    !c.is_control()
        && !matches!(c, '\u{ad}' | '\u{200b}' | '\u{2060}' | '\u{feff}')
        && !matches!(c, '\u{e000}'..='\u{f8ff}' | '\u{e0000}'..='\u{e007f}')
}
