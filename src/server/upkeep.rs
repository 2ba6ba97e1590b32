//! Removes the records whose time is up, so that none of these tables grows without bound.

use jiff::SignedDuration;
use serde::{Deserialize, Serialize};

use crate::desk::uploads;
use crate::platform::Platform;
use crate::platform::jobs::{Job, Lane};

const EXPIRING_TABLES: &[&str] = &[
    "sessions",
    "sign_in_attempts",
    "idempotency_keys",
    "confirm_tokens",
    "oauth_clients",
    "oauth_codes",
    "signing_keys",
    "search_previews",
    "tasks",
    "member_links",
    "notifications",
    "knowledge_gaps",
    "contact_memories",
    "allowances",
    "event_snapshots",
    "webhook_deliveries",
    "workflow_runs",
    "assist_runs",
    "routine_runs",
];
const INTERVAL: SignedDuration = SignedDuration::from_hours(1);

#[derive(Serialize, Deserialize)]
pub struct Sweep;

impl Job for Sweep {
    const KIND: &str = "sweep";
    const LANE: Lane = Lane::Upkeep;

    async fn run(self, platform: &Platform) -> anyhow::Result<()> {
        let start = platform.clock.now();
        platform.presence.drop_lapsed(start);
        for table in EXPIRING_TABLES {
            let sql = format!("DELETE FROM {table} WHERE expires_at <= ?");
            platform.store.write(|tx| tx.execute(&sql, [tx.now])).await?;
        }
        platform.store.write(uploads::discard_expired).await?;
        Ok(platform.store.write(|tx| self.schedule(tx, start + INTERVAL)).await?)
    }
}
