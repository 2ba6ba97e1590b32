//! The background work: jobs in their lanes, fetching mail, and the readers of the event log.

use std::sync::Arc;
use std::time::Duration;

use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;

use super::upkeep::Sweep;
use crate::channels::mail::fetching::Fetchers;
use crate::channels::mail::receipts::retry::Retry;
use crate::channels::texting::fetching::Fetch;
use crate::channels::texting::tending::Tend;
use crate::desk::assists::Perform;
use crate::desk::campaigns::rounds::Advance;
use crate::desk::chat::unread::MailUnread;
use crate::desk::content::translating::TranslateLater;
use crate::desk::conversations::scheduled::OneScheduled;
use crate::desk::conversations::snooze::Wake;
use crate::desk::deliveries::Deliver;
use crate::desk::first_answers::answering::Answer;
use crate::desk::knowledge::embedding::{Embed, ObtainModel};
use crate::desk::knowledge::scanning::{ReadFile, ScanPage};
use crate::desk::knowledge::sites::crawl::Crawl;
use crate::desk::metrics::retally::Retally;
use crate::desk::notices::Notice;
use crate::desk::search::indexing;
use crate::desk::shredding::Shred;
use crate::desk::targets::overdue;
use crate::desk::targets::settings::Recalculate;
use crate::desk::webhooks::{fan_out, send};
use crate::desk::workflows::firing;
use crate::desk::workflows::running::Resume;
use crate::operation::Dispatcher;
use crate::platform::Platform;
use crate::platform::backup::daily;
use crate::platform::error::Result;
use crate::platform::jobs::{Job, Lane, Runner};
use crate::platform::store::{Store, Tx};
use crate::routines;
use crate::routines::conducting::Conduct;

/// Commands write from another process, so an idle worker has to look.
const IDLE_PAUSE: Duration = Duration::from_millis(250);
/// A commit to the index is costly, so changes are gathered. A search does not wait for this.
const INDEXING_PAUSE: Duration = Duration::from_secs(1);
const BACKUP_PAUSE: Duration = Duration::from_mins(5);
const PAUSE_AFTER_ERROR: Duration = Duration::from_secs(5);

pub fn job_runner(dispatcher: &Arc<Dispatcher>) -> Runner {
    Runner::new(dispatcher.platform.clone())
        .with::<Wake>()
        .with::<Sweep>()
        .with::<send::Attempt>()
        .with::<Deliver>()
        .with::<Advance>()
        .with::<Fetch>()
        .with::<Tend>()
        .with::<TranslateLater>()
        .with::<Answer>()
        .with::<MailUnread>()
        .with::<Retry>()
        .with::<Notice>()
        .with::<OneScheduled>()
        .with::<Retally>()
        .with::<Shred>()
        .with::<ScanPage>()
        .with::<ReadFile>()
        .with::<Crawl>()
        .with::<Embed>()
        .with::<ObtainModel>()
        .with::<Recalculate>()
        .with::<Resume>()
        .with::<Perform>()
        .with_context::<Conduct, _>(dispatcher.clone())
}

pub fn schedule_first_jobs(tx: &Tx) -> Result<()> {
    Sweep.schedule(tx, tx.now)?;
    ObtainModel.schedule(tx, tx.now)
}

pub async fn run(dispatcher: &Arc<Dispatcher>, stop: &CancellationToken) {
    let (platform, runner) = (&dispatcher.platform, Arc::new(job_runner(dispatcher)));
    let mut workers: JoinSet<_> =
        Lane::ALL.iter().map(|lane| work_lane(runner.clone(), *lane, stop.clone())).collect();
    workers.spawn(queue_webhooks(platform.clone(), stop.clone()));
    workers.spawn(keep_automating(platform.clone(), stop.clone()));
    workers.spawn(keep_index(platform.clone(), stop.clone()));
    workers.spawn(fetch_mail(platform.clone(), stop.clone()));
    workers.spawn(keep_backups(platform.clone(), stop.clone()));
    workers.join_all().await;
}

/// Until `stop`, and then until the jobs under way have ended.
pub async fn work_lane(runner: Arc<Runner>, lane: Lane, stop: CancellationToken) {
    let mut running = JoinSet::new();
    while !stop.is_cancelled() {
        while running.try_join_next().is_some()
            || (running.len() >= lane.width() && running.join_next().await.is_some())
        {}
        let awaited = runner.platform.job_awaited.notified();
        let leased = runner.lease_next(lane).await.map(|job| {
            let runner = runner.clone();
            job.map(|job| running.spawn(async move { runner.run(job).await })).is_some()
        });
        tokio::select! {
            () = pause(&stop, lane.as_str(), leased.map_err(Into::into), IDLE_PAUSE) => {}
            () = awaited => {}
        }
    }
    running.join_all().await;
}

async fn queue_webhooks(platform: Arc<Platform>, stop: CancellationToken) {
    while !stop.is_cancelled() {
        pause(&stop, "webhooks", fan_out::step(&platform.store).await.map_err(Into::into), IDLE_PAUSE).await;
    }
}

/// Sets off whatever events and the passing of time call for, and returns whether more may be due at once.
pub async fn automate(store: &Store) -> Result<bool> {
    Ok(overdue::step(store).await? | firing::step(store).await? | routines::firing::step(store).await?)
}

async fn keep_automating(platform: Arc<Platform>, stop: CancellationToken) {
    while !stop.is_cancelled() {
        pause(&stop, "automation", automate(&platform.store).await.map_err(Into::into), IDLE_PAUSE).await;
    }
}

async fn fetch_mail(platform: Arc<Platform>, stop: CancellationToken) {
    let mut fetchers = Fetchers::default();
    while !stop.is_cancelled() {
        let aligned = fetchers.align(&platform).await;
        pause(&stop, "mail", aligned.map(|()| false).map_err(Into::into), IDLE_PAUSE).await;
    }
}

/// A rebuild may be cut short, since the next start takes it up again.
async fn keep_index(platform: Arc<Platform>, stop: CancellationToken) {
    while let Some(outcome) = stop.run_until_cancelled(indexing::catch_up(platform.clone(), |_| {})).await {
        pause(&stop, "search", outcome.map(|()| false), INDEXING_PAUSE).await;
    }
}

/// It waits first, which leaves the machine to the start and to a brief run.
async fn keep_backups(platform: Arc<Platform>, stop: CancellationToken) {
    let take = async || {
        tokio::time::sleep(BACKUP_PAUSE).await;
        daily::take_if_due(&platform).await
    };
    while let Some(outcome) = stop.run_until_cancelled(take()).await {
        pause(&stop, "backup", outcome.map(|()| true), BACKUP_PAUSE).await;
    }
}

/// Goes straight on if there may be more to do.
async fn pause(stop: &CancellationToken, worker: &str, was_busy: anyhow::Result<bool>, when_idle: Duration) {
    let time = match was_busy.inspect_err(|error| tracing::error!(worker, "{error:#}")) {
        Ok(true) => return,
        Ok(false) => when_idle,
        Err(_) => PAUSE_AFTER_ERROR,
    };
    stop.run_until_cancelled(tokio::time::sleep(time)).await;
}
