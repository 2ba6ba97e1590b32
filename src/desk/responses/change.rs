use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{MAX_CHARS, Named, OneResponse, Shown, groups};
use crate::access::permissions::{Scope, Tier};
use crate::access::{Actor, require_room, unique_name};
use crate::desk::campaigns::links::Offering;
use crate::desk::{variables, workflows};
use crate::operation::{Class, Operation};
use crate::platform::error::Result;
use crate::platform::events::{Event, EventKind};
use crate::platform::id::{ResponseGroupId, ResponseId, WorkflowId};
use crate::platform::store::Tx;
use crate::platform::text::without_invisibles;

pub(super) const MAX_PER_WORKSPACE: usize = 1_000;
const MAX_GROUPS: usize = 20;

pub fn create_response() -> Operation {
    Operation::new("create_response", Class::Write, create).tool(Scope::ResponsesWrite, Tier::Send).creates("/responses").describe(
        "Saves a reply to use again. Its text may hold {{first_name}}, {{name}}, {{email}}, {{number}}, {{agent}} and \
         {{workspace}}, each with an optional fallback: {{first_name|there}}. Nothing is sent.",
    )
}

pub fn update_response() -> Operation {
    Operation::new("update_response", Class::Write, update)
        .tool(Scope::ResponsesWrite, Tier::Send)
        .idempotent()
        .patch("/responses/{response_id}")
        .describe("Changes a saved response. Workflows that send it use the new text from now on.")
}

pub fn delete_response() -> Operation {
    Operation::new("delete_response", Class::Sensitive, delete)
        .confirmed_after(losses)
        .tool(Scope::ResponsesWrite, Tier::Send)
        .delete("/responses/{response_id}")
        .describe("Deletes a saved response. The first call returns a preview, with what would lose it, and a confirm_token.")
}

#[derive(Deserialize, JsonSchema)]
struct Create {
    name: String,
    /// Markdown.
    #[schemars(length(min = 1, max = MAX_CHARS))]
    content: String,
    #[schemars(length(max = MAX_GROUPS))]
    group_ids: Option<Vec<ResponseGroupId>>,
}

#[derive(Deserialize, JsonSchema)]
struct Update {
    response_id: ResponseId,
    name: Option<String>,
    #[schemars(length(min = 1, max = MAX_CHARS))]
    content: Option<String>,
    /// Replaces its groups.
    #[schemars(length(max = MAX_GROUPS))]
    group_ids: Option<Vec<ResponseGroupId>>,
}

#[derive(Serialize, JsonSchema)]
struct Losses {
    response: Named<ResponseId>,
    /// Their step would fail. Left out without the scope workflows:read.
    #[serde(skip_serializing_if = "Option::is_none")]
    workflows: Option<Vec<Named<WorkflowId>>>,
    #[serde(flatten)]
    offering: Offering,
}

#[derive(Serialize, JsonSchema)]
struct Deleted {
    deleted: bool,
    #[serde(flatten)]
    losses: Losses,
}

fn create(tx: &Tx, actor: &Actor, input: Create) -> Result<Shown> {
    require_room("saved responses", super::names(tx, actor)?.len(), MAX_PER_WORKSPACE)?;
    let id = tx.insert(
        "INSERT INTO responses (workspace_id, name, content) VALUES (?, '', '')",
        [actor.workspace.id],
    )?;
    let Create { name, content, group_ids } = input;
    update(
        tx,
        actor,
        Update { response_id: ResponseId(id), name: Some(name), content: Some(content), group_ids },
    )
}

fn update(tx: &Tx, actor: &Actor, input: Update) -> Result<Shown> {
    let (old, all) = (super::find(tx, actor, input.response_id)?, super::names(tx, actor)?);
    let others = all.iter().filter(|other| other.id != old.id).map(|other| &*other.name);
    let name = unique_name("saved response", input.name.as_ref().unwrap_or(&old.name), others)?;
    let content = without_invisibles(input.content.as_ref().unwrap_or(&old.content));
    variables::check(&content)?;
    tx.execute("UPDATE responses SET name = ?, content = ? WHERE id = ?", (&name, content.trim(), old.id))?;
    if let Some(group_ids) = input.group_ids {
        tx.execute("DELETE FROM grouped_responses WHERE response_id = ?", [old.id])?;
        group_ids.into_iter().try_for_each(|group| groups::file(tx, actor, group, old.id))?;
    }
    Event::new(EventKind::ResponseSaved).after(json!({"id": old.id, "name": name})).record(tx, actor)?;
    Shown::of(tx, actor, super::find(tx, actor, old.id)?)
}

fn losses(tx: &Tx, actor: &Actor, input: OneResponse) -> Result<Losses> {
    let response = super::find(tx, actor, input.response_id)?;
    let workflows =
        actor.may(Scope::WorkflowsRead).then(|| workflows::using(tx, actor, &response.id.to_string()));
    Ok(Losses {
        offering: Offering::response(tx, actor, response.id)?,
        workflows: workflows.transpose()?,
        response: Named { id: response.id, name: response.name },
    })
}

fn delete(tx: &Tx, actor: &Actor, input: OneResponse) -> Result<Deleted> {
    let losses = losses(tx, actor, input)?;
    tx.execute("DELETE FROM responses WHERE id = ?", [losses.response.id])?;
    Event::new(EventKind::ResponseDeleted).before(&losses.response).record(tx, actor)?;
    Ok(Deleted { deleted: true, losses })
}
