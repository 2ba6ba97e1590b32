//! Joining the lines that were only wrapped, and finding headings by their size.

use super::hyphens::Hyphens;
use super::lines::{BULLETS, Line, is_list_marker};
use crate::platform::documents::writer::{Gap, Writer};

/// How many times the size of the body a heading of each level is, at least.
const HEADING_SIZES: [f64; 3] = [1.7, 1.35, 1.12];
const MAX_HEADING_CHARS: usize = 150;
/// How many times the usual distance between lines begins a paragraph.
const PARAGRAPH_SPACING: f64 = 1.2;
// These are in font sizes.
const MAX_LEADING: f64 = 2.4;
const MAX_INDENT: f64 = 4.0;
const MIN_COLUMN_WIDTH: f64 = 14.0;

pub fn text(pages: &[Vec<Line>]) -> String {
    let lines: Vec<_> = pages.iter().flat_map(|page| page.iter().map(move |line| (line, page))).collect();
    // Weighted by length, so that many short headings do not pass for the body.
    let sizes = lines.iter().flat_map(|(line, _)| std::iter::repeat_n(line.size, line.text.len() / 10 + 1));
    let body_size = quantile(sizes.collect(), 0.5).unwrap_or(1.0);
    let leadings = lines.windows(2).map(|pair| leading(pair[0].0, pair[1].0));
    let usual = quantile(leadings.filter(|leading| (0.9..MAX_LEADING).contains(leading)).collect(), 0.25);
    let widest = usual.unwrap_or(1.2) * PARAGRAPH_SPACING;
    let hyphens = Hyphens::of(lines.iter().map(|(line, _)| line.text.as_str()));

    let (mut writer, mut joined) = (Writer::default(), String::new());
    for (index, (line, page)) in lines.iter().enumerate() {
        hyphens.join(&mut joined, &line.text);
        let level = HEADING_SIZES.iter().position(|least| line.size >= least * body_size);
        let next = lines.get(index + 1);
        let gap = next.map_or(Gap::Paragraph, |(next, _)| gap_between(line, next, page, widest));
        if gap == Gap::Space {
            continue;
        }
        match (level, joined.strip_prefix(BULLETS).filter(|rest| rest.starts_with(' '))) {
            (Some(level), _) if joined.chars().count() <= MAX_HEADING_CHARS => {
                writer.heading(level + 1, &joined)
            }
            (_, Some(item)) => {
                writer.item(0, None);
                writer.words(item);
                writer.end_item();
            }
            _ => writer.words(&joined),
        }
        writer.gap(gap);
        joined.clear();
    }
    writer.finish()
}

fn gap_between(line: &Line, next: &Line, page: &[Line], widest_leading: f64) -> Gap {
    let (leading, ends_sentence) = (leading(line, next), line.text.ends_with(['.', '!', '?', ':', '。']));
    let begins_item = next.text.split(' ').next().is_some_and(is_list_marker);
    let is_wrapped = !begins_item && !line.has_cells && !next.has_cells && is_full(line, next, page);
    // It went up, to the next column or page.
    let has_turned = leading < 0.0;
    if (line.size / next.size - 1.0).abs() > 0.1 {
        Gap::Paragraph
    } else if line.has_cells && next.has_cells && leading < MAX_LEADING * PARAGRAPH_SPACING {
        Gap::Line
    } else if is_wrapped
        && !ends_sentence
        && next.text.starts_with(char::is_lowercase)
        && leading < MAX_LEADING
    {
        // A superscript or a formula may have pushed the lines apart.
        Gap::Space
    } else if leading > widest_leading || (has_turned && ends_sentence) {
        Gap::Paragraph
    } else if is_wrapped {
        Gap::Space
    } else {
        Gap::Line
    }
}

/// Whether the next line's first word would not have fitted on this one.
fn is_full(line: &Line, next: &Line, page: &[Line]) -> bool {
    let column = page
        .iter()
        .filter(|other| (other.left - line.left).abs() < MAX_INDENT * line.size && !other.has_cells);
    let edge = column.map(|other| other.right).fold(line.right, f64::max);
    // A block may be narrower than its column, so a sentence that plainly goes on needs less.
    let goes_on =
        next.text.starts_with(char::is_lowercase) && line.right - line.left > (edge - line.left) * 0.4;
    line.right - line.left > MIN_COLUMN_WIDTH * line.size
        && (goes_on || line.right + line.size + next.first_word_width > edge)
}

fn leading(line: &Line, next: &Line) -> f64 {
    (line.y - next.y) / line.size
}

fn quantile(mut values: Vec<f64>, share: f64) -> Option<f64> {
    values.sort_by(f64::total_cmp);
    values.get((values.len().saturating_sub(1) as f64 * share) as usize).copied()
}
