//! Looking up headers, including those with the obsolete space before the colon (RFC 5322 section 4.5).

use mailparse::MailHeader;

/// Real values are far shorter. Reading stops here, so that one absurd header costs no more than this.
const MAX_VALUE_BYTES: usize = 64 * 1024;

#[derive(Clone, Copy)]
pub struct Headers<'a>(pub &'a [MailHeader<'a>]);

impl<'a> Headers<'a> {
    pub fn all(self, name: &str) -> impl Iterator<Item = &'a MailHeader<'a>> {
        self.0
            .iter()
            .filter(move |header| header.get_key_raw().trim_ascii().eq_ignore_ascii_case(name.as_bytes()))
    }

    pub fn has(self, name: &str) -> bool {
        self.all(name).next().is_some()
    }

    /// The first header of this name, decoded. Empty if there is none.
    pub fn text(self, name: &str) -> String {
        self.all(name).next().map(|header| decode(header.get_value_raw())).unwrap_or_default()
    }

    pub fn lowercase(self, name: &str) -> String {
        self.text(name).trim().to_lowercase()
    }
}

/// Unfolds a header's value and decodes its encoded words (RFC 2047).
pub fn decode(value: &[u8]) -> String {
    let line = [b"_: ", &value[..value.len().min(MAX_VALUE_BYTES)]].concat();
    mailparse::parse_header(&line).map(|(header, _)| header.get_value()).unwrap_or_default()
}
