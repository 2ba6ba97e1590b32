//! A reply that waits: for ten seconds, so that it can be taken back, or until a chosen time.
//!
//! Until then it is no message. If anyone writes meanwhile, or it would reach someone else, it is not sent, and goes back to its author's composer.

use jiff::SignedDuration;
use rusqlite::Row;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::Conversation;
use super::audience::Audience;
use super::reply::{self, Reply};
use super::snooze::wake_time;
use super::status::{self, Status};
use super::summary::Summary;
use crate::access::permissions::{Role, Scope};
use crate::access::{Actor, workspaces};
use crate::desk::drafts::decide::shift;
use crate::desk::drafts::{self, DraftStatus};
use crate::desk::notifications::{self, Kind};
use crate::desk::personal::unsent::Unsent;
use crate::desk::responses;
use crate::operation::{Class, Operation};
use crate::platform::Platform;
use crate::platform::clock::Time;
use crate::platform::error::{Code, Error, Result};
use crate::platform::events::{Event, EventKind};
use crate::platform::id::{ConversationId, MemberId, MessageId, ResponseId, ScheduledId};
use crate::platform::jobs::{Job, Lane};
use crate::platform::store::{AsJson, Tx};
use crate::platform::text::filled;

pub const UNDO_TIME: SignedDuration = SignedDuration::from_secs(10);
const MAX_PER_CONVERSATION: usize = 10;
const SELECT: &str = "SELECT s.id, s.conversation_id, s.member_id, m.name, s.send_at, s.created_at, s.last_message_id, s.addressees, s.has_resolved, s.reply
                      FROM scheduled_replies s JOIN members m ON m.id = s.member_id";

pub fn schedule_reply() -> Operation {
    Operation::new("schedule_reply", Class::Sensitive, schedule).for_people(Role::Agent).describe(
        "Sends a reply in ten seconds or at a chosen time, unless it is taken back or someone writes first.",
    )
}

pub fn take_back_reply() -> Operation {
    Operation::new("take_back_reply", Class::Write, take_back)
        .for_people(Role::Agent)
        .describe("Stops a scheduled reply, and returns it to its author's composer.")
}

pub struct Scheduled {
    pub id: ScheduledId,
    pub conversation: ConversationId,
    pub member: MemberId,
    pub author: String,
    pub send_at: Time,
    pub created_at: Time,
    last_message: MessageId,
    addressees: Vec<String>,
    has_resolved: bool,
    pub reply: Reply,
}

#[derive(Deserialize, JsonSchema)]
struct Schedule {
    conversation_id: ConversationId,
    #[serde(flatten)]
    reply: Reply,
    /// An ISO 8601 time, tomorrow_morning or next_week. Default: in ten seconds, or in a chat at once.
    #[schemars(length(max = 100))]
    send_at: Option<String>,
    /// Also resolves the conversation, at once.
    resolve: Option<bool>,
    last_seen_message_id: Option<MessageId>,
    /// Refuses it if it would now go to others than these.
    expected_to: Option<Vec<String>>,
    /// Refuses it if more replies than this are waiting in the conversation.
    replies_waiting: Option<usize>,
    /// The saved response that it was made from.
    response_id: Option<ResponseId>,
}

/// Also the job that sends it.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct OneScheduled {
    scheduled_id: ScheduledId,
}

#[derive(Serialize, JsonSchema)]
struct Outcome {
    /// Null if it has gone already.
    scheduled_id: Option<ScheduledId>,
}

#[derive(Serialize, JsonSchema)]
struct TakenBack {
    conversation_id: ConversationId,
}

