//! One line of JSON Lines as a checked conversation.

use std::collections::BTreeSet;
use std::str::FromStr;

use jiff::tz::TimeZone;
use serde::Deserialize;
use serde_json::Value;

use crate::desk::channels::ChannelKind;
use crate::desk::conversations::priority::Priority;
use crate::desk::conversations::status::Status;
use crate::desk::messages::MessageKind;
use crate::platform::clock::Time;
use crate::platform::secret::{Hash, hash_json};
use crate::platform::text::{filled, is_email, one_line};

pub struct Record {
    /// Of all its fields, ignored ones too. The same however they are spaced or ordered.
    pub hash: Hash,
    pub subject: Option<String>,
    pub status: Status,
    pub priority: Priority,
    pub channel: ChannelKind,
    pub assignee: Option<String>,
    pub tags: Vec<String>,
    pub contact_name: Option<String>,
    pub contact_email: Option<String>,
    pub created_at: Time,
    /// Oldest first.
    pub messages: Vec<RecordMessage>,
}

pub struct RecordMessage {
    pub kind: MessageKind,
    pub author: Option<String>,
    pub body: String,
    pub at: Time,
}

#[derive(Deserialize)]
struct Line {
    subject: Option<String>,
    status: Option<String>,
    priority: Option<String>,
    channel: Option<String>,
    assignee: Option<String>,
    tags: Option<Vec<String>>,
    contact: Option<LineContact>,
    created_at: String,
    messages: Vec<LineMessage>,
}

#[derive(Default, Deserialize)]
struct LineContact {
    name: Option<String>,
    email: Option<String>,
}

#[derive(Deserialize)]
struct LineMessage {
    direction: String,
    author: Option<String>,
    body: Option<String>,
    created_at: String,
}

/// The names of fields that have no place here are added to `ignored`.
pub fn parse(text: &[u8], zone: &TimeZone, ignored: &mut BTreeSet<String>) -> Result<Record, String> {
    let mut object = object(text)?;
    let hash = hash_json(&mut object);
    let mut note = |path: serde_ignored::Path| {
        ignored.insert(one_line(path.to_string().rsplit('.').next().unwrap_or_default(), 40));
    };
    let line: Line = serde_path_to_error::deserialize(serde_ignored::Deserializer::new(object, &mut note))
        .map_err(|error| one_line(&error.to_string(), 200))?;
    let messages = line.messages.into_iter().map(|message| {
        let kind = match &*message.direction.trim().to_lowercase() {
            "in" => MessageKind::Incoming,
            "out" => MessageKind::Reply,
            "note" => MessageKind::Note,
            _ => return Err(wrong("direction", &message.direction, "expected in, out or note")),
        };
        let author = address("author", message.author.filter(|_| kind != MessageKind::Incoming))?;
        Ok(RecordMessage {
            kind,
            author,
            body: message.body.unwrap_or_default(),
            at: time(&message.created_at, zone)?,
        })
    });
    let mut messages = messages.collect::<Result<Vec<_>, String>>()?;
    messages.sort_by_key(|message| message.at);
    let contact = line.contact.unwrap_or_default();
    Ok(Record {
        hash,
        subject: line.subject,
        status: word("status", line.status)?.unwrap_or(Status::Open),
        priority: word("priority", line.priority)?.unwrap_or(Priority::None),
        channel: word("channel", line.channel)?.unwrap_or(ChannelKind::Email),
        assignee: address("assignee", line.assignee)?,
        tags: line.tags.unwrap_or_default(),
        contact_name: filled(contact.name.as_deref()).map(|name| one_line(name, 200)),
        contact_email: address("contact.email", contact.email)?,
        created_at: time(&line.created_at, zone)?,
        messages,
    })
}

fn object(text: &[u8]) -> Result<Value, String> {
    let text = str::from_utf8(text).map_err(|_| "it is not UTF-8; save the file in that encoding")?;
    let refusal = |cause: &str| format!("it is not one conversation as a JSON object: {cause}");
    let value: Value =
        serde_json::from_str(text).map_err(|error| refusal(&error.to_string().replace("line 1 ", "")))?;
    if !value.is_object() {
        return Err(refusal("write one on each line, with no array around them"));
    }
    Ok(value)
}

fn word<T: FromStr<Err = String>>(field: &str, text: Option<String>) -> Result<Option<T>, String> {
    filled(text.as_deref())
        .map(|text| text.to_lowercase().parse().map_err(|expected: String| wrong(field, text, &expected)))
        .transpose()
}

fn address(field: &str, text: Option<String>) -> Result<Option<String>, String> {
    filled(text.as_deref())
        .map(|text| {
            if is_email(text) {
                Ok(text.to_lowercase())
            } else {
                Err(wrong(field, text, "expected an email address"))
            }
        })
        .transpose()
}

fn time(text: &str, zone: &TimeZone) -> Result<Time, String> {
    Time::parse(text.trim(), zone)
        .ok_or_else(|| wrong("created_at", text, "expected ISO 8601, such as 2026-05-31T14:00:00Z"))
}

fn wrong(field: &str, value: &str, expected: &str) -> String {
    format!("`{field}` is \"{}\"; {expected}", one_line(value, 60))
}
