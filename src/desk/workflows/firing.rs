//! Finding the workflows that events and the passing of time call for. A run commits with the cursor that led to it, so it begins once.

use jiff::SignedDuration;

use super::facts::Facts;
use super::triggers::When;
use super::{Workflow, running};
use crate::access::{Actor, workspaces};
use crate::desk::conversations;
use crate::desk::occasions::{self, Occasion};
use crate::platform::clock::Time;
use crate::platform::error::Result;
use crate::platform::events::HISTORY;
use crate::platform::id::{ConversationId, WorkflowId, WorkspaceId};
use crate::platform::store::{Store, Tx};

const PER_STEP: usize = 25;
/// How far a timer's mark may lag while nothing is due. Each move is a write to the disk.
const SLACK: SignedDuration = SignedDuration::from_mins(1);

/// Returns whether there may be more.
pub async fn step(store: &Store) -> Result<bool> {
    let mut has_more = occasions::step(store, "workflows", hear).await?;
    for (desk, id) in store.read(due_timers).await? {
        let fire = |tx: &Tx| {
            super::select(tx, &desk, "id = ?2", id)?.pop().map_or(Ok(false), |it| it.fire_timer(tx, &desk))
        };
        has_more |= store.write(fire).await?;
    }
    Ok(has_more)
}

fn hear(tx: &Tx, desk: &Actor, occasions: &[Occasion]) -> Result<()> {
    let workflows = super::select(tx, desk, "cursor IS NOT NULL AND ?2", true)?;
    for occasion in occasions {
        let listening = workflows.iter().filter(|it| it.is_active() && it.cursor < Some(occasion.id));
        let mut called: Vec<_> = listening
            .filter(|it| it.trigger.as_ref().is_some_and(|it| it.event.as_str() == occasion.kind.as_str()))
            .collect();
        let Some(conversation) =
            (!called.is_empty()).then(|| occasion.still_in(tx, desk, true)).transpose()?.flatten()
        else {
            continue;
        };
        // All are judged before any runs, so that their order decides nothing but the order of their steps.
        let mut facts = Facts::of(tx, desk, &conversation, occasion.at)?;
        facts.added_tag = occasion.tag();
        called.retain(|workflow| workflow.trigger.as_ref().is_some_and(|trigger| facts.satisfy(trigger)));
        running::by_themselves(tx, desk, &called, &conversation, Some(occasion))?;
    }
    Ok(())
}

fn due_timers(tx: &Tx) -> Result<Vec<(Actor, WorkflowId)>> {
    let (sql, mut due) =
        ("SELECT DISTINCT workspace_id FROM workflows WHERE timed_until IS NOT NULL", Vec::new());
    for workspace in tx.all(sql, [], |row| row.get::<_, WorkspaceId>(0))? {
        let desk = Actor::system(workspaces::get(tx, workspace)?);
        for workflow in super::select(tx, &desk, "timed_until IS NOT NULL AND ?2", true)? {
            let Some((from, to)) = workflow.unexamined(tx) else { continue };
            if to.since(from) > SLACK || !workflow.silent(tx, &desk, (from, to), 1)?.is_empty() {
                due.push((desk.clone(), workflow.id));
            }
        }
    }
    Ok(due)
}

impl Workflow {
    /// A silence that began after the first of these times, and by the second, has just lasted long enough.
    fn unexamined(&self, tx: &Tx) -> Option<(Time, Time)> {
        Some((self.timed_until?, tx.now - self.trigger.as_ref()?.length()?)).filter(|(from, to)| from < to)
    }

    /// Not those whose silence was imported, or read from old mail.
    fn silent(
        &self,
        tx: &Tx,
        desk: &Actor,
        (from, to): (Time, Time),
        limit: i64,
    ) -> Result<Vec<(ConversationId, Time)>> {
        let (index, since, condition) = match self.trigger.as_ref().map(|trigger| trigger.event) {
            Some(When::NoReply) => {
                ("wait", conversations::selection::WAIT, "status = 'open' AND asked_at IS NOT NULL")
            }
            _ => ("reply", "replied_at", "status IN ('open', 'pending') AND NOT has_failed_to_send"),
        };
        let sql = format!(
            "WITH silences AS (SELECT id, {since} AS since FROM conversations INDEXED BY conversations_by_{index}
               WHERE workspace_id = ?1 AND {since} > ?2 AND {since} <= ?3 AND {condition})
             SELECT id, since FROM silences s WHERE NOT EXISTS (SELECT 1 FROM events WHERE conversation_id = s.id AND created_at >= since
               AND kind GLOB 'conversation.*' AND (kind = 'conversation.imported' OR operation = ?5)) ORDER BY since LIMIT ?4"
        );
        tx.all(&sql, (desk.workspace.id, from, to, limit, HISTORY), |row| row.try_into())
    }

    /// Returns whether there may be more.
    fn fire_timer(&self, tx: &Tx, desk: &Actor) -> Result<bool> {
        let (Some((from, end)), Some(trigger)) = (self.unexamined(tx), &self.trigger) else {
            return Ok(false);
        };
        // All that began at the last one's instant go with it.
        let to = self
            .silent(tx, desk, (from, end), PER_STEP as i64)?
            .get(PER_STEP - 1)
            .map_or(end, |(_, since)| *since);
        for (id, _) in self.silent(tx, desk, (from, to), i64::MAX)? {
            if self.is_active()
                && let conversation = conversations::find(tx, desk, id)?
                && Facts::of(tx, desk, &conversation, tx.now)?.satisfy(trigger)
            {
                running::by_themselves(tx, desk, &[self], &conversation, None)?;
            }
        }
        tx.execute("UPDATE workflows SET timed_until = ? WHERE id = ?", (to, self.id)).map(|_| to < end)
    }
}
