//! How often a workspace's credentials, taken together, may call the tools of one bucket.

use std::collections::{HashMap, VecDeque};
use std::sync::{Mutex, PoisonError};

use jiff::SignedDuration;
use serde_json::json;

use crate::access::Actor;
use crate::platform::clock::Time;
use crate::platform::error::{Code, Error, Result};
use crate::platform::id::{CredentialId, WorkspaceId};

const WINDOW: SignedDuration = SignedDuration::from_mins(1);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Bucket {
    pub name: &'static str,
    pub calls_per_minute: usize,
    is_per_credential: bool,
}

impl Bucket {
    pub const MESSAGES: Self = Self::shared("replies and notes", 30);
    pub const DRAFTS: Self = Self::shared("drafts", 60);
    pub const ASSISTS: Self = Self::shared("assists", 30);
    pub const CONTENT_WORK: Self = Self::shared("translations and asset imports", 20);
    pub const BULK: Self = Self::shared("bulk tools", 5);
    pub const CONTACT_DELETES: Self = Self::shared("contact deletes", 10);
    pub const KNOWLEDGE_ANSWERS: Self = Self::shared("the knowledge agent", 30);
    pub const KNOWLEDGE_CHANGES: Self = Self::shared("adding a URL or changing a knowledge source", 10);
    pub const KNOWLEDGE_DELETES: Self = Self::shared("knowledge deletes", 10);
    pub const TASKS: Self = Self { is_per_credential: true, ..Self::shared("tasks", 30) };

    const fn shared(name: &'static str, calls_per_minute: usize) -> Self {
        Self { name, calls_per_minute, is_per_credential: false }
    }
}

/// The times of the last minute's calls. A token bucket would let twice the limit through in the first minute.
#[derive(Default)]
pub struct RateLimiter(Mutex<HashMap<Allowance, VecDeque<Time>>>);

type Allowance = (WorkspaceId, Option<CredentialId>, Bucket);

impl RateLimiter {
    pub fn admit(&self, actor: &Actor, bucket: Bucket, now: Time) -> Result<()> {
        let mut windows = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let calls = windows
            .entry((actor.workspace.id, actor.credential_id().filter(|_| bucket.is_per_credential), bucket))
            .or_default();
        calls.retain(|call| now.since(*call) < WINDOW);
        match calls.front() {
            Some(oldest) if calls.len() >= bucket.calls_per_minute => {
                let seconds = (*oldest + WINDOW).since(now).as_secs_f64().ceil() as u32;
                let Bucket { name, calls_per_minute, is_per_credential } = bucket;
                let whose = if is_per_credential { "credential" } else { "workspace" };
                let message =
                    format!("Rate limit reached: {calls_per_minute} calls a minute per {whose} for {name}.");
                Err(Error::new(Code::RateLimited, message, format!("Wait {seconds} seconds and try again."))
                    .with_details(json!({"retry_after_seconds": seconds})))
            }
            _ => {
                calls.push_back(now);
                Ok(())
            }
        }
    }
}
