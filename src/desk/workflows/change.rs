//! Whoever changes a workflow becomes its author, and must be able to do all that it does.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::Workflow;
use super::lexicon::Lexicon;
use super::shown::{OneWorkflow, Shown, show};
use super::steps::{Action, GivenStep};
use super::triggers::Trigger;
use crate::access::permissions::{Scope, Tier};
use crate::access::{Actor, require_room, unique_name};
use crate::desk::authors::Author;
use crate::operation::{Class, Operation, nullable};
use crate::platform::error::{Code, Error, Result};
use crate::platform::events::{Cursor, Event, EventKind};
use crate::platform::id::WorkflowId;
use crate::platform::store::{AsJson, Tx};

pub const MAX_STEPS: usize = 20;
const MAX_PER_WORKSPACE: usize = 100;
/// So that get_workflow can give all of it.
const MAX_BYTES: usize = 34_000;

pub fn create_workflow() -> Operation {
    Operation::new("create_workflow", Class::Sensitive, create).tool(Scope::WorkflowsWrite, Tier::Send).creates("/workflows").describe(
        "Creates a workflow: ordered steps that someone runs on a conversation or, with a trigger, that run by themselves from now \
         on. To try it first, pass active false and call rehearse_workflow. It needs conversations:write too.",
    )
}

pub fn update_workflow() -> Operation {
    Operation::new("update_workflow", Class::Sensitive, update)
        .tool(Scope::WorkflowsWrite, Tier::Send)
        .idempotent()
        .patch("/workflows/{workflow_id}")
        .describe("Changes a workflow, or switches it on or off. Steps and trigger are replaced whole. New steps end its waiting runs.")
}

pub fn delete_workflow() -> Operation {
    let delete = |tx: &Tx, actor: &Actor, input: OneWorkflow| {
        let Workflow { id, name, .. } = super::find(tx, actor, input.workflow_id)?;
        tx.execute("DELETE FROM workflows WHERE id = ?", [id])?;
        Event::new(EventKind::WorkflowDeleted)
            .before(json!({"id": id, "name": name}))
            .record(tx, actor)
            .map(|()| input)
    };
    Operation::new("delete_workflow", Class::Sensitive, delete)
        .describe("Deletes a workflow and the record of its runs.")
}

#[derive(Deserialize, JsonSchema)]
struct Create {
    name: String,
    #[schemars(length(min = 1, max = MAX_STEPS))]
    steps: Vec<GivenStep>,
    trigger: Option<Trigger>,
    /// Default: true.
    active: Option<bool>,
}

#[derive(Deserialize, JsonSchema)]
struct Update {
    workflow_id: WorkflowId,
    name: Option<String>,
    #[schemars(length(min = 1, max = MAX_STEPS))]
    steps: Option<Vec<GivenStep>>,
    #[serde(default, deserialize_with = "nullable")]
    trigger: Option<Option<Trigger>>,
    active: Option<bool>,
}

fn create(tx: &Tx, actor: &Actor, input: Create) -> Result<Shown> {
    require_room("workflows", super::all(tx, actor)?.len(), MAX_PER_WORKSPACE)?;
    let id = tx.insert(
        "INSERT INTO workflows (workspace_id, member_id, is_on, revision, created_at, updated_at, name, steps) VALUES (?1, ?2, FALSE, 0, ?3, ?3, '', '[]')",
        (actor.workspace.id, actor.member()?.id, tx.now),
    )?;
    let Create { name, steps, trigger, active } = input;
    let active = active.or(Some(true));
    update(
        tx,
        actor,
        Update {
            workflow_id: WorkflowId(id),
            name: Some(name),
            steps: Some(steps),
            trigger: Some(trigger),
            active,
        },
    )
}

fn update(tx: &Tx, actor: &Actor, input: Update) -> Result<Shown> {
    let (mut workflow, all, lexicon) =
        (super::find(tx, actor, input.workflow_id)?, super::all(tx, actor)?, Lexicon::new(tx, actor));
    workflow.require_within_rights(actor)?;
    let others = all.iter().filter(|other| other.id != workflow.id).map(|other| &*other.name);
    workflow.name = unique_name("workflow", input.name.as_ref().unwrap_or(&workflow.name), others)?;
    // An edit must not start a paused one by the way.
    workflow.is_on = input.active.unwrap_or(workflow.is_active());
    if let Some(steps) = input.steps {
        let steps = steps
            .iter()
            .enumerate()
            .map(|(index, step)| step.checked(&lexicon, index))
            .collect::<Result<Vec<_>>>()?;
        workflow.revision += i64::from(steps != workflow.steps);
        workflow.steps = steps;
    }
    if let Some(trigger) = input.trigger {
        let trigger = trigger.map(|trigger| trigger.checked(&lexicon)).transpose()?.flatten();
        if trigger != workflow.trigger {
            let is_same_event =
                trigger.as_ref().map(|it| it.event) == workflow.trigger.as_ref().map(|it| it.event);
            (workflow.cursor, workflow.timed_until) = (None, workflow.timed_until.filter(|_| is_same_event));
        }
        workflow.trigger = trigger;
    }
    workflow.require_within_rights(actor)?;
    workflow.require_sound()?;
    workflow.save(tx, actor)?;
    show(tx, actor, workflow.id)
}

impl Workflow {
    fn require_sound(&self) -> Result<()> {
        if self.steps.last().is_some_and(|step| step.action == Action::Wait) {
            return Err(Error::invalid("steps", "A wait needs a step after it."));
        }
        if serde_json::to_vec(&(&self.steps, &self.trigger))?.len() > MAX_BYTES {
            let message = format!("A workflow's steps and conditions can have {MAX_BYTES} bytes together.");
            return Err(Error::new(Code::TooLarge, message, "Put long texts into saved responses."));
        }
        Ok(())
    }

    /// It begins to listen now, so nothing from before it was switched on sets it off.
    fn save(&self, tx: &Tx, actor: &Actor) -> Result<()> {
        let (Self { id, name, is_on, revision, .. }, Author { member, credential }) =
            (self, Author::of(actor)?);
        Event::new(EventKind::WorkflowSaved)
            .after(json!({"id": id, "name": name, "active": is_on}))
            .record(tx, actor)?;
        let (listening, now) = (self.trigger.as_ref().filter(|_| *is_on), Cursor::at_end(tx)?);
        let cursor = listening.filter(|it| !it.event.is_timer()).map(|_| self.cursor.unwrap_or(now));
        let length = listening.and_then(Trigger::length);
        let timed_until = length.and_then(|length| self.timed_until.max(Some(tx.now - length)));
        tx.execute(
            "UPDATE workflows SET name = ?, is_on = ?, trigger = ?, steps = ?, revision = ?, cursor = ?, timed_until = ?,
               member_id = ?, credential_id = ?, updated_at = ? WHERE id = ?",
            (name, is_on, self.trigger.as_ref().map(AsJson), AsJson(&self.steps), revision, cursor, timed_until, member, credential, tx.now, id),
        )
        .map(drop)
    }
}
