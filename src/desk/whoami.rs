use schemars::JsonSchema;
use serde::Serialize;

use super::team::TeamMember;
use super::tokens::CredentialSummary;
use crate::access::permissions::Tier;
use crate::access::workspaces::Workspace;
use crate::operation::{Call, Class, Nothing, Operation};
use crate::platform::error::Result;

pub fn whoami() -> Operation {
    Operation::with_call("whoami", Class::Read, run).tool(None, Tier::Read).get("/me").describe(
        "Shows the workspace, the team member you act for, your credential's tier and scopes, and the tools \
         you can call. Use it first, or to learn why a call was refused.",
    )
}

#[derive(Serialize, JsonSchema)]
struct Identity {
    workspace: Workspace,
    member: TeamMember,
    /// Null for a person.
    credential: Option<CredentialSummary>,
    tools: Vec<&'static str>,
}

fn run(call: &Call, _: Nothing) -> Result<Identity> {
    let Call { tx, actor, dispatcher } = *call;
    Ok(Identity {
        workspace: actor.workspace.clone(),
        member: TeamMember::at(tx.now, actor.member()?.clone()),
        credential: actor.credential.clone().map(CredentialSummary::from),
        tools: dispatcher.tools_for(actor).map(|tool| tool.name).collect(),
    })
}
