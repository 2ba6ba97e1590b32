//! One run of a routine: queueing it, ending it, and its transcript.

use rusqlite::Row;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::conducting::Conduct;
use super::{Cue, OneRoutine, Routine};
use crate::access::permissions::{Scope, Scopes, Tier};
use crate::access::{Actor, credentials};
use crate::desk::ai;
use crate::desk::authors::Author;
use crate::operation::{self, Call, Class, Operation, Untrusted};
use crate::platform::clock::{Time, days};
use crate::platform::error::{Code, Error, Result};
use crate::platform::id::{ConversationId, CredentialId, DocumentId, RoutineId, RoutineRunId};
use crate::platform::jobs::{Job, Lane};
use crate::platform::store::{AsJson, Tx};
use crate::platform::words::words;

const KEPT_DAYS: i64 = 30;

pub fn run_routine() -> Operation {
    Operation::with_call("run_routine", Class::Sensitive, on_demand)
        .tool(Scope::RoutinesWrite, Tier::Send)
        .open_world()
        .following::<Run>()
        .creates("/routines/{routine_id}/runs")
        .describe("Runs a routine now, even a disabled one, and spends tokens. If the run has not ended, get_routine shows it later.")
}

pub fn stop_routine_run() -> Operation {
    let stop = |tx: &Tx, actor: &Actor, input: OneRun| {
        end(tx, find(tx, actor, input.run_id)?.id, RunStatus::Stopped, Some("An owner stopped it."))?;
        Ok(Shown { run: find(tx, actor, input.run_id)? })
    };
    Operation::new("stop_routine_run", Class::Write, stop)
        .idempotent()
        .describe("Stops a routine's run before its next call.")
}

words! {
    pub enum RunStatus {
        Queued = "queued",
        Running = "running",
        Completed = "completed",
        Failed = "failed",
        Stopped = "stopped",
        /// Its slot passed without it.
        Missed = "missed",
    }
}

#[derive(Serialize, JsonSchema)]
pub struct Run {
    pub id: RoutineRunId,
    pub routine_id: RoutineId,
    pub status: RunStatus,
    pub cause: Cause,
    pub tier: Tier,
    /// Its own, by which its changes can be undone.
    pub credential_id: Option<CredentialId>,
    pub tool_calls: i64,
    pub tokens: i64,
    pub created_at: Time,
    pub finished_at: Option<Time>,
    /// Why it did not complete, and what to do.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    #[serde(flatten)]
    pub report: Option<Untrusted<Report>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    omitted: Option<&'static str>,
    #[serde(skip)]
    pub(super) scopes: Scopes,
    #[serde(skip)]
    pub(super) author: Author,
}

#[derive(Serialize, JsonSchema)]
pub struct Report {
    pub summary: String,
}

#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Cause {
    Demand,
    Schedule,
    Event { event: Cue, conversation_id: ConversationId, is_customers: bool },
    Document { event: Cue, document_id: DocumentId },
}

/// What the model said, or one call that it made.
pub struct Turn {
    pub tool: Option<String>,
    pub is_refused: bool,
    pub input: String,
    pub text: String,
}

#[derive(Deserialize, JsonSchema)]
struct OneRun {
    run_id: RoutineRunId,
}

#[derive(Serialize, JsonSchema)]
struct Shown {
    run: Run,
}

fn on_demand(call: &Call, input: OneRoutine) -> Result<Shown> {
    let Call { tx, actor, dispatcher } = *call;
    let routine = super::find(tx, actor, input.routine_id)?;
    routine.require_within_rights(actor)?;
    ai::require_ready(tx, &dispatcher.platform, actor)?;
    let sql = "SELECT count(*) FROM routines r CROSS JOIN routine_runs u ON u.routine_id = r.id AND u.finished_at IS NULL WHERE r.workspace_id = ?";
    if tx.value::<u32>(sql, [actor.workspace.id])? as usize >= Lane::Routines.width() {
        let message = format!("{} runs can be under way at once, and that many are.", Lane::Routines.width());
        return Err(Error::new(Code::Conflict, message, "Try again when one has ended."));
    }
    let id = queue(tx, &routine, Author::of(actor)?, routine.tier, Cause::Demand)?;
    Ok(Shown { run: find(tx, actor, id)? })
}

