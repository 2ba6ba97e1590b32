//! Status, assignee and tags in bulk.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{FEW, MANY, Report, Targets, declare};
use crate::access::Actor;
use crate::desk::conversations::assign::{self, Assignee};
use crate::desk::conversations::snooze::wake_time;
use crate::desk::conversations::status::{self, Status};
use crate::desk::conversations::tag::{self, MAX_TAGS, Retagging};
use crate::desk::tags;
use crate::operation::Operation;
use crate::platform::clock::Time;
use crate::platform::error::{Error, Result};
use crate::platform::store::Tx;
use crate::platform::words::words;

pub fn bulk_close_conversations() -> Operation {
    declare("bulk_close_conversations", "/conversations/bulk/close", |tx, actor, targets| {
        move_to(tx, actor, targets, Status::Resolved)
    })
    .idempotent()
    .describe("Resolves up to 100 conversations, with a result for each. Nothing is sent to the customers.")
}

pub fn bulk_reopen_conversations() -> Operation {
    declare("bulk_reopen_conversations", "/conversations/bulk/reopen", |tx, actor, targets| {
        move_to(tx, actor, targets, Status::Open)
    })
    .idempotent()
    .describe(
        "Makes up to 100 conversations open again, with a result for each. Nothing is sent to the customers.",
    )
}

pub fn bulk_assign_conversations() -> Operation {
    declare("bulk_assign_conversations", "/conversations/bulk/assign", assign_all).idempotent().describe(
        "Hands up to 100 conversations to one team member, or unassigns them, with a result for each.",
    )
}

pub fn bulk_snooze_conversations() -> Operation {
    declare("bulk_snooze_conversations", "/conversations/bulk/snooze", snooze_all)
        .idempotent()
        .describe("Snoozes up to 25 conversations until one time. Each wakes earlier if its customer writes.")
}

pub fn bulk_tag_conversations() -> Operation {
    declare("bulk_tag_conversations", "/conversations/bulk/tags", retag_all)
        .idempotent()
        .describe("Adds and removes tags on up to 100 conversations, with a result for each.")
}

pub fn bulk_tag_with_sentiment() -> Operation {
    declare("bulk_tag_with_sentiment", "/conversations/bulk/sentiment", tag_all_with_sentiment)
        .idempotent()
        .describe(
            "Tags up to 25 conversations with how the customer feels. It replaces any earlier sentiment.",
        )
}

fn move_to(tx: &Tx, actor: &Actor, targets: Targets<MANY>, status: Status) -> Result<Report> {
    targets.each(tx, actor, |conversation| status::set(tx, actor, conversation, status, None))
}

#[derive(Deserialize, JsonSchema)]
struct AssignAll {
    #[serde(flatten)]
    targets: Targets<MANY>,
    assignee_id: Assignee,
}

fn assign_all(tx: &Tx, actor: &Actor, input: AssignAll) -> Result<Report> {
    let assignee = input.assignee_id.resolve(tx, actor)?;
    assign::require_assignable(assignee.as_ref())?;
    input.targets.each(tx, actor, |conversation| assign::set(tx, actor, conversation, assignee.as_ref()))
}

#[derive(Deserialize, JsonSchema)]
struct SnoozeAll {
    #[serde(flatten)]
    targets: Targets<FEW>,
    /// An ISO 8601 time, tomorrow_morning or next_week.
    #[schemars(length(max = 100))]
    until: String,
}

#[derive(Serialize, JsonSchema)]
struct Snoozed {
    snoozed_until: Time,
    #[serde(flatten)]
    report: Report,
}

fn snooze_all(tx: &Tx, actor: &Actor, input: SnoozeAll) -> Result<Snoozed> {
    let until = wake_time(tx, actor, "until", &input.until)?;
    let report = input
        .targets
        .each(tx, actor, |conversation| status::set(tx, actor, conversation, Status::Snoozed, Some(until)))?;
    Ok(Snoozed { snoozed_until: until, report })
}

#[derive(Deserialize, JsonSchema)]
struct RetagAll {
    #[serde(flatten)]
    targets: Targets<MANY>,
    /// Tag names or ids. A name that no tag has is created.
    #[schemars(length(max = MAX_TAGS))]
    add_tags: Option<Vec<String>>,
    #[schemars(length(max = MAX_TAGS))]
    remove_tags: Option<Vec<String>>,
}

fn retag_all(tx: &Tx, actor: &Actor, input: RetagAll) -> Result<Report> {
    if input.add_tags.iter().chain(&input.remove_tags).all(Vec::is_empty) {
        return Err(Error::invalid("add_tags", "Give at least one tag in `add_tags` or `remove_tags`."));
    }
    let retag = || {
        let retagging = Retagging::new(tx, actor, input.add_tags, input.remove_tags)?;
        input.targets.each(tx, actor, |conversation| retagging.apply(tx, actor, conversation))
    };
    // No tag is created for nothing.
    tx.attempt_keeping(retag, |report| report.processed > 0)
}

words! {
    pub enum Sentiment {
        Positive = "positive",
        Neutral = "neutral",
        Negative = "negative",
        Frustrated = "frustrated",
        Happy = "happy",
    }
}

#[derive(Deserialize, JsonSchema)]
struct SentimentAll {
    #[serde(flatten)]
    targets: Targets<FEW>,
    sentiment: Sentiment,
}

#[derive(Serialize, JsonSchema)]
struct WithSentiment {
    sentiment: Sentiment,
    #[serde(flatten)]
    report: Report,
}

fn tag_all_with_sentiment(tx: &Tx, actor: &Actor, input: SentimentAll) -> Result<WithSentiment> {
    let SentimentAll { targets, sentiment } = input;
    let report = targets.each(tx, actor, |conversation| {
        let choices = Sentiment::ALL.iter().map(|choice| choice.as_str());
        tag::add(
            tx,
            actor,
            conversation,
            &tags::in_group(tx, actor, "sentiment", choices, sentiment.as_str())?,
        )
    })?;
    Ok(WithSentiment { sentiment, report })
}
