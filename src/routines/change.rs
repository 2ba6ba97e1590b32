//! Whoever changes a routine becomes its author, and must hold all that it is given.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::recipes::Recipe;
use super::schedule::Schedule;
use super::{Cue, OneRoutine, Routine, Shown, runs, show};
use crate::access::permissions::{Scope, Scopes, Tier};
use crate::access::{Actor, require_room, unique_name};
use crate::desk::authors::Author;
use crate::operation::{Class, Operation, nullable};
use crate::platform::error::{Code, Error, Result};
use crate::platform::events::{Cursor, Event, EventKind};
use crate::platform::id::RoutineId;
use crate::platform::store::{AsJson, Tx};
use crate::platform::text::filled;

pub const MAX_PROMPT_CHARS: usize = 20_000;
const MAX_PER_WORKSPACE: usize = 20;

pub fn create_routine() -> Operation {
    Operation::new("create_routine", Class::Sensitive, create).tool(Scope::RoutinesWrite, Tier::Send).creates("/routines").describe(
        "Creates a routine: a prompt that the desk's own model runs unattended, with these scopes, until it is disabled. It is \
         standing access, so show the user first. You must hold all of its scopes, and none can be for routines.",
    )
}

pub fn update_routine() -> Operation {
    Operation::new("update_routine", Class::Sensitive, update)
        .tool(Scope::RoutinesWrite, Tier::Send)
        .idempotent()
        .patch("/routines/{routine_id}")
        .describe("Changes a routine, or pauses it with enabled false. scopes and events are replaced whole. Missed slots are not made up.")
}

pub fn delete_routine() -> Operation {
    let delete = |tx: &Tx, actor: &Actor, input: OneRoutine| {
        let Routine { id, name, .. } = super::find(tx, actor, input.routine_id)?;
        runs::stop_all(tx, id, "The routine was deleted.")?;
        tx.execute("DELETE FROM routines WHERE id = ?", [id])?;
        Event::new(EventKind::RoutineDeleted)
            .before(json!({"id": id, "name": name}))
            .record(tx, actor)
            .map(|()| input)
    };
    Operation::new("delete_routine", Class::Sensitive, delete)
        .describe("Stops and deletes a routine, with the record of its runs.")
}

#[derive(Deserialize, JsonSchema)]
struct Create {
    name: String,
    #[schemars(length(min = 1, max = MAX_PROMPT_CHARS))]
    prompt: String,
    #[schemars(length(min = 1, max = 50))]
    scopes: Vec<Scope>,
    #[serde(flatten)]
    settings: Settings,
    /// While the prompt is the recipe's own, it follows improvements to that.
    recipe_id: Option<Recipe>,
}

#[derive(Deserialize, JsonSchema)]
struct Update {
    routine_id: RoutineId,
    name: Option<String>,
    #[schemars(length(min = 1, max = MAX_PROMPT_CHARS))]
    prompt: Option<String>,
    #[schemars(length(min = 1, max = 50))]
    scopes: Option<Vec<Scope>>,
    #[serde(flatten)]
    settings: Settings,
}

#[derive(Deserialize, JsonSchema)]
struct Settings {
    /// At first draft, with which nothing that it does reaches a customer.
    tier: Option<Tier>,
    /// Five fields: 0 9 * * 1-5 is 09:00 on weekdays. Empty for no schedule.
    #[serde(default, deserialize_with = "nullable")]
    #[schemars(length(max = 200))]
    schedule_cron: Option<Option<String>>,
    /// Such as America/New_York. At first the workspace's.
    schedule_tz: Option<String>,
    /// Each sets off a run.
    #[schemars(length(max = 20))]
    events: Option<Vec<Cue>>,
    enabled: Option<bool>,
}

