//! Telling other systems what happened, by Standard Webhooks. Only owners manage them.

pub mod deliveries;
pub mod fan_out;
pub mod send;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use rusqlite::Row;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;
use url::Url;

use self::fan_out::Topic;
use crate::access::{Actor, require_room};
use crate::operation::{Call, Class, Nothing, Operation};
use crate::platform::clock::Time;
use crate::platform::error::{Error, Result};
use crate::platform::events::Cursor;
use crate::platform::id::WebhookId;
use crate::platform::secret::Secret;
use crate::platform::store::Tx;

const MAX_PER_WORKSPACE: usize = 20;

pub fn create_webhook() -> Operation {
    Operation::with_call("create_webhook", Class::Sensitive, create)
        .never_replaying(&["secret"])
        .describe("Creates a webhook for events from now on, and shows its signing secret this once.")
}

pub fn list_webhooks() -> Operation {
    Operation::new("list_webhooks", Class::Read, |tx, actor, _: Nothing| {
        Ok(Webhooks { webhooks: list(tx, actor)? })
    })
    .describe("Lists the workspace's webhooks, without their secrets.")
}

pub fn delete_webhook() -> Operation {
    let delete = |tx: &Tx, actor: &Actor, input: OneWebhook| {
        tx.execute("DELETE FROM webhooks WHERE id = ?", [find(tx, actor, input.webhook_id)?.id])
            .map(|_| input)
    };
    Operation::new("delete_webhook", Class::Sensitive, delete)
        .describe("Deletes a webhook, its log and its waiting deliveries.")
}

#[derive(Serialize, JsonSchema)]
pub struct Webhook {
    pub id: WebhookId,
    pub url: String,
    pub events: Vec<Topic>,
    created_at: Time,
}

#[derive(Serialize, JsonSchema)]
struct Webhooks {
    webhooks: Vec<Webhook>,
}

#[derive(Deserialize, Serialize, JsonSchema)]
struct OneWebhook {
    webhook_id: WebhookId,
}

#[derive(Deserialize, JsonSchema)]
struct CreateWebhook {
    #[schemars(length(max = 1000))]
    url: String,
    #[schemars(length(min = 1, max = 50))]
    events: Vec<Topic>,
}

#[derive(Serialize, JsonSchema)]
struct Created {
    webhook: Webhook,
    #[schemars(with = "Option<String>")]
    secret: Secret,
}

fn create(call: &Call, mut input: CreateWebhook) -> Result<Created> {
    let (Call { tx, actor, .. }, platform) = (*call, &call.dispatcher.platform);
    let url = Url::parse(input.url.trim()).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let url = url.ok_or_else(|| Error::invalid("url", "`url` must be an http or https address."))?;
    platform.partners.guard.check_literal(&url).map_err(|_| {
        Error::invalid("url", "`url` is a private address.")
            .with_next_step("Use a public one, or add its range to network.allow_private.")
    })?;
    require_room("webhooks", list(tx, actor)?.len(), MAX_PER_WORKSPACE)?;
    input.events.sort();
    input.events.dedup();
    let key = Secret::generate("").hash();
    let id = tx.insert(
        "INSERT INTO webhooks (workspace_id, url, events, sealed_secret, cursor, created_at) VALUES (?, ?, ?, ?, ?, ?)",
        (actor.workspace.id, url.as_str(), json!(input.events), platform.vault.seal(&key).map_err(Error::internal)?, Cursor::at_end(tx)?, tx.now),
    )?;
    Ok(Created {
        webhook: find(tx, actor, WebhookId(id))?,
        secret: format!("whsec_{}", BASE64_STANDARD.encode(key)).into(),
    })
}

pub fn list(tx: &Tx, actor: &Actor) -> Result<Vec<Webhook>> {
    tx.all(
        "SELECT id, url, events, created_at FROM webhooks WHERE workspace_id = ? ORDER BY id",
        [actor.workspace.id],
        from_row,
    )
}

pub fn find(tx: &Tx, actor: &Actor, id: WebhookId) -> Result<Webhook> {
    list(tx, actor)?
        .into_iter()
        .find(|webhook| webhook.id == id)
        .ok_or_else(|| Error::not_found("Webhook", "Use an id from list_webhooks."))
}

fn from_row(row: &Row) -> rusqlite::Result<Webhook> {
    let (id, url, events, created_at) = row.try_into()?;
    Ok(Webhook { id, url, events: serde_json::from_value(events).unwrap_or_default(), created_at })
}
