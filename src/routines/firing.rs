//! Queueing the runs that schedules and events call for. What a routine or a workflow does sets no routine off.

use jiff::SignedDuration;

use super::runs::{self, Cause, RunStatus};
use super::{Cue, Routine};
use crate::access::permissions::Tier;
use crate::access::{Actor, workspaces};
use crate::desk::messages;
use crate::desk::occasions::{self, Occasion, aspects};
use crate::platform::allowance::Allowance;
use crate::platform::clock::{Time, days};
use crate::platform::error::Result;
use crate::platform::id::{RoutineId, WorkspaceId};
use crate::platform::store::{AsJson, Store, Tx};

/// A slot that a restart overlaps still runs.
const GRACE: SignedDuration = SignedDuration::from_mins(10);
const MAX_QUEUED: usize = 100;
/// Ends an exchange with a machine that we took for a person.
const IN_ONE_CONVERSATION: Allowance = Allowance { name: "a routine's runs", most: 10, period: days(1) };

/// Returns whether there may be more.
pub async fn step(store: &Store) -> Result<bool> {
    if !store.read(due).await?.is_empty() {
        store.write(|tx| due(tx)?.into_iter().try_for_each(|slot| keep_slot(tx, slot))).await?;
    }
    occasions::step(store, "routines", hear).await
}

type Slot = (WorkspaceId, RoutineId, Time);

fn due(tx: &Tx) -> Result<Vec<Slot>> {
    tx.all("SELECT workspace_id, id, next_run_at FROM routines WHERE next_run_at <= ?", [tx.now], |row| {
        row.try_into()
    })
}

fn keep_slot(tx: &Tx, (workspace, id, time): Slot) -> Result<()> {
    let routine = super::find(tx, &Actor::system(workspaces::get(tx, workspace)?), id)?;
    tx.execute(
        "UPDATE routines SET next_run_at = ? WHERE id = ?",
        (routine.schedule.next_after(tx.now), id),
    )?;
    if !routine.enabled {
        return Ok(());
    }
    let is_busy =
        runs::unfinished(tx, id)?.iter().any(|(.., AsJson(cause))| matches!(cause, Cause::Schedule));
    let obstacle = match tx.now.since(time) > GRACE {
        true => Some("The desk was not running at that time, and a missed slot is not made up."),
        false => is_busy.then_some("The run before it had not ended."),
    };
    let run = runs::queue(tx, &routine, routine.author, routine.tier, Cause::Schedule)?;
    obstacle.map_or(Ok(()), |reason| runs::end(tx, run, RunStatus::Missed, Some(reason)))
}

fn hear(tx: &Tx, desk: &Actor, occasions: &[Occasion]) -> Result<()> {
    let routines = super::all(tx, desk)?;
    for occasion in occasions {
        let Ok(cue) = occasion.kind.as_str().parse() else { continue };
        for routine in routines
            .iter()
            .filter(|it| it.enabled && it.events.contains(&cue) && it.cursor < Some(occasion.id))
        {
            match occasion.document() {
                Some(document_id) if !occasion.is_by_routine => {
                    routine.begin(tx, routine.tier, Cause::Document { event: cue, document_id })?
                }
                None if occasion.still_in(tx, desk, false)?.is_some() => routine.answer(tx, cue, occasion)?,
                _ => {}
            }
        }
    }
    Ok(())
}

impl Routine {
    fn answer(&self, tx: &Tx, event: Cue, occasion: &Occasion) -> Result<()> {
        let (id, unfinished) = (occasion.conversation, runs::unfinished(tx, self.id)?);
        let is_lowered = aspects::lowered_by(tx, id, &occasion.aspects())?.is_some()
            || !messages::may_be_answered(tx, id)?;
        // One that has yet to begin will see this too.
        let is_covered = unfinished.iter().any(|(_, status, AsJson(cause))| {
            *status == RunStatus::Queued
                && matches!(cause, Cause::Event { conversation_id, .. } if *conversation_id == id)
        });
        if is_covered || !IN_ONE_CONVERSATION.take(tx, format!("{} {id}", self.id), 1)? {
            return Ok(());
        }
        let cause = Cause::Event { event, conversation_id: id, is_customers: occasion.is_by_customer };
        self.begin(tx, if is_lowered { self.tier.min(Tier::Draft) } else { self.tier }, cause)
    }

    fn begin(&self, tx: &Tx, tier: Tier, cause: Cause) -> Result<()> {
        let is_crowded = runs::unfinished(tx, self.id)?.len() >= MAX_QUEUED;
        let run = runs::queue(tx, self, self.author, tier, cause)?;
        if is_crowded {
            runs::end(tx, run, RunStatus::Missed, Some("Too many runs were waiting."))
        } else {
            Ok(())
        }
    }
}
