//! One line of a mail's text, and the traces of dates and addresses by which a client's own lines are known.

pub struct Line<'a> {
    /// Where it begins in the text.
    pub offset: usize,
    pub raw: &'a str,
    /// How many `>` stand before it.
    pub depth: usize,
    /// What follows those, trimmed.
    pub words: &'a str,
    pub follows_blank: bool,
}

/// Every line that is not blank.
pub fn split(text: &str) -> Vec<Line<'_>> {
    let (mut lines, mut offset, mut follows_blank) = (Vec::new(), 0, false);
    for raw in text.split_inclusive('\n') {
        // GroupWise writes ">>> Ann <ann@example.com> 3/5/2026 10:02 >>>" above history that it does not mark.
        let is_framed = raw.starts_with(">>> ") && raw.trim_end().ends_with(" >>>");
        let unmarked = raw.trim_start_matches(|c| is_space(c) || (c == '>' && !is_framed));
        let depth = raw[..raw.len() - unmarked.len()].matches('>').count();
        let words = unmarked.trim_end_matches(is_space);
        let is_blank = words.is_empty() && depth == 0;
        if !is_blank {
            lines.push(Line { offset, raw: raw.trim_end(), depth, words, follows_blank });
        }
        (offset, follows_blank) = (offset + raw.len(), is_blank);
    }
    lines
}

impl Line<'_> {
    /// A row of dashes or the like.
    pub fn is_rule(&self) -> bool {
        self.words.len() >= 2 && self.words.chars().all(is_decoration)
    }
}

pub fn is_decoration(c: char) -> bool {
    is_space(c) || "-_=*#~—–‐─".contains(c)
}

/// Clients for right-to-left scripts wrap their lines in direction marks.
pub fn is_space(c: char) -> bool {
    c.is_whitespace()
        || matches!(c, '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

pub fn has_address(text: &str) -> bool {
    has_shape(text, &["a@a", "0@a", "a@0", "0@0"])
}

pub fn has_time(text: &str) -> bool {
    has_shape(
        text,
        &["0:00", " 0.00 ", " 00.00 ", " 0.00,", " 00.00,", " 00.00:", " 0.00:", "0a00 ", "0 a 00"],
    )
}

pub fn has_seconds(text: &str) -> bool {
    has_shape(text, &["0:00:00"])
}

pub fn has_date(text: &str) -> bool {
    has_shape(text, &["0000", "0/0/00", "0/00/00", "0.0.00", "0.00.00", "0-00-00"])
}

/// In a shape, `0` stands for any digit and `a` for any letter.
fn has_shape(text: &str, shapes: &[&str]) -> bool {
    let outline = text.chars().chain([' ']).map(|c| match c {
        _ if c.is_numeric() => '0',
        _ if c.is_alphabetic() => 'a',
        _ if is_space(c) => ' ',
        _ => c,
    });
    let outline: String = outline.collect();
    shapes.iter().any(|shape| outline.contains(shape))
}
