//! A period's figures for each member and each channel.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::outcomes::{Csat, Ratings};
use super::period::{Period, PeriodInput};
use super::tallies::{ConversationCounts, MessageCounts, Tallies};
use crate::access::permissions::Role;
use crate::access::{Actor, members};
use crate::desk::channels::{self, Channel, ChannelKind};
use crate::operation::{Operation, fit};
use crate::platform::error::Result;
use crate::platform::id::{ChannelId, MemberId};
use crate::platform::store::Tx;

const FRAME_BYTES: usize = 400;

pub fn get_agent_performance() -> Operation {
    super::declare("get_agent_performance", "/metrics/members", by_member).describe(
        "Gives, for each team member, how many of the conversations begun in a period are assigned to them, how many \
         of those are resolved, their average first response and their ratings.",
    )
}

pub fn get_channel_analytics() -> Operation {
    super::declare("get_channel_analytics", "/metrics/channels", by_channel).describe(
        "Gives a period's conversations, messages and average first response for each channel, and in total.",
    )
}

#[derive(Deserialize, JsonSchema)]
struct ByMember {
    #[serde(flatten)]
    period: PeriodInput,
    /// Only this member: an id, email or full name.
    agent_id: Option<String>,
}

#[derive(Serialize, JsonSchema)]
struct Members {
    #[serde(flatten)]
    period: Period,
    agents: Vec<MemberFigures>,
    #[serde(skip_serializing_if = "Option::is_none")]
    truncated: Option<&'static str>,
}

#[derive(Serialize, JsonSchema)]
struct MemberFigures {
    member_id: MemberId,
    name: String,
    email: String,
    role: Role,
    stats: MemberStats,
}

#[derive(Serialize, JsonSchema)]
struct MemberStats {
    conversations_assigned: i64,
    conversations_resolved: i64,
    /// From 0 to 1.
    resolution_rate: Option<f64>,
    first_response_seconds: Option<f64>,
    csat: Option<Csat>,
}

fn by_member(tx: &Tx, actor: &Actor, input: ByMember) -> Result<Members> {
    let period = input.period.resolve(tx, actor)?;
    let tallies = Tallies { tx, actor, period: &period };
    let (assigned, ratings) =
        (tallies.conversations_by::<MemberId>("assignee_id")?, tallies.ratings_by_member()?);
    let team = match input.agent_id {
        Some(reference) => vec![members::find(tx, actor, &reference)?],
        None => members::list(tx, actor.workspace.id)?,
    };
    let size = team.len();
    let figures = team.into_iter().map(|member| {
        let counts = assigned.get(&member.id).copied().unwrap_or_default();
        let stats = MemberStats {
            conversations_assigned: counts.total,
            conversations_resolved: counts.resolved,
            resolution_rate: counts.resolution_rate(),
            first_response_seconds: counts.first_response_seconds(),
            csat: ratings.get(&member.id).and_then(Ratings::csat),
        };
        MemberFigures {
            member_id: member.id,
            name: member.name,
            email: member.email,
            role: member.role,
            stats,
        }
    });
    let mut agents: Vec<_> = figures.collect();
    fit::keep_first_rows(&mut agents, FRAME_BYTES)?;
    let truncated =
        (agents.len() < size).then_some("Not every member fits. Ask for the others with agent_id.");
    Ok(Members { period, agents, truncated })
}

#[derive(Serialize, JsonSchema)]
struct Channels {
    #[serde(flatten)]
    period: Period,
    totals: Volume,
    channels: Vec<ChannelFigures>,
}

#[derive(Serialize, JsonSchema)]
struct ChannelFigures {
    channel_id: ChannelId,
    channel: ChannelKind,
    stats: Volume,
}

#[derive(Serialize, JsonSchema)]
struct Volume {
    conversations: i64,
    resolved: i64,
    messages: i64,
    first_response_seconds: Option<f64>,
}

impl Volume {
    fn of(conversations: ConversationCounts, messages: MessageCounts) -> Self {
        let first_response_seconds = conversations.first_response_seconds();
        Self {
            conversations: conversations.total,
            resolved: conversations.resolved,
            messages: messages.total,
            first_response_seconds,
        }
    }
}

fn by_channel(tx: &Tx, actor: &Actor, input: PeriodInput) -> Result<Channels> {
    let period = input.resolve(tx, actor)?;
    let tallies = Tallies { tx, actor, period: &period };
    let (mut begun, mut messages) = (
        tallies.conversations_by::<ChannelId>("channel_id")?,
        tallies.messages_by::<ChannelId>("channel_id")?,
    );
    let channels =
        channels::all(tx, actor)?.into_iter().map(|Channel { id: channel_id, kind: channel, .. }| {
            let stats = Volume::of(
                begun.remove(&channel_id).unwrap_or_default(),
                messages.remove(&channel_id).unwrap_or_default(),
            );
            ChannelFigures { channel_id, channel, stats }
        });
    Ok(Channels {
        channels: channels.collect(),
        totals: Volume::of(tallies.conversations()?, tallies.messages()?),
        period,
    })
}