fn create(
    tx: &Tx,
    actor: &Actor,
    Create { name, prompt, scopes, settings, recipe_id }: Create,
) -> Result<Shown> {
    require_room("routines", super::all(tx, actor)?.len(), MAX_PER_WORKSPACE)?;
    let id = tx.insert(
        "INSERT INTO routines (workspace_id, member_id, is_on, created_at, updated_at, name, tier, scopes, schedule_tz, events, recipe)
         VALUES (?1, ?2, TRUE, ?3, ?3, '', 'draft', '', ?4, '[]', ?5)",
        (actor.workspace.id, actor.member()?.id, tx.now, &actor.workspace.timezone, recipe_id),
    )?;
    update(
        tx,
        actor,
        Update {
            routine_id: RoutineId(id),
            name: Some(name),
            prompt: Some(prompt),
            scopes: Some(scopes),
            settings,
        },
    )
}

fn update(tx: &Tx, actor: &Actor, input: Update) -> Result<Shown> {
    let (old, all) = (super::find(tx, actor, input.routine_id)?, super::all(tx, actor)?);
    let Settings { tier, schedule_cron, schedule_tz, events, enabled } = input.settings;
    let others = all.iter().filter(|other| other.id != old.id).map(|other| &*other.name);
    let cron = schedule_cron.unwrap_or(old.schedule.cron.clone());
    let schedule = Schedule::checked(
        cron.as_deref(),
        filled(schedule_tz.as_deref()).unwrap_or(&old.schedule.zone),
        tx.now,
    )?;
    let (old_scopes, old_tier, was_enabled) = (old.granted(), old.tier, old.enabled);
    let mut routine = Routine {
        name: unique_name("routine", input.name.as_ref().unwrap_or(&old.name), others)?,
        prompt: input.prompt.map_or(old.prompt, |prompt| prompt.trim().to_owned()),
        scopes: input.scopes.map_or(old_scopes, Scopes::from_iter).iter().collect(),
        tier: tier.unwrap_or(old.tier),
        enabled: enabled.unwrap_or(old.enabled),
        events: events.unwrap_or(old.events),
        next_run_at: old
            .next_run_at
            .filter(|_| (&schedule.cron, &schedule.zone) == (&old.schedule.cron, &old.schedule.zone)),
        schedule,
        ..old
    };
    routine.events.sort();
    routine.events.dedup();
    if routine.granted().contains(Scope::RoutinesRead) {
        let message =
            "A routine cannot have a scope for routines, since it could then make one that outlives it.";
        return Err(Error::new(Code::Forbidden, message, "Leave that scope out."));
    }
    routine.require_within_rights(actor)?;
    if (was_enabled && !routine.enabled)
        || routine.tier < old_tier
        || old_scopes.iter().any(|it| !routine.scopes.contains(&it))
    {
        runs::stop_all(tx, routine.id, "The routine was disabled, or lost some of its rights.")?;
    }
    routine.save(tx, actor)?;
    show(tx, actor, routine.id)
}

impl Routine {
    fn save(&self, tx: &Tx, actor: &Actor) -> Result<()> {
        let (Self { id, name, enabled, tier, schedule, .. }, Author { member, credential }) =
            (self, Author::of(actor)?);
        let state = json!({"id": id, "name": name, "enabled": enabled, "tier": tier, "scopes": self.granted().to_string()});
        Event::new(EventKind::RoutineSaved).after(state).record(tx, actor)?;
        let cursor =
            (*enabled && !self.events.is_empty()).then_some(self.cursor.unwrap_or(Cursor::at_end(tx)?));
        let next_run_at = self.next_run_at.or(schedule.next_after(tx.now)).filter(|_| *enabled);
        let own_prompt = Some(&self.prompt)
            .filter(|prompt| self.recipe_id.is_none_or(|recipe| recipe.card().prompt != *prompt));
        tx.execute(
            "UPDATE routines SET name = ?, is_on = ?, tier = ?, scopes = ?, schedule_cron = ?, schedule_tz = ?, events = ?, prompt = ?,
               cursor = ?, next_run_at = ?, member_id = ?, credential_id = ?, updated_at = ? WHERE id = ?",
            (name, enabled, tier, self.granted(), &schedule.cron, &schedule.zone, AsJson(&self.events), own_prompt, cursor, next_run_at, member, credential, tx.now, id),
        )
        .map(drop)
    }
}
