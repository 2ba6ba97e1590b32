//! Automatic answers from the knowledge that is meant for customers, until a person is wanted or has spoken.

pub mod answering;
mod decision;
pub mod handover;
pub mod memory;
mod offer;
pub mod rehearsal;
pub mod small_talk;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use self::answering::Answer;
use self::handover::Reason;
use self::small_talk::SmallTalk;
use super::conversations::status::{self, Status};
use super::conversations::{self, Conversation};
use super::{channels, knowledge, messages};
use crate::access::Actor;
use crate::operation::{Class, Operation};
use crate::platform::error::Result;
use crate::platform::events::{Event, EventKind};
use crate::platform::id::{ChannelId, ConversationId, MessageId};
use crate::platform::jobs::Job;
use crate::platform::store::Tx;
use crate::platform::words::words;

words! {
    pub enum Mode {
        Off = "off",
        /// For a person to approve.
        Drafts = "drafts",
        Answers = "answers",
    }
}

words! {
    /// What came of a conversation's automatic answers.
    pub enum Outcome {
        /// The customer said that it helped.
        Confirmed = "confirmed",
        /// They have said nothing since, which proves nothing either way.
        Silence = "silence",
        HandedOver = "handed_over",
    }
}

pub fn set_first_answers() -> Operation {
    let set = |tx: &Tx, actor: &Actor, input: Setting| {
        let channel = channels::find(tx, actor, input.channel_id)?;
        tx.execute("UPDATE channels SET first_answers = ? WHERE id = ?", (input.mode, channel.id))?;
        let state = |mode| json!({"id": channel.id, "first_answers": mode});
        Event::new(EventKind::ChannelUpdated)
            .before(state(channel.first_answers))
            .after(state(input.mode))
            .record(tx, actor)?;
        Ok(input)
    };
    Operation::new("set_first_answers", Class::Sensitive, set)
        .idempotent()
        .describe("Has a channel's automatic first answers sent, drafted for approval, or turned off.")
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Setting {
    channel_id: ChannelId,
    mode: Mode,
}

/// Call it after a customer's message. Returns whether an automatic answer is now on its way to them.
pub fn hear(tx: &Tx, desk: &Actor, id: ConversationId, may_answer: bool) -> Result<bool> {
    let conversation = conversations::find(tx, desk, id)?;
    let mode = mode(tx, desk, &conversation)?;
    if may_answer && mode != Mode::Off {
        return Answer(id).schedule(tx, tx.now).map(|()| mode == Mode::Answers);
    }
    if conversation.first_answer == Some(Outcome::Silence) {
        match SmallTalk::of(&messages::latest_customer_words(tx, id)?) {
            _ if has_person_spoken(tx, id)? => set_outcome(tx, id, Outcome::HandedOver)?,
            Some(SmallTalk::Thanks) => set_outcome(tx, id, Outcome::Confirmed)?,
            _ => handover::escalate(tx, desk, &conversation, Reason::Requested)?,
        }
    }
    Ok(false)
}

/// Whether it answers the customer by itself.
pub fn is_listening(tx: &Tx, desk: &Actor, conversation: &Conversation) -> Result<bool> {
    Ok(mode(tx, desk, conversation)? == Mode::Answers)
}

/// With no knowledge for customers it stays out of the way, so a new desk's chat goes straight to people.
fn mode(tx: &Tx, desk: &Actor, conversation: &Conversation) -> Result<Mode> {
    let mode = channels::find(tx, desk, conversation.channel_id)?.first_answers;
    let is_wanted = mode != Mode::Off
        && conversation.status != Status::Spam
        && conversation.first_answer != Some(Outcome::HandedOver)
        && !has_person_spoken(tx, conversation.id)?
        && knowledge::list::has_any_for_customers(tx, desk)?;
    Ok(if is_wanted { mode } else { Mode::Off })
}

/// The customer's newest message, if nothing has been said to them since.
pub fn unanswered(tx: &Tx, id: ConversationId) -> Result<Option<MessageId>> {
    let sql = "SELECT iif(kind = 'incoming', id, NULL) FROM messages WHERE conversation_id = ?
               AND ((kind = 'incoming' AND automatic IS NULL) OR automatic = 'first_answer') ORDER BY created_at DESC, id DESC";
    Ok(tx.first(sql, [id], |row| row.get(0))?.flatten())
}

/// The customer's own word that it helped is the one thing that lets an automatic answer resolve a conversation.
pub fn confirm(tx: &Tx, desk: &Actor, conversation: &Conversation) -> Result<()> {
    if !is_confirmable(conversation) {
        return Ok(());
    }
    set_outcome(tx, conversation.id, Outcome::Confirmed)?;
    Event::new(EventKind::AnswerConfirmed).on(conversation.id).record(tx, desk)?;
    if conversation.status < Status::Resolved
        && !has_person_spoken(tx, conversation.id)?
        && unanswered(tx, conversation.id)?.is_none()
    {
        status::set(tx, desk, conversation, Status::Resolved, None)?;
    }
    Ok(())
}

/// Thanks in words confirm an answer, but resolve nothing.
pub fn is_confirmable(conversation: &Conversation) -> bool {
    let is_open = conversation.status < Status::Resolved;
    conversation
        .first_answer
        .is_some_and(|outcome| outcome == Outcome::Silence || (outcome == Outcome::Confirmed && is_open))
}

fn set_outcome(tx: &Tx, id: ConversationId, outcome: Outcome) -> Result<()> {
    tx.execute("UPDATE conversations SET first_answer = ? WHERE id = ?", (outcome, id))?;
    if outcome == Outcome::Confirmed { memory::note_that_it_helped(tx, id) } else { Ok(()) }
}

/// Splitting a conversation off counts too.
fn has_person_spoken(tx: &Tx, id: ConversationId) -> Result<bool> {
    let sql = "SELECT EXISTS (SELECT 1 FROM messages WHERE conversation_id = ?1 AND kind = 'reply' AND automatic IS NULL)
               OR EXISTS (SELECT 1 FROM scheduled_replies WHERE conversation_id = ?1)
               OR EXISTS (SELECT 1 FROM events WHERE conversation_id = ?1 AND kind GLOB 'conversation.*' AND kind = 'conversation.created' AND member_id IS NOT NULL)";
    tx.value(sql, [id])
}
