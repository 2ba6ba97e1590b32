//! Storing conversations from a file. It streams, sets off no webhook, and adds nothing twice.

use std::collections::{BTreeSet, HashMap};
use std::io::{BufRead, Read};

use anyhow::ensure;
use tokio::task::block_in_place;

use super::jsonl::{self, Record};
use crate::access::{Actor, members};
use crate::desk::contacts::identities::{self, IdentityKind};
use crate::desk::contacts::profile::{Details, Profile};
use crate::desk::conversations::start::{self, NewConversation};
use crate::desk::conversations::status::Status;
use crate::desk::conversations::summary::{Said, Summary};
use crate::desk::conversations::tag::MAX_TAGS;
use crate::desk::messages::{self, MessageKind, Origin};
use crate::desk::targets::overdue;
use crate::desk::{channels, tags};
use crate::platform::Platform;
use crate::platform::clock::days;
use crate::platform::error::{Error, Result};
use crate::platform::events::{Event, EventKind};
use crate::platform::id::{ContactId, MemberId};
use crate::platform::store::Tx;
use crate::platform::text::without_bom;

const MAX_LINE_BYTES: u64 = 64 * 1024 * 1024;
/// Small enough that a running server gets the write lock between batches.
const BATCH_RECORDS: usize = 500;
const BATCH_BYTES: usize = 4 * 1024 * 1024;
/// A file with no object in its first lines is of another kind, and one message says more than a million.
const MAX_FAILURES_WITHOUT_AN_OBJECT: u64 = 20;
const MAX_IGNORED_FIELDS: usize = 30;

#[derive(Default)]
pub struct Report {
    pub conversations: u64,
    pub messages: u64,
    pub already_there: u64,
    pub failed: u64,
    pub ignored_fields: BTreeSet<String>,
}

/// A line that cannot be imported is passed to `on_failure` with its number, and the rest go on.
pub async fn from_jsonl(
    platform: &Platform,
    actor: &Actor,
    mut file: impl BufRead,
    on_failure: impl Fn(u64, &str),
) -> anyhow::Result<Report> {
    let (mut report, mut number, mut is_at_end) = (Report::default(), 0, false);
    let (zone, mut has_an_object) = (actor.workspace.zone(), false);
    while !is_at_end {
        let (mut batch, mut bytes, mut line) = (Vec::new(), 0, Vec::new());
        while batch.len() < BATCH_RECORDS && bytes < BATCH_BYTES && !is_at_end {
            line.clear();
            bytes += block_in_place(|| file.by_ref().take(MAX_LINE_BYTES).read_until(b'\n', &mut line))?;
            (number, is_at_end) = (number + 1, line.is_empty());
            ensure!(
                (line.len() as u64) < MAX_LINE_BYTES,
                "line {number} is longer than {} MB",
                MAX_LINE_BYTES >> 20
            );
            let text = without_bom(&line).trim_ascii();
            has_an_object |= matches!(text, [b'{', .., b'}']);
            if !text.is_empty() {
                batch.push((number, jsonl::parse(text, &zone, &mut report.ignored_fields)));
            }
        }
        report.ignored_fields =
            std::mem::take(&mut report.ignored_fields).into_iter().take(MAX_IGNORED_FIELDS).collect();
        let outcomes = platform.store.write(|tx| store_batch(tx, actor, &batch)).await?;
        for ((number, _), outcome) in batch.iter().zip(outcomes) {
            match outcome {
                Ok(Some(messages)) => {
                    (report.conversations, report.messages) =
                        (report.conversations + 1, report.messages + messages)
                }
                Ok(None) => report.already_there += 1,
                Err(reason) => {
                    report.failed += 1;
                    on_failure(*number, &reason);
                }
            }
            ensure!(
                has_an_object || report.failed < MAX_FAILURES_WITHOUT_AN_OBJECT,
                "this is not JSON Lines in UTF-8, with one conversation on each line"
            );
        }
    }
    Ok(report)
}

type Batch = [(u64, Result<Record, String>)];

