//! A change that is repeated with the same key returns its first result instead of happening twice.

use jiff::SignedDuration;
use serde_json::{Value, json};

use super::dispatcher::{Intent, Json};
use crate::platform::clock::days;
use crate::platform::error::{Code, Error, Result};
use crate::platform::secret::Hash;
use crate::platform::store::Tx;

pub const INPUT: &str = "idempotency_key";
const LIFETIME: SignedDuration = days(7);

pub fn input_schema() -> Value {
    json!({"type": "string", "maxLength": 255})
}

pub fn replay(tx: &Tx, intent: &Intent, key: &str) -> Result<Option<Json>> {
    let earlier = tx.first(
        "SELECT input_hash, result FROM idempotency_keys
         WHERE caller = ? AND operation = ? AND key = ? AND expires_at > ?",
        (&intent.caller, intent.operation.name, key, tx.now),
        |row| <(Hash, Value)>::try_from(row),
    )?;
    match earlier {
        None => Ok(None),
        Some((input_hash, result)) if input_hash == intent.input_hash() => {
            Json::of(&result)?.with("replayed", true).map(Some)
        }
        Some(_) => Err(Error::new(
            Code::IdempotencyConflict,
            "This idempotency_key was already used with other input.",
            "Use a new key for a new change, and the same input to retry an earlier one.",
        )),
    }
}

pub fn remember(tx: &Tx, intent: &Intent, key: &str, result: &Json) -> Result<()> {
    let mut kept = result.to_value()?;
    blank(&mut kept, intent.operation.not_replayed);
    tx.execute(
        "REPLACE INTO idempotency_keys VALUES (?, ?, ?, ?, ?, ?)",
        (&intent.caller, intent.operation.name, key, intent.input_hash(), kept, tx.now + LIFETIME),
    )?;
    Ok(())
}

fn blank(result: &mut Value, names: &[&str]) {
    match result {
        Value::Array(items) => items.iter_mut().for_each(|item| blank(item, names)),
        Value::Object(fields) => fields.iter_mut().for_each(|(name, value)| {
            if names.contains(&name.as_str()) { *value = Value::Null } else { blank(value, names) }
        }),
        _ => {}
    }
}
