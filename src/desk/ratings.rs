//! How customers rate a conversation: in the widget once it is resolved, or from the links under a mailed reply.

use serde::Deserialize;
use serde_json::json;

use super::contact_form::Switch;
use super::conversations::status::Status;
use super::conversations::{Conversation, quality};
use crate::access::Actor;
use crate::operation::{Class, Operation};
use crate::platform::allowance::Allowance;
use crate::platform::clock::days;
use crate::platform::error::{Code, Error, Result};
use crate::platform::events::{Event, EventKind};
use crate::platform::store::Tx;
use crate::platform::text::filled;

/// From a score of 1.
pub const SCORES: [&str; 5] = ["Bad", "Poor", "Okay", "Good", "Great"];
pub const MAX_COMMENT_CHARS: usize = 2_000;
const CHANGES: Allowance = Allowance { name: "ratings", most: 10, period: days(1) };

pub fn set_ratings() -> Operation {
    let set = |tx: &Tx, actor: &Actor, input: Switch| {
        tx.execute(
            "UPDATE workspaces SET asks_for_ratings = ? WHERE id = ?",
            (input.enabled, actor.workspace.id),
        )?;
        Event::new(EventKind::WorkspaceUpdated)
            .after(json!({"asks_for_ratings": input.enabled}))
            .record(tx, actor)?;
        Ok(input)
    };
    Operation::new("set_ratings", Class::Sensitive, set)
        .idempotent()
        .describe("Asks customers for a rating, in the widget after resolving and under each mailed reply, or stops asking.")
}

#[derive(Clone, Deserialize)]
pub struct Rating {
    pub score: u8,
    pub comment: Option<String>,
}

pub fn are_on(tx: &Tx, actor: &Actor) -> Result<bool> {
    tx.value("SELECT asks_for_ratings FROM workspaces WHERE id = ?", [actor.workspace.id])
}

pub fn is_asked_in_chat(tx: &Tx, desk: &Actor, conversation: &Conversation) -> Result<bool> {
    let sql = "SELECT EXISTS (SELECT 1 FROM messages WHERE conversation_id = ? AND kind = 'reply')";
    Ok(conversation.status == Status::Resolved && are_on(tx, desk)? && tx.value(sql, [conversation.id])?)
}

/// A conversation has one rating, so a later one takes the place of the earlier.
pub fn record(tx: &Tx, desk: &Actor, conversation: &Conversation, rating: Rating) -> Result<()> {
    let comment = filled(rating.comment.as_deref()).map(|text| text.replace("\r\n", "\n"));
    if !(1..=SCORES.len()).contains(&rating.score.into()) {
        return Err(Error::invalid("score", "The rating is missing.").with_next_step("Please choose one."));
    }
    if comment.as_ref().is_some_and(|text| text.chars().count() > MAX_COMMENT_CHARS) {
        return Err(Error::new(
            Code::TooLarge,
            format!("A comment can have {MAX_COMMENT_CHARS} characters."),
            "Please shorten it.",
        ));
    }
    if !CHANGES.take(tx, conversation.id, 1)? {
        return Err(super::strangers::too_many());
    }
    tx.execute(
        "UPDATE conversations SET rating = ?1, rating_comment = coalesce(?2, iif(rating = ?1, rating_comment, NULL)), rated_at = ?3, rated_day = ?4 WHERE id = ?5",
        (rating.score, comment, tx.now, tx.now.day(&desk.workspace.zone()), conversation.id),
    )?;
    quality::update(tx, conversation.id)?;
    if conversation.rating == Some(rating.score) {
        return Event::new(EventKind::RatingExplained).on(conversation.id).record(tx, desk);
    }
    Event::new(EventKind::Rated)
        .on(conversation.id)
        .before(json!({"score": conversation.rating}))
        .after(json!({"score": rating.score}))
        .record(tx, desk)
}
