//! Work owed for later. A job is a row that commits with its cause, and is leased while it runs.
//!
//! A job runs at least once: after a crash its lease runs out and it starts again, so it must be safe to repeat.

use std::pin::Pin;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, anyhow};
use jiff::SignedDuration;
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::time::timeout;

use super::Platform;
use super::clock::Time;
use super::error::Result;
use super::store::Tx;
use super::words::words;

/// Short, so that work resumes soon after a crash. A running job renews it.
const LEASE: SignedDuration = SignedDuration::from_secs(30);
const TIME_LIMIT: Duration = Duration::from_mins(15);
const FIRST_RETRY: SignedDuration = SignedDuration::from_secs(10);
/// With each wait twice the last, these span almost two days.
pub const MAX_ATTEMPTS: u32 = 15;

words! {
    /// Each lane has a worker of its own, so slow work in one never delays another.
    pub enum Lane {
        Sending = "sending",
        Campaigns = "campaigns",
        Media = "media",
        Answers = "answers",
        Assists = "assists",
        Routines = "routines",
        Reading = "reading",
        Embedding = "embedding",
        Notices = "notices",
        Timers = "timers",
        Upkeep = "upkeep",
        Webhooks = "webhooks",
    }
}

impl Lane {
    /// How many of its jobs run at once.
    pub fn width(self) -> usize {
        match self {
            // With a notice, that is the three connections that Microsoft 365 allows a mailbox.
            Self::Sending => 2,
            Self::Answers | Self::Assists => 4,
            Self::Routines => 3,
            Self::Campaigns | Self::Media | Self::Reading => 2,
            Self::Webhooks => 16,
            Self::Embedding | Self::Notices | Self::Timers | Self::Upkeep => 1,
        }
    }
}

/// `Context` is what it is given to run with.
pub trait Job<Context = Platform>: Serialize + DeserializeOwned + Send + 'static {
    const KIND: &str;
    const LANE: Lane;

    fn run(self, context: &Context) -> impl Future<Output = anyhow::Result<()>> + Send;

    /// Scheduling a job again, with the same fields, moves it instead of adding a second.
    fn schedule(&self, tx: &Tx, at: Time) -> Result<()> {
        let sql = "REPLACE INTO jobs (kind, payload, lane, run_at) VALUES (?, ?, ?, ?)";
        tx.execute(sql, (Self::KIND, serde_json::to_string(self)?, Self::LANE, at))?;
        Ok(())
    }

    /// Leaves it as it is if it is already scheduled.
    fn schedule_once(&self, tx: &Tx, at: Time) -> Result<()> {
        let sql = "INSERT INTO jobs (kind, payload, lane, run_at) VALUES (?1, ?2, ?3, ?4)
                   ON CONFLICT DO UPDATE SET run_at = ?4, attempts = 0 WHERE run_at IS NULL";
        tx.execute(sql, (Self::KIND, serde_json::to_string(self)?, Self::LANE, at)).map(drop)
    }

    fn is_scheduled(&self, tx: &Tx) -> Result<bool> {
        let sql = "SELECT EXISTS (SELECT 1 FROM jobs WHERE kind = ? AND payload = ? AND run_at IS NOT NULL)";
        tx.value(sql, (Self::KIND, serde_json::to_string(self)?))
    }

    /// Makes it due now, if it is waiting. Unlike scheduling, this cannot start a running job a second time.
    fn hasten(&self, tx: &Tx) -> Result<()> {
        let sql = "UPDATE jobs SET run_at = ? WHERE kind = ? AND payload = ? AND attempts = 0";
        tx.execute(sql, (tx.now, Self::KIND, serde_json::to_string(self)?)).map(drop)
    }
}

type Running = Pin<Box<dyn Future<Output = anyhow::Result<()>> + Send>>;
type Start = Box<dyn Fn(String) -> Running + Send + Sync>;