/// For each record: how many messages it added, none if it was there already, or why it was refused.
fn store_batch(tx: &Tx, actor: &Actor, batch: &Batch) -> Result<Vec<Result<Option<u64>, String>>> {
    let mut team = HashMap::new();
    let mut outcomes = Vec::new();
    for (_, record) in batch {
        outcomes.push(match record {
            Err(reason) => Err(reason.clone()),
            Ok(record) => match tx.attempt(|| store(tx, actor, record, &mut team)) {
                Err(error) if error.code.status() >= 500 => return Err(error),
                // The members that it added are gone with it.
                stored => stored.map_err(|error| error.to_string()).inspect_err(|_| team.clear()),
            },
        });
    }
    Ok(outcomes)
}

fn store(
    tx: &Tx,
    actor: &Actor,
    record: &Record,
    team: &mut HashMap<String, MemberId>,
) -> Result<Option<u64>> {
    if tx
        .execute("INSERT OR IGNORE INTO imported_records VALUES (?, ?)", (actor.workspace.id, record.hash))?
        == 0
    {
        return Ok(None);
    }
    let mut member = |email: &Option<String>| -> Result<_> {
        let Some(email) = email else { return Ok(None) };
        if !team.contains_key(email) {
            team.insert(email.clone(), members::find_or_add_uninvited(tx, actor, email)?);
        }
        Ok(team.get(email).copied())
    };
    let new = NewConversation {
        channel: channels::default(tx, actor, record.channel)?,
        contact: contact(tx, actor, record)?,
        subject: record.subject.as_deref(),
        status: record.status,
        priority: record.priority,
        assignee: member(&record.assignee)?,
        visitor: None,
        unconfirmed_email: None,
        created_at: record.created_at,
        last_activity_at: record
            .messages
            .last()
            .map_or(record.created_at, |last| last.at.max(record.created_at)),
    };
    // Every later message would sort before it. A day allows for a wrong time zone.
    if new.last_activity_at > tx.now + days(1) {
        return Err(Error::invalid(
            "created_at",
            format!("`created_at` is in the future: {}.", new.last_activity_at),
        ));
    }
    let (id, mut summary) = (start::insert(tx, actor, &new)?, Summary::default());
    for message in &record.messages {
        let said = Said { kind: message.kind, automatic: None, at: message.at, content: &message.body };
        let origin = match message.kind {
            MessageKind::Incoming => Origin {
                from_email: record.contact_email.as_deref(),
                from_name: record.contact_name.as_deref(),
                ..Origin::default()
            },
            _ => Origin { member: member(&message.author)?, ..Origin::default() },
        };
        messages::insert(tx, actor, id, &said, &origin)?;
        summary.add(&said);
    }
    summary.save(tx, id)?;
    if record.status == Status::Open {
        overdue::refresh_quietly(tx, id)?;
    }
    if record.tags.len() > MAX_TAGS {
        return Err(Error::invalid("tags", format!("A conversation can have at most {MAX_TAGS} tags.")));
    }
    for name in record.tags.iter().filter(|name| !name.trim().is_empty()) {
        tx.execute(
            "INSERT OR IGNORE INTO conversation_tags VALUES (?, ?)",
            (id, tags::find_or_create(tx, actor, name)?.id),
        )?;
    }
    Event::new(EventKind::Imported).on(id).record(tx, actor)?;
    Ok(Some(record.messages.len() as u64))
}

fn contact(tx: &Tx, actor: &Actor, record: &Record) -> Result<Option<ContactId>> {
    let (name, email) = (record.contact_name.clone(), record.contact_email.clone());
    if let Some(known) = email
        .as_ref()
        .map(|email| identities::holder(tx, actor, IdentityKind::Email, email))
        .transpose()?
        .flatten()
    {
        // A file need not be in order, and a contact dates from their first conversation.
        let sql = "UPDATE contacts SET created_at = ?1, day = ?2 WHERE id = ?3 AND created_at > ?1";
        tx.execute(sql, (record.created_at, record.created_at.day(&actor.workspace.zone()), known))?;
        return Ok(Some(known));
    }
    if name.is_none() && email.is_none() {
        return Ok(None);
    }
    let mut profile = Profile::new(record.created_at, Details { name, email, ..Details::default() });
    profile.store(tx, actor).map(|()| Some(profile.id))
}
