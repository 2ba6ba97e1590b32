//! From raw bytes to a `Mail`, or to the reason in plain words why they are none.

pub mod addresses;
pub mod automatic;
pub mod body;
mod encodings;
pub mod headers;
mod html_text;
mod mime;
pub mod parts;
pub mod quotes;
pub mod subject;
pub mod verdicts;

use std::sync::LazyLock;

use regex::bytes::Regex;

use self::addresses::Mailbox;
use self::automatic::Report;
use self::body::Body;
use self::headers::Headers;
use self::mime::Part;
use self::parts::File;
use self::verdicts::Authentication;
use super::TOKEN_HEADER;
use crate::desk::conversations::start::MAX_SUBJECT_CHARS;
use crate::desk::deliveries::TOKEN_PATTERN;
use crate::desk::messages::Automatic;
use crate::platform::phrases::Phrases;
use crate::platform::secret::{Hash, sha256};
use crate::platform::text::{one_line, without_bom};

const MAX_REFERENCES: usize = 100;
const MAX_ID_BYTES: usize = 998;

pub struct Mail {
    /// The same for every copy of this mail, whatever headers it gained on its way.
    pub fingerprint: Hash,
    pub id: Option<String>,
    /// The ids that it answers, nearest first.
    pub references: Vec<String>,
    /// The token that it bears if we sent it ourselves.
    pub own_token: Option<String>,
    pub from: Option<Mailbox>,
    /// Whose request this is. A contact form sends from its own address, with the customer in Reply-To.
    pub customer: Option<Mailbox>,
    pub reply_to: Option<Mailbox>,
    pub to: Vec<Mailbox>,
    pub cc: Vec<Mailbox>,
    /// The addresses that servers say it was delivered to, the last one first.
    pub delivered_to: Vec<Mailbox>,
    pub subject: Option<String>,
    pub body: Body,
    pub automatic: Option<Automatic>,
    pub bounce: Option<Report>,
    pub is_bulk: bool,
    /// Nobody is there to read an automatic answer.
    pub is_unattended: bool,
    pub is_marked_spam: bool,
    pub authentication: Option<Authentication>,
}

impl Mail {
    /// Who is behind it. One From can serve many people, as a form's does, and their Reply-To tells them apart.
    pub fn participant(&self) -> Option<String> {
        self.reply_to.as_ref().or(self.customer.as_ref()).map(Mailbox::key)
    }

    /// Wherever a returned mail may stand in this one, decoded or as it came.
    pub fn places<'a>(&'a self, raw: &'a [u8]) -> impl Iterator<Item = &'a [u8]> {
        let texts = [&self.body.content].into_iter().chain(&self.body.quoted_text).map(String::as_bytes);
        texts.chain(self.body.files.iter().take(10).map(|file| &*file.content)).chain([raw])
    }

    pub fn recipients(&self) -> impl Iterator<Item = &Mailbox> {
        self.to.iter().chain(&self.cc)
    }
}

pub fn parse(raw: &[u8]) -> Result<Mail, String> {
    // A fault in a parser must cost this mail its reading, not the mails behind it their delivery.
    std::panic::catch_unwind(|| {
        let parsed = structure(raw)?;
        let body = body::read(&parsed, &parsed.headers.text("Subject"));
        Ok(assemble(raw, &parsed, body))
    })
    .unwrap_or_else(|_| Err("The mail could not be read.".to_owned()))
}

/// As much of an unreadable mail as its headers tell, with no text.
pub fn headers_alone(raw: &[u8]) -> Mail {
    let headers = Headers::split(trimmed(raw)).map(|(headers, _)| headers).unwrap_or_default();
    let bare = Part { headers, content_type: Default::default(), body: &[], children: Vec::new() };
    Mail { fingerprint: sha256(raw), ..assemble(raw, &bare, body::read(&bare, "")) }
}

/// An unreadable mail as the attachment of an empty one, for a person to open.
pub fn salvage(raw: &[u8], reason: &str) -> Mail {
    let mut mail = headers_alone(raw);
    mail.body.content = format!("[{reason} It is attached as it came.]");
    let (name, content_type) = (Some("original.eml".to_owned()), "message/rfc822".to_owned());
    mail.body.files.push(File { name, content_type, content_id: None, content: raw.to_vec() });
    mail
}

/// Our own tokens, wherever they stand in a text.
pub fn tokens_in(text: &[u8]) -> impl Iterator<Item = String> {
    static TOKEN: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(TOKEN_PATTERN).expect("the pattern is valid"));
    TOKEN
        .find_iter(text)
        .take(MAX_REFERENCES)
        .map(|found| String::from_utf8_lossy(found.as_bytes()).into_owned())
}

