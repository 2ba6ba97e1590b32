//! Forward-only schema changes. SQLite's `user_version` counts those applied.

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, ensure};
use rusqlite::{Connection, ErrorCode, TransactionBehavior};

const MIGRATIONS: &[&str] = &[
    include_str!("../../../migrations/001_platform.sql"),
    include_str!("../../../migrations/002_access.sql"),
    include_str!("../../../migrations/003_operations.sql"),
    include_str!("../../../migrations/004_desk.sql"),
    include_str!("../../../migrations/005_mail.sql"),
    include_str!("../../../migrations/006_oauth.sql"),
    include_str!("../../../migrations/007_tallies.sql"),
    include_str!("../../../migrations/008_search.sql"),
    include_str!("../../../migrations/009_integration.sql"),
    include_str!("../../../migrations/010_inbox.sql"),
    include_str!("../../../migrations/011_knowledge.sql"),
    include_str!("../../../migrations/012_portal.sql"),
    include_str!("../../../migrations/013_oversight.sql"),
    include_str!("../../../migrations/014_automation.sql"),
    include_str!("../../../migrations/015_texting.sql"),
    include_str!("../../../migrations/016_content.sql"),
    include_str!("../../../migrations/017_backups.sql"),
];

/// Whether an earlier version wrote it.
pub fn needs_upgrade(path: &Path) -> rusqlite::Result<bool> {
    Ok(path.exists() && (1..MIGRATIONS.len()).contains(&version(&Connection::open(path)?)?))
}

pub fn apply(connection: &mut Connection) -> anyhow::Result<()> {
    let applied = version(connection)?;
    ensure!(applied <= MIGRATIONS.len(), "it was written by a newer version of helpdesk; run that version");
    use_write_ahead_log(connection)?;
    if applied == MIGRATIONS.len() {
        return Ok(());
    }
    // All or none, so that the version before can still open it after a failure.
    let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    // Another process may have got here first.
    for (index, migration) in MIGRATIONS.iter().enumerate().skip(version(&transaction)?) {
        transaction.execute_batch(migration).with_context(|| format!("migration {} failed", index + 1))?;
        transaction.pragma_update(None, "user_version", index as i64 + 1)?;
    }
    Ok(transaction.commit()?)
}

fn version(connection: &Connection) -> rusqlite::Result<usize> {
    connection
        .pragma_query_value(None, "user_version", |row| row.get::<_, u32>(0))
        .map(|count| count as usize)
}

/// SQLite does not wait for a lock while it changes the journal mode, so two first starts can collide.
fn use_write_ahead_log(connection: &Connection) -> rusqlite::Result<()> {
    let deadline = Instant::now() + super::DEADLINE;
    loop {
        match connection.pragma_update(None, "journal_mode", "WAL") {
            Err(error)
                if error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy)
                    && Instant::now() < deadline =>
            {
                std::thread::sleep(Duration::from_millis(10));
            }
            done => return done,
        }
    }
}