fn schedule(tx: &Tx, actor: &Actor, input: Schedule) -> Result<Outcome> {
    let conversation = reply::find_unchanged(tx, actor, input.conversation_id, input.last_seen_message_id)?;
    let send_at = filled(input.send_at.as_deref())
        .map_or(Ok(tx.now + UNDO_TIME), |text| wake_time(tx, actor, "send_at", text))?;
    let (waiting, to) = (of(tx, conversation.id)?.len(), addressees(tx, actor, &conversation)?);
    let obstacle = match input.replies_waiting {
        _ if conversation.status == Status::Spam => Some("This conversation is marked as spam"),
        _ if waiting >= MAX_PER_CONVERSATION => Some("Too many replies are waiting here"),
        Some(seen) if waiting > seen => Some("Another reply is already on its way"),
        _ => input
            .expected_to
            .filter(|expected| *expected != to)
            .map(|_| "This reply would now go to someone else"),
    };
    if let Some(obstacle) = obstacle {
        let next_step = "Look at the conversation as it is now, then send again if the reply still fits.";
        return Err(Error::new(Code::Conflict, format!("{obstacle}, so nothing was sent."), next_step));
    }
    input
        .response_id
        .map_or(Ok(()), |id| responses::send::note_use_in(tx, actor, id, &input.reply.content))?;
    // A visitor in a chat is not kept waiting. Otherwise a rehearsal finds now what would be refused then.
    let goes_now = conversation.visitor_id.is_some() && filled(input.send_at.as_deref()).is_none();
    tx.attempt_keeping(|| reply::send(tx, actor, &conversation, &input.reply).map(|_| goes_now), |it| *it)?;
    let has_resolved =
        input.resolve == Some(true) && status::set(tx, actor, &conversation, Status::Resolved, None)?;
    if goes_now {
        return Ok(Outcome { scheduled_id: None });
    }
    shift(tx, input.reply.draft_id, DraftStatus::Pending, DraftStatus::Sending)?;
    let id = tx.insert(
        "INSERT INTO scheduled_replies (conversation_id, member_id, send_at, created_at, last_message_id, addressees, has_resolved, reply)
         VALUES (?1, ?2, ?3, ?4, (SELECT coalesce(max(id), 0) FROM messages WHERE conversation_id = ?1), ?5, ?6, ?7)",
        (conversation.id, actor.member()?.id, send_at, tx.now, AsJson(to), has_resolved, AsJson(&input.reply)),
    )?;
    let scheduled = OneScheduled { scheduled_id: ScheduledId(id) };
    Event::new(EventKind::ReplyScheduled)
        .on(conversation.id)
        .after(json!({"id": scheduled.scheduled_id}))
        .record(tx, actor)?;
    scheduled.schedule(tx, send_at).map(|()| Outcome { scheduled_id: Some(scheduled.scheduled_id) })
}

fn take_back(tx: &Tx, actor: &Actor, input: OneScheduled) -> Result<TakenBack> {
    let gone = || Error::not_found("Scheduled reply", "It has been sent or taken back already.");
    let scheduled = remove(tx, input.scheduled_id)?.ok_or_else(gone)?;
    let conversation = super::find(tx, actor, scheduled.conversation).map_err(|_| gone())?;
    return_to_author(tx, actor, &conversation, scheduled)
        .map(|()| TakenBack { conversation_id: conversation.id })
}

fn addressees(tx: &Tx, actor: &Actor, conversation: &Conversation) -> Result<Vec<String>> {
    Ok(Audience::of(tx, actor, conversation)?.recipients(tx, actor)?.to)
}

/// In the order in which they go.
pub fn of(tx: &Tx, conversation: ConversationId) -> Result<Vec<Scheduled>> {
    tx.all(&format!("{SELECT} WHERE s.conversation_id = ? ORDER BY s.send_at"), [conversation], from_row)
}

impl Scheduled {
    /// It waits only so that it can be taken back.
    pub fn is_about_to_go(&self) -> bool {
        self.send_at.since(self.created_at) <= UNDO_TIME
    }
}

impl Job for OneScheduled {
    const KIND: &str = "send_scheduled_reply";
    const LANE: Lane = Lane::Timers;

