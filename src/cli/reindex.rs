use indicatif::ProgressBar;

use super::{Options, say};
use crate::desk::search::indexing;

/// If the server is running, it does the work and this waits.
pub async fn run(options: &Options) -> anyhow::Result<()> {
    let platform = options.open()?.platform.clone();
    platform.store.write(indexing::request_rebuild).await?;
    let count: i64 = platform
        .store
        .read(|tx| tx.value("SELECT coalesce(sum(count), 0) FROM conversation_counts", []))
        .await?;
    let bar = ProgressBar::new(count as u64);
    indexing::catch_up(platform.clone(), |batch| bar.inc(batch)).await?;
    let mut keeper = platform.search.keeper.lock().await;
    tokio::task::block_in_place(|| keeper.rest(&platform.search))?;
    bar.finish_and_clear();
    say(format!("Indexed {count} conversations."))
}
