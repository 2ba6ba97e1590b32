//! Taking a workflow's steps. All up to a wait commit together with the record of them, so each happens once across a crash.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::Workflow;
use super::effects::Turn;
use super::lexicon::Lexicon;
use super::runs::{self, Brief, Effect, Outcome, Run, RunStatus, Shown, Taken};
use super::steps::{Action, Step};
use super::triggers::When;
use crate::access::permissions::{Role, Scope, Tier};
use crate::access::{Actor, workspaces};
use crate::desk::authors::Author;
use crate::desk::bulk::people::refuse_spam;
use crate::desk::conversations::{self, Conversation};
use crate::desk::deliveries::{self, Delivery};
use crate::desk::occasions::Occasion;
use crate::desk::occasions::aspects::{self, Aspect};
use crate::operation::{Bucket, Class, Operation};
use crate::platform::Platform;
use crate::platform::clock::{days, parse_length};
use crate::platform::error::{Result, if_found};
use crate::platform::events::{Cursor, Event, EventKind};
use crate::platform::id::{ConversationId, CredentialId, WorkflowId, WorkflowRunId, WorkspaceId};
use crate::platform::jobs::{Job, Lane};
use crate::platform::store::{AsJson, Tx};

const KEPT_DAYS: i64 = 90;
const WRITTEN_IN: &str = "Someone wrote in the conversation.";

pub fn apply_workflow() -> Operation {
    Operation::new("apply_workflow", Class::Sensitive, apply)
        .tool(Scope::ConversationsWrite, Tier::Draft)
        .rate_limited(Bucket::MESSAGES)
        .delivering()
        .following::<Run>()
        .creates("/conversations/{conversation_id}/workflows")
        .describe("Runs an active workflow's steps on one conversation, as you. One that writes to the customer needs the send tier.")
}

#[derive(Deserialize, JsonSchema)]
struct Apply {
    conversation_id: ConversationId,
    workflow_id: WorkflowId,
}

/// A run, and what it needs to go on after a wait.
#[derive(Serialize, Deserialize)]
struct Progress {
    #[serde(flatten)]
    run: Run,
    revision: i64,
    /// Whoever ran it by hand.
    runner: Option<Author>,
    lowered_by: Option<CredentialId>,
    watched: Vec<Aspect>,
    /// How things stood when it began to wait.
    marks: Vec<Option<Cursor>>,
}

/// The end of a wait.
#[derive(Serialize, Deserialize)]
pub struct Resume(WorkspaceId, WorkflowRunId);

fn apply(tx: &Tx, actor: &Actor, input: Apply) -> Result<Shown> {
    let (workflow, conversation) =
        (super::find(tx, actor, input.workflow_id)?, conversations::find(tx, actor, input.conversation_id)?);
    workflow.require_runnable(actor)?;
    Ok(Shown { run: by_hand(tx, actor, &workflow, &conversation)? })
}

/// The caller has checked that the actor may run it.
pub fn by_hand(tx: &Tx, actor: &Actor, workflow: &Workflow, conversation: &Conversation) -> Result<Run> {
    if workflow.sends() {
        refuse_spam(conversation)?;
    }
    let actor = actor.clone().in_workflow(&workflow.name, None);
    Event::new(EventKind::WorkflowApplied)
        .on(conversation.id)
        .after(json!({"id": workflow.id}))
        .record(tx, &actor)?;
    let mut progress = Progress::begin(tx, &actor, workflow, conversation.id, When::Manual)?;
    progress.runner = Some(Author::of(&actor)?);
    progress.advance(tx, &actor, workflow, false)?;
    runs::find(tx, &actor, progress.run.brief.id)
}

