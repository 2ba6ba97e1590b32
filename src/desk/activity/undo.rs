//! The three ways to undo: all that a credential did since a time, one change, and a person's own last call.

use std::collections::BTreeSet;

use jiff::SignedDuration;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{Change, IS_OWN_CHANGE, Logged, SELECT, contacts};
use crate::access::permissions::Role;
use crate::access::{Actor, credentials};
use crate::desk::conversations::scheduled::{self, UNDO_TIME};
use crate::desk::conversations::{self, timeline};
use crate::operation::{Class, Operation, fit};
use crate::platform::clock::Time;
use crate::platform::error::{Code, Error, Result};
use crate::platform::events::{Event, EventKind};
use crate::platform::id::{ConversationId, CredentialId, ScheduledId};
use crate::platform::store::Tx;

/// Few enough to undo within a call's time.
const MAX_CHANGES: usize = 10_000;
const MAX_LISTED: usize = 100;
const FRAME_BYTES: usize = 400;
/// How far back in the log a person's own call is looked for.
const REACH: i64 = 2_000;

pub fn undo_changes() -> Operation {
    Operation::new("undo_changes", Class::Sensitive, all_of_credential).for_people(Role::Agent).describe(
        "Reverts all that one of your credentials, or if you are an owner anyone's, has changed since a time. What was changed again \
         afterwards stays. It also works for one that is revoked.",
    )
}

pub fn undo_change() -> Operation {
    Operation::new("undo_change", Class::Write, one)
        .for_people(Role::Agent)
        .describe("Reverts one change, unless it has been changed again since.")
}

pub fn undo_my_change() -> Operation {
    Operation::new("undo_my_change", Class::Write, own_call).for_people(Role::Agent).describe(
        "Reverts what one of your own recent calls did to conversations. What has changed again since stays.",
    )
}

