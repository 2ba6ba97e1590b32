//! Tasks, in the two designs that clients use: the extension of 2026-07-28, and the core feature of 2025-11-25.
//!
//! Reports come from tallies and take a moment, so the work is done and stored before the task is announced.

use jiff::SignedDuration;
use rmcp::ErrorData;
use rmcp::model::{CallToolResult, DetailedTask, TaskPayload, TaskStatus};
use serde_json::{Value, json};

use crate::access::Actor;
use crate::platform::Platform;
use crate::platform::clock::{Time, days};
use crate::platform::error::{Error, Failure};
use crate::platform::secret::random_hex;
use crate::platform::store::Tx;

const LIFETIME: SignedDuration = days(1);
const POLL_MILLIS: u64 = 100;
const MAX_LISTED: i64 = 100;

pub struct Task {
    pub id: String,
    created_at: Time,
    pub result: Value,
}

impl Task {
    pub async fn store(
        platform: &Platform,
        actor: &Actor,
        result: &CallToolResult,
    ) -> Result<Self, ErrorData> {
        let task = Self {
            id: format!("task_{}", random_hex::<16>()),
            created_at: platform.clock.now(),
            result: json!(result),
        };
        let row = (actor.caller(), &task.id, task.created_at, task.created_at + LIFETIME, &task.result);
        platform
            .store
            .write(|tx| tx.execute("INSERT INTO tasks VALUES (?, ?, ?, ?, ?)", row))
            .await
            .map_err(internal)?;
        Ok(task)
    }

    /// Another credential's task is as unknown as one that never existed.
    pub async fn find(platform: &Platform, actor: &Actor, id: &str) -> Result<Self, ErrorData> {
        let found = Self::select(platform, actor, Some(id), 0).await?.pop();
        found.ok_or_else(|| ErrorData::invalid_params("There is no such task, or it has expired.", None))
    }

    /// One page of the caller's tasks, oldest first, and the cursor to the next.
    pub async fn page(
        platform: &Platform,
        actor: &Actor,
        cursor: Option<&str>,
    ) -> Result<(Vec<Self>, Option<String>), ErrorData> {
        let skipped: u32 = cursor
            .map_or(Ok(0), str::parse)
            .map_err(|_| ErrorData::invalid_params("The cursor is not valid.", None))?;
        let tasks = Self::select(platform, actor, None, skipped).await?;
        let next = (tasks.len() as i64 == MAX_LISTED).then(|| (i64::from(skipped) + MAX_LISTED).to_string());
        Ok((tasks, next))
    }

    async fn select(
        platform: &Platform,
        actor: &Actor,
        id: Option<&str>,
        skipped: u32,
    ) -> Result<Vec<Self>, ErrorData> {
        let read = |tx: &Tx| {
            tx.all(
                "SELECT id, created_at, result FROM tasks WHERE caller = ? AND id = coalesce(?, id) AND expires_at > ?
                 ORDER BY rowid LIMIT ? OFFSET ?",
                (actor.caller(), id, tx.now, MAX_LISTED, skipped),
                |row| row.try_into().map(|(id, created_at, result)| Self { id, created_at, result }),
            )
        };
        platform.store.read(read).await.map_err(internal)
    }

    /// The protocol has every task begin as `working`.
    pub fn announced(&self) -> rmcp::model::Task {
        let time = self.created_at.to_string();
        let task = rmcp::model::Task::new(&self.id, TaskStatus::Working, &time, &time);
        task.with_ttl_ms(LIFETIME.as_millis() as u64).with_poll_interval_ms(POLL_MILLIS)
    }

    pub fn finished(self) -> DetailedTask {
        DetailedTask::new(
            self.announced(),
            TaskPayload::Completed { result: self.result.as_object().cloned().unwrap_or_default() },
        )
    }

    pub fn in_legacy_form(&self, status: &str) -> Value {
        json!({
            "taskId": self.id,
            "status": status,
            "createdAt": self.created_at,
            "lastUpdatedAt": self.created_at,
            "ttl": LIFETIME.as_millis() as u64,
            "pollInterval": POLL_MILLIS,
        })
    }
}

fn internal(error: Error) -> ErrorData {
    ErrorData::internal_error(Failure::from(error).error.to_string(), None)
}
