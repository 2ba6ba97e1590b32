//! The one way to call an operation: permission, validation, idempotency, rate limit, confirmation, then the
//! work and its audit in a single transaction, which the store holds to a deadline.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use serde::Serialize;
use serde_json::{Value, json};

use super::rate_limit::RateLimiter;
use super::{
    Class, Operation, Transactional, Work, confirmation, following, idempotency, permission, validation,
};
use crate::access::Actor;
use crate::platform::Platform;
use crate::platform::error::{Code, Error, Failure, Result};
use crate::platform::events::{Cursor, Event, EventKind};
use crate::platform::secret::{Hash, Secret, hash_json, request_id};
use crate::platform::store::Tx;
use crate::platform::text::{nearest, one_line};

pub struct Dispatcher {
    pub platform: Arc<Platform>,
    operations: Vec<Operation>,
    positions: HashMap<&'static str, usize>,
    rate_limiter: RateLimiter,
}

/// Everything that an operation can reach while it runs.
#[derive(Clone, Copy)]
pub struct Call<'a> {
    pub tx: &'a Tx<'a>,
    pub actor: &'a Actor,
    pub dispatcher: &'a Dispatcher,
}

/// What a caller means to do. Idempotency keys and confirm tokens are bound to it.
pub(super) struct Intent<'a> {
    pub caller: String,
    pub operation: &'a Operation,
    input: Value,
}

impl Dispatcher {
    pub fn new(platform: Arc<Platform>, operations: Vec<Operation>) -> Self {
        let positions =
            operations.iter().enumerate().map(|(index, operation)| (operation.name, index)).collect();
        Self { platform, operations, positions, rate_limiter: RateLimiter::default() }
    }

    pub fn operations(&self) -> &[Operation] {
        &self.operations
    }

    /// The tools that `actor` can call, in the catalogue's order.
    pub fn tools_for<'a>(&'a self, actor: &'a Actor) -> impl Iterator<Item = &'a Operation> {
        self.operations.iter().filter(|operation| operation.is_tool() && operation.permit(actor).is_ok())
    }

    pub fn find(&self, name: &str) -> Option<&Operation> {
        self.positions.get(name).map(|position| &self.operations[*position])
    }

    /// Says that there is no operation `name`, and which of those open to `actor` is nearest.
    pub fn unknown(&self, actor: &Actor, name: &str) -> Error {
        if let Err(outside_profile) = permission::require_in_profile(actor, name) {
            return outside_profile;
        }
        let permitted = self.operations.iter().filter(|operation| operation.permit(actor).is_ok());
        let meant = nearest(name, permitted.map(|operation| operation.name)).unwrap_or_default();
        let message = format!("There is no operation named `{}`.", one_line(name, 64));
        Error::new(Code::NotFound, message, format!("Did you mean `{meant}`?"))
    }

    pub async fn call(&self, actor: &Actor, name: &str, input: Value) -> Result<Json, Failure> {
        let request_id = request_id();
        let operation = self.find(name).ok_or_else(|| self.unknown(actor, name))?;
        let result = self.dispatch(actor, operation, input, &request_id).await;
        let outcome = result.as_ref().map_or_else(|error| error.code.as_str(), |_| "ok");
        tracing::debug!(request_id, operation = operation.name, caller = actor.caller(), outcome);
        result
            .and_then(|json| json.with("timezone", &actor.workspace.timezone))
            .map_err(|error| Failure::new(error, request_id))
    }

