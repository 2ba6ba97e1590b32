//! A change that begins a run waits for it, and then gives the state reached.

use std::time::Duration;

use jiff::SignedDuration;
use serde_json::{Value, json};
use tokio::time::{Instant, sleep};

use super::{Json, Operation, Output};
use crate::access::Actor;
use crate::platform::Platform;
use crate::platform::clock::Time;
use crate::platform::error::Result;
use crate::platform::jobs::Lane;
use crate::platform::store::Tx;

pub const INPUT: &str = "wait_seconds";
const USUAL_SECONDS: u64 = 30;
const LONGEST_PAUSE: Duration = Duration::from_millis(500);

/// What stands under `run` in a result.
pub trait Run: Output + Sized {
    const LANE: Lane;

    fn look(tx: &Tx, actor: &Actor, id: &Value) -> Result<Self>;

    /// The earliest that it can move on, or `None` once it has ended.
    fn goes_on_at(&self) -> Option<Time>;
}

pub(super) struct Following {
    lane: Lane,
    look: fn(&Tx, &Actor, &Value) -> Result<State>,
}

type State = (Value, Option<Time>);

pub fn input_schema() -> Value {
    json!({"type": "integer", "minimum": 0, "maximum": 600, "description": "Default: 30."})
}

impl Operation {
    pub fn following<R: Run>(self) -> Self {
        let look = |tx: &Tx, actor: &Actor, id: &Value| {
            R::look(tx, actor, id).map(|run| (json!(run), run.goes_on_at()))
        };
        Self { following: Some(Following { lane: R::LANE, look }), ..self }
    }

    pub fn awaited_lane(&self) -> Option<Lane> {
        self.following.as_ref().map(|following| following.lane)
    }
}

pub(super) fn take_patience(input: &mut Value) -> Duration {
    let seconds = input.as_object_mut().and_then(|fields| fields.remove(INPUT)?.as_u64());
    Duration::from_secs(seconds.unwrap_or(USUAL_SECONDS))
}

impl Following {
    pub async fn follow(
        &self,
        platform: &Platform,
        actor: &Actor,
        first: Json,
        patience: Duration,
    ) -> Result<Json> {
        let (mut result, start) = (first.to_value()?, Instant::now());
        let last_chance = platform.clock.now() + SignedDuration::from_secs(patience.as_secs() as i64);
        // The change stands, so a run that has gone meanwhile is shown as it last was.
        while let Ok((run, goes_on_at)) =
            platform.store.read(|tx| (self.look)(tx, actor, &result["run"]["id"])).await
        {
            result["run"] = run;
            let left = patience.saturating_sub(start.elapsed());
            if left.is_zero() || goes_on_at.is_none_or(|time| time > last_chance) {
                break;
            }
            platform.job_awaited.notify_waiters();
            sleep((start.elapsed() / 10).clamp(LONGEST_PAUSE / 50, LONGEST_PAUSE).min(left)).await;
        }
        Json::of(&result)
    }
}