fn assemble(raw: &[u8], parsed: &Part, body: Body) -> Mail {
    let headers = &parsed.headers;
    let in_fields = |names: &[&str]| -> Vec<_> {
        names.iter().flat_map(|name| addresses::in_field(headers, name)).collect()
    };
    let from = addresses::author(headers);
    let recipients = in_fields(&["To", "Cc"]);
    let is_recipient = |mailbox: &Mailbox| recipients.iter().any(|recipient| recipient.is(mailbox));
    let reply_to = in_fields(&["Reply-To"]).into_iter().find(|mailbox| !is_recipient(mailbox));
    let is_relayed =
        |reply_to: &Mailbox| from.as_ref().is_none_or(|from| speaks_for(from, reply_to, &recipients));
    let customer = reply_to.clone().filter(is_relayed).or(from.clone());
    let id = ids(&headers.text("Message-ID")).into_iter().next();
    let references =
        ["In-Reply-To", "References"].into_iter().flat_map(|name| ids(&headers.text(name)).into_iter().rev());
    let marks = headers.undecoded("Message-ID") + &headers.undecoded(TOKEN_HEADER);
    let automatic = automatic::detect(parsed, from.as_ref(), &body);
    Mail {
        fingerprint: if id.is_some() { fingerprint(parsed) } else { sha256(raw) },
        references: references.take(MAX_REFERENCES).collect(),
        own_token: tokens_in(marks.as_bytes()).next(),
        to: in_fields(&["To"]),
        cc: in_fields(&["Cc"]),
        delivered_to: in_fields(&["Delivered-To", "X-Original-To", "Envelope-To", "X-Delivered-To"]),
        subject: Some(one_line(&headers.text("Subject"), MAX_SUBJECT_CHARS))
            .filter(|subject| !subject.is_empty()),
        bounce: (automatic == Some(Automatic::Bounce)).then(|| automatic::report(parsed, &body)),
        is_bulk: automatic::is_bulk(headers, customer.as_ref(), &recipients),
        is_unattended: automatic::is_unattended(headers, customer.as_ref()),
        is_marked_spam: verdicts::is_marked_spam(headers),
        authentication: Authentication::reported(headers),
        id,
        from,
        customer,
        reply_to,
        automatic,
        body,
    }
}

/// Whether `from` is a contact form or the like: a program's address, or one of the recipient's own domain.
fn speaks_for(from: &Mailbox, reply_to: &Mailbox, recipients: &[Mailbox]) -> bool {
    static PROGRAMS: Phrases = Phrases::new(
        "form|forms|formular|contactform|kontaktformular|submissions|mailer|wordpress|www|wwwdata|web|website|webmaster|\
        apache|nobody|server|system|notification|notifications|notify",
    );
    let is_at_home =
        |mailbox: &Mailbox| recipients.iter().any(|recipient| recipient.domain() == mailbox.domain());
    PROGRAMS.has(&from.role())
        || ["noreply", "donotreply"].iter().any(|role| from.role().contains(role))
        || recipients.iter().any(|recipient| recipient.is(from))
        || (is_at_home(from) && !is_at_home(reply_to))
}

/// An editor may have put a byte order mark or blank lines before a saved mail.
fn trimmed(raw: &[u8]) -> &[u8] {
    without_bom(raw).trim_ascii_start()
}

fn structure(raw: &[u8]) -> Result<Part<'_>, String> {
    let raw = trimmed(raw);
    if raw.is_empty() {
        return Err("The mail is empty.".to_owned());
    }
    if raw.split(|byte| *byte == b'\n').next().is_some_and(|first| first.trim_ascii_end().contains(&b'\r')) {
        return Err("The mail's lines must end in CRLF or LF, and its text must not be UTF-16.".to_owned());
    }
    let mut mail = mime::parse(raw)?;
    if !["From", "To", "Subject", "Date", "Message-ID", "Received"]
        .into_iter()
        .any(|name| mail.headers.has(name))
    {
        return Err(
            "This is not a raw mail (.eml): it does not begin with headers such as From and Subject."
                .to_owned(),
        );
    }
    let first_leaf = std::iter::successors(Some(&mail), |part| part.children.first()).last();
    mail.headers.charset = first_leaf.map(|part| part.content_type.charset.clone()).unwrap_or_default();
    Ok(mail)
}

/// Ids without their angle brackets. Some mailers leave those out; an empty id matches nothing.
fn ids(value: &str) -> Vec<String> {
    let ids: Vec<_> = match value.split_once('<') {
        Some((_, bracketed)) => bracketed.split('<').filter_map(|rest| rest.split('>').next()).collect(),
        None => value.split([' ', ',']).filter(|word| word.contains('@')).collect(),
    };
    let compact = ids.into_iter().map(|id| id.replace(char::is_whitespace, ""));
    compact.filter(|id| id.contains(char::is_alphanumeric) && id.len() <= MAX_ID_BYTES).collect()
}

/// The id alone will not do: some senders reuse one for different mails, and none of those may be lost.
fn fingerprint(mail: &Part) -> Hash {
    let identity =
        ["Message-ID", "From", "Reply-To", "Date", "Subject"].map(|name| mail.headers.undecoded(name));
    let mut essence = (identity.join("\n") + "\n").into_bytes();
    essence.extend(mail.body.trim_ascii_end().iter().filter(|byte| **byte != b'\r'));
    sha256(&essence)
}