#[derive(Deserialize, JsonSchema)]
struct Since {
    credential_id: CredentialId,
    /// An ISO 8601 time.
    #[schemars(length(min = 1, max = 100))]
    since: String,
    /// Shows what it would do, and does nothing.
    dry_run: Option<bool>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct OneChange {
    /// From the activity page or a preview of undo_changes.
    change_id: i64,
}

#[derive(Deserialize, JsonSchema)]
struct OwnCall {
    /// From list_audit_events.
    request_id: String,
}

#[derive(Default, Serialize, JsonSchema)]
struct Report {
    dry_run: bool,
    undone: usize,
    /// They were changed again afterwards.
    left_alone: usize,
    cannot_be_undone: usize,
    /// Up to 100, beginning with those that stay.
    changes: Vec<Item>,
}

#[derive(Serialize, JsonSchema)]
struct Item {
    #[serde(flatten)]
    change: Change,
    number: Option<i64>,
    /// Null if it is undone.
    stays_because: Option<String>,
    /// Of an edit that is undone, those that were edited again.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    fields_that_stay: Vec<String>,
}

/// What a person did in the last few seconds, and can take back.
pub struct Offer {
    pub text: String,
    pub request_id: String,
    pub scheduled: Option<ScheduledId>,
    pub until: Time,
}

fn all_of_credential(tx: &Tx, actor: &Actor, input: Since) -> Result<Report> {
    let credential = credentials::find_even_if_revoked(tx, actor, input.credential_id)?;
    let since = Time::parse(&input.since, &actor.zone())
        .ok_or_else(|| Error::invalid("since", "`since` must be an ISO 8601 date or time."))?;
    let sql = format!(
        "{SELECT} WHERE e.credential_id = ? AND e.created_at >= ? AND e.undo IS NULL AND {IS_OWN_CHANGE} ORDER BY e.created_at DESC, e.id DESC LIMIT ?"
    );
    let events = tx.all(&sql, (credential.id, since, MAX_CHANGES as i64 + 1), Logged::from_row)?;
    if let Some(beyond) = events.get(MAX_CHANGES) {
        let next_step = format!(
            "Undo those since {} first, and then the rest.",
            beyond.at + SignedDuration::from_secs(1)
        );
        return Err(Error::new(
            Code::TooLarge,
            format!("That is more than {MAX_CHANGES} changes."),
            next_step,
        ));
    }
    let dry_run = input.dry_run == Some(true);
    let report = tx.attempt_keeping(
        || Ok(Report { dry_run, ..reverse_all(tx, actor, &events)? }),
        |report| !report.dry_run,
    )?;
    if !dry_run {
        let done =
            json!({"id": credential.id, "label": credential.label, "since": since, "undone": report.undone});
        Event::new(EventKind::ChangesUndone).after(done).record(tx, actor)?;
    }
    Ok(report)
}

fn one(tx: &Tx, actor: &Actor, input: OneChange) -> Result<OneChange> {
    let event = tx.first(
        &format!("{SELECT} WHERE e.id = ? AND e.workspace_id = ?"),
        (input.change_id, actor.workspace.id),
        Logged::from_row,
    )?;
    // Whoever can work a conversation can set these back by hand anyway. The rest is for whoever answers for the credential.
    let is_within_reach = |event: &Logged| match (event.conversation, event.credential) {
        (Some(id), _) if event.kind.as_str().starts_with("conversation.") => {
            conversations::find(tx, actor, id).is_ok()
        }
        (_, Some(id)) => credentials::find_even_if_revoked(tx, actor, id).is_ok(),
        _ => false,
    };
    let event = event
        .filter(is_within_reach)
        .ok_or_else(|| Error::not_found("Change", "Use one from the activity page."))?;
    // A merge also gave the remaining conversation the other's tags and priority, which go back with it.
    if event.kind == EventKind::Merged {
        let sql = format!(
            "{SELECT} WHERE e.id > ?1 AND e.id < ?1 + ?2 AND e.request_id = ?3 AND {IS_OWN_CHANGE} ORDER BY e.id DESC"
        );
        reverse_all(tx, actor, &tx.all(&sql, (event.id, REACH, &event.request_id), Logged::from_row)?)?;
    }
    event.reverse(tx, actor).map(|()| input)
}

fn own_call(tx: &Tx, actor: &Actor, input: OwnCall) -> Result<Report> {
    let mut events = own_events(tx, actor, Time::MIN)?;
    events.retain(|event| event.request_id == input.request_id && event.obstacle().is_none());
    if events.is_empty() {
        return Err(Error::not_found("Change", "Only your own recent changes can be undone."));
    }
    reverse_all(tx, actor, &events)
}

/// They must come newest first.
fn reverse_all(tx: &Tx, actor: &Actor, events: &[Logged]) -> Result<Report> {
    let (mut report, mut undone) = (Report::default(), Vec::new());
    for call in events.chunk_by(|one, other| one.request_id == other.request_id) {
        for (event, item) in call.iter().zip(reverse_call(tx, actor, call)?) {
            let (count, list) = match &item.stays_because {
                None => (&mut report.undone, &mut undone),
                Some(_) if event.obstacle().is_some() => (&mut report.cannot_be_undone, &mut report.changes),
                Some(_) => (&mut report.left_alone, &mut report.changes),
            };
            *count += 1;
            list.extend((list.len() < MAX_LISTED).then_some(item));
        }
    }
    report.changes.append(&mut undone);
    report.changes.truncate(MAX_LISTED);
    fit::keep_first_rows(&mut report.changes, FRAME_BYTES).map(|_| report)
}

/// If a merge stays, so does what it passed on to the remaining conversation, which would otherwise be buried.
fn reverse_call(tx: &Tx, actor: &Actor, events: &[Logged]) -> Result<Vec<Item>> {
    let reverse_each = || {
        let items = events.iter().map(|event| reverse(tx, actor, event)).collect::<Result<Vec<_>>>()?;
        let merge = events.iter().position(|event| event.kind == EventKind::Merged);
        Ok((merge.is_some_and(|merge| items[merge].stays_because.is_some()), items))
    };
    let (merge_stays, mut items) = tx.attempt_keeping(reverse_each, |(merge_stays, _)| !merge_stays)?;
    for item in items.iter_mut().filter(|_| merge_stays) {
        item.stays_because.get_or_insert_with(|| "It came with a merge that stays.".to_owned());
    }
    Ok(items)
}

fn reverse(tx: &Tx, actor: &Actor, event: &Logged) -> Result<Item> {
    // Before it is undone, while a note still has its text.
    let (change, fields) = (event.shown(tx)?, contacts::fields_that_stay(tx, event)?);
    let (stays_because, fields_that_stay) = match event.reverse(tx, actor) {
        Err(refusal) if refusal.code.status() < 500 => (Some(refusal.message), Vec::new()),
        reversed => reversed.map(|()| (None, fields))?,
    };
    Ok(Item { number: change.number, change, stays_because, fields_that_stay })
}

pub fn offer(tx: &Tx, actor: &Actor) -> Result<Option<Offer>> {
    let mut events = own_events(tx, actor, tx.now - UNDO_TIME)?;
    let Some(request_id) = events.first().map(|newest| newest.request_id.clone()) else { return Ok(None) };
    events.retain(|event| event.request_id == request_id);
    let (newest, until) = (&events[0], events[0].at + UNDO_TIME);
    if let (EventKind::ReplyScheduled, Some(conversation)) = (newest.kind, newest.conversation) {
        let waiting =
            scheduled::of(tx, conversation)?.into_iter().find(|it| newest.after["id"] == it.id.to_string());
        let text =
            |it: &scheduled::Scheduled| if it.is_about_to_go() { "Sending" } else { "Scheduled" }.to_owned();
        return Ok(waiting.map(|it| Offer { text: text(&it), request_id, scheduled: Some(it.id), until }));
    }
    if events.iter().any(|event| event.obstacle().is_some() || event.undo.is_some()) {
        return Ok(None);
    }
    let conversations: BTreeSet<Option<ConversationId>> =
        events.iter().map(|event| event.conversation).collect();
    let main = events.iter().find(|event| event.kind == EventKind::Merged).unwrap_or(newest);
    let text = match (timeline::describe(main.kind, &main.before, &main.after), conversations.len()) {
        (change, 1) => change,
        (change, count) => format!("{count} conversations: {change}"),
    };
    Ok(Some(Offer { text, request_id, scheduled: None, until }))
}

/// Newest first.
fn own_events(tx: &Tx, actor: &Actor, since: Time) -> Result<Vec<Logged>> {
    let sql = format!(
        "{SELECT} WHERE e.id > coalesce((SELECT id FROM events WHERE created_at < ?2 OR +id <= (SELECT max(id) - ?3 FROM events) ORDER BY id DESC), 0)
           AND member_id = ?1 AND credential_id IS NULL AND conversation_id IS NOT NULL AND request_id IS NOT NULL AND {IS_OWN_CHANGE}
         ORDER BY e.id DESC"
    );
    tx.all(&sql, (actor.member_id(), since, REACH), Logged::from_row)
}
