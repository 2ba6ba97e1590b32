//! The text of a PDF. It holds only letters and their places, so lines and paragraphs are worked out from those.

mod hyphens;
mod lines;
mod paragraphs;
mod widths;

use std::collections::HashMap;
use std::panic::{AssertUnwindSafe, catch_unwind};

use memchr::memmem;
use pdf_extract::{Document as Pdf, decode_text_string, output_doc_page};

use self::lines::{Line, Lines};
use super::{Document, MAX_TEXT_CHARS, Problem};

const MAX_SIGNATURE_OFFSET: usize = 1024;
/// How many lines at the top and at the bottom of a page may be its header or footer.
const MARGIN_LINES: usize = 2;

pub fn read(bytes: &[u8]) -> Result<Document, Problem> {
    memmem::find(&bytes[..bytes.len().min(MAX_SIGNATURE_OFFSET)], b"%PDF-").ok_or(Problem::NotPdf)?;
    let has_encryption = || memmem::find(bytes, b"/Encrypt").is_some();
    let mut pdf = Pdf::load_mem(bytes)
        .map_err(|_| if has_encryption() { Problem::Encrypted } else { Problem::Damaged })?;
    // One that only restricts printing or editing has been decrypted by now.
    if pdf.is_encrypted() {
        return Err(Problem::Encrypted);
    }
    widths::spell_out(&mut pdf);
    let (mut pages, mut is_cut, mut chars, mut unknown) = (Vec::new(), false, 0, 0);
    for number in pdf.get_pages().into_keys() {
        if chars > MAX_TEXT_CHARS {
            is_cut = true;
            break;
        }
        let mut lines = Lines::default();
        // The library panics at what it does not know, which should cost only the rest of that page.
        let outcome = catch_unwind(AssertUnwindSafe(|| output_doc_page(&pdf, &mut lines, number)));
        is_cut |= !matches!(outcome, Ok(Ok(())));
        chars += lines.found.iter().map(|line| line.text.chars().count()).sum::<usize>();
        unknown += lines.unknown_letters;
        pages.push(without_browser_margins(lines.found));
    }
    if unknown > chars {
        return Err(Problem::UnreadableFonts);
    }
    if pages.is_empty() || (is_cut && chars == 0) {
        return Err(Problem::Damaged);
    }
    remove_running_lines(&mut pages);
    Ok(Document { title: title(&pdf), text: paragraphs::text(&pages), is_cut, ..Document::default() })
}

fn title(pdf: &Pdf) -> Option<String> {
    let info = pdf.trailer.get_deref(b"Info", pdf).ok()?.as_dict().ok()?;
    let title = decode_text_string(info.get_deref(b"Title", pdf).ok()?).ok()?;
    // Programs fill this in when the author has not.
    let is_made_up = title.eq_ignore_ascii_case("untitled") || title.starts_with("Microsoft Word - ");
    (!is_made_up).then_some(title)
}

/// A browser prints the date and title, then the address and "1/3", after all else. One page is enough to tell.
fn without_browser_margins(mut page: Vec<Line>) -> Vec<Line> {
    if let [.., header, footer] = &page[..]
        && let Some((address, count)) = footer.text.rsplit_once(" | ")
        && address.contains("://")
        && count.split('/').map(|number| number.parse::<u32>().is_ok()).eq([true, true])
        && page.iter().all(|line| line.y <= header.y)
    {
        page.truncate(page.len() - 2);
    }
    page
}

/// Headers, footers and page numbers: the same but for digits, at the same height on many pages.
fn remove_running_lines(pages: &mut [Vec<Line>]) {
    let key = |line: &Line| (line.text.replace(|c: char| c.is_ascii_digit(), ""), line.y.round() as i64);
    let margins = |page: &[Line]| {
        let mut heights: Vec<_> = page.iter().map(key).collect();
        heights.sort_by_key(|(_, y)| *y);
        // On a page of a few lines, every line is near an edge.
        let count = MARGIN_LINES.min(heights.len() / 3);
        heights.drain(count..heights.len() - count);
        heights
    };
    let mut counts = HashMap::new();
    for key in pages.iter().flat_map(|page| margins(page)) {
        *counts.entry(key).or_insert(0) += 1;
    }
    let least = (pages.len() / 3).max(2);
    for page in pages {
        page.retain(|line| counts.get(&key(line)).is_none_or(|count| *count < least));
    }
}
