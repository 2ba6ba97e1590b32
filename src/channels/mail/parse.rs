//! From raw bytes to a `Mail`, or to the reason in plain words why they are none.

use super::addresses::{self, Mailbox};
use super::automatic;
use super::body::{self, Body};
use super::headers::Headers;
use super::mime::{self, Part};
use crate::desk::conversations::start::MAX_SUBJECT_CHARS;
use crate::desk::messages::Automatic;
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
    pub from: Option<Mailbox>,
    /// Whose request this is. A contact form sends from its own address, with the customer in Reply-To.
    pub customer: Option<Mailbox>,
    pub recipients: Vec<Mailbox>,
    pub subject: Option<String>,
    pub body: Body,
    pub automatic: Option<Automatic>,
    pub is_bulk: bool,
}

pub fn parse(raw: &[u8]) -> Result<Mail, String> {
    let parsed = structure(raw)?;
    let headers = &parsed.headers;
    let from = ["From", "Sender", "Return-Path"]
        .into_iter()
        .flat_map(|name| addresses::in_field(headers, name))
        .next();
    let recipients = [addresses::in_field(headers, "To"), addresses::in_field(headers, "Cc")].concat();
    let id = ids(&headers.text("Message-ID")).into_iter().next();
    let references =
        ["In-Reply-To", "References"].into_iter().flat_map(|name| ids(&headers.text(name)).into_iter().rev());
    let subject = one_line(&headers.text("Subject"), MAX_SUBJECT_CHARS);
    let body = body::read(&parsed, &subject);
    let fingerprint = if id.is_some() { fingerprint(&parsed) } else { sha256(raw) };
    let customer = customer(headers, from.as_ref(), &recipients);
    Ok(Mail {
        fingerprint,
        id,
        references: references.take(MAX_REFERENCES).collect(),
        automatic: automatic::detect(&parsed, from.as_ref(), &body),
        is_bulk: automatic::is_bulk(headers, customer.as_ref(), &recipients),
        subject: (!subject.is_empty()).then_some(subject),
        from,
        customer,
        recipients,
        body,
    })
}

fn structure(raw: &[u8]) -> Result<Part<'_>, String> {
    // An editor may have put a byte order mark or blank lines before a saved mail.
    let raw = without_bom(raw).trim_ascii_start();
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

fn customer(headers: &Headers, from: Option<&Mailbox>, recipients: &[Mailbox]) -> Option<Mailbox> {
    let is_recipient = |mailbox: &Mailbox| recipients.iter().any(|recipient| recipient.is(mailbox));
    let is_a_relay = |from: &Mailbox| {
        ["noreply", "donotreply"].iter().any(|role| from.role().contains(role)) || is_recipient(from)
    };
    let reply_to =
        addresses::in_field(headers, "Reply-To").into_iter().find(|mailbox| !is_recipient(mailbox));
    reply_to.filter(|_| from.is_none_or(is_a_relay)).or(from.cloned())
}
