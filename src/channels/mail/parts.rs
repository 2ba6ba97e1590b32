//! Sorting a mail's MIME parts into its text and its files. Every part becomes one or the other.

use std::collections::HashSet;

use mailparse::DispositionType;

use super::headers::Headers;
use super::mime::Part;
use super::{encodings, html_text};

/// How much of two versions is compared.
const COMPARED_BYTES: usize = 100_000;

pub struct File {
    pub name: Option<String>,
    pub content_type: String,
    /// Without its angle brackets. The HTML refers to an inline image by it.
    pub content_id: Option<String>,
    pub content: Vec<u8>,
}

pub fn text_and_files(mail: &Part) -> (String, Vec<File>) {
    let mut files = Vec::new();
    let text = walk(mail, &mut files);
    (if text.is_empty() { preamble(mail) } else { text }, files)
}

fn walk(part: &Part, files: &mut Vec<File>) -> String {
    if part.children.is_empty() {
        return leaf(part, files);
    }
    let texts = part.children.iter().map(|child| walk(child, files)).filter(|text| !text.is_empty());
    if part.content_type.mimetype == "multipart/alternative" {
        texts.reduce(one_version).unwrap_or_default()
    } else {
        texts.collect::<Vec<_>>().join("\n\n")
    }
}

/// The plainest version comes first (RFC 2046 section 5.1.4), and is enough if it has every word of the richer one,
/// which is what the sender saw. That one is enough in turn, unless the plain one says something else altogether.
fn one_version(plain: String, richer: String) -> String {
    let (plain_words, richer_words) = (words(&plain), words(&richer));
    if richer_words.is_subset(&plain_words) {
        plain
    } else if 2 * plain_words.intersection(&richer_words).count() >= plain_words.len() {
        richer
    } else {
        plain + "\n\n" + &richer
    }
}

/// Without the addresses of links and the names of images, which each version writes in its own way.
fn words(text: &str) -> HashSet<&str> {
    let prose = text[..text.floor_char_boundary(COMPARED_BYTES)]
        .split_whitespace()
        .filter(|token| !token.contains("://") && !token.starts_with(['<', '[']));
    prose
        .flat_map(|token| token.split(|c: char| !c.is_alphanumeric()))
        .filter(|word| !word.is_empty())
        .collect()
}

/// What stands before the first boundary, unless it is the usual notice for programs that know no MIME.
fn preamble(mail: &Part) -> String {
    let end = memchr::memmem::find(mail.body, b"\n--")
        .filter(|_| !mail.children.is_empty() && !mail.body.starts_with(b"--"));
    let text = read_text(mail, "text/plain", &mail.body[..end.unwrap_or(0)]);
    if ["MIME", "multi-part", "multipart"].iter().any(|word| text.contains(word)) {
        String::new()
    } else {
        text
    }
}

fn leaf(part: &Part, files: &mut Vec<File>) -> String {
    let disposition = mailparse::parse_content_disposition(&part.headers.undecoded("Content-Disposition"));
    let name = disposition.params.get("filename").or(part.content_type.params.get("name"));
    let name = name.filter(|name| !name.trim().is_empty()).map(|name| encodings::header_words(name));
    let content_type = part.content_type.mimetype.split_whitespace().next().unwrap_or_default();
    // A multipart with no parts, or a type that is no type, is read as plain text (RFC 2045 section 5.2).
    let is_text = matches!(content_type, "text/plain" | "text/html")
        || content_type.starts_with("multipart/")
        || !content_type.contains('/');
    let is_shown = is_text && disposition.disposition != DispositionType::Attachment;
    let content = encodings::transfer(part.body, &part.headers.keyword("Content-Transfer-Encoding"));
    let text = if is_shown { read_text(part, content_type, &content) } else { String::new() };
    if name.is_some() || (!is_shown && !content.is_empty()) {
        let name = name.or_else(|| name_of_enclosed_mail(content_type, &content));
        files.push(File {
            name,
            content_type: content_type.to_owned(),
            content_id: None,
            content: content.into_owned(),
        });
    }
    text
}

fn name_of_enclosed_mail(content_type: &str, content: &[u8]) -> Option<String> {
    let (headers, _) = (content_type == "message/rfc822").then(|| Headers::split(content))?.ok()?;
    Some(headers.text("Subject")).filter(|subject| !subject.is_empty()).map(|subject| subject + ".eml")
}

fn read_text(part: &Part, content_type: &str, content: &[u8]) -> String {
    let parameter =
        |name: &str| part.content_type.params.get(name).map(|value| value.to_lowercase()).unwrap_or_default();
    let (is_html, declared) = (content_type == "text/html", parameter("charset"));
    let charset = if is_html && declared.is_empty() { meta_charset(content) } else { declared };
    let text = encodings::text(content, &charset);
    let text = text.replace("\r\n", "\n").replace('\r', "\n").replace(['\0', '\u{feff}'], "");
    let text = match &*parameter("format") {
        _ if is_html => html_text::to_text(&text),
        "flowed" => unflow(&text, parameter("delsp") == "yes"),
        _ => text,
    };
    text.trim_start_matches('\n').trim_end().to_owned()
}

/// What a `<meta>` at the start of the page declares.
fn meta_charset(html: &[u8]) -> String {
    let head = String::from_utf8_lossy(&html[..html.len().min(1024)]).to_lowercase();
    let value = head.split_once("charset=").map_or("", |(_, rest)| rest.trim_start_matches(['"', '\'']));
    value.split(['"', '\'', ' ', '>', ';', '/']).next().unwrap_or_default().to_owned()
}

/// Joins the lines that the sender's client wrapped (RFC 3676 section 4).
fn unflow(text: &str, delete_space: bool) -> String {
    let (mut joined, mut open_depth) = (String::new(), None);
    for line in text.lines() {
        let unquoted = line.trim_start_matches('>');
        let depth = line.len() - unquoted.len();
        let words = unquoted.strip_prefix(' ').unwrap_or(unquoted);
        if open_depth != Some(depth) {
            joined.extend(["\n", &line[..depth], if depth > 0 { " " } else { "" }]);
        }
        let is_wrapped = words.ends_with(' ') && words != "-- ";
        joined.push_str(&words[..words.len() - usize::from(is_wrapped && delete_space)]);
        open_depth = is_wrapped.then_some(depth);
    }
    joined
}
