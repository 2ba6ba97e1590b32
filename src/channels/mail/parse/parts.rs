//! Sorting a mail's MIME parts into its text and its files. Every part becomes one or the other.

mod text;
mod tnef;

use mailparse::DispositionType;

pub use self::text::Text;
use super::headers::Headers;
use super::mime::Part;
use super::{encodings, html_text};

/// Each version is compared with those before it. Any more are shown one after another.
const MAX_VERSIONS: usize = 10;

#[derive(Default)]
pub struct Contents {
    pub text: Text,
    /// Each HTML part that went into the text, decoded.
    pub html: Vec<String>,
    pub files: Vec<File>,
}

#[derive(Default)]
pub struct File {
    pub name: Option<String>,
    pub content_type: String,
    /// Without its angle brackets. The HTML refers to an inline image by it.
    pub content_id: Option<String>,
    pub content: Vec<u8>,
}

pub fn contents(mail: &Part) -> Contents {
    let mut contents = Contents::default();
    let mut text = contents.walk(mail);
    if text.shown.is_empty() {
        text = text.followed_by(preamble(mail));
    }
    contents.text = match contents.unpack_winmail() {
        Some(packed) => text.or_richer(packed),
        None => text,
    };
    contents
}

impl Contents {
    fn walk(&mut self, part: &Part) -> Text {
        if part.children.is_empty() {
            return self.leaf(part);
        }
        let are_versions =
            part.content_type.mimetype == "multipart/alternative" && part.children.len() <= MAX_VERSIONS;
        let texts = part.children.iter().map(|child| self.walk(child));
        texts.reduce(if are_versions { Text::or_richer } else { Text::followed_by }).unwrap_or_default()
    }

    fn leaf(&mut self, part: &Part) -> Text {
        let disposition =
            mailparse::parse_content_disposition(&part.headers.undecoded("Content-Disposition"));
        let name = disposition.params.get("filename").or(part.content_type.params.get("name"));
        let name = name.filter(|name| !name.trim().is_empty()).map(|name| encodings::header_words(name));
        let content_type = part.content_type.mimetype.split_whitespace().next().unwrap_or_default();
        // A multipart with no parts, or a type that is no type, is read as plain text (RFC 2045 section 5.2).
        let is_text = matches!(content_type, "text/plain" | "text/html")
            || content_type.starts_with("multipart/")
            || !content_type.contains('/');
        let is_shown = is_text && disposition.disposition != DispositionType::Attachment;
        let content = part.content();
        let text = match content_type {
            _ if !is_shown => Text::default(),
            "text/html" => self.read_html(&content, &part.parameter("charset")),
            _ => read_plain(part, &content),
        };
        if name.is_some() || (!is_shown && !content.is_empty()) {
            self.files.push(File {
                name: name.or_else(|| name_of_enclosed_mail(content_type, &content)),
                content_type: content_type.to_owned(),
                content_id: content_id(&part.headers.undecoded("Content-ID")),
                content: content.into_owned(),
            });
        }
        text
    }

    fn read_html(&mut self, content: &[u8], charset: &str) -> Text {
        let html =
            decode(content, &if charset.is_empty() { meta_charset(content) } else { charset.to_owned() });
        let text = html_text::read(&html).tidied();
        self.html.extend((!html.trim().is_empty()).then_some(html));
        text
    }

    /// Outlook packs the files and the formatted body into one winmail.dat, and sends a plain copy beside it.
    fn unpack_winmail(&mut self) -> Option<Text> {
        let (place, packed) = self
            .files
            .iter()
            .enumerate()
            .find_map(|(place, file)| Some((place, tnef::unpack(&file.content)?)))?;
        let replaced = if packed.is_complete { place } else { place + 1 };
        self.files.splice(replaced..place + 1, packed.files);
        let plain = Text::plain(decode(packed.plain.as_bytes(), "utf-8")).tidied();
        Some(plain.or_richer(self.read_html(&packed.html, &packed.html_charset)))
    }
}

/// What stands before the first boundary, unless it is the usual notice for programs that know no MIME.
fn preamble(mail: &Part) -> Text {
    let end = memchr::memmem::find(mail.body, b"\n--")
        .filter(|_| !mail.children.is_empty() && !mail.body.starts_with(b"--"));
    let text = read_plain(mail, &mail.body[..end.unwrap_or(0)]);
    let is_notice = ["MIME", "multi-part", "multipart"].iter().any(|word| text.shown.contains(word));
    if is_notice { Text::default() } else { text }
}

fn content_id(value: &str) -> Option<String> {
    let id = value.split_once('<').map_or(value, |(_, rest)| rest).split('>').next()?.trim();
    (!id.is_empty()).then(|| id.to_owned())
}

fn name_of_enclosed_mail(content_type: &str, content: &[u8]) -> Option<String> {
    let (headers, _) = (content_type == "message/rfc822").then(|| Headers::split(content))?.ok()?;
    Some(headers.text("Subject")).filter(|subject| !subject.is_empty()).map(|subject| subject + ".eml")
}

fn read_plain(part: &Part, content: &[u8]) -> Text {
    let text = decode(content, &part.parameter("charset"));
    let is_flowed = part.parameter("format") == "flowed";
    Text::plain(if is_flowed { unflow(&text, part.parameter("delsp") == "yes") } else { text }).tidied()
}

fn decode(content: &[u8], charset: &str) -> String {
    encodings::text(content, charset)
        .replace("\r\n", "\n")
        .replace('\r', "\n")
        .replace(['\0', '\u{feff}'], "")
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