pub(super) fn by_themselves(
    tx: &Tx,
    desk: &Actor,
    workflows: &[&Workflow],
    conversation: &Conversation,
    occasion: Option<&Occasion>,
) -> Result<()> {
    let (id, mut begun) = (conversation.id, Vec::new());
    // Before any runs, since one could paint over the change that lowers the next.
    for (workflow, trigger) in workflows.iter().filter_map(|it| Some((it, it.trigger.as_ref()?))) {
        let watched: Vec<_> =
            trigger.aspects().chain(occasion.into_iter().flat_map(Occasion::aspects)).collect();
        let lowered_by = aspects::lowered_by(tx, id, &watched)?;
        let actor = desk.clone().in_workflow(&workflow.name, lowered_by);
        let progress = Progress::begin(tx, &actor, workflow, id, trigger.event)?;
        begun.push((workflow, actor, Progress { lowered_by, watched, ..progress }));
    }
    let is_overtaken =
        occasion.is_some_and(|occasion| conversation.last_customer_message_at > Some(occasion.at));
    begun
        .into_iter()
        .try_for_each(|(workflow, actor, mut progress)| progress.advance(tx, &actor, workflow, is_overtaken))
}

impl Progress {
    fn begin(
        tx: &Tx,
        actor: &Actor,
        workflow: &Workflow,
        conversation_id: ConversationId,
        event: When,
    ) -> Result<Self> {
        let sql = "INSERT INTO workflow_runs (workflow_id, conversation_id, run) VALUES (?, ?, '')";
        let id = WorkflowRunId(tx.insert(sql, (workflow.id, conversation_id))?);
        let pending = |step: &Step| {
            let description = Some(step.in_words(&Lexicon::new(tx, actor))?);
            Ok(Taken { action: step.action, description, at: None, effect: Effect::default() })
        };
        let run = Run {
            brief: Brief { id, conversation_id, status: RunStatus::Waiting, started_at: tx.now },
            workflow_id: workflow.id,
            event,
            tier: actor.tier(),
            resumes_at: None,
            reason: None,
            steps: workflow.steps.iter().map(pending).collect::<Result<_>>()?,
        };
        Ok(Self {
            run,
            revision: workflow.revision,
            runner: None,
            lowered_by: None,
            watched: Vec::new(),
            marks: Vec::new(),
        })
    }

    /// `is_overtaken` if the customer has written since whatever set it off.
    fn advance(&mut self, tx: &Tx, actor: &Actor, workflow: &Workflow, is_overtaken: bool) -> Result<()> {
        let Brief { id, conversation_id, .. } = self.run.brief;
        for index in self.run.steps.iter().take_while(|step| step.at.is_some()).count()..workflow.steps.len()
        {
            let (step, conversation) =
                (&workflow.steps[index], conversations::find(tx, actor, conversation_id)?);
            let is_unsaid = self.run.steps[..index]
                .iter()
                .any(|it| it.action.sends() && it.effect.outcome != Outcome::Done);
            let effect = match step.hides() {
                true if is_unsaid => {
                    Effect::skipped("The reply before it was not sent, so the conversation stays in view.")
                }
                true if is_overtaken => Effect::skipped("The customer has written since."),
                _ => Turn { tx, actor, workflow, run: id, index, conversation: &conversation }.take(step)?,
            };
            let failure = effect.reason.clone().filter(|_| effect.outcome == Outcome::Failed);
            (self.run.steps[index].at, self.run.steps[index].effect) = (Some(tx.now), effect);
            if step.hides() {
                self.keep_failure_in_view(tx, &conversation)?;
            }
            if failure.is_some() {
                return self.end(tx, RunStatus::Failed, failure);
            }
            if let Some(length) = parse_length(&step.value).filter(|_| step.action == Action::Wait) {
                if is_overtaken {
                    return self.end(tx, RunStatus::Stopped, Some(WRITTEN_IN.to_owned()));
                }
                (self.run.resumes_at, self.marks) = (Some(tx.now + length), self.marks_now(tx)?);
                return Resume(actor.workspace.id, id)
                    .schedule(tx, tx.now + length)
                    .and_then(|()| self.save(tx));
            }
        }
        self.end(tx, RunStatus::Completed, None)
    }

