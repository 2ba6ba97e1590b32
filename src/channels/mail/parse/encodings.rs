//! Mail's encodings. What breaks their rules is kept as it stands, where a strict decoder would drop it.

use std::borrow::Cow;

use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use charset::Charset;

/// A body, by its `Content-Transfer-Encoding`.
pub fn transfer<'a>(body: &'a [u8], encoding: &str) -> Cow<'a, [u8]> {
    match encoding {
        // Real base64 has no spaces or punctuation, and some senders only claim to use it.
        "base64" if body.iter().take(200).filter(|byte| b" ,.".contains(byte)).count() > 5 => body.into(),
        "base64" => base64(body).into(),
        "quoted-printable" => quoted_printable(body).into(),
        _ => body.into(),
    }
}

/// Mail that declares ASCII or nothing that we know is UTF-8 if it can be, and Windows-1252 if not.
pub fn text<'a>(bytes: &'a [u8], label: &str) -> Cow<'a, str> {
    let label = label.trim().to_lowercase();
    // Windows' names for the East Asian sets are missing from the WHATWG list.
    let label = match &*label {
        "cp932" => "shift_jis",
        "cp936" => "gbk",
        "cp949" => "euc-kr",
        "cp950" => "big5",
        "us-ascii" | "ascii" => "",
        "utf-8" if bytes.utf8_chunks().all(|chunk| chunk.valid().is_ascii()) => "",
        other => other,
    };
    match Charset::for_label_no_replacement(label.as_bytes()) {
        Some(charset) => charset.decode(bytes).0,
        // Japanese in seven bits would pass for ASCII, but for its escapes.
        None if bytes.is_ascii() && memchr::memmem::find(bytes, b"\x1b$B").is_some() => {
            text(bytes, "iso-2022-jp")
        }
        None => str::from_utf8(bytes).map_or_else(|_| text(bytes, "windows-1252"), Into::into),
    }
}

/// Decodes `=?charset?B?…?=` words (RFC 2047). Neighbours are joined first, since senders split characters across them.
pub fn header_words(value: &str) -> String {
    let (mut decoded, mut rest) = (String::new(), value);
    while let Some(start) = rest.find("=?") {
        let Some((charset, mut bytes, mut after)) = encoded_word(&rest[start..]) else {
            decoded.push_str(&rest[..start + 2]);
            rest = &rest[start + 2..];
            continue;
        };
        // Each ISO-2022 word has its own escapes, and two of those in a row are an error.
        while let Some((same, more, later)) = encoded_word(after.trim_start())
            && same.eq_ignore_ascii_case(charset)
            && !charset.contains("2022")
        {
            bytes.extend(more);
            after = later;
        }
        decoded.extend([&rest[..start], &text(&bytes, charset)]);
        rest = if encoded_word(after.trim_start()).is_some() { after.trim_start() } else { after };
    }
    decoded + rest
}

/// The charset and bytes of the word that `text` begins with, and what follows it.
fn encoded_word(text: &str) -> Option<(&str, Vec<u8>, &str)> {
    let mut fields = text.strip_prefix("=?")?.splitn(4, '?');
    let (charset, encoding, content) = (fields.next()?, fields.next()?, fields.next()?);
    let after = fields.next()?.strip_prefix('=')?;
    let bytes = match encoding {
        "B" | "b" => base64(content.as_bytes()),
        "Q" | "q" => quoted_printable(content.replace('_', "=20").as_bytes()),
        _ => return None,
    };
    // A language may follow the charset (RFC 2231 section 5).
    Some((charset.split('*').next()?, bytes, after))
}

/// Characters outside the alphabet are ignored (RFC 2045 section 6.8), and each padded run is decoded by itself.
fn base64(encoded: &[u8]) -> Vec<u8> {
    const LENIENT: GeneralPurpose = GeneralPurpose::new(
        &base64::alphabet::STANDARD,
        GeneralPurposeConfig::new()
            .with_decode_allow_trailing_bits(true)
            .with_decode_padding_mode(DecodePaddingMode::Indifferent),
    );
    // A mailing list may have added a footer in plain text.
    let end = [b"\n--", b"\n__"].into_iter().filter_map(|footer| memchr::memmem::find(encoded, footer)).min();
    let mut decoded = Vec::with_capacity(encoded.len() / 4 * 3);
    for run in encoded[..end.unwrap_or(encoded.len())].split(|byte| *byte == b'=') {
        let mut digits: Vec<_> = run
            .iter()
            .copied()
            .filter(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/'))
            .collect();
        digits.truncate(digits.len() - usize::from(digits.len() % 4 == 1));
        LENIENT.decode_vec(digits, &mut decoded).ok();
    }
    decoded
}

fn quoted_printable(encoded: &[u8]) -> Vec<u8> {
    let mut decoded = Vec::with_capacity(encoded.len());
    for line in encoded.split_inclusive(|byte| *byte == b'\n') {
        let mut rest = line.trim_ascii_end().strip_suffix(b"=").unwrap_or(line);
        while let Some((first, after)) = rest.split_first() {
            let mut escaped = [0];
            let is_escape = *first == b'='
                && after.get(..2).is_some_and(|pair| hex::decode_to_slice(pair, &mut escaped).is_ok());
            decoded.push(if is_escape { escaped[0] } else { *first });
            rest = if is_escape { &after[2..] } else { after };
        }
    }
    decoded
}
