//! A group gathers saved responses. One response may be in several.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::Named;
use super::change::MAX_PER_WORKSPACE as MAX_RESPONSES;
use crate::access::permissions::{Scope, Tier};
use crate::access::{Actor, require_room, unique_name};
use crate::desk::campaigns::links::Offering;
use crate::operation::{Class, Nothing, Operation, fit};
use crate::platform::error::{Error, Result};
use crate::platform::events::{Event, EventKind};
use crate::platform::id::{ResponseGroupId, ResponseId};
use crate::platform::store::Tx;

const MAX_PER_WORKSPACE: usize = 100;
const FRAME_BYTES: usize = 20_000;

pub fn list_response_groups() -> Operation {
    Operation::new("list_response_groups", Class::Read, |tx, actor, _: Nothing| {
        Ok(Groups { groups: all(tx, actor)? })
    })
    .tool(Scope::ResponsesRead, Tier::Read)
    .get("/response-groups")
    .describe("Lists the groups of saved responses, each with its counts.")
}

pub fn get_response_group() -> Operation {
    Operation::new("get_response_group", Class::Read, |tx, actor, input: OneGroup| {
        show(tx, actor, input.group_id)
    })
    .tool(Scope::ResponsesRead, Tier::Read)
    .get("/response-groups/{group_id}")
    .describe("Reads one group of saved responses, with their names.")
}

pub fn create_response_group() -> Operation {
    Operation::new("create_response_group", Class::Write, create)
        .tool(Scope::ResponsesWrite, Tier::Send)
        .creates("/response-groups")
        .describe("Creates a group of saved responses, which a campaign can offer together.")
}

pub fn update_response_group() -> Operation {
    Operation::new("update_response_group", Class::Write, update)
        .tool(Scope::ResponsesWrite, Tier::Send)
        .idempotent()
        .patch("/response-groups/{group_id}")
        .describe("Renames a group, or adds and removes responses. Campaigns that offer it follow at once.")
}

pub fn delete_response_group() -> Operation {
    Operation::new("delete_response_group", Class::Sensitive, delete)
        .confirmed_after(|tx, actor, input: OneGroup| show(tx, actor, input.group_id))
        .tool(Scope::ResponsesWrite, Tier::Send)
        .delete("/response-groups/{group_id}")
        .describe(
            "Deletes a group and keeps its responses. The first call returns a preview and a confirm_token.",
        )
}

#[derive(Serialize, JsonSchema)]
pub struct Group {
    pub id: ResponseGroupId,
    pub name: String,
    pub response_count: usize,
    pub campaign_count: i64,
}

#[derive(Serialize, JsonSchema)]
struct Groups {
    groups: Vec<Group>,
}

#[derive(Serialize, JsonSchema)]
struct Shown {
    group: Filled,
}

#[derive(Serialize, JsonSchema)]
struct Filled {
    #[serde(flatten)]
    group: Group,
    responses: Vec<Named<ResponseId>>,
    #[serde(flatten)]
    offering: Offering,
    #[serde(skip_serializing_if = "Option::is_none")]
    truncated: Option<&'static str>,
}

#[derive(Serialize, JsonSchema)]
struct Deleted {
    deleted: bool,
    #[serde(flatten)]
    shown: Shown,
}

#[derive(Deserialize, JsonSchema)]
struct OneGroup {
    group_id: ResponseGroupId,
}

#[derive(Deserialize, JsonSchema)]
struct Create {
    name: String,
    #[schemars(length(max = MAX_RESPONSES))]
    response_ids: Option<Vec<ResponseId>>,
}

#[derive(Deserialize, JsonSchema)]
struct Update {
    group_id: ResponseGroupId,
    name: Option<String>,
    #[schemars(length(max = MAX_RESPONSES))]
    add_response_ids: Option<Vec<ResponseId>>,
    #[schemars(length(max = MAX_RESPONSES))]
    remove_response_ids: Option<Vec<ResponseId>>,
}

pub fn all(tx: &Tx, actor: &Actor) -> Result<Vec<Group>> {
    select(tx, actor, None)
}

pub fn find(tx: &Tx, actor: &Actor, id: ResponseGroupId) -> Result<Group> {
    select(tx, actor, Some(id))?
        .pop()
        .ok_or_else(|| Error::not_found("Group", "Use an id from list_response_groups."))
}

