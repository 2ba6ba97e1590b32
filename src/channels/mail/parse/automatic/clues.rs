//! The signs of a machine that people's mail can show too, so that none is enough by itself.

use super::sender::{self, Sender};
use crate::channels::mail::parse::addresses::{self, Mailbox};
use crate::channels::mail::parse::body::Body;
use crate::channels::mail::parse::headers::Headers;
use crate::channels::mail::parse::mime::Part;
use crate::channels::mail::parse::subject::{self, Prefix};
use crate::platform::text::one_line;

/// A machine says what it has to say at once. What comes later is the mail that it answers.
const MAX_OPENING_CHARS: usize = 2_000;

pub struct Clues {
    pub sender: Sender,
    /// In lower case, without tags.
    pub subject: String,
    pub prefix: Option<Prefix>,
    /// The start of the text, in lower case and on one line.
    pub opening: String,
    /// The same without quoted lines, where a person may be citing a machine.
    pub own_words: String,
    pub has_no_return_path: bool,
    pub is_auto_submitted: bool,
    /// Answers are to go to somebody else, as they do for a contact form.
    pub is_relayed: bool,
}

impl Clues {
    pub fn of(mail: &Part, from: Option<&Mailbox>, body: &Body) -> Self {
        let (headers, subject) = (&mail.headers, mail.headers.text("Subject"));
        let is_somebody_else =
            |to: &Mailbox| !sender::is_unattended(to) && from.is_none_or(|from| !from.is(to));
        // `from` may have been recovered from the Return-Path, which says nothing about who wrote.
        let written = addresses::in_field(headers, "From");
        let author = if headers.has("From") { written.first() } else { from };
        let opening_of = |text: &str| one_line(text, MAX_OPENING_CHARS).to_lowercase().replace('’', "'");
        let unquoted: String =
            body.content.split_inclusive('\n').filter(|line| !line.starts_with('>')).collect();
        Self {
            sender: author.map_or_else(|| Sender::without_address(&headers.text("From")), Sender::of),
            subject: subject::untagged(&subject),
            prefix: subject::prefix(&subject),
            opening: opening_of(&body.content),
            own_words: opening_of(&unquoted),
            has_no_return_path: has_no_return_path(headers),
            is_auto_submitted: is_auto_submitted(headers),
            is_relayed: addresses::in_field(headers, "Reply-To").iter().any(is_somebody_else),
        }
    }
}

pub fn is_auto_submitted(headers: &Headers) -> bool {
    !matches!(&*headers.keyword("Auto-Submitted"), "" | "no")
}

/// Some servers write the empty path as the daemon's address.
pub fn has_no_return_path(headers: &Headers) -> bool {
    let path = headers.undecoded("Return-Path").to_lowercase();
    let path = path.trim_matches(['<', '>', ' ']);
    headers.has("Return-Path") && (path.is_empty() || path.starts_with("mailer-daemon"))
}
