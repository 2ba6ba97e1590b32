//! Workflows as results and pages show them.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Workflow;
use super::lexicon::Lexicon;
use super::runs::{self, Brief};
use super::steps::GivenStep;
use super::triggers::{Trigger, When};
use crate::access::Actor;
use crate::access::permissions::{Scope, Tier};
use crate::operation::{Class, Operation, fit};
use crate::platform::clock::Time;
use crate::platform::error::Result;
use crate::platform::id::WorkflowId;
use crate::platform::store::Tx;
use crate::platform::text::one_line;

const LATEST_RUNS: i64 = 10;
const MAX_DESCRIPTION_CHARS: usize = 1_000;
/// An upper bound on a row's JSON around its texts.
const ROW_FRAME_BYTES: usize = 300;

pub fn list_workflows() -> Operation {
    Operation::new("list_workflows", Class::Read, list).tool(Scope::WorkflowsRead, Tier::Read).get("/workflows").describe(
        "Lists the active manual workflows, which apply_workflow can run, each with what it does. The flags add the rest.",
    )
}

pub fn get_workflow() -> Operation {
    Operation::new("get_workflow", Class::Read, |tx, actor, input: OneWorkflow| {
        show(tx, actor, input.workflow_id)
    })
    .tool(Scope::WorkflowsRead, Tier::Read)
    .get("/workflows/{workflow_id}")
    .describe(
        "Reads a workflow's trigger and steps, in the form that update_workflow takes, and its latest runs.",
    )
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub(super) struct OneWorkflow {
    pub workflow_id: WorkflowId,
}

#[derive(Deserialize, JsonSchema)]
struct Filter {
    include_inactive: Option<bool>,
    /// Those with a trigger.
    include_automated: Option<bool>,
}

#[derive(Serialize, JsonSchema)]
pub struct Outline {
    pub id: WorkflowId,
    pub name: String,
    pub description: String,
    pub active: bool,
    pub automated: bool,
    /// It writes to customers.
    pub sends: bool,
    /// Why it is paused, or would fail.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub problem: Option<&'static str>,
    updated_at: Time,
}

#[derive(Serialize, JsonSchema)]
struct Workflows {
    workflows: Vec<Outline>,
    #[serde(skip_serializing_if = "Option::is_none")]
    truncated: Option<&'static str>,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Shown {
    workflow: Whole,
}

#[derive(Serialize, JsonSchema)]
struct Whole {
    #[serde(flatten)]
    outline: Outline,
    trigger: Option<Trigger>,
    steps: Vec<GivenStep>,
    runs: Vec<Brief>,
}

impl Workflow {
    pub fn outline(&self, lexicon: &Lexicon) -> Result<Outline> {
        let when = self
            .trigger
            .as_ref()
            .map_or(Ok(When::Manual.in_words().to_owned()), |it| it.in_words(lexicon))?;
        let steps = self.steps.iter().map(|step| step.in_words(lexicon)).collect::<Result<Vec<_>>>()?;
        let conditions =
            self.trigger.iter().flat_map(|it| &it.conditions).map(|it| (it.field.grammar().0, &it.value));
        let mut is_whole = true;
        for (takes, value) in
            self.steps.iter().map(|step| (step.action.grammar().2, &step.value)).chain(conditions)
        {
            is_whole &= lexicon.words(takes, value)?.is_some();
        }
        Ok(Outline {
            id: self.id,
            name: self.name.clone(),
            description: one_line(&format!("When {when}: {}.", steps.join(", then ")), MAX_DESCRIPTION_CHARS),
            active: self.is_active(),
            automated: self.trigger.is_some(),
            sends: self.sends(),
            problem: self.hold.or((!is_whole).then_some("It names something that is gone.")),
            updated_at: self.updated_at,
        })
    }
}

fn list(tx: &Tx, actor: &Actor, filter: Filter) -> Result<Workflows> {
    let wanted = super::all(tx, actor)?.into_iter().filter(|it| {
        (it.is_active() || filter.include_inactive == Some(true))
            && (it.trigger.is_none() || filter.include_automated == Some(true))
    });
    let mut workflows = wanted.map(|it| it.outline(&Lexicon::new(tx, actor))).collect::<Result<Vec<_>>>()?;
    let frame_bytes = (workflows.len() + 1) * ROW_FRAME_BYTES;
    let is_cut = fit::shorten_texts(
        workflows.iter_mut().flat_map(|it| [&mut it.name, &mut it.description]),
        frame_bytes,
    );
    Ok(Workflows { workflows, truncated: is_cut.then_some(fit::SHORTENED) })
}

pub(super) fn show(tx: &Tx, actor: &Actor, id: WorkflowId) -> Result<Shown> {
    let (workflow, lexicon) = (super::find(tx, actor, id)?, Lexicon::new(tx, actor));
    let workflow = Whole {
        outline: workflow.outline(&lexicon)?,
        trigger: workflow.trigger.map(|trigger| trigger.given(&lexicon)).transpose()?,
        steps: workflow.steps.iter().map(|step| step.given(&lexicon)).collect::<Result<_>>()?,
        runs: runs::latest(tx, actor, id, LATEST_RUNS)?.into_iter().map(|(_, run)| run.brief).collect(),
    };
    Ok(Shown { workflow })
}
