//! A workflow is a list of steps, taken by hand or whenever its trigger fires.

pub mod change;
mod effects;
mod facts;
pub mod firing;
pub mod lexicon;
pub mod rehearsal;
pub mod running;
pub mod runs;
pub mod shown;
pub mod steps;
pub mod triggers;

use rusqlite::Row;

use self::steps::{Action, Step};
use self::triggers::Trigger;
use super::authors::Author;
use super::responses::Named;
use crate::access::Actor;
use crate::access::permissions::{Scope, Tier};
use crate::operation::permission::{require_scope, require_tier};
use crate::platform::clock::Time;
use crate::platform::error::{Code, Error, Result};
use crate::platform::events::Cursor;
use crate::platform::id::WorkflowId;
use crate::platform::store::{AsJson, Tx};

pub struct Workflow {
    pub id: WorkflowId,
    pub name: String,
    /// `None` for a manual one.
    pub trigger: Option<Trigger>,
    pub steps: Vec<Step>,
    is_on: bool,
    /// Why it does not run although it is on.
    pub hold: Option<&'static str>,
    author: Author,
    revision: i64,
    cursor: Option<Cursor>,
    timed_until: Option<Time>,
    updated_at: Time,
}

impl Workflow {
    pub fn is_active(&self) -> bool {
        self.is_on && self.hold.is_none()
    }

    pub fn sends(&self) -> bool {
        self.steps.iter().any(|step| step.action.sends())
    }

    pub fn require_runnable(&self, actor: &Actor) -> Result<()> {
        self.require_within_rights(actor)?;
        if self.is_active() {
            return Ok(());
        }
        let message = self.hold.map_or("This workflow is switched off.".to_owned(), |hold| {
            format!("This workflow is paused. {hold}")
        });
        Err(Error::new(Code::Conflict, message, "An owner can switch it on under Settings → Workflows."))
    }

    /// Nobody can have a workflow do what they could not do themselves.
    fn require_within_rights(&self, actor: &Actor) -> Result<()> {
        if self.sends() {
            require_tier(actor, Tier::Send, "A workflow that writes to customers")?;
        }
        require_scope(actor, Scope::ConversationsWrite)?;
        if actor.credential.is_some() && self.steps.iter().any(|step| step.action == Action::Webhook) {
            let next_step = "Ask a member to do it in the web inbox.";
            return Err(Error::new(
                Code::Forbidden,
                "A workflow with a webhook step is for people only.",
                next_step,
            ));
        }
        Ok(())
    }
}

pub fn find(tx: &Tx, actor: &Actor, id: WorkflowId) -> Result<Workflow> {
    select(tx, actor, "id = ?2", id)?
        .pop()
        .ok_or_else(|| Error::not_found("Workflow", "Use an id from list_workflows."))
}

/// Oldest first, which is the order in which they run.
pub fn all(tx: &Tx, actor: &Actor) -> Result<Vec<Workflow>> {
    select(tx, actor, "?2", true)
}

/// Those that a person can choose in a conversation.
pub fn manual(tx: &Tx, actor: &Actor) -> Result<Vec<Workflow>> {
    Ok(select(tx, actor, "is_on = ?2 AND trigger IS NULL", true)?
        .into_iter()
        .filter(Workflow::is_active)
        .collect())
}

/// Those with a step that names the record `id`.
pub fn using(tx: &Tx, actor: &Actor, id: &str) -> Result<Vec<Named<WorkflowId>>> {
    let users =
        all(tx, actor)?.into_iter().filter(|workflow| workflow.steps.iter().any(|step| step.value == id));
    Ok(users.map(|workflow| Named { id: workflow.id, name: workflow.name }).collect())
}

/// Without it, a condition such as "it lacks the tag" would hold for everyone.
pub fn require_no_condition_on(tx: &Tx, actor: &Actor, id: &str) -> Result<()> {
    let reads_it =
        |workflow: &Workflow| workflow.trigger.iter().flat_map(|it| &it.conditions).any(|it| it.value == id);
    all(tx, actor)?.into_iter().find(reads_it).map_or(Ok(()), |workflow| {
        Err(Error::new(
            Code::Conflict,
            format!("A condition of the workflow {} names it.", workflow.name),
            "Change or delete that workflow first.",
        ))
    })
}

fn select(
    tx: &Tx,
    actor: &Actor,
    condition: &'static str,
    value: impl rusqlite::ToSql,
) -> Result<Vec<Workflow>> {
    let sql = format!(
        "SELECT id, name, steps, is_on, revision, cursor, timed_until, updated_at, trigger, member_id, credential_id
         FROM workflows WHERE workspace_id = ?1 AND {condition} ORDER BY id"
    );
    let mut workflows = tx.all(&sql, (actor.workspace.id, value), from_row)?;
    for run in workflows.chunk_by_mut(|one, other| one.author == other.author) {
        let hold = run[0].author.hold(tx)?;
        run.iter_mut().for_each(|workflow| workflow.hold = hold.filter(|_| workflow.is_on));
    }
    Ok(workflows)
}

fn from_row(row: &Row) -> rusqlite::Result<Workflow> {
    let (id, name, AsJson(steps), is_on, revision, cursor, timed_until, updated_at) = row.try_into()?;
    let (trigger, author) = (AsJson::or_default(row.get(8)?), Author::from_columns(row, 9)?);
    Ok(Workflow {
        id,
        name,
        trigger,
        steps,
        is_on,
        hold: None,
        author,
        revision,
        cursor,
        timed_until,
        updated_at,
    })
}
