//! Deletes take two calls. The token from the first works once, for the same caller and the same input.

use jiff::SignedDuration;
use serde_json::{Value, json};

use super::dispatcher::{Intent, Json};
use crate::platform::error::{Code, Error, Result};
use crate::platform::secret::Secret;
use crate::platform::store::Tx;

pub const INPUT: &str = "confirm_token";
const LIFETIME: SignedDuration = SignedDuration::from_mins(5);

pub fn input_schema() -> Value {
    let description =
        "From the preview that the first call returns. Pass it only once the user has approved that.";
    json!({"type": "string", "description": description})
}

pub fn offer(tx: &Tx, intent: &Intent, preview: &Json) -> Result<Json> {
    let (token, expires_at) = (Secret::generate("confirm_"), tx.now + LIFETIME);
    tx.execute(
        "INSERT INTO confirm_tokens VALUES (?, ?, ?, ?, ?)",
        (token.hash(), &intent.caller, intent.operation.name, intent.input_hash(), expires_at),
    )?;
    Json::of(&json!({
        "deleted": false,
        "preview": preview.to_value()?,
        INPUT: token,
        "expires_at": expires_at,
        "next_step": "Nothing was deleted. If the user approves the preview, repeat this call with confirm_token.",
    }))
}

pub fn spend(tx: &Tx, intent: &Intent, token: &Secret) -> Result<()> {
    let spent = tx.execute(
        "DELETE FROM confirm_tokens
         WHERE token_hash = ? AND caller = ? AND operation = ? AND input_hash = ? AND expires_at > ?",
        (token.hash(), &intent.caller, intent.operation.name, intent.input_hash(), tx.now),
    )?;
    if spent == 0 {
        let message = "The confirm_token has expired, was already used, or belongs to another call.";
        return Err(Error::new(Code::PreviewExpired, message, "Call again without it for a new preview."));
    }
    Ok(())
}

pub fn output_schema(preview: Value) -> Value {
    let text = json!({"type": "string"});
    json!({
        "description": "The answer to the first call, which deletes nothing.",
        "type": "object",
        "required": ["deleted", "preview", INPUT, "expires_at", "next_step"],
        "properties": {"deleted": {"const": false}, "preview": preview, INPUT: text, "expires_at": text, "next_step": text},
    })
}
