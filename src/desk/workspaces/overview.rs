//! What a caller can learn of its workspace and of the member's others.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::access::permissions::{Scope, Tier};
use crate::access::{Actor, members};
use crate::desk::ai::Models;
use crate::desk::first_answers::Mode;
use crate::desk::targets::hours::Hours;
use crate::desk::targets::settings::{Policy, Targets};
use crate::desk::{channels, ratings};
use crate::operation::{Call, Class, Nothing, Operation};
use crate::platform::clock::Time;
use crate::platform::error::Result;
use crate::platform::id::{ChannelId, WorkspaceId};
use crate::platform::store::Tx;
use crate::platform::text::filled;

pub fn get_organization_settings() -> Operation {
    Operation::with_call("get_organization_settings", Class::Read, settings)
        .tool(Scope::SettingsRead, Tier::Read)
        .get("/workspace")
        .describe("Reads this workspace's settings: its name, organization, time zone, business hours, response targets, plan and AI settings.")
}

pub fn list_workspaces() -> Operation {
    Operation::new("list_workspaces", Class::Read, list).tool(Scope::WorkspacesRead, Tier::Read).get("/workspaces").describe(
        "Lists the names of the workspaces that your member belongs to. Your credential works only in the current \
         one; another needs its own connection.",
    )
}

#[derive(Serialize, JsonSchema)]
struct Settings {
    organization: Organization,
}

#[derive(Serialize, JsonSchema)]
struct Organization {
    id: WorkspaceId,
    name: String,
    /// What several workspaces may share.
    organization_name: String,
    plan: &'static str,
    status: &'static str,
    timezone: String,
    created_at: Time,
    asks_for_ratings: bool,
    /// Null if the desk is always open.
    business_hours: Option<Hours>,
    /// In business time, by priority.
    response_targets: Option<Targets>,
    ai_settings: AiSettings,
}

#[derive(Serialize, JsonSchema)]
struct AiSettings {
    #[serde(flatten)]
    models: Models,
    /// The channels on which customers get automatic first answers.
    answering_channel_ids: Vec<ChannelId>,
}

fn settings(call: &Call, _: Nothing) -> Result<Settings> {
    let Call { tx, actor, dispatcher } = *call;
    let workspace = actor.workspace.clone();
    let answering = channels::all(tx, actor)?
        .into_iter()
        .filter(|it| it.is_connected && it.first_answers == Mode::Answers);
    let Policy { hours, targets } = Policy::of(tx, workspace.id)?;
    let organization = Organization {
        business_hours: hours,
        response_targets: targets,
        organization_name: organization_of(tx, workspace.id)?,
        created_at: tx.value("SELECT created_at FROM workspaces WHERE id = ?", [workspace.id])?,
        id: workspace.id,
        name: workspace.name,
        timezone: workspace.timezone,
        plan: "self_hosted",
        status: "active",
        asks_for_ratings: ratings::are_on(tx, actor)?,
        ai_settings: AiSettings {
            models: Models::of(&dispatcher.platform),
            answering_channel_ids: answering.map(|it| it.id).collect(),
        },
    };
    Ok(Settings { organization })
}

#[derive(Deserialize, JsonSchema)]
struct ListWorkspaces {
    /// Only those of this organization.
    organization: Option<String>,
}

#[derive(Serialize, JsonSchema)]
struct Workspaces {
    workspaces: Vec<Named>,
}

#[derive(Serialize, JsonSchema)]
struct Named {
    name: String,
    organization: String,
    is_current: bool,
}

fn list(tx: &Tx, actor: &Actor, input: ListWorkspaces) -> Result<Workspaces> {
    let wanted = filled(input.organization.as_deref()).map(str::to_lowercase);
    let mut workspaces = Vec::new();
    for (place, name) in members::places(tx, actor.member()?)? {
        let organization = organization_of(tx, place.workspace)?;
        if wanted.as_ref().is_none_or(|wanted| *wanted == organization.to_lowercase()) {
            workspaces.push(Named { name, organization, is_current: place.workspace == actor.workspace.id });
        }
    }
    Ok(Workspaces { workspaces })
}

fn organization_of(tx: &Tx, workspace: WorkspaceId) -> Result<String> {
    tx.value("SELECT coalesce(organization, name) FROM workspaces WHERE id = ?", [workspace])
}
