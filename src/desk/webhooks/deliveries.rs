//! The log of deliveries, and sending one again.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::fan_out::Topic;
use super::send::Attempt;
use crate::access::Actor;
use crate::desk::paging::{PageNumber, Paging};
use crate::operation::{Class, Operation};
use crate::platform::clock::{Time, days};
use crate::platform::error::{Error, Result};
use crate::platform::id::{DeliveryId, WebhookId};
use crate::platform::jobs::Job;
use crate::platform::store::Tx;
use crate::platform::words::words;

const KEPT_DAYS: i64 = 30;

pub fn list_webhook_deliveries() -> Operation {
    Operation::new("list_webhook_deliveries", Class::Read, list)
        .describe("Lists the last 30 days' webhook deliveries, newest first.")
}

pub fn resend_webhook_delivery() -> Operation {
    Operation::new("resend_webhook_delivery", Class::Sensitive, resend)
        .describe("Sends a delivery again now, with the same id and body, and retries it as if it were new.")
}

words! {
    pub enum DeliveryState {
        Pending = "pending",
        Delivered = "delivered",
        Failed = "failed",
    }
}

#[derive(Default, Deserialize, JsonSchema)]
pub struct ListDeliveries {
    /// Only this webhook's.
    pub webhook_id: Option<WebhookId>,
    pub page: Option<PageNumber>,
}

#[derive(Serialize, JsonSchema)]
pub struct Deliveries {
    pub deliveries: Vec<Delivery>,
    #[serde(flatten)]
    pub paging: Paging,
}

#[derive(Serialize, JsonSchema)]
pub struct Delivery {
    pub id: DeliveryId,
    pub webhook_id: WebhookId,
    #[serde(rename = "type")]
    pub topic: Topic,
    pub status: DeliveryState,
    pub attempts: i64,
    /// The HTTP status, or why there was none.
    pub last_result: Option<String>,
    pub next_attempt_at: Option<Time>,
    pub created_at: Time,
}

#[derive(Deserialize, Serialize, JsonSchema)]
struct OneDelivery {
    delivery_id: DeliveryId,
}

pub(super) fn queue(tx: &Tx, webhook: WebhookId, topic: Topic, body: &Value) -> Result<()> {
    let id = tx.insert(
        "INSERT INTO webhook_deliveries (webhook_id, type, status, attempts, next_attempt_at, created_at, expires_at, body)
         VALUES (?1, ?2, 'pending', 0, ?3, ?3, ?4, ?5)",
        (webhook, topic, tx.now, tx.now + days(KEPT_DAYS), body),
    )?;
    Attempt(DeliveryId(id)).schedule(tx, tx.now)
}

pub fn list(tx: &Tx, actor: &Actor, input: ListDeliveries) -> Result<Deliveries> {
    let only = input.webhook_id.map(|id| super::find(tx, actor, id)).transpose()?.map(|webhook| webhook.id);
    let (deliveries, paging) = input.page.unwrap_or_default().read(|limit, offset| {
        tx.all(
            "SELECT d.id, d.webhook_id, d.type, d.status, d.attempts, d.last_result, d.next_attempt_at, d.created_at
             FROM webhook_deliveries d CROSS JOIN webhooks w ON w.id = d.webhook_id
             WHERE w.workspace_id = ? AND w.id = coalesce(?, w.id) ORDER BY d.id DESC LIMIT ? OFFSET ?",
            (actor.workspace.id, only, limit, offset),
            |row| {
                let (id, webhook_id, topic, status, attempts, last_result, next_attempt_at, created_at) = row.try_into()?;
                Ok(Delivery { id, webhook_id, topic, status, attempts, last_result, next_attempt_at, created_at })
            },
        )
    })?;
    Ok(Deliveries { deliveries, paging })
}

fn resend(tx: &Tx, actor: &Actor, input: OneDelivery) -> Result<OneDelivery> {
    let webhook: Option<WebhookId> = tx.first(
        "UPDATE webhook_deliveries SET status = 'pending', attempts = 0, next_attempt_at = ?, expires_at = ?
         WHERE id = ? AND webhook_id IN (SELECT id FROM webhooks WHERE workspace_id = ?) RETURNING webhook_id",
        (tx.now, tx.now + days(KEPT_DAYS), input.delivery_id, actor.workspace.id),
        |row| row.get(0),
    )?;
    let webhook =
        webhook.ok_or_else(|| Error::not_found("Delivery", "Use an id from list_webhook_deliveries."))?;
    tx.execute("UPDATE webhooks SET resting_until = NULL WHERE id = ?", [webhook])?;
    Attempt(input.delivery_id).schedule(tx, tx.now)?;
    Ok(input)
}
