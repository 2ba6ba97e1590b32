//! Who a mail is from and to. A malformed address is recovered, because it must never cost us the mail.

use super::encodings::header_words;
use super::headers::Headers;
use crate::platform::text::{one_line, without_direction_marks};

const MAX_NAME_CHARS: usize = 200;
const MAX_ADDRESS_CHARS: usize = 254;
const MAX_ADDRESSES_PER_FIELD: usize = 200;

#[derive(Clone)]
pub struct Mailbox {
    pub name: Option<String>,
    pub address: String,
}

impl Mailbox {
    fn new(name: &str, address: &str) -> Self {
        let name = without_direction_marks(&header_words(name));
        let name = one_line(name.trim().trim_matches(['"', '\'']), MAX_NAME_CHARS);
        let is_a_name = !name.is_empty() && !name.eq_ignore_ascii_case(address);
        Self { name: is_a_name.then_some(name), address: one_line(address, MAX_ADDRESS_CHARS) }
    }

    /// The spelling under which it is compared and stored.
    pub fn key(&self) -> String {
        self.address.to_lowercase()
    }

    pub fn domain(&self) -> String {
        self.address.rsplit('@').next().unwrap_or_default().to_lowercase()
    }

    pub fn is(&self, other: &Self) -> bool {
        self.address.eq_ignore_ascii_case(&other.address)
    }

    /// The part before the @, in lower case and without separators: `no-reply` and `No_Reply` are both `noreply`.
    pub fn role(&self) -> String {
        let local = self.address.split(['@', '+']).next().unwrap_or_default();
        local.to_lowercase().replace(['-', '_', '.'], "")
    }
}

pub fn author(headers: &Headers) -> Option<Mailbox> {
    ["From", "Sender", "Return-Path"].into_iter().flat_map(|name| in_field(headers, name)).next()
}

pub fn in_field(headers: &Headers, name: &str) -> Vec<Mailbox> {
    // Names are decoded after the split, so that none can pose as the address. Some senders encode the address too.
    let read = |value: String| {
        Some(split(&value)).filter(|found| !found.is_empty()).unwrap_or_else(|| split(&header_words(&value)))
    };
    headers.all_undecoded(name).flat_map(read).take(MAX_ADDRESSES_PER_FIELD).collect()
}

/// One mailbox's worth of a header, with its comments set apart.
#[derive(Default)]
struct Entry {
    name: String,
    comment: String,
    in_brackets: Option<String>,
}

fn split(text: &str) -> Vec<Mailbox> {
    let (mut mailboxes, mut entry) = (Vec::new(), Entry::default());
    let (mut is_quoted, mut is_bracketed, mut comment_depth) = (false, false, 0_usize);
    // A lone quotation mark or parenthesis is a slip or a smiley, and must not swallow the address after it.
    let quotes_pair_up = (text.matches('"').count() - text.matches("\\\"").count()).is_multiple_of(2);
    let last_close = text.rfind(')').unwrap_or(0);
    let mut chars = text.char_indices();
    while let Some((place, c)) = chars.next() {
        let is_plain = !is_quoted && comment_depth == 0;
        match c {
            '(' if !is_quoted && place < last_close => comment_depth += 1,
            ')' if comment_depth > 0 => {
                comment_depth = if place == last_close { 0 } else { comment_depth - 1 }
            }
            '<' if is_plain => (is_bracketed, entry.in_brackets) = (true, Some(String::new())),
            '>' if is_plain => is_bracketed = false,
            // In "Doe, Jane <jane@example.com>" the comma belongs to the name.
            ',' | ';'
                if is_plain && !is_bracketed && (entry.in_brackets.is_some() || entry.name.contains('@')) =>
            {
                mailboxes.extend(std::mem::take(&mut entry).mailbox());
            }
            _ => {
                is_quoted ^= c == '"' && comment_depth == 0 && quotes_pair_up;
                let target = match &mut entry.in_brackets {
                    _ if comment_depth > 0 => &mut entry.comment,
                    Some(address) if is_bracketed => address,
                    _ => &mut entry.name,
                };
                target.extend(if c == '\\' { chars.next().map(|(_, escaped)| escaped) } else { Some(c) });
            }
        }
    }
    mailboxes.extend(entry.mailbox());
    mailboxes
}

impl Entry {
    fn mailbox(self) -> Option<Mailbox> {
        let (name, address) = match &self.in_brackets {
            Some(address) if address.contains('@') => (self.name.clone(), address.as_str()),
            _ if self.name.contains("\"@") => (String::new(), self.name.as_str()),
            _ => {
                let address =
                    self.name.split_whitespace().rfind(|word| word.contains('@') && !word.contains("=?"))?;
                (self.name.replacen(address, "", 1), address.trim_matches(['"', '\'']))
            }
        };
        // What stands before a colon is a source route, a group's name or "mailto".
        let address = address.rsplit(':').next()?.trim();
        let address =
            if address.contains('"') { address.to_owned() } else { address.replace(char::is_whitespace, "") };
        let is_usable =
            address.rsplit_once('@').is_some_and(|(local, domain)| !local.is_empty() && !domain.is_empty());
        is_usable.then(|| Mailbox::new(if name.trim().is_empty() { &self.comment } else { &name }, &address))
    }
}
