//! A mail's structure (RFC 2046), read so that sloppy mail loses no text.
//!
//! Parsers for well-formed mail take a line that only begins like the boundary for the boundary, and a body with no
//! blank line before it for headers. This one does neither, and stops at its limits before spending memory.

use std::borrow::Cow;

use mailparse::ParsedContentType;
use memchr::memmem;

use super::encodings;
use super::headers::Headers;

const MAX_PARTS: usize = 1_000;
const MAX_DEPTH: usize = 50;

pub struct Part<'a> {
    pub headers: Headers<'a>,
    pub content_type: ParsedContentType,
    /// Still in its transfer encoding.
    pub body: &'a [u8],
    pub children: Vec<Part<'a>>,
}

impl<'a> Part<'a> {
    /// The body without its transfer encoding.
    pub fn content(&self) -> Cow<'a, [u8]> {
        encodings::transfer(self.body, &self.headers.keyword("Content-Transfer-Encoding"))
    }

    /// A parameter of the content type, in lower case. Empty if there is none.
    pub fn parameter(&self, name: &str) -> String {
        self.content_type.params.get(name).map(|value| value.to_lowercase()).unwrap_or_default()
    }

    /// The first part, this one included, that has one of these types.
    pub fn find(&self, types: &[&str]) -> Option<&Self> {
        let is_wanted = types.contains(&&*self.content_type.mimetype);
        is_wanted.then_some(self).or_else(|| self.children.iter().find_map(|child| child.find(types)))
    }
}

/// An enclosed mail stays one part, however much it encloses in turn.
pub fn parse(raw: &[u8]) -> Result<Part<'_>, String> {
    read(raw, "text/plain", 0, &mut 0)
}

fn read<'a>(raw: &'a [u8], default_type: &str, depth: usize, count: &mut usize) -> Result<Part<'a>, String> {
    *count += 1;
    if *count > MAX_PARTS {
        return Err(format!("The mail has more than {MAX_PARTS} parts."));
    }
    if depth > MAX_DEPTH {
        return Err(format!("The mail's parts are nested more than {MAX_DEPTH} deep."));
    }
    let (headers, body) = Headers::split(raw)?;
    let body = if depth == 0 || headers.describe_a_part() { body } else { raw };
    let declared = headers.undecoded("Content-Type");
    let content_type =
        mailparse::parse_content_type(if declared.is_empty() { default_type } else { &declared });
    let boundary =
        content_type.params.get("boundary").filter(|_| content_type.mimetype.starts_with("multipart/"));
    let default_type =
        if content_type.mimetype == "multipart/digest" { "message/rfc822" } else { "text/plain" };
    let pieces = boundary.map(|boundary| between_boundaries(body, boundary)).unwrap_or_default();
    let children = pieces
        .into_iter()
        .map(|piece| read(piece, default_type, depth + 1, count))
        .collect::<Result<_, _>>()?;
    Ok(Part { headers, content_type, body, children })
}

/// Without a closing boundary, the last part runs to the end.
fn between_boundaries<'a>(body: &'a [u8], boundary: &str) -> Vec<&'a [u8]> {
    let marker = format!("--{}", boundary.trim_end());
    let (mut pieces, mut open) = (Vec::new(), None);
    for start in memmem::find_iter(body, &marker).filter(|start| *start == 0 || body[start - 1] == b'\n') {
        let rest = &body[start + marker.len()..];
        let rest_of_line = &rest[..memchr::memchr(b'\n', rest).map_or(rest.len(), |end| end + 1)];
        let is_last = match rest_of_line.trim_ascii_end() {
            b"" => false,
            b"--" => true,
            _ => continue,
        };
        // The line break before a boundary belongs to the boundary.
        let piece =
            open.map(|from| &body[from..start]).map(|piece| piece.strip_suffix(b"\n").unwrap_or(piece));
        pieces.extend(piece.map(|piece| piece.strip_suffix(b"\r").unwrap_or(piece)));
        if pieces.len() > MAX_PARTS {
            return pieces;
        }
        // Reading goes on after a closing boundary, because some senders use the same one for a nested part.
        open = (!is_last).then_some(start + marker.len() + rest_of_line.len());
    }
    pieces.extend(open.map(|from| &body[from..]));
    pieces
}
