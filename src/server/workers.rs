//! One worker for each lane of jobs.

use std::sync::Arc;
use std::time::Duration;

use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;

use super::upkeep::Sweep;
use crate::desk::conversations::snooze::Wake;
use crate::platform::Platform;
use crate::platform::jobs::{Job, Lane, Runner};

/// Commands add jobs from another process, so an idle worker has to look.
const IDLE_PAUSE: Duration = Duration::from_millis(500);

pub fn job_runner() -> Runner {
    Runner::default().with::<Wake>().with::<Sweep>()
}

pub async fn run(platform: &Arc<Platform>, stop: &CancellationToken) {
    if let Err(error) = platform.store.write(|tx| Sweep.schedule(tx, tx.now)).await {
        tracing::error!("cannot schedule upkeep: {error:?}");
    }
    let workers: JoinSet<_> =
        Lane::ALL.iter().map(|lane| work(platform.clone(), *lane, stop.clone())).collect();
    workers.join_all().await;
}

async fn work(platform: Arc<Platform>, lane: Lane, stop: CancellationToken) {
    let runner = job_runner();
    while !stop.is_cancelled() {
        let ran =
            runner.run_next(&platform, lane).await.inspect_err(|error| tracing::error!(%lane, "{error:?}"));
        if !ran.unwrap_or(false) {
            stop.run_until_cancelled(tokio::time::sleep(IDLE_PAUSE)).await;
        }
    }
}