    /// Resolving takes a conversation out of Failed to send, which is right only when a person has seen the failure.
    fn keep_failure_in_view(&self, tx: &Tx, conversation: &Conversation) -> Result<()> {
        let mut has_failed = conversation.has_failed_to_send && self.runner.is_none();
        for id in self.run.steps.iter().filter_map(|step| step.effect.message_id) {
            has_failed |= Delivery::of(tx, id)?.is_some_and(|delivery| delivery.status.is_failure());
        }
        if has_failed { deliveries::mark_conversation(tx, conversation, true) } else { Ok(()) }
    }

    /// Which messages people wrote, and the latest change of the status and of all else that it depends on.
    fn marks_now(&self, tx: &Tx) -> Result<Vec<Option<Cursor>>> {
        let id = self.run.brief.conversation_id;
        let sql = "SELECT sum(id) FROM messages WHERE conversation_id = ? AND kind IN ('incoming', 'reply') AND automatic IS NULL";
        let changes = self
            .watched
            .iter()
            .chain([&Aspect::Status])
            .map(|it| Ok(it.last_change(tx, id)?.map(|last| last.id)));
        [tx.value(sql, [id])].into_iter().chain(changes).collect()
    }

    fn resume(mut self, tx: &Tx, desk: Actor) -> Result<()> {
        let (workflow, marks) = (super::find(tx, &desk, self.run.workflow_id)?, self.marks_now(tx)?);
        let reason = match self.runner.map_or(Ok(Ok(desk)), |runner| runner.acting(tx, Role::Agent))? {
            Err(reason) => reason,
            _ if !workflow.is_active() => workflow.hold.unwrap_or("The workflow was switched off."),
            _ if workflow.revision != self.revision => "The workflow's steps were changed.",
            _ if marks[0] != self.marks[0] => WRITTEN_IN,
            _ if marks != self.marks => "The conversation was changed.",
            Ok(actor)
                if if_found(conversations::find(tx, &actor, self.run.brief.conversation_id))?.is_none() =>
            {
                "The member behind it no longer sees the conversation."
            }
            Ok(actor) => {
                return self.advance(
                    tx,
                    &actor.in_workflow(&workflow.name, self.lowered_by),
                    &workflow,
                    false,
                );
            }
        };
        self.end(tx, RunStatus::Stopped, Some(reason.to_owned()))
    }

    fn end(&mut self, tx: &Tx, status: RunStatus, reason: Option<String>) -> Result<()> {
        (self.run.brief.status, self.run.reason, self.run.resumes_at) = (status, reason, None);
        self.save(tx)
    }

    fn save(&self, tx: &Tx) -> Result<()> {
        let expires_at = self.run.resumes_at.is_none().then(|| tx.now + days(KEPT_DAYS));
        tx.execute(
            "UPDATE workflow_runs SET run = ?, expires_at = ? WHERE id = ?",
            (AsJson(self), expires_at, self.run.brief.id),
        )
        .map(drop)
    }
}

impl Job for Resume {
    const KIND: &str = "resume_workflow";
    const LANE: Lane = Lane::Timers;

    async fn run(self, platform: &Platform) -> anyhow::Result<()> {
        let resume = |tx: &Tx| {
            let found = tx.first("SELECT run FROM workflow_runs WHERE id = ?", [self.1], |row| {
                row.get::<_, AsJson<Progress>>(0)
            })?;
            // After a crash the job comes again, and finds the run further on.
            let due =
                found.filter(|AsJson(progress)| progress.run.resumes_at.is_some_and(|time| time <= tx.now));
            due.map_or(Ok(()), |AsJson(progress)| {
                progress.resume(tx, Actor::system(workspaces::get(tx, self.0)?))
            })
        };
        Ok(platform.store.write(resume).await?)
    }
}
