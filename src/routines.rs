//! A routine is a standing prompt, which the language model works on with the desk's own tools. They are for owners alone.

pub mod change;
pub mod conducting;
pub mod firing;
pub mod recipes;
pub mod runs;
pub mod schedule;

use rusqlite::Row;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use self::recipes::Recipe;
use self::runs::Run;
use self::schedule::Schedule;
use crate::access::Actor;
use crate::access::permissions::{Scope, Scopes, Tier};
use crate::desk::authors::Author;
use crate::desk::paging::{PageNumber, Paging};
use crate::operation::permission::{require_scope, require_tier};
use crate::operation::{Class, Operation, fit};
use crate::platform::clock::Time;
use crate::platform::error::{Error, Result};
use crate::platform::events::Cursor;
use crate::platform::id::RoutineId;
use crate::platform::store::{AsJson, Tx};
use crate::platform::text::{json_len, json_prefix};
use crate::platform::words::words;

const LATEST_RUNS: i64 = 10;
const MAX_PROMPT_BYTES: usize = 36_000;
const FRAME_BYTES: usize = 2_500;

pub fn list_routines() -> Operation {
    Operation::new("list_routines", Class::Read, list)
        .tool(Scope::RoutinesRead, Tier::Read)
        .get("/routines")
        .describe("Lists the routines: standing prompts that the desk's own model runs on a schedule, on an event or on demand.")
}

pub fn get_routine() -> Operation {
    Operation::new("get_routine", Class::Read, |tx, actor, input: OneRoutine| {
        show(tx, actor, input.routine_id)
    })
    .tool(Scope::RoutinesRead, Tier::Read)
    .get("/routines/{routine_id}")
    .describe("Reads one routine with its prompt, and its latest runs with what each reported.")
}

words! {
    /// Each has the name of an event in the log.
    pub enum Cue {
        Created = "conversation.created",
        MessageReceived = "message.received",
        Tagged = "conversation.tagged",
        StatusChanged = "conversation.status_changed",
        Assigned = "conversation.assigned",
        Rated = "conversation.rated",
        Overdue = "conversation.overdue",
        Published = "document.publish",
        Unpublished = "document.unpublish",
        Deleted = "document.delete",
    }
}

#[derive(Serialize, JsonSchema)]
pub struct Routine {
    pub id: RoutineId,
    pub name: String,
    pub enabled: bool,
    /// Why it is paused although nobody switched it off.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub problem: Option<&'static str>,
    pub tier: Tier,
    pub scopes: Vec<Scope>,
    #[serde(flatten)]
    pub schedule: Schedule,
    pub events: Vec<Cue>,
    pub recipe_id: Option<Recipe>,
    pub next_run_at: Option<Time>,
    pub last_run_at: Option<Time>,
    #[serde(skip)]
    pub prompt: String,
    #[serde(skip)]
    author: Author,
    #[serde(skip)]
    cursor: Option<Cursor>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct OneRoutine {
    routine_id: RoutineId,
}

#[derive(Deserialize, JsonSchema)]
struct Listing {
    page: Option<PageNumber>,
}

#[derive(Serialize, JsonSchema)]
struct Routines {
    routines: Vec<Routine>,
    #[serde(flatten)]
    paging: Paging,
}

#[derive(Serialize, JsonSchema)]
struct Shown {
    routine: Whole,
}

#[derive(Serialize, JsonSchema)]
struct Whole {
    #[serde(flatten)]
    routine: Routine,
    prompt: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    truncated: Option<&'static str>,
    /// Newest first, as many as fit.
    runs: Vec<Run>,
}

impl Routine {
    fn granted(&self) -> Scopes {
        self.scopes.iter().copied().collect()
    }

    /// It is refused, and never trimmed to fit.
    fn require_within_rights(&self, actor: &Actor) -> Result<()> {
        require_tier(actor, self.tier, "This routine")?;
        self.scopes.iter().rev().try_for_each(|scope| require_scope(actor, *scope))
    }
}

pub fn find(tx: &Tx, actor: &Actor, id: RoutineId) -> Result<Routine> {
    let found = all(tx, actor)?.into_iter().find(|routine| routine.id == id);
    found.ok_or_else(|| Error::not_found("Routine", "Use an id from list_routines."))
}

pub fn all(tx: &Tx, actor: &Actor) -> Result<Vec<Routine>> {
    let sql = "SELECT id, name, is_on, tier, scopes, schedule_cron, schedule_tz, events, recipe, next_run_at, prompt, cursor,
                 (SELECT created_at FROM routine_runs WHERE routine_id = r.id ORDER BY id DESC), member_id, credential_id
               FROM routines r WHERE workspace_id = ? ORDER BY id";
    let mut routines = tx.all(sql, [actor.workspace.id], from_row)?;
    for routine in routines.iter_mut().filter(|routine| routine.enabled) {
        routine.problem = routine.author.hold(tx)?;
        routine.enabled = routine.problem.is_none();
        routine.next_run_at.take_if(|_| !routine.enabled);
    }
    Ok(routines)
}

fn list(tx: &Tx, actor: &Actor, input: Listing) -> Result<Routines> {
    let (routines, paging) = input.page.unwrap_or_default().of(all(tx, actor)?);
    Ok(Routines { routines, paging })
}

fn show(tx: &Tx, actor: &Actor, id: RoutineId) -> Result<Shown> {
    let (routine, mut runs) = (find(tx, actor, id)?, runs::latest(tx, actor, id, LATEST_RUNS)?);
    let prompt = json_prefix(&routine.prompt, MAX_PROMPT_BYTES).to_owned();
    let truncated = (prompt.len() < routine.prompt.len())
        .then_some("This is the prompt's start. The web inbox shows all of it.");
    fit::keep_first_rows(&mut runs, FRAME_BYTES + json_len(&prompt))?;
    Ok(Shown { routine: Whole { routine, prompt, truncated, runs } })
}

fn from_row(row: &Row) -> rusqlite::Result<Routine> {
    let (
        id,
        name,
        enabled,
        tier,
        scopes,
        cron,
        zone,
        AsJson(events),
        recipe_id,
        next_run_at,
        prompt,
        cursor,
        last_run_at,
    ) = row.try_into()?;
    let (scopes, prompt, recipe_id): (Scopes, Option<String>, Option<Recipe>) = (scopes, prompt, recipe_id);
    Ok(Routine {
        id,
        name,
        enabled,
        problem: None,
        tier,
        scopes: scopes.iter().collect(),
        schedule: Schedule { cron, zone },
        events,
        recipe_id,
        next_run_at,
        last_run_at,
        prompt: prompt.or(recipe_id.map(|recipe| recipe.card().prompt.to_owned())).unwrap_or_default(),
        author: Author::from_columns(row, 13)?,
        cursor,
    })
}
