//! Where a part's headers end, and what they say.

use super::encodings;

const MAX_FIELDS: usize = 1_000;
/// Real values are far shorter. Reading stops here, so that one absurd header costs no more than this.
const MAX_VALUE_BYTES: usize = 64 * 1024;
/// Besides `Content-*` and `X-*`: names that nobody's own text would begin a line with.
const UNMISTAKABLE: &[&str] = &[
    "from",
    "to",
    "cc",
    "subject",
    "date",
    "message-id",
    "in-reply-to",
    "references",
    "reply-to",
    "received",
    "mime-version",
];

pub struct Headers<'a> {
    fields: Vec<(&'a [u8], &'a [u8])>,
    /// What raw bytes that are not UTF-8 are read as.
    pub charset: String,
}

impl<'a> Headers<'a> {
    /// The headers and the body. If the blank line is missing, the body begins with the first line that is no header.
    pub fn split(raw: &'a [u8]) -> Result<(Self, &'a [u8]), String> {
        let block = || {
            raw.split_inclusive(|byte| *byte == b'\n').take_while(|line| !matches!(*line, b"\n" | b"\r\n"))
        };
        let last_certain =
            block().enumerate().filter(|(_, line)| name_of(line).is_some_and(is_unmistakable)).last();
        let (mut fields, mut end) = (Vec::<(&[u8], std::ops::Range<usize>)>::new(), 0);
        for (number, line) in block().enumerate().filter(|_| last_certain.is_some()) {
            let continues = line.starts_with(b" ")
                || line.starts_with(b"\t")
                || raw[..end].trim_ascii_end().ends_with(b";");
            match name_of(line) {
                Some(name) => {
                    fields.push((name, end + memchr::memchr(b':', line).unwrap_or(0) + 1..end + line.len()))
                }
                None if continues || last_certain.is_some_and(|(certain, _)| number < certain) => {
                    fields.last_mut().into_iter().for_each(|(_, value)| value.end = end + line.len());
                }
                None => break,
            }
            if fields.len() > MAX_FIELDS {
                return Err(format!("The mail has more than {MAX_FIELDS} headers."));
            }
            end += line.len();
        }
        let body = raw[end..].strip_prefix(b"\r\n").or(raw[end..].strip_prefix(b"\n")).unwrap_or(&raw[end..]);
        let fields = fields
            .into_iter()
            .map(|(name, value)| (name, &raw[value.start..value.end.min(value.start + MAX_VALUE_BYTES)]));
        Ok((Self { fields: fields.collect(), charset: String::new() }, body))
    }

    /// Each value of this name on one line, with its encoded words left as they are.
    pub fn all_undecoded(&self, name: &str) -> impl Iterator<Item = String> {
        let values = self.fields.iter().filter(move |(key, _)| key.eq_ignore_ascii_case(name.as_bytes()));
        values.map(|(_, value)| {
            let charset =
                if str::from_utf8(value).is_ok() && !value.contains(&0x1b) { "" } else { &self.charset };
            encodings::text(value, charset)
                .lines()
                .map(str::trim)
                .collect::<Vec<_>>()
                .join(" ")
                .trim()
                .to_owned()
        })
    }

    /// The first value of this name. Empty if there is none.
    pub fn undecoded(&self, name: &str) -> String {
        self.all_undecoded(name).next().unwrap_or_default()
    }

    pub fn text(&self, name: &str) -> String {
        encodings::header_words(&self.undecoded(name))
    }

    /// The first word in lower case, without whatever parameter or comment follows it.
    pub fn keyword(&self, name: &str) -> String {
        let value = self.undecoded(name).to_lowercase();
        value.split([' ', ';', '(', '"']).find(|word| !word.is_empty()).unwrap_or_default().to_owned()
    }

    pub fn has(&self, name: &str) -> bool {
        self.all_undecoded(name).next().is_some()
    }
}

/// Space before the colon is obsolete but allowed (RFC 5322 section 4.5).
fn name_of(line: &[u8]) -> Option<&[u8]> {
    let name = line[..memchr::memchr(b':', line)?].trim_ascii_end();
    (!name.is_empty() && name.iter().all(u8::is_ascii_graphic)).then_some(name)
}

fn is_unmistakable(name: &[u8]) -> bool {
    let starts_with = |prefix: &str| {
        name.get(..prefix.len()).is_some_and(|start| start.eq_ignore_ascii_case(prefix.as_bytes()))
    };
    starts_with("content-")
        || starts_with("x-")
        || UNMISTAKABLE.iter().any(|known| name.eq_ignore_ascii_case(known.as_bytes()))
}
