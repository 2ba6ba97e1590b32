//! Changing a member's role, and removing a member.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::TeamMember;
use crate::access::Actor;
use crate::access::members::{self, Member};
use crate::access::permissions::Role;
use crate::desk::conversations::assign;
use crate::operation::{Class, Operation};
use crate::platform::error::Result;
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

#[derive(Serialize, JsonSchema)]
struct Changed {
    member: TeamMember,
}

pub fn set_role(tx: &Tx, actor: &Actor, member: &Member, role: Role) -> Result<()> {
    members::set_role(tx, actor, member, role)?;
    if role == Role::Viewer { assign::release_all(tx, actor, member) } else { Ok(()) }
}

pub fn remove(tx: &Tx, actor: &Actor, member: &Member) -> Result<()> {
    members::remove(tx, actor, member)?;
    assign::release_all(tx, actor, member)
}
