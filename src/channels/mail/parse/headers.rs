//! Where a part's headers end, and what they say.

use std::ops::Range;

use super::encodings;

const MAX_FIELDS: usize = 1_000;
/// Real values are far shorter. Reading stops here, so that one absurd header costs no more than this.
const MAX_VALUE_BYTES: usize = 64 * 1024;
const TECHNICAL_PREFIXES: [&str; 6] =
    ["content-", "x-", "mime-version", "message-id", "in-reply-to", "dkim-"];

#[derive(Default)]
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
        // Before a header that only a machine writes, a stray line is a broken fold. After it, a person wrote it.
        let last_technical =
            block().enumerate().filter(|(_, line)| name_of(line).is_some_and(is_technical)).last();
        let (mut fields, mut end, mut stray_text, mut previous) =
            (Vec::<(&[u8], Range<usize>)>::new(), 0, None, &b""[..]);
        for (number, line) in block().enumerate() {
            let continues = matches!(line[0], b' ' | b'\t') || previous.trim_ascii_end().ends_with(b";");
            let is_envelope = number == 0 && line.starts_with(b"From ");
            match (name_of(line), fields.last_mut()) {
                (Some(name), _) => {
                    fields.push((name, end + memchr::memchr(b':', line).unwrap_or(0) + 1..end + line.len()))
                }
                (None, _) if is_envelope || stray_text.is_some() => {}
                (None, Some((_, value)))
                    if continues || last_technical.is_some_and(|(last, _)| number < last) =>
                {
                    value.end = end + line.len()
                }
                (None, _) => stray_text = Some(end),
            }
            if fields.len() > MAX_FIELDS && stray_text.is_none() {
                return Err(format!("The mail has more than {MAX_FIELDS} headers."));
            }
            fields.truncate(MAX_FIELDS + 1);
            (end, previous) = (end + line.len(), line);
        }
        let after_blank_line =
            raw[end..].strip_prefix(b"\r\n").or(raw[end..].strip_prefix(b"\n")).unwrap_or(&raw[end..]);
        let fields = fields
            .into_iter()
            .map(|(name, value)| (name, &raw[value.start..value.end.min(value.start + MAX_VALUE_BYTES)]));
        Ok((
            Self { fields: fields.collect(), charset: String::new() },
            stray_text.map_or(after_blank_line, |start| &raw[start..]),
        ))
    }

    /// Whether these are a MIME part's headers at all, and not the start of a text with a colon in it.
    pub fn describe_a_part(&self) -> bool {
        self.fields.is_empty() || self.fields.iter().any(|(name, _)| is_technical(name))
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
    let (name, value) = line.split_at(memchr::memchr(b':', line)?);
    let (name, is_a_link) = (name.trim_ascii_end(), value.starts_with(b"://"));
    (!name.is_empty() && name.iter().all(u8::is_ascii_graphic) && !is_a_link).then_some(name)
}

fn is_technical(name: &[u8]) -> bool {
    TECHNICAL_PREFIXES.iter().any(|prefix| {
        name.get(..prefix.len()).is_some_and(|start| start.eq_ignore_ascii_case(prefix.as_bytes()))
    })
}
