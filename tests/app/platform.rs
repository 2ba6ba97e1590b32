use std::sync::Arc;
use std::time::Duration;

use helpdesk::platform::Platform;
use helpdesk::platform::clock::Clock;
use helpdesk::platform::config::Config;
use helpdesk::platform::error::Code;
use helpdesk::platform::id::ConversationId;
use helpdesk::platform::jobs::{Job, Lane, MAX_ATTEMPTS, Runner};
use helpdesk::platform::store::Store;
use helpdesk::platform::text::{json_len, json_prefix};
use proptest::prelude::*;
use serde::{Deserialize, Serialize};
use tempfile::TempDir;

use crate::support::*;

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn an_id_reads_back_as_itself(row in 0..1_i64 << 40) {
        prop_assert_eq!(ConversationId::parse(&ConversationId(row).to_string()), Some(ConversationId(row)));
    }

    #[test]
    fn a_prefix_never_takes_more_json_than_allowed(text in "[a\"\\\\\n\u{1}é🙂]{0,40}", room in 0..100_usize) {
        let prefix = json_prefix(&text, room);
        prop_assert_eq!(json_len(prefix), json!(prefix).to_string().len() - 2);
        prop_assert!(json_len(prefix) <= room && (prefix == text || json_len(prefix) + 6 > room));
    }
}

fn open(folder: &TempDir) -> anyhow::Result<Arc<Platform>> {
    let mut config = Config::default();
    config.data_dir = folder.path().to_owned();
    Platform::open(config, Clock::default()).map(Arc::new)
}

#[tokio::test(flavor = "multi_thread")]
async fn a_transaction_past_its_deadline_changes_nothing_and_leaves_the_store_usable() {
    let folder = TempDir::new().unwrap();
    let store = Store::open(&folder.path().join("db"), Clock::default()).unwrap();
    let store = store.with_deadline(Duration::from_millis(500));
    let endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT count(*) FROM n";
    let write = store.write(|tx| {
        tx.execute("INSERT INTO files (hash, size) VALUES (x'00', 0)", [])?;
        tx.value::<i64>(endless, [])
    });
    assert_eq!(write.await.unwrap_err().code, Code::Timeout);
    assert_eq!(store.read(|tx| tx.value::<i64>(endless, [])).await.unwrap_err().code, Code::Timeout);
    assert_eq!(store.write(|tx| tx.value::<i64>("SELECT count(*) FROM files", [])).await.unwrap(), 0);
}

#[test]
fn a_database_from_a_newer_version_is_refused() {
    let folder = TempDir::new().unwrap();
    drop(open(&folder).unwrap());
    let database = rusqlite::Connection::open(folder.path().join("helpdesk.db")).unwrap();
    database.pragma_update(None, "user_version", 999).unwrap();
    assert_has(format!("{:#}", open(&folder).err().unwrap()), "newer version");
}

#[derive(Serialize, Deserialize)]
enum Trouble {
    Fails,
    Panics,
}

impl Job for Trouble {
    const KIND: &str = "trouble";
    const LANE: Lane = Lane::Timers;

    async fn run(self, _: &Platform) -> anyhow::Result<()> {
        match self {
            Self::Fails => anyhow::bail!("no luck"),
            Self::Panics => panic!("on purpose"),
        }
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_job_that_fails_or_panics_is_retried_later_and_kept_when_given_up() {
    for job in [Trouble::Fails, Trouble::Panics] {
        let folder = TempDir::new().unwrap();
        let platform = open(&folder).unwrap();
        let runner = Runner::new(platform.clone()).with::<Trouble>();
        platform.store.write(|tx| job.schedule(tx, tx.now)).await.unwrap();
        assert!(!runner.run_next(Lane::Upkeep).await.unwrap(), "it ran in another lane");
        let mut attempts = 0;
        while runner.run_next(Lane::Timers).await.unwrap() {
            attempts += 1;
            assert!(!runner.run_next(Lane::Timers).await.unwrap(), "it was retried at once");
            platform.clock.advance(days(1));
        }
        assert_eq!(attempts, MAX_ATTEMPTS);
        let kept = "SELECT count(*) FROM jobs WHERE run_at IS NULL AND error IS NOT NULL";
        assert_eq!(platform.store.read(|tx| tx.value::<i64>(kept, [])).await.unwrap(), 1);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn records_whose_time_is_up_are_swept_away() {
    let desk = Desk::start().await;
    desk.browser(OWNER).await;
    let note = json!({"conversation_id": desk.conversation().await, "content": "Hi", "idempotency_key": "k"});
    desk.call("add_conversation_note", note).await;
    let left = "SELECT (SELECT count(*) FROM sessions) + (SELECT count(*) FROM idempotency_keys)";
    desk.wait(days(6)).await;
    assert_eq!(desk.sql::<i64>(left).await, 2);
    desk.wait(days(25)).await;
    assert_eq!(desk.sql::<i64>(left).await, 0);
}
