//! Shaping people's text for one line or for a limited space.

use super::search::words::fold;

const MAX_SLUG_WORDS: usize = 12;

/// `text` on one line of at most `max_chars`, with control characters and runs of space made single spaces.
pub fn one_line(text: &str, max_chars: usize) -> String {
    let words = text.split(|c: char| c.is_whitespace() || c.is_control()).filter(|word| !word.is_empty());
    let mut spaced = words.flat_map(|word| [' '].into_iter().chain(word.chars())).skip(1);
    let mut line: String = spaced.by_ref().take(max_chars).collect();
    if spaced.next().is_some() {
        line.pop();
        line.push('…');
    }
    line
}

pub fn capitalized(text: &str) -> String {
    let mut chars = text.chars();
    chars.next().into_iter().flat_map(char::to_uppercase).chain(chars).collect()
}

/// Drops the characters that reverse text, by which a name or a file's extension can be disguised.
pub fn without_direction_marks(text: &str) -> String {
    text.replace(|c| matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}'), "")
}

/// Drops the characters that show as nothing and can carry a hidden text. The joiners that scripts and emoji need stay.
pub fn without_invisibles(text: &str) -> String {
    let is_invisible = |c: char| {
        matches!(c, '\u{ad}' | '\u{34f}' | '\u{115f}' | '\u{1160}' | '\u{17b4}' | '\u{17b5}' | '\u{180e}' | '\u{200b}' | '\u{2060}'..='\u{206f}'
            | '\u{3164}' | '\u{fe00}'..='\u{fe0d}' | '\u{feff}' | '\u{ffa0}' | '\u{fff0}'..='\u{fffb}' | '\u{1bca0}'..='\u{1bca3}'
            | '\u{1d173}'..='\u{1d17a}' | '\u{e0000}'..='\u{e0fff}')
    };
    without_direction_marks(text)
        .replace(|c: char| is_invisible(c) || (c.is_control() && !matches!(c, '\n' | '\t')), "")
}

/// The bytes that `text` takes inside a JSON string.
pub fn json_len(text: &str) -> usize {
    text.bytes().map(json_width).sum()
}

/// The longest start of `text` that takes at most `max_bytes` inside a JSON string.
pub fn json_prefix(text: &str, max_bytes: usize) -> &str {
    let mut used = 0;
    let over = text.bytes().position(|byte| {
        used += json_width(byte);
        used > max_bytes
    });
    &text[..text.floor_char_boundary(over.unwrap_or(text.len()))]
}

fn json_width(byte: u8) -> usize {
    match byte {
        b'"' | b'\\' | b'\n' | b'\r' | b'\t' => 2,
        ..0x20 => 6,
        _ => 1,
    }
}

/// The candidate that `wrong` was most likely meant to be. Of equally likely ones, the first.
pub fn nearest<'a>(wrong: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let wrong = one_line(wrong, 64).to_lowercase();
    let likeness = |candidate: &str| {
        let is_contained = candidate.contains(&wrong) || wrong.contains(candidate);
        strsim::jaro_winkler(&wrong, candidate).max(if is_contained { 0.9 } else { 0.0 })
    };
    candidates.into_iter().min_by(|a, b| likeness(b).total_cmp(&likeness(a)))
}

/// Whether `text` has the shape of one mail address. Only a delivery can tell more.
pub fn is_email(text: &str) -> bool {
    let plain = |part: &str| {
        !part.is_empty()
            && !part.contains(|c: char| c.is_whitespace() || c.is_control() || "<>()[],;:@\"\\".contains(c))
    };
    text.len() <= 254 && text.split_once('@').is_some_and(|(local, domain)| plain(local) && plain(domain))
}

/// An optional text without the space around it. A blank one counts as not given.
pub fn filled(text: Option<&str>) -> Option<&str> {
    text.map(str::trim).filter(|text| !text.is_empty())
}

/// Windows tools begin a UTF-8 file with a byte order mark.
pub fn without_bom(bytes: &[u8]) -> &[u8] {
    bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes)
}

/// The start of `name` as part of an address, numbered if that `is_taken`. A name with no Latin letter gets `otherwise`.
pub fn free_slug<E>(
    name: &str,
    otherwise: &str,
    is_taken: impl Fn(&str) -> Result<bool, E>,
) -> Result<String, E> {
    let name = fold(name).replace(['\'', '’'], "");
    let words: Vec<_> = name
        .split(|c: char| !c.is_ascii_alphanumeric())
        .filter(|word| !word.is_empty())
        .take(MAX_SLUG_WORDS)
        .collect();
    let stem = if words.is_empty() { otherwise.to_owned() } else { words.join("-") };
    let (mut slug, mut number) = (stem.clone(), 1);
    while is_taken(&slug)? {
        number += 1;
        slug = format!("{stem}-{number}");
    }
    Ok(slug)
}