    async fn dispatch(
        &self,
        actor: &Actor,
        operation: &Operation,
        input: Value,
        request_id: &str,
    ) -> Result<Json> {
        permission::require_not_paused(actor)?;
        operation.permit(actor)?;

        let mut input = if input.is_null() { json!({}) } else { input };
        validation::conform(&operation.input_schema_for(actor), &mut input, "")?;
        let key = take_text(&mut input, idempotency::INPUT);
        if operation.requires_key && key.is_none() {
            return Err(validation::refusal(idempotency::INPUT, "must not be empty"));
        }
        let confirm_token = take_text(&mut input, confirmation::INPUT).map(Secret::from);
        let patience = following::take_patience(&mut input);
        let preview = operation.preview.as_ref().filter(|_| confirm_token.is_none());
        let work = (preview.unwrap_or(&operation.handler).prepare)(&input)?;

        let store = &self.platform.store;
        let intent = Intent { caller: actor.caller(), operation, input };
        let replay = |tx: &Tx| key.as_ref().map_or(Ok(None), |key| idempotency::replay(tx, &intent, key));
        let is_admitted = matches!(work, Work::Prepared(_));
        let work = match work {
            Work::InTransaction(work) => work,
            Work::Prepared(_) if let Some(first_result) = store.read(replay).await? => {
                return Ok(first_result);
            }
            Work::Prepared(prepare) => {
                self.admit(actor, operation)?;
                prepare(&self.platform, actor).await?
            }
            Work::Waiting(work) => {
                self.admit(actor, operation)?;
                return work(&self.platform, actor).await;
            }
        };
        if operation.class == Class::Read {
            self.admit(actor, operation)?;
            return store.read(|tx| work(&Call { tx, actor, dispatcher: self })).await;
        }

        let change = |tx: &Tx| {
            let call = Call { tx, actor, dispatcher: self };
            if let Some(first_result) = replay(tx)? {
                return Ok(first_result);
            }
            // After the replay, so that a retry gets its first result however busy the bucket is.
            if !is_admitted {
                self.admit(actor, operation)?;
            }
            if preview.is_some() {
                return confirmation::offer(tx, &intent, &work(&call)?);
            }
            if let Some(token) = &confirm_token {
                confirmation::spend(tx, &intent, token)?;
            }
            let result = audited(&call, operation, request_id, work)?.with("success", true)?;
            if let Some(key) = &key {
                idempotency::remember(tx, &intent, key, &result)?;
            }
            Ok(result)
        };
        let mut result = store.write(change).await?;
        if let Some(following) = &operation.following {
            result = following.follow(&self.platform, actor, result, patience).await?;
        }
        if patience.is_zero() { Ok(result) } else { self.complete(actor, operation.name, result).await }
    }

    /// Brings a change's result up to date with the work that it queued.
    async fn complete(&self, actor: &Actor, name: &str, result: Json) -> Result<Json> {
        let Some(afterwards) = self.find(name).and_then(|operation| operation.afterwards) else {
            return Ok(result);
        };
        let mut completed = result.to_value()?;
        // The change stands, so the caller must not be told that the call failed.
        afterwards(&self.platform, actor, &mut completed).await.map_or(Ok(result), |()| Json::of(&completed))
    }

    /// The same for a call that has returned, whose run may have ended since.
    pub async fn look_again(&self, actor: &Actor, name: &str, result: Json) -> Result<Json> {
        let result = self.complete(actor, name, result).await?;
        match self.find(name).and_then(|operation| operation.following.as_ref()) {
            Some(following) => following.follow(&self.platform, actor, result, Duration::ZERO).await,
            None => Ok(result),
        }
    }

    fn admit(&self, actor: &Actor, operation: &Operation) -> Result<()> {
        let Platform { config, clock, .. } = &*self.platform;
        let bucket = operation.bucket.filter(|_| config.rate_limits.enabled && actor.credential.is_some());
        bucket.map_or(Ok(()), |bucket| self.rate_limiter.admit(actor, bucket, clock.now()))
    }
}

/// Ties the events of `work` to this call, and sees to it that no change goes without one.
fn audited(call: &Call, operation: &Operation, request_id: &str, work: Transactional) -> Result<Json> {
    let Call { tx, actor, .. } = *call;
    let (start, rows_before) = (Cursor::at_end(tx)?, tx.rows_changed());
    let result = work(call)?;
    if tx.rows_changed() > rows_before && start.attribute_rest(tx, operation.name, request_id)? == 0 {
        Event::new(EventKind::OperationCalled).record(tx, actor)?;
        start.attribute_rest(tx, operation.name, request_id)?;
    }
    Ok(result)
}

/// Some clients fill every optional input with an empty string, which must not count as a key or a token.
fn take_text(input: &mut Value, name: &str) -> Option<String> {
    let value = input.as_object_mut()?.remove(name)?;
    value.as_str().filter(|text| !text.is_empty()).map(str::to_owned)
}

impl Intent<'_> {
    pub fn input_hash(&self) -> Hash {
        hash_json(&mut self.input.clone())
    }
}

/// A result: one compact JSON object, kept as text because text is what every interface sends.
#[derive(Debug)]
pub struct Json(String);

impl Json {
    pub(super) fn of(output: &impl Serialize) -> Result<Self> {
        Ok(Self(serde_json::to_string(output)?))
    }

    pub(super) fn with(mut self, field: &str, value: impl Serialize) -> Result<Self> {
        self.0.pop();
        let separator = if self.0.len() > 1 { "," } else { "" };
        Ok(Self(self.0 + &format!("{separator}\"{field}\":{}}}", serde_json::to_string(&value)?)))
    }

    pub fn into_string(self) -> String {
        self.0
    }

    pub fn to_value(&self) -> Result<Value> {
        Ok(serde_json::from_str(&self.0)?)
    }
}