    async fn run(self, platform: &Platform) -> anyhow::Result<()> {
        platform
            .store
            .write(|tx| remove(tx, self.scheduled_id)?.map_or(Ok(()), |it| send_or_stop(tx, it)))
            .await?;
        platform.job_awaited.notify_waiters();
        Ok(())
    }
}

fn send_or_stop(tx: &Tx, scheduled: Scheduled) -> Result<()> {
    let is_overtaken: bool = tx.value(
        "SELECT EXISTS (SELECT 1 FROM messages WHERE conversation_id = ? AND id > ? AND automatic IS NULL
           AND (member_id IS NOT ? OR credential_id IS NOT NULL))",
        (scheduled.conversation, scheduled.last_message, scheduled.member),
    )?;
    // The author's rights are those of now.
    if let Some(author) = Actor::person(tx, scheduled.member)?
        .filter(|author| author.may(Scope::ConversationsWrite) && !is_overtaken)
    {
        let send = || {
            let conversation = super::find(tx, &author, scheduled.conversation)?;
            let still_fits = conversation.status != Status::Spam
                && addressees(tx, &author, &conversation)? == scheduled.addressees;
            still_fits.then(|| reply::send(tx, &author, &conversation, &scheduled.reply)).transpose()
        };
        match tx.attempt(send) {
            Ok(None) => {}
            Err(refusal) if refusal.code.status() < 500 => {}
            sent => return sent.map(drop),
        }
    }
    let workspace =
        tx.value("SELECT workspace_id FROM conversations WHERE id = ?", [scheduled.conversation])?;
    let desk = Actor::system(workspaces::get(tx, workspace)?);
    let conversation = super::find(tx, &desk, scheduled.conversation)?;
    return_to_author(tx, &desk, &conversation, Scheduled { has_resolved: true, ..scheduled })
}

fn return_to_author(tx: &Tx, actor: &Actor, conversation: &Conversation, scheduled: Scheduled) -> Result<()> {
    let kind = if actor.member_id() == Some(scheduled.member) {
        EventKind::ReplyTakenBack
    } else {
        EventKind::ReplyStopped
    };
    Event::new(kind)
        .on(conversation.id)
        .before(json!({"id": scheduled.id, "author": scheduled.author}))
        .record(tx, actor)?;
    notifications::add(tx, actor, Kind::Unsent, conversation, Some(scheduled.member))?;
    if scheduled.has_resolved && conversation.status != Status::Spam {
        status::set(tx, actor, conversation, Status::Open, None)?;
        Summary::recompute(tx, conversation.id)?;
    }
    // A draft that was approved as it was is simply pending again.
    let draft = scheduled.reply.draft_id.map(|id| drafts::find(tx, actor, id)).transpose()?;
    if draft.is_some_and(|draft| draft.content() == scheduled.reply.content)
        && scheduled.reply.upload_ids.is_none()
    {
        return Ok(());
    }
    Unsent::restore(tx, scheduled.member, conversation.id, scheduled.reply)
}

fn remove(tx: &Tx, id: ScheduledId) -> Result<Option<Scheduled>> {
    let found = tx.first(&format!("{SELECT} WHERE s.id = ?"), [id], from_row)?;
    shift(tx, found.as_ref().and_then(|it| it.reply.draft_id), DraftStatus::Sending, DraftStatus::Pending)?;
    tx.execute("DELETE FROM scheduled_replies WHERE id = ?", [id]).map(|_| found)
}

fn from_row(row: &Row) -> rusqlite::Result<Scheduled> {
    let (
        id,
        conversation,
        member,
        author,
        send_at,
        created_at,
        last_message,
        AsJson(addressees),
        has_resolved,
        AsJson(reply),
    ) = row.try_into()?;
    Ok(Scheduled {
        id,
        conversation,
        member,
        author,
        send_at,
        created_at,
        last_message,
        addressees,
        has_resolved,
        reply,
    })
}
