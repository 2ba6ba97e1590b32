//! Changing a member's role or channels, and removing a member.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::TeamMember;
use crate::access::Actor;
use crate::access::members::{self, Member};
use crate::access::permissions::Role;
use crate::desk::channels;
use crate::desk::conversations::assign;
use crate::operation::{Class, Operation};
use crate::platform::error::Result;
use crate::platform::id::ChannelId;
use crate::platform::store::Tx;

pub fn set_member_role() -> Operation {
    let run = |tx: &Tx, actor: &Actor, input: NewRole| {
        let member = members::find(tx, actor, &input.member)?;
        set_role(tx, actor, &member, input.role)?;
        Ok(Changed { member: TeamMember::at(tx.now, Member { role: input.role, ..member }) })
    };
    Operation::new("set_member_role", Class::Sensitive, run)
        .for_people(Role::Owner)
        .describe("Changes a member's role. Their tokens and connected apps follow on their next call.")
}

pub fn set_member_channels() -> Operation {
    let run = |tx: &Tx, actor: &Actor, input: NewChannels| {
        limit(tx, actor, &members::find(tx, actor, &input.member)?, input.channel_ids)?;
        Ok(Changed { member: TeamMember::at(tx.now, members::find(tx, actor, &input.member)?) })
    };
    Operation::new("set_member_channels", Class::Sensitive, run)
        .describe("Limits a member to some channels, which ends their credentials and unassigns what they no longer see.")
}

pub fn remove_member() -> Operation {
    let run = |tx: &Tx, actor: &Actor, input: OneMember| {
        let member = members::find(tx, actor, &input.member)?;
        remove(tx, actor, &member)?;
        Ok(Changed { member: TeamMember::at(tx.now, member) })
    };
    Operation::new("remove_member", Class::Sensitive, run)
        .for_people(Role::Owner)
        .describe("Removes a member, ends their sessions and credentials, and unassigns their unresolved conversations.")
}

#[derive(Deserialize, JsonSchema)]
struct OneMember {
    /// An id, email or name.
    member: String,
}

#[derive(Deserialize, JsonSchema)]
struct NewRole {
    /// An id, email or name.
    member: String,
    role: Role,
}

#[derive(Deserialize, JsonSchema)]
struct NewChannels {
    /// An id, email or name.
    member: String,
    /// Empty for all channels.
    #[schemars(length(max = 100))]
    channel_ids: Vec<ChannelId>,
}

#[derive(Serialize, JsonSchema)]
struct Changed {
    member: TeamMember,
}

pub fn set_role(tx: &Tx, actor: &Actor, member: &Member, role: Role) -> Result<()> {
    members::set_role(tx, actor, member, role)?;
    assign::release_all(tx, actor, member.id)
}

pub(super) fn limit(tx: &Tx, actor: &Actor, member: &Member, mut ids: Vec<ChannelId>) -> Result<()> {
    ids.iter().try_for_each(|id| channels::find(tx, actor, *id).map(drop))?;
    ids.sort();
    ids.dedup();
    members::limit(tx, actor, member, Some(&*ids).filter(|ids| !ids.is_empty()))?;
    assign::release_all(tx, actor, member.id)
}

pub fn remove(tx: &Tx, actor: &Actor, member: &Member) -> Result<()> {
    members::remove(tx, actor, member)?;
    assign::release_all(tx, actor, member.id)
}
