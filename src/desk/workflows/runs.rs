//! The record of one workflow's run on one conversation, step by step.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::steps::Action;
use super::triggers::When;
use crate::access::Actor;
use crate::access::permissions::{Scope, Tier};
use crate::desk::deliveries::Delivery;
use crate::desk::visibility::Visible;
use crate::operation::{self, Class, Operation};
use crate::platform::clock::Time;
use crate::platform::error::{Error, Result};
use crate::platform::id::{ConversationId, DraftId, MessageId, WorkflowId, WorkflowRunId};
use crate::platform::jobs::Lane;
use crate::platform::store::{AsJson, Tx};
use crate::platform::words::words;

pub fn get_workflow_run() -> Operation {
    Operation::new("get_workflow_run", Class::Read, |tx, actor, input: OneRun| {
        Ok(Shown { run: find(tx, actor, input.run_id)? })
    })
    .tool(Scope::WorkflowsRead, Tier::Read)
    .get("/workflow-runs/{run_id}")
    .describe("Reads one run of a workflow: what each step did, and why any was skipped or failed.")
}

words! {
    pub enum RunStatus {
        Waiting = "waiting",
        Completed = "completed",
        /// Something changed while it waited.
        Stopped = "stopped",
        Failed = "failed",
    }
}

words! {
    #[derive(Default)]
    pub enum Outcome {
        /// Its turn has not come, or never came.
        #[default]
        Pending = "pending",
        Done = "done",
        Unchanged = "unchanged",
        /// The reply waits for a person's approval.
        Drafted = "drafted",
        Skipped = "skipped",
        Failed = "failed",
    }
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Run {
    #[serde(flatten)]
    pub brief: Brief,
    pub workflow_id: WorkflowId,
    pub event: When,
    /// With draft, its replies wait for approval.
    pub tier: Tier,
    pub resumes_at: Option<Time>,
    /// Why it stopped or failed.
    pub reason: Option<String>,
    pub steps: Vec<Taken>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Brief {
    pub id: WorkflowRunId,
    pub conversation_id: ConversationId,
    pub status: RunStatus,
    pub started_at: Time,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Taken {
    pub action: Action,
    /// Null without the scope workflows:read.
    pub description: Option<String>,
    pub at: Option<Time>,
    #[serde(flatten)]
    pub effect: Effect,
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct Effect {
    pub outcome: Outcome,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message_id: Option<MessageId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub delivered: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub draft_id: Option<DraftId>,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Shown {
    pub run: Run,
}

#[derive(Deserialize, JsonSchema)]
struct OneRun {
    run_id: WorkflowRunId,
}

impl operation::Run for Run {
    const LANE: Lane = Lane::Timers;

    fn look(tx: &Tx, actor: &Actor, id: &Value) -> Result<Self> {
        find(tx, actor, WorkflowRunId::deserialize(id)?)
    }

    fn goes_on_at(&self) -> Option<Time> {
        self.resumes_at
    }
}

pub fn find(tx: &Tx, actor: &Actor, id: WorkflowRunId) -> Result<Run> {
    let found = select(tx, actor, Visible::to(actor).and("r.id = ?", id), 1)?.pop();
    found.map(|(_, run)| run).ok_or_else(|| {
        Error::not_found("Run", "Use an id from get_workflow or apply_workflow. A run is kept for 90 days.")
    })
}

/// Newest first, each with its conversation's number.
pub fn latest(tx: &Tx, actor: &Actor, workflow: WorkflowId, limit: i64) -> Result<Vec<(i64, Run)>> {
    select(tx, actor, Visible::to(actor).and("r.workflow_id = ?", workflow), limit)
}

fn select(tx: &Tx, actor: &Actor, visible: Visible, limit: i64) -> Result<Vec<(i64, Run)>> {
    let sql = format!(
        "SELECT c.number, r.run FROM workflow_runs r CROSS JOIN conversations c ON c.id = r.conversation_id WHERE {} ORDER BY r.id DESC LIMIT ?",
        visible.conditions()
    );
    let mut runs: Vec<(i64, Run)> =
        tx.all(&sql, visible.params_and(&limit), |row| Ok((row.get(0)?, row.get::<_, AsJson<_>>(1)?.0)))?;
    for Taken { description, effect, .. } in runs.iter_mut().flat_map(|(_, run)| &mut run.steps) {
        description.take_if(|_| !actor.may(Scope::WorkflowsRead));
        if let Some(delivery) = effect.message_id.map(|id| Delivery::of(tx, id)).transpose()?.flatten() {
            (effect.delivered, effect.reason) = (Some(delivery.status.has_gone()), delivery.why_not());
        }
    }
    Ok(runs)
}
