//! Waiting briefly for the first attempt, so that `delivered` in a result is true to what happened.

use std::time::Duration;

use serde_json::{Value, json};
use tokio::time::{Instant, timeout};

use super::{Delivery, DeliveryStatus};
use crate::operation::Operation;
use crate::platform::Platform;
use crate::platform::error::Result;
use crate::platform::id::MessageId;
use crate::platform::store::Tx;

const LONGEST_WAIT: Duration = Duration::from_secs(8);
/// The attempt may be another process's.
const LOOK_EVERY: Duration = Duration::from_millis(50);

impl Operation {
    /// Declares that it sends messages. Wherever its result has `message_id` and `delivered`, that is filled in.
    pub fn delivering(self) -> Self {
        self.open_world()
            .never_replaying(&["delivered", "delivery", "reason"])
            .completed_by(|platform, _, result| Box::pin(fill_in(platform, result)))
    }
}

async fn fill_in(platform: &Platform, result: &mut Value) -> Result<()> {
    let (deadline, mut commits) = (Instant::now() + LONGEST_WAIT, platform.store.commits());
    platform.job_awaited.notify_waiters();
    for report in reports(result) {
        let id: MessageId = serde_json::from_value(report["message_id"].clone())?;
        let is_untried = |it: &Delivery| it.status == DeliveryStatus::Queued && it.reason.is_none();
        let delivery = loop {
            match platform.store.read(|tx: &Tx| Delivery::of(tx, id)).await? {
                Some(delivery) if is_untried(&delivery) && Instant::now() < deadline => {}
                settled => break settled,
            }
            timeout(LOOK_EVERY, commits.changed()).await.ok();
        };
        let (Some(delivery), Some(fields)) = (delivery, report.as_object_mut()) else { continue };
        fields.insert("delivered".into(), json!(delivery.status.has_gone()));
        fields.shift_remove("reason");
        fields.extend(delivery.why_not().map(|reason| ("reason".to_owned(), json!(reason))));
        fields.entry("delivery").and_modify(|shown| *shown = json!(delivery));
    }
    Ok(())
}

/// A replay has `delivered: null`, and is left so.
fn reports(value: &mut Value) -> Vec<&mut Value> {
    if value["delivered"] == false && value["message_id"].is_string() {
        return vec![value];
    }
    match value {
        Value::Array(items) => items.iter_mut().flat_map(reports).collect(),
        Value::Object(fields) => fields.values_mut().flat_map(reports).collect(),
        _ => Vec::new(),
    }
}