/// The kinds of job that this process can run.
pub struct Runner {
    pub platform: Arc<Platform>,
    kinds: Vec<(&'static str, Start)>,
}

pub struct Leased {
    id: i64,
    kind: String,
    payload: String,
    attempts: u32,
}

impl Runner {
    pub fn new(platform: Arc<Platform>) -> Self {
        Self { platform, kinds: Vec::new() }
    }

    pub fn with<J: Job>(self) -> Self {
        let platform = self.platform.clone();
        self.with_context::<J, _>(platform)
    }

    pub fn with_context<J: Job<C>, C: Send + Sync + 'static>(mut self, context: Arc<C>) -> Self {
        let start: Start = Box::new(move |payload| {
            let context = context.clone();
            Box::pin(async move { serde_json::from_str::<J>(&payload)?.run(&context).await })
        });
        self.kinds.push((J::KIND, start));
        self
    }

    /// Runs the lane's next due job, and returns whether there was one.
    pub async fn run_next(&self, lane: Lane) -> Result<bool> {
        let Some(job) = self.lease_next(lane).await? else { return Ok(false) };
        self.run(job).await;
        Ok(true)
    }

    pub async fn lease_next(&self, lane: Lane) -> Result<Option<Leased>> {
        // Looking first keeps an idle worker away from the write lock.
        if self.platform.store.read(|tx| next_due(tx, lane)).await?.is_none() {
            return Ok(None);
        }
        self.platform.store.write(|tx| lease(tx, lane)).await
    }

    pub async fn run(&self, job: Leased) {
        let outcome = self.attempt(&job).await;
        if let Err(error) = self.platform.store.write(|tx| settle(tx, &job, outcome)).await {
            tracing::error!(job = job.kind, "cannot record how it ended, so it will run again: {error:?}");
        }
    }

    async fn attempt(&self, job: &Leased) -> anyhow::Result<()> {
        let (_, start) =
            self.kinds.iter().find(|(kind, _)| *kind == job.kind).context("unknown kind of job")?;
        // A task of its own turns a panic into a failed attempt.
        let mut task = tokio::spawn(timeout(TIME_LIMIT, start(job.payload.clone())));
        loop {
            if let Ok(ended) = timeout(LEASE.unsigned_abs() / 3, &mut task).await {
                return ended?.map_err(|_| anyhow!("it took too long"))?;
            }
            let renew =
                |tx: &Tx| tx.execute("UPDATE jobs SET run_at = ? WHERE id = ?", (tx.now + LEASE, job.id));
            if let Err(error) = self.platform.store.write(renew).await {
                tracing::warn!(job = job.kind, "cannot renew its lease: {error:?}");
            }
        }
    }
}

fn next_due(tx: &Tx, lane: Lane) -> Result<Option<i64>> {
    let sql = "SELECT id FROM jobs WHERE lane = ? AND run_at <= ? ORDER BY run_at LIMIT 1";
    tx.first(sql, (lane, tx.now), |row| row.get(0))
}

fn lease(tx: &Tx, lane: Lane) -> Result<Option<Leased>> {
    tx.first(
        "UPDATE jobs SET run_at = ?, attempts = attempts + 1 WHERE id = ? RETURNING id, kind, payload, attempts",
        (tx.now + LEASE, next_due(tx, lane)?),
        |row| Ok(Leased { id: row.get(0)?, kind: row.get(1)?, payload: row.get(2)?, attempts: row.get(3)? }),
    )
}

fn settle(tx: &Tx, job: &Leased, outcome: anyhow::Result<()>) -> Result<usize> {
    let Err(error) = outcome else { return tx.execute("DELETE FROM jobs WHERE id = ?", [job.id]) };
    let retry_at = (job.attempts < MAX_ATTEMPTS).then(|| tx.now + FIRST_RETRY * (1 << (job.attempts - 1)));
    tracing::error!(job = job.kind, attempts = job.attempts, given_up = retry_at.is_none(), "{error:#}");
    tx.execute("UPDATE jobs SET run_at = ?, error = ? WHERE id = ?", (retry_at, format!("{error:#}"), job.id))
}
