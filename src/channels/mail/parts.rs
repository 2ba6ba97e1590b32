//! Sorting a mail's MIME parts into its text and its files. Every part becomes one or the other.

use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use charset::Charset;
use mailparse::body::Body;
use mailparse::{DispositionType, ParsedMail};

use super::headers::Headers;
use super::html_text;

/// A plain part this short beside a much longer HTML one only says "view this in HTML".
const MAX_STUB_BYTES: usize = 300;

pub struct File {
    pub name: Option<String>,
    pub content_type: String,
    pub content: Vec<u8>,
}

pub fn text_and_files(mail: &ParsedMail) -> (String, Vec<File>) {
    let mut files = Vec::new();
    let text = walk(mail, &mut files);
    (text, files)
}

fn walk(part: &ParsedMail, files: &mut Vec<File>) -> String {
    if part.subparts.is_empty() {
        return leaf(part, files);
    }
    let texts = part.subparts.iter().map(|child| walk(child, files)).filter(|text| !text.is_empty());
    if part.ctype.mimetype != "multipart/alternative" {
        return texts.collect::<Vec<_>>().join("\n\n");
    }
    // The plainest version comes first (RFC 2046 section 5.1.4).
    let is_stub = |text: &str, richer: &str| text.len() < MAX_STUB_BYTES && richer.len() > 4 * text.len();
    texts.reduce(|plain, richer| if is_stub(&plain, &richer) { richer } else { plain }).unwrap_or_default()
}

fn leaf(part: &ParsedMail, files: &mut Vec<File>) -> String {
    let disposition = part.get_content_disposition();
    let name = disposition
        .params
        .get("filename")
        .or(part.ctype.params.get("name"))
        .filter(|name| !name.trim().is_empty());
    let content_type = part.ctype.mimetype.split_whitespace().next().unwrap_or_default();
    // A multipart with no parts, or a type that is no type, is read as plain text (RFC 2045 section 5.2).
    let is_text = matches!(content_type, "text/plain" | "text/html")
        || content_type.starts_with("multipart/")
        || !content_type.contains('/');
    let is_shown = is_text && disposition.disposition != DispositionType::Attachment;
    let content = decode_transfer(part);
    let text = if is_shown { read_text(part, &content) } else { String::new() };
    if name.is_some() || (!is_shown && !content.is_empty()) {
        let name = name.cloned().or_else(|| name_of_enclosed_mail(content_type, &content));
        files.push(File { name, content_type: content_type.to_owned(), content });
    }
    text
}

fn name_of_enclosed_mail(content_type: &str, content: &[u8]) -> Option<String> {
    let (headers, _) = (content_type == "message/rfc822").then(|| mailparse::parse_headers(content))?.ok()?;
    let subject = Headers(&headers).text("Subject");
    (!subject.trim().is_empty()).then(|| format!("{}.eml", subject.trim()))
}

/// Damaged base64 gives what it can: characters outside the alphabet are ignored (RFC 2045 section 6.8).
fn decode_transfer(part: &ParsedMail) -> Vec<u8> {
    const LENIENT: GeneralPurposeConfig = GeneralPurposeConfig::new()
        .with_decode_allow_trailing_bits(true)
        .with_decode_padding_mode(DecodePaddingMode::Indifferent);
    if part.ctype.mimetype.starts_with("multipart/") {
        // Its boundary never appeared, and the parser then reports no body at all.
        return mailparse::parse_headers(part.raw_bytes)
            .map_or(Vec::new(), |(_, end)| part.raw_bytes[end..].to_vec());
    }
    part.get_body_raw().unwrap_or_else(|_| {
        let Body::Base64(body) = part.get_body_encoded() else { return Vec::new() };
        let before_padding = body.get_raw().iter().copied().take_while(|byte| *byte != b'=');
        let mut digits: Vec<_> =
            before_padding.filter(|byte| byte.is_ascii_alphanumeric() || b"+/".contains(byte)).collect();
        digits.truncate(digits.len() - usize::from(digits.len() % 4 == 1));
        GeneralPurpose::new(&base64::alphabet::STANDARD, LENIENT).decode(digits).unwrap_or_default()
    })
}

fn read_text(part: &ParsedMail, content: &[u8]) -> String {
    // Mail that declares ASCII or nothing, and has other bytes, is UTF-8 if it can be and Latin-1 if not.
    let declared = Some(part.ctype.charset.as_str()).filter(|label| !label.eq_ignore_ascii_case("us-ascii"));
    let text = match declared.and_then(|label| Charset::for_label_no_replacement(label.as_bytes())) {
        Some(charset) => charset.decode(content).0,
        None => str::from_utf8(content).map_or_else(|_| charset::decode_latin1(content), Into::into),
    };
    let text = text.replace("\r\n", "\n").replace('\r', "\n").replace(['\0', '\u{feff}'], "");
    let has = |name: &str, value: &str| {
        part.ctype.params.get(name).is_some_and(|given| given.eq_ignore_ascii_case(value))
    };
    let text = match &*part.ctype.mimetype {
        "text/html" => html_text::to_text(&text),
        _ if has("format", "flowed") => unflow(&text, has("delsp", "yes")),
        _ => text,
    };
    text.trim_start_matches('\n').trim_end().to_owned()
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