pub fn of(tx: &Tx, response: ResponseId) -> Result<Vec<Named<ResponseGroupId>>> {
    let sql = "SELECT id, name FROM grouped_responses JOIN response_groups ON id = group_id WHERE response_id = ? ORDER BY name COLLATE NOCASE";
    tx.all(sql, [response], Named::from_row)
}

pub(super) fn file(tx: &Tx, actor: &Actor, group: ResponseGroupId, response: ResponseId) -> Result<()> {
    let ids = (find(tx, actor, group)?.id, super::find(tx, actor, response)?.id);
    tx.execute("INSERT OR IGNORE INTO grouped_responses VALUES (?, ?)", ids).map(drop)
}

fn select(tx: &Tx, actor: &Actor, only: Option<ResponseGroupId>) -> Result<Vec<Group>> {
    let sql =
        "SELECT id, name, (SELECT count(*) FROM grouped_responses WHERE group_id = id), (SELECT count(*) FROM campaign_links WHERE group_id = id) FROM response_groups
               WHERE workspace_id = ? AND id = coalesce(?, id) ORDER BY name COLLATE NOCASE";
    tx.all(sql, (actor.workspace.id, only), |row| {
        Ok(Group {
            id: row.get(0)?,
            name: row.get(1)?,
            response_count: row.get::<_, u32>(2)? as usize,
            campaign_count: row.get(3)?,
        })
    })
}

fn show(tx: &Tx, actor: &Actor, id: ResponseGroupId) -> Result<Shown> {
    let group = find(tx, actor, id)?;
    let sql = "SELECT id, name FROM grouped_responses JOIN responses ON id = response_id WHERE group_id = ? ORDER BY name COLLATE NOCASE";
    let mut responses = tx.all(sql, [id], Named::from_row)?;
    fit::keep_first_rows(&mut responses, FRAME_BYTES)?;
    let truncated = (responses.len() < group.response_count)
        .then_some("These are its first. get_response tells the groups of any other.");
    Ok(Shown { group: Filled { group, responses, offering: Offering::group(tx, actor, id)?, truncated } })
}

fn create(tx: &Tx, actor: &Actor, input: Create) -> Result<Shown> {
    require_room("groups of responses", all(tx, actor)?.len(), MAX_PER_WORKSPACE)?;
    let group_id = ResponseGroupId(
        tx.insert("INSERT INTO response_groups (workspace_id, name) VALUES (?, '')", [actor.workspace.id])?,
    );
    update(
        tx,
        actor,
        Update {
            group_id,
            name: Some(input.name),
            add_response_ids: input.response_ids,
            remove_response_ids: None,
        },
    )
}

fn update(tx: &Tx, actor: &Actor, input: Update) -> Result<Shown> {
    let (old, all) = (find(tx, actor, input.group_id)?, all(tx, actor)?);
    let others = all.iter().filter(|other| other.id != old.id).map(|other| &*other.name);
    let name = unique_name("group", input.name.as_ref().unwrap_or(&old.name), others)?;
    tx.execute("UPDATE response_groups SET name = ? WHERE id = ?", (&name, old.id))?;
    let added = input.add_response_ids.unwrap_or_default();
    for response in input.remove_response_ids.unwrap_or_default() {
        let response = super::find(tx, actor, response)?;
        if added.contains(&response.id) {
            return Err(Error::invalid(
                "add_response_ids",
                format!("`{}` is both added and removed.", response.name),
            ));
        }
        tx.execute(
            "DELETE FROM grouped_responses WHERE group_id = ? AND response_id = ?",
            (old.id, response.id),
        )?;
    }
    added.into_iter().try_for_each(|response| file(tx, actor, old.id, response))?;
    Event::new(EventKind::ResponseGroupSaved).after(json!({"id": old.id, "name": name})).record(tx, actor)?;
    show(tx, actor, old.id)
}

fn delete(tx: &Tx, actor: &Actor, input: OneGroup) -> Result<Deleted> {
    let shown = show(tx, actor, input.group_id)?;
    let Group { id, name, .. } = &shown.group.group;
    tx.execute("DELETE FROM response_groups WHERE id = ?", [id])?;
    Event::new(EventKind::ResponseGroupDeleted).before(json!({"id": id, "name": name})).record(tx, actor)?;
    Ok(Deleted { deleted: true, shown })
}
