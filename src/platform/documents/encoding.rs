//! Bytes as text, without guessing.

use std::sync::LazyLock;

use encoding_rs::{Encoding, UTF_8};
use regex::bytes::Regex;

use super::Problem;

/// Browsers look at a quarter of this, but many pages declare their encoding late.
const MAX_DECLARATION_OFFSET: usize = 4096;
/// A site that cuts a teaser in the middle of a character has still said truly what its encoding is.
const MAX_STRAY_BYTES: usize = 3;

/// By the byte order mark, else by `charset`, else as UTF-8. Every line then ends with `\n`.
pub fn decode(bytes: &[u8], charset: Option<&str>) -> Result<String, Problem> {
    decode_forgiving(bytes, charset, 0)
}

fn decode_forgiving(bytes: &[u8], charset: Option<&str>, forgiven: usize) -> Result<String, Problem> {
    let declared = charset.and_then(|label| Encoding::for_label(label.trim_matches(['"', '\'']).as_bytes()));
    let (text, _, is_malformed) = declared.unwrap_or(UTF_8).decode(bytes);
    // Binary files and unmarked UTF-16 can be valid UTF-8.
    if (is_malformed && text.matches(char::REPLACEMENT_CHARACTER).count() > forgiven) || text.contains('\0') {
        return Err(Problem::Encoding);
    }
    Ok(if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n") } else { text.into_owned() })
}

/// For HTML and XML, which can name their own encoding.
pub(super) fn decode_markup(bytes: &[u8], charset: Option<&str>) -> Result<String, Problem> {
    static DECLARATION: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(?i-u)<(?:meta\s[^>]*charset|\?xml\s[^>]*encoding)\s*=\s*["']?([\w:.-]+)"#)
            .expect("the pattern is valid")
    });
    let found = DECLARATION.captures(&bytes[..bytes.len().min(MAX_DECLARATION_OFFSET)]);
    // What can be read as ASCII is not the UTF-16 that it may claim to be.
    let own = found.and_then(|found| Encoding::for_label(&found[1])).map(Encoding::output_encoding);
    let declared = charset.or(own.map(Encoding::name));
    decode_forgiving(bytes, declared, declared.map_or(0, |_| MAX_STRAY_BYTES))
}
