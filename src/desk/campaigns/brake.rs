//! Pausing a campaign whose messages all fail. No list of error codes is complete, and a spent recipient is not tried again.

use super::recipients::Fate;
use super::{Status, control};
use crate::platform::error::Result;
use crate::platform::id::{CampaignId, RecipientId};
use crate::platform::store::Tx;

/// Counted apart, since a provider may take every message and deliver none.
#[derive(Clone, Copy)]
pub enum Stage {
    Attempt,
    Receipt,
}

/// Call it once a recipient's fate is recorded.
pub fn note(tx: &Tx, recipient: RecipientId, stage: Stage) -> Result<()> {
    let sql = "SELECT campaign_id, fate, reason FROM campaign_recipients WHERE id = ?";
    let found = tx.first(sql, [recipient], |row| <(CampaignId, Fate, Option<String>)>::try_from(row))?;
    let Some((id, fate, reason)) = found else { return Ok(()) };
    // Failures are reported sooner than deliveries, so more of them may come together.
    let (count, most) = match stage {
        Stage::Attempt => ("refused_in_a_row", 10),
        Stage::Receipt => ("undelivered_in_a_row", 25),
    };
    match (fate, stage) {
        (Fate::Failed | Fate::Unknown, _) => {}
        (Fate::Delivered | Fate::Read, _) | (Fate::Sent, Stage::Attempt) => {
            return tx
                .execute(&format!("UPDATE campaigns SET {count} = 0 WHERE id = ? AND {count} > 0"), [id])
                .map(drop);
        }
        _ => return Ok(()),
    }
    let sql = format!(
        "UPDATE campaigns SET {count} = {count} + 1 WHERE id = ?1
         RETURNING {count} >= ?2 AND is_on AND EXISTS (SELECT 1 FROM campaign_recipients WHERE campaign_id = ?1 AND fate = 'waiting')"
    );
    if tx.value(&sql, (id, most))? {
        let (desk, campaign) = super::get(tx, id)?;
        let reason =
            format!("{most} messages in a row have failed. The last: {}", reason.unwrap_or_default());
        control::set(tx, &desk, &campaign, Status::Paused, Some(&reason))?;
    }
    Ok(())
}
