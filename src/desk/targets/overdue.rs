//! Noticing that a due time has passed. Each wait is overdue once, however its priority changes afterwards.

use serde_json::json;

use super::{Case, Target};
use crate::access::{Actor, workspaces};
use crate::platform::error::Result;
use crate::platform::events::{Event, EventKind};
use crate::platform::id::{ConversationId, WorkspaceId};
use crate::platform::store::{Store, Tx};

const PER_STEP: usize = 100;

/// Returns whether there may be more.
pub async fn step(store: &Store) -> Result<bool> {
    if store.read(passed).await?.is_empty() {
        return Ok(false);
    }
    let announce = |tx: &Tx| {
        let passed = passed(tx)?;
        for (id, workspace) in &passed {
            let desk = Actor::system(workspaces::get(tx, *workspace)?);
            for target in record_misses(tx, *id)? {
                Event::new(EventKind::Overdue).on(*id).after(json!({"target": target})).record(tx, &desk)?;
            }
        }
        Ok(passed.len() == PER_STEP)
    };
    store.write(announce).await
}

/// For an import or new settings, which must not set workflows off for all that is late already.
pub fn refresh_quietly(tx: &Tx, id: ConversationId) -> Result<()> {
    record_misses(tx, id).map(drop)
}

fn passed(tx: &Tx) -> Result<Vec<(ConversationId, WorkspaceId)>> {
    let sql =
        "SELECT id, workspace_id FROM conversations WHERE next_miss_at <= ? ORDER BY next_miss_at LIMIT ?";
    tx.all(sql, (tx.now, PER_STEP as i64), |row| row.try_into())
}

fn record_misses(tx: &Tx, id: ConversationId) -> Result<Vec<Target>> {
    let (Some(case), mut missed) = (Case::read(tx, id)?, Vec::new()) else { return Ok(Vec::new()) };
    for countdown in case.running(tx)?.into_iter().filter(|countdown| countdown.due.at <= tx.now) {
        missed.extend(countdown.record(tx, id, false)?.then_some(countdown.due.target));
    }
    case.refresh(tx).map(|()| missed)
}
