//! How many conversations there are in each state, from counters that triggers keep.

use super::selection::{Selection, View};
use super::status::Status;
use crate::access::Actor;
use crate::desk::visibility::Visible;
use crate::platform::error::Result;
use crate::platform::id::MemberId;
use crate::platform::store::Tx;

/// No tally can follow the clock, so these are counted afresh, and no further than this.
pub const MOST_OVERDUE: i64 = 1_000;

pub struct Counts {
    by_state: Vec<(Status, Option<MemberId>, i64)>,
    pub failed_to_send: i64,
    pub to_approve: i64,
    pub overdue: i64,
}

impl Counts {
    pub fn read(tx: &Tx, actor: &Actor) -> Result<Self> {
        let visible = Visible::to(actor);
        let sql = format!(
            "SELECT status, nullif(assignee_id, 0), count FROM conversation_counts c WHERE {}",
            visible.conditions()
        );
        let failed = format!(
            "SELECT count(*) FROM conversations c INDEXED BY conversations_failed_to_send WHERE {} AND has_failed_to_send",
            visible.conditions()
        );
        Ok(Self {
            by_state: tx.all(&sql, visible.params(), |row| row.try_into())?,
            failed_to_send: tx.value(&failed, visible.params())?,
            overdue: Selection::of(View::Overdue).count(tx, actor, MOST_OVERDUE)?,
            to_approve: Selection::of(View::ToApprove).count(tx, actor, i64::MAX)?,
        })
    }

    pub fn total(&self, include: impl Fn(Status, Option<MemberId>) -> bool) -> i64 {
        self.by_state
            .iter()
            .filter(|(status, assignee, _)| include(*status, *assignee))
            .map(|(.., count)| count)
            .sum()
    }
}
