//! The workspace's members, as results show them.

pub mod change;
pub mod invite;
pub mod profile;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::paging::{PageNumber, Paging};
use crate::access::Actor;
use crate::access::members::{self, Availability, Member};
use crate::access::permissions::{Role, Scope, Tier};
use crate::operation::{Class, Operation};
use crate::platform::clock::Time;
use crate::platform::error::{Error, Result};
use crate::platform::id::{ChannelId, MemberId};
use crate::platform::store::Tx;
use crate::platform::words::words;

pub fn list_team_members() -> Operation {
    Operation::new("list_team_members", Class::Read, list).tool(Scope::SettingsRead, Tier::Read).get("/members").describe(
        "Lists the team, 50 to a page, with the member_id that other tools take. Use it to choose an assignee: \
         owners and agents can be assigned, viewers cannot.",
    )
}

words! {
    pub enum RoleFilter {
        Owner = "owner",
        Agent = "agent",
        Viewer = "viewer",
        All = "all",
    }
}

#[derive(Deserialize, JsonSchema)]
struct ListTeamMembers {
    role: Option<RoleFilter>,
    page: Option<PageNumber>,
}

#[derive(Serialize, JsonSchema)]
pub struct TeamMember {
    member_id: MemberId,
    name: String,
    email: String,
    role: Role,
    /// `away` by their own choice, else `online` while they have used the web inbox in the last five minutes.
    availability: Availability,
    /// Null: the inbox draws initials.
    avatar_url: Option<String>,
    joined_at: Time,
    /// False for someone who has not joined, and so cannot sign in.
    invited: bool,
    /// The only channels whose conversations they see, and can be assigned.
    #[serde(skip_serializing_if = "Option::is_none")]
    channel_ids: Option<Vec<ChannelId>>,
}

#[derive(Serialize, JsonSchema)]
struct Team {
    members: Vec<TeamMember>,
    total: usize,
    #[serde(flatten)]
    paging: Paging,
}

fn list(tx: &Tx, actor: &Actor, input: ListTeamMembers) -> Result<Team> {
    let role = input.role.and_then(|filter| filter.as_str().parse::<Role>().ok());
    let mut team = members::list(tx, actor.workspace.id)?;
    team.retain(|member| role.is_none_or(|role| member.role == role));
    let total = team.len();
    let (members, paging) = input.page.unwrap_or_default().read(|limit, offset| {
        let page = team.into_iter().skip(offset as usize).take(limit as usize);
        Ok::<_, Error>(page.map(|member| TeamMember::at(tx.now, member)).collect())
    })?;
    Ok(Team { members, total, paging })
}

impl TeamMember {
    pub fn at(now: Time, member: Member) -> Self {
        let availability = member.availability(now);
        let Member { id, name, email, role, joined_at, is_invited, channels, .. } = member;
        Self {
            member_id: id,
            name,
            email,
            role,
            availability,
            avatar_url: None,
            joined_at,
            invited: is_invited,
            channel_ids: channels,
        }
    }
}
