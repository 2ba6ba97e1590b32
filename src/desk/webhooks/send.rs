//! One attempt at one delivery.

use std::time::Duration;

use anyhow::Context;
use aws_lc_rs::hmac;
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use jiff::SignedDuration;
use reqwest::header::CONTENT_TYPE;
use reqwest::{Method, StatusCode};
use serde::{Deserialize, Serialize};

use super::deliveries::DeliveryState;
use crate::platform::clock::Time;
use crate::platform::error::Result;
use crate::platform::id::{DeliveryId, WebhookId};
use crate::platform::jobs::{Job, Lane};
use crate::platform::store::Tx;
use crate::platform::text::one_line;
use crate::platform::{Platform, outbound};

const TIMEOUT: Duration = Duration::from_secs(15);
const REST_AFTER_TIMEOUT: SignedDuration = SignedDuration::from_mins(1);
/// The wait after each failed attempt. They span two and a half days.
pub const RETRY_SECONDS: [i64; 9] = [5, 30, 120, 600, 3_600, 3 * 3_600, 8 * 3_600, 24 * 3_600, 24 * 3_600];

#[derive(Serialize, Deserialize)]
pub struct Attempt(pub(super) DeliveryId);

struct Pending {
    webhook: WebhookId,
    url: String,
    sealed_secret: Vec<u8>,
    resting_until: Option<Time>,
    body: String,
}

impl Job for Attempt {
    const KIND: &str = "send_webhook";
    const LANE: Lane = Lane::Webhooks;

    async fn run(self, platform: &Platform) -> anyhow::Result<()> {
        let Some(pending) = platform.store.read(|tx| self.pending(tx)).await? else { return Ok(()) };
        let started = platform.clock.now();
        if let Some(later) = pending.resting_until.filter(|until| *until > started) {
            return Ok(platform.store.write(|tx| self.schedule(tx, later)).await?);
        }
        let outcome = self.post(platform, &pending).await;
        let record = |tx: &Tx| {
            if tx.now.since(started).unsigned_abs() >= TIMEOUT && outcome.is_err() {
                tx.execute(
                    "UPDATE webhooks SET resting_until = ? WHERE id = ?",
                    (tx.now + REST_AFTER_TIMEOUT, pending.webhook),
                )?;
            }
            self.record(tx, &outcome)
        };
        Ok(platform.store.write(record).await?)
    }
}

impl Attempt {
    fn pending(&self, tx: &Tx) -> Result<Option<Pending>> {
        tx.first(
            "SELECT w.id, w.url, w.sealed_secret, w.resting_until, d.body
             FROM webhook_deliveries d JOIN webhooks w ON w.id = d.webhook_id WHERE d.id = ? AND d.status = 'pending'",
            [self.0],
            |row| row.try_into().map(|(webhook, url, sealed_secret, resting_until, body)| Pending { webhook, url, sealed_secret, resting_until, body }),
        )
    }

    /// The answer's body is never read.
    async fn post(&self, platform: &Platform, pending: &Pending) -> anyhow::Result<StatusCode> {
        let key = platform
            .vault
            .unseal(&pending.sealed_secret)
            .context("its secret was lost with secret.key; create the webhook again")?;
        let (id, timestamp) = (self.0.to_string(), platform.clock.now().as_second());
        let signature = hmac::sign(
            &hmac::Key::new(hmac::HMAC_SHA256, &key),
            format!("{id}.{timestamp}.{}", pending.body).as_bytes(),
        );
        let request = platform
            .partners
            .request(Method::POST, &pending.url.parse()?, TIMEOUT)?
            .header(CONTENT_TYPE, "application/json")
            .header("webhook-id", id)
            .header("webhook-timestamp", timestamp)
            .header("webhook-signature", format!("v1,{}", BASE64_STANDARD.encode(signature)))
            .body(pending.body.clone());
        Ok(request.send().await.map_err(outbound::in_plain_words)?.status())
    }

    fn record(&self, tx: &Tx, outcome: &anyhow::Result<StatusCode>) -> Result<()> {
        let earlier: Option<u32> =
            tx.first("SELECT attempts FROM webhook_deliveries WHERE id = ?", [self.0], |row| row.get(0))?;
        let wait = earlier.and_then(|attempts| RETRY_SECONDS.get(attempts as usize));
        let (state, retry_at) = match (outcome, wait) {
            (Ok(status), _) if status.is_success() => (DeliveryState::Delivered, None),
            (Ok(StatusCode::GONE), _) | (_, None) => (DeliveryState::Failed, None),
            (_, Some(seconds)) => {
                (DeliveryState::Pending, Some(tx.now + SignedDuration::from_secs(*seconds)))
            }
        };
        let result = outcome.as_ref().map_or_else(
            |error| one_line(&error.to_string(), 200),
            |status| format!("HTTP {}", status.as_u16()),
        );
        tx.execute(
            "UPDATE webhook_deliveries SET status = ?, attempts = attempts + 1, last_result = ?, next_attempt_at = ? WHERE id = ?",
            (state, result, retry_at, self.0),
        )?;
        retry_at.map_or(Ok(()), |at| self.schedule(tx, at))
    }
}