pub(super) fn queue(
    tx: &Tx,
    routine: &Routine,
    author: Author,
    tier: Tier,
    cause: Cause,
) -> Result<RoutineRunId> {
    let id = RoutineRunId(tx.insert(
        "INSERT INTO routine_runs (routine_id, member_id, credential_id, status, tier, scopes, cause, created_at, expires_at)
         VALUES (?, ?, ?, 'queued', ?, ?, ?, ?, ?)",
        (routine.id, author.member, author.credential, tier, routine.granted(), AsJson(cause), tx.now, tx.now + days(KEPT_DAYS)),
    )?);
    Conduct(id).schedule(tx, tx.now).map(|()| id)
}

/// Its credential ends with it. A run that has ended stays as it is.
pub(super) fn end(tx: &Tx, id: RoutineRunId, status: RunStatus, reason: Option<&str>) -> Result<()> {
    let sql = "UPDATE routine_runs SET status = ?, reason = ?, finished_at = ? WHERE id = ? AND finished_at IS NULL RETURNING own_credential_id";
    let credential: Option<Option<CredentialId>> =
        tx.first(sql, (status, reason, tx.now, id), |row| row.get(0))?;
    credential.flatten().map_or(Ok(()), |credential| credentials::end_run(tx, credential))
}

pub(super) fn unfinished(
    tx: &Tx,
    routine: RoutineId,
) -> Result<Vec<(RoutineRunId, RunStatus, AsJson<Cause>)>> {
    tx.all(
        "SELECT id, status, cause FROM routine_runs WHERE routine_id = ? AND finished_at IS NULL",
        [routine],
        |row| row.try_into(),
    )
}

pub(super) fn stop_all(tx: &Tx, routine: RoutineId, reason: &str) -> Result<()> {
    unfinished(tx, routine)?
        .into_iter()
        .try_for_each(|(id, ..)| end(tx, id, RunStatus::Stopped, Some(reason)))
}

pub fn find(tx: &Tx, actor: &Actor, id: RoutineRunId) -> Result<Run> {
    select(tx, actor, "u.id", id.0, 1)?
        .pop()
        .ok_or_else(|| Error::not_found("Run", "Use an id from get_routine. A run is kept for 30 days."))
}

/// Newest first.
pub fn latest(tx: &Tx, actor: &Actor, routine: RoutineId, limit: i64) -> Result<Vec<Run>> {
    select(tx, actor, "u.routine_id", routine.0, limit)
}

pub fn transcript(tx: &Tx, run: &Run) -> Result<Vec<Turn>> {
    tx.all(
        "SELECT tool, is_refused, input, text FROM routine_turns WHERE run_id = ? ORDER BY id",
        [run.id],
        |row| row.try_into().map(|(tool, is_refused, input, text)| Turn { tool, is_refused, input, text }),
    )
}

fn select(tx: &Tx, actor: &Actor, column: &'static str, id: i64, limit: i64) -> Result<Vec<Run>> {
    let sql = format!(
        "SELECT u.id, routine_id, status, cause, u.tier, own_credential_id, (SELECT count(tool) FROM routine_turns WHERE run_id = u.id), tokens,
           u.created_at, finished_at, reason, u.scopes, summary, u.member_id, u.credential_id
         FROM routine_runs u CROSS JOIN routines r ON r.id = u.routine_id WHERE {column} = ? AND r.workspace_id = ? ORDER BY u.id DESC LIMIT ?"
    );
    let mut runs = tx.all(&sql, (id, actor.workspace.id, limit), from_row)?;
    for run in
        runs.iter_mut().filter(|run| run.scopes.iter().any(|scope| scope.is_read() && !actor.may(scope)))
    {
        run.omitted =
            run.report.take().map(|_| "Its summary, which needs every read scope that the run had.");
    }
    Ok(runs)
}

fn from_row(row: &Row) -> rusqlite::Result<Run> {
    let (
        id,
        routine_id,
        status,
        AsJson(cause),
        tier,
        credential_id,
        tool_calls,
        tokens,
        created_at,
        finished_at,
        reason,
        scopes,
    ) = row.try_into()?;
    let (report, author) = (
        row.get::<_, Option<_>>(12)?.map(|summary| Report { summary }.into()),
        Author::from_columns(row, 13)?,
    );
    Ok(Run {
        id,
        routine_id,
        status,
        cause,
        tier,
        credential_id,
        tool_calls,
        tokens,
        created_at,
        finished_at,
        reason,
        report,
        omitted: None,
        scopes,
        author,
    })
}

impl operation::Run for Run {
    const LANE: Lane = Lane::Routines;

    fn look(tx: &Tx, actor: &Actor, id: &Value) -> Result<Self> {
        find(tx, actor, RoutineRunId::deserialize(id)?)
    }

    fn goes_on_at(&self) -> Option<Time> {
        self.finished_at.is_none().then_some(Time::MIN)
    }
}
