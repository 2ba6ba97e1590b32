//! Setting apart the history that a reply quotes. It is folded, never dropped, and only when it plainly is history:
//! to hide what a person wrote is far worse than to show what they quoted.

mod answers;
mod attribution;
mod footer;
mod header_block;
mod line;
mod opening;

use std::ops::Range;

use self::line::Line;
use self::opening::Kind;
use super::addresses::{self, Mailbox};
use super::headers::Headers;
use super::subject::Prefix;

/// Returns what is new, and the quoted history if the text ends in one. A signature below that counts as new.
pub fn fold(text: &str, prefix: Option<Prefix>) -> (String, Option<String>) {
    let lines = line::split(text);
    let history = history(&lines, prefix).filter(|it| !answers::are_announced(&lines[..it.start]));
    let Some(history) = history else { return (text.to_owned(), None) };
    let [start, end] =
        [history.start, history.end].map(|at| lines.get(at).map_or(text.len(), |line| line.offset));
    let new = format!("{}\n\n{}", text[..start].trim_end(), &text[end..]);
    (new.trim_end().to_owned(), Some(text[start..end].trim().to_owned()))
}

/// Whether `text` opens as a quoted mail does, or stands under a line that does.
pub fn is_history(text: &str, above: &str) -> bool {
    [text, above.lines().last().unwrap_or_default()]
        .into_iter()
        .any(|it| opening::at(&line::split(it)).is_some())
}

/// Who wrote the first mail whose headers are written out in `text`.
pub fn forwarded_sender(text: &str) -> Option<Mailbox> {
    let lines = line::split(text);
    let from = (0..lines.len()).find_map(|index| header_block::at(&lines[index..]))?.from;
    // Outlook writes "Ann [mailto:ann@example.com]".
    let from = if from.contains('<') { from } else { from.replace('[', "<").replace(']', ">") };
    let field = format!("From: {from}");
    addresses::in_field(&Headers::split(field.as_bytes()).ok()?.0, "From").into_iter().next()
}

/// The lines from an opening to the end of what it quotes, if nothing but a footer comes after them.
fn history(lines: &[Line], prefix: Option<Prefix>) -> Option<Range<usize>> {
    if prefix == Some(Prefix::Forward) {
        return None;
    }
    let last_quoted = lines.iter().rposition(|line| line.depth > 0);
    let (mut start, mut index, mut is_code) = (None, 0, false);
    while let Some(line) = lines.get(index) {
        is_code ^= line.depth == 0 && line.words.starts_with("```");
        let is_within_quote = line.depth > 0 && (start.is_some() || follows_quote(lines, index));
        let opening = if is_code || is_within_quote { None } else { opening::at(&lines[index..]) };
        let Some(opening) = opening else {
            if line.depth == 0 && start.is_some() {
                if last_quoted < Some(index) && footer::begins(&lines[index..]) {
                    return start.map(|start| start..index);
                }
                start = None;
            } else if start.is_none() && !is_code && prefix.is_some() && quotes_a_mail(lines, index) {
                start = Some(index);
            }
            index += 1;
            continue;
        };
        let top = index - usize::from(lines[..index].last().is_some_and(Line::is_rule));
        if opening.kind == Kind::Forward || (start.is_none() && is_introduced(&lines[..top])) {
            return None;
        }
        start = start.filter(|_| opening.stands_alone);
        let first = if opening.stands_alone { top } else { index + opening.lines };
        index += opening.lines;
        let below = &lines[index..];
        let is_marked = line.depth > 0 || below.first().is_some_and(|next| next.depth > 0);
        // One opening may stand right above another, as a banner does above headers.
        let is_continued = opening::at(below).is_some_and(|next| next.kind != Kind::Forward);
        if is_marked || (is_continued && opening.kind != Kind::Likely && prefix.is_some()) {
            start.get_or_insert(first);
        } else if opening.kind == Kind::Likely {
            start = None;
        } else {
            // Outside a reply, a mail without quote marks was pasted in to be read.
            let is_history = prefix.is_some() && !answers::stand_out(below);
            return Some(start.unwrap_or(first)..lines.len()).filter(|it| is_history && !it.is_empty());
        }
    }
    start.map(|start| start..lines.len())
}

/// With no attribution, a quote may be an error message or the like, unless it begins as a mail does.
fn quotes_a_mail(lines: &[Line], index: usize) -> bool {
    let (above, line, below) = (&lines[..index], &lines[index], &lines[index + 1..]);
    line.depth > 0
        && above.last().is_some_and(|last| last.depth == 0)
        && !is_introduced(above)
        && (answers::is_greeting(line) || header_block::at(below).is_some())
}

fn follows_quote(lines: &[Line], index: usize) -> bool {
    lines[..index].last().is_some_and(|above| above.depth == lines[index].depth && !above.words.is_empty())
}

/// "This is what they sent me:" makes the mail below it part of the message.
fn is_introduced(above: &[Line]) -> bool {
    let last_word =
        above.last().filter(|line| line.depth == 0).and_then(|line| line.words.rsplit(' ').next());
    last_word.is_some_and(|word| word.ends_with([':', '：']) && !word.starts_with(':'))
}
