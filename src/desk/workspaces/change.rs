//! Changing a workspace, and adding one beside it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::NewWorkspace;
use crate::access::permissions::Role;
use crate::access::workspaces::{self, Workspace};
use crate::access::{Actor, accounts};
use crate::desk::metrics::retally::Retally;
use crate::desk::targets::settings::Recalculate;
use crate::operation::{Class, Operation};
use crate::platform::error::{Code, Error, Result};
use crate::platform::events::{Event, EventKind};
use crate::platform::jobs::Job;
use crate::platform::store::Tx;

pub fn update_workspace() -> Operation {
    Operation::new("update_workspace", Class::Write, update)
        .idempotent()
        .describe("Changes the workspace's name or time zone. Past figures move to the new zone's days in the background.")
}

pub fn create_workspace() -> Operation {
    Operation::new("create_workspace", Class::Write, create)
        .for_people(Role::Viewer)
        .describe("Creates another workspace, which you own. It is for the installation's administrator.")
}

#[derive(Deserialize, JsonSchema)]
struct Update {
    name: Option<String>,
    timezone: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
struct Create {
    name: String,
}

#[derive(Serialize, JsonSchema)]
struct Saved {
    workspace: Workspace,
}

fn update(tx: &Tx, actor: &Actor, input: Update) -> Result<Saved> {
    let before = workspaces::get(tx, actor.workspace.id)?;
    let (name, timezone) =
        (input.name.as_ref().unwrap_or(&before.name), input.timezone.as_ref().unwrap_or(&before.timezone));
    let workspace = workspaces::update(tx, before.id, name, timezone)?;
    if workspace.timezone != before.timezone {
        Retally::all_of(workspace.id).schedule(tx, tx.now)?;
        Recalculate::begin(tx, workspace.id)?;
    }
    let state = |it: &Workspace| json!({"name": it.name, "timezone": it.timezone});
    Event::new(EventKind::WorkspaceUpdated)
        .before(state(&before))
        .after(state(&workspace))
        .record(tx, actor)?;
    Ok(Saved { workspace })
}

fn create(tx: &Tx, actor: &Actor, input: Create) -> Result<Saved> {
    let member = actor.member()?;
    let Some(account) = accounts::in_use(tx, &member.email)?.filter(|_| member.is_administrator) else {
        let message = "Only the installation's administrator can create a workspace.";
        return Err(Error::new(Code::Forbidden, message, "Ask whoever set up this desk."));
    };
    let new = NewWorkspace {
        name: &input.name,
        timezone: &actor.workspace.timezone,
        owner_email: &member.email,
        owner_name: &member.name,
        owner_password: &account.password,
    };
    Ok(Saved { workspace: workspaces::get(tx, super::create(tx, &new)?.workspace)? })
}
