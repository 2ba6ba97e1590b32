//! Figures for a period. They are read from daily tallies, so they cost the same however busy the desk is.

pub mod breakdowns;
pub mod outcomes;
pub mod period;
pub mod report;
pub mod retally;
pub mod review;
pub mod tallies;
pub mod trends;

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;

use self::outcomes::{Csat, FirstAnswers, Record};
use self::period::{Period, PeriodInput};
use self::tallies::{ContactCounts, ConversationCounts, MessageCounts, Tallies};
use crate::access::Actor;
use crate::access::permissions::{Scope, Tier};
use crate::desk::knowledge::list;
use crate::desk::targets::Target;
use crate::operation::{Class, Input, Operation, Output};
use crate::platform::error::Result;
use crate::platform::store::Tx;

fn declare<I: Input, O: Output>(
    name: &'static str,
    path: &'static str,
    run: fn(&Tx, &Actor, I) -> Result<O>,
) -> Operation {
    Operation::new(name, Class::Read, run).tool(Scope::MetricsRead, Tier::Read).get(path)
}

pub fn get_metrics() -> Operation {
    declare("get_metrics", "/metrics", get).describe(
        "Gives a period's headline figures: its conversations by present status, contacts, messages, ratings, automatic \
         answers, response targets and the average first response. Null means no data.",
    )
}

#[derive(Serialize, JsonSchema)]
struct Metrics {
    #[serde(flatten)]
    period: Period,
    conversations: ConversationCounts,
    contacts: ContactCounts,
    #[serde(flatten)]
    service: Service,
}

#[derive(Serialize, JsonSchema)]
struct Service {
    messages: MessageCounts,
    /// Sources, as of now.
    knowledge: list::Counts,
    /// The ratings given in the period.
    csat: Option<Csat>,
    first_answers: FirstAnswers,
    /// Of the conversations begun in the period. Empty if no response targets are set.
    targets: BTreeMap<Target, Record>,
    /// From 0 to 100, by speed, reopenings and rating.
    quality_score: Option<f64>,
    /// The mean wait from a customer's first message to the team's first reply.
    first_response_seconds: Option<f64>,
}

fn get(tx: &Tx, actor: &Actor, input: PeriodInput) -> Result<Metrics> {
    let period = input.resolve(tx, actor)?;
    let tallies = Tallies { tx, actor, period: &period };
    let conversations = tallies.conversations()?;
    Ok(Metrics {
        contacts: tallies.contacts()?,
        service: service(&tallies, &conversations)?,
        conversations,
        period,
    })
}

fn service(tallies: &Tallies, conversations: &ConversationCounts) -> Result<Service> {
    let first_response_seconds = conversations.first_response_seconds();
    Ok(Service {
        messages: tallies.messages()?,
        knowledge: list::counts(tallies.tx, tallies.actor)?,
        csat: tallies.ratings()?.csat(),
        first_answers: tallies.first_answers()?,
        targets: tallies.targets()?,
        quality_score: tallies.quality()?,
        first_response_seconds,
    })
}
