//! After a change of time zone, gives each record its day in the new zone. The triggers then move the tallies.

use serde::{Deserialize, Serialize};

use crate::access::workspaces;
use crate::platform::Platform;
use crate::platform::clock::Time;
use crate::platform::error::Result;
use crate::platform::id::WorkspaceId;
use crate::platform::jobs::{Job, Lane};
use crate::platform::store::Tx;

/// Ids in one step, few enough not to keep other changes waiting.
const STEP: i64 = 500;

#[derive(Serialize, Deserialize)]
pub struct Retally {
    workspace: WorkspaceId,
    after_id: i64,
}

impl Retally {
    pub fn all_of(workspace: WorkspaceId) -> Self {
        Self { workspace, after_id: 0 }
    }

    fn step(&self, tx: &Tx) -> Result<()> {
        let (zone, range) = (
            workspaces::get(tx, self.workspace)?.zone(),
            (self.workspace, self.after_id, self.after_id + STEP),
        );
        let within = "+c.workspace_id = ? AND c.id > ? AND c.id <= ?";
        let sql = format!("SELECT id, created_at, resolved_at, rated_at FROM conversations c WHERE {within}");
        for (id, begun, resolved, rated) in
            tx.all(&sql, range, |row| <(i64, Time, Option<Time>, Option<Time>)>::try_from(row))?
        {
            let sql =
                "UPDATE conversations SET day = ?, hour = ?, resolved_day = ?, rated_day = ? WHERE id = ?";
            tx.execute(
                sql,
                (
                    begun.day(&zone),
                    begun.in_zone(&zone).hour(),
                    resolved.map(|time| time.day(&zone)),
                    rated.map(|time| time.day(&zone)),
                    id,
                ),
            )?;
        }
        for (table, select) in [
            (
                "messages",
                "SELECT m.id, m.created_at FROM conversations c JOIN messages m ON m.conversation_id = c.id",
            ),
            ("contacts", "SELECT id, created_at FROM contacts c"),
        ] {
            let update = format!("UPDATE {table} SET day = ?1 WHERE id = ?2 AND day <> ?1");
            for (id, time) in
                tx.all(&format!("{select} WHERE {within}"), range, |row| <(i64, Time)>::try_from(row))?
            {
                tx.execute(&update, (time.day(&zone), id))?;
            }
        }
        let sql = "SELECT EXISTS (SELECT 1 FROM conversations WHERE id > ?1) OR EXISTS (SELECT 1 FROM contacts WHERE id > ?1)";
        if tx.value(sql, [range.2])? {
            Self { after_id: range.2, ..*self }.schedule(tx, tx.now)
        } else {
            Ok(())
        }
    }
}

impl Job for Retally {
    const KIND: &str = "retally";
    const LANE: Lane = Lane::Upkeep;

    async fn run(self, platform: &Platform) -> anyhow::Result<()> {
        Ok(platform.store.write(|tx| self.step(tx)).await?)
    }
}
