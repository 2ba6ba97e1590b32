use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{TeamMember, change};
use crate::access::links::{self, Purpose};
use crate::access::members;
use crate::access::permissions::Role;
use crate::desk::notices::{self, Notice};
use crate::operation::{Call, Class, Operation};
use crate::platform::error::Result;
use crate::platform::id::ChannelId;
use crate::platform::jobs::Job;
use crate::platform::secret::Secret;

pub fn invite_member() -> Operation {
    Operation::with_call("invite_member", Class::Sensitive, invite).never_replaying(&["link"]).describe(
        "Invites someone, by mail if a mailbox can send, and shows a link that lasts 7 days. Inviting again ends the earlier links.",
    )
}

#[derive(Deserialize, JsonSchema)]
struct Invite {
    email: String,
    name: String,
    role: Role,
    /// Limits them to these channels.
    #[schemars(length(max = 100))]
    channel_ids: Option<Vec<ChannelId>>,
}

#[derive(Serialize, JsonSchema)]
struct Invited {
    member: TeamMember,
    #[schemars(with = "Option<String>")]
    link: Secret,
    is_mailed: bool,
}

fn invite(call: &Call, input: Invite) -> Result<Invited> {
    let Call { tx, actor, dispatcher } = *call;
    let member = members::invite(tx, actor, &input.email, &input.name, input.role)?;
    change::limit(tx, actor, &member, input.channel_ids.unwrap_or_default())?;
    tx.execute("DELETE FROM member_links WHERE member_id = ?", [member.id])?;
    let is_mailed = notices::route(tx, actor, &member)?.is_some();
    if is_mailed {
        Notice::Link(member.id, Purpose::Invitation).schedule(tx, tx.now)?;
    }
    let link =
        links::create(tx, &dispatcher.platform.config.public_url(), member.id, Purpose::Invitation, None)?;
    Ok(Invited { member: TeamMember::at(tx.now, members::find(tx, actor, &member.email)?), link, is_mailed })
}
