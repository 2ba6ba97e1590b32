//! What became of each contact of a campaign that has started.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;

use crate::access::Actor;
use crate::desk::channels::health::Fault;
use crate::desk::consent;
use crate::desk::contacts::Contact;
use crate::desk::deliveries::DeliveryStatus;
use crate::desk::paging::{PageNumber, Paging};
use crate::platform::error::Result;
use crate::platform::id::{CampaignId, ChannelId, RecipientId};
use crate::platform::secret::Hash;
use crate::platform::store::Tx;
use crate::platform::words::words;

words! {
    pub enum Fate {
        Waiting = "waiting",
        Sending = "sending",
        Sent = "sent",
        Delivered = "delivered",
        Read = "read",
        /// It may have gone, so it is not sent again.
        Unknown = "unknown",
        Failed = "failed",
        OptedOut = "opted_out",
        Skipped = "skipped",
        /// The campaign was stopped first.
        Cancelled = "cancelled",
    }
}

#[derive(Serialize, JsonSchema)]
pub struct Results {
    pub recipients: i64,
    /// Each recipient counts under one.
    #[serde(flatten)]
    #[schemars(with = "BTreeMap<String, i64>")]
    pub fates: BTreeMap<Fate, i64>,
    pub answered: i64,
    /// Had its message, and have opted out since.
    pub unsubscribed: i64,
}

pub struct Recipient {
    pub contact: Option<Contact>,
    pub reason: Option<String>,
}

impl Results {
    pub fn of(tx: &Tx, id: CampaignId) -> Result<Self> {
        let mut fates: BTreeMap<_, i64> = Fate::ALL.iter().map(|fate| (*fate, 0)).collect();
        let sql = "SELECT fate, count(*) FROM campaign_recipients WHERE campaign_id = ? GROUP BY fate";
        fates.extend(tx.all(sql, [id], |row| <(Fate, i64)>::try_from(row))?);
        let unsubscribed = "SELECT count(DISTINCT r.id) FROM campaigns c CROSS JOIN opt_outs o USING (channel_id)
                            CROSS JOIN campaign_recipients r ON r.address_hash = o.address_hash AND r.campaign_id = c.id
                            WHERE c.id = ? AND since >= sent_at AND fate <> 'opted_out'";
        Ok(Self {
            recipients: fates.values().sum(),
            fates,
            answered: tx.value(
                "SELECT count(*) FROM campaign_recipients WHERE campaign_id = ? AND has_answered",
                [id],
            )?,
            unsubscribed: tx.value(unsubscribed, [id])?,
        })
    }

    pub fn settled(&self) -> i64 {
        self.recipients - self.fates[&Fate::Waiting] - self.fates[&Fate::Sending]
    }
}

pub fn page(tx: &Tx, id: CampaignId, fate: Fate, page: PageNumber) -> Result<(Vec<Recipient>, Paging)> {
    let sql = format!(
        "SELECT reason, {} FROM campaign_recipients r LEFT JOIN contacts p ON p.id = contact_id WHERE campaign_id = ? AND fate = ? ORDER BY not_before, r.id LIMIT ? OFFSET ?",
        Contact::COLUMNS
    );
    page.read(|limit, offset| {
        tx.all(&sql, (id, fate, limit, offset), |row| {
            Ok(Recipient { reason: row.get(0)?, contact: Contact::from_columns(row, 1)? })
        })
    })
}

pub fn with_token(tx: &Tx, desk: &Actor, token: &str) -> Result<Option<RecipientId>> {
    let sql = "SELECT r.id FROM campaign_recipients r JOIN campaigns c ON c.id = campaign_id WHERE token = ? AND workspace_id = ?";
    tx.first(sql, (token, desk.workspace.id), |row| row.get(0))
}

/// Takes the end of an attempt, or a receipt.
pub fn advance(tx: &Tx, id: RecipientId, status: DeliveryStatus, fault: Option<Fault>) -> Result<()> {
    let sql = "SELECT fate, address_hash, channel_id FROM campaign_recipients r JOIN campaigns c ON c.id = campaign_id WHERE r.id = ? AND address_hash IS NOT NULL";
    let Some((earlier, address, channel)) =
        tx.first(sql, [id], |row| <(Fate, Hash, ChannelId)>::try_from(row))?
    else {
        return Ok(());
    };
    let otherwise = if earlier <= Fate::Sending { DeliveryStatus::Queued } else { DeliveryStatus::Failed };
    if !status.may_follow(earlier.as_str().parse().unwrap_or(otherwise)) {
        return Ok(());
    }
    fault.iter().try_for_each(|fault| consent::learn_from(tx, channel, address, fault))?;
    let reason = fault.map(|fault| fault.reason);
    let fate = match reason.as_deref() {
        Some(consent::STOPPED | consent::UNSUBSCRIBED) => Fate::OptedOut,
        _ => status.as_str().parse().unwrap_or(Fate::Failed),
    };
    set(tx, id, fate, reason.as_deref())
}

pub(super) fn set(tx: &Tx, id: RecipientId, fate: Fate, reason: Option<&str>) -> Result<()> {
    tx.execute("UPDATE campaign_recipients SET fate = ?, reason = ? WHERE id = ?", (fate, reason, id))
        .map(drop)
}

pub(super) fn cancel_waiting(tx: &Tx, id: CampaignId) -> Result<()> {
    tx.execute(
        "UPDATE campaign_recipients SET fate = 'cancelled' WHERE campaign_id = ? AND fate = 'waiting'",
        [id],
    )
    .map(drop)
}
