use std::cell::Cell;
use std::ops::ControlFlow;
use std::time::Instant;

use rusqlite::types::FromSql;
use rusqlite::{Connection, OptionalExtension, Params, Row};

use crate::platform::clock::Time;
use crate::platform::error::Result;

/// How many steps of SQLite's virtual machine pass between two looks at the deadline.
const STEPS_PER_CHECK: i32 = 10_000;

/// An open transaction. Everything in it happens at the one instant `now`.
pub struct Tx<'a> {
    connection: &'a mut Connection,
    pub now: Time,
    /// SQLite goes on counting the rows of a part that was rolled back.
    rows_undone: Cell<u64>,
}

impl Tx<'_> {
    pub(super) fn run<T>(
        connection: &mut Connection,
        begin: &str,
        now: impl FnOnce() -> Time,
        deadline: Instant,
        work: impl FnOnce(&Tx) -> Result<T>,
    ) -> Result<T> {
        connection.prepare_cached(begin)?.execute([])?;
        let mut tx = Tx { connection, now: now(), rows_undone: Cell::new(0) };
        tx.connection.progress_handler(STEPS_PER_CHECK, Some(move || Instant::now() >= deadline))?;
        let output = work(&tx)?;
        tx.lift_deadline()?;
        tx.execute("COMMIT", [])?;
        Ok(output)
    }

    /// Returns how many rows changed.
    pub fn execute(&self, sql: &str, params: impl Params) -> Result<usize> {
        Ok(self.connection.prepare_cached(sql)?.execute(params)?)
    }

    /// Returns the new row's id.
    pub fn insert(&self, sql: &str, params: impl Params) -> Result<i64> {
        Ok(self.connection.prepare_cached(sql)?.insert(params)?)
    }

    /// The first column of a query that always has a row.
    pub fn value<T: FromSql>(&self, sql: &str, params: impl Params) -> Result<T> {
        Ok(self.connection.prepare_cached(sql)?.query_row(params, |row| row.get(0))?)
    }

    pub fn first<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl FnOnce(&Row) -> rusqlite::Result<T>,
    ) -> Result<Option<T>> {
        Ok(self.connection.prepare_cached(sql)?.query_row(params, read).optional()?)
    }

    pub fn all<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl FnMut(&Row) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>> {
        Ok(self.connection.prepare_cached(sql)?.query_map(params, read)?.collect::<Result<_, _>>()?)
    }

    /// Reads rows until `visit` breaks off, and returns whether it did.
    pub fn scan(
        &self,
        sql: &str,
        params: impl Params,
        mut visit: impl FnMut(&Row) -> rusqlite::Result<ControlFlow<()>>,
    ) -> Result<ControlFlow<()>> {
        let mut statement = self.connection.prepare_cached(sql)?;
        let mut rows = statement.query(params)?;
        while let Some(row) = rows.next()? {
            if visit(row)?.is_break() {
                return Ok(ControlFlow::Break(()));
            }
        }
        Ok(ControlFlow::Continue(()))
    }

    /// Runs one part of a transaction. If it fails, that part alone is undone.
    pub fn attempt<T>(&self, part: impl FnOnce() -> Result<T>) -> Result<T> {
        self.attempt_keeping(part, |_| true)
    }

    /// Like `attempt`, but also undone if its outcome is not worth keeping.
    pub fn attempt_keeping<T>(&self, part: impl FnOnce() -> Result<T>, is_kept: fn(&T) -> bool) -> Result<T> {
        self.execute("SAVEPOINT part", [])?;
        let (rows_before, outcome) = (self.rows_changed(), part());
        // After an interrupt, SQLite has already rolled everything back.
        if !self.connection.is_autocommit() {
            if !outcome.as_ref().is_ok_and(is_kept) {
                self.execute("ROLLBACK TO part", [])?;
                self.rows_undone.set(self.connection.total_changes() - rows_before);
            }
            self.execute("RELEASE part", [])?;
        }
        outcome
    }

    /// Grows with every row that this connection inserts, updates or deletes.
    pub fn rows_changed(&self) -> u64 {
        self.connection.total_changes() - self.rows_undone.get()
    }

    fn lift_deadline(&mut self) -> rusqlite::Result<()> {
        self.connection.progress_handler(0, None::<fn() -> bool>)
    }
}

/// Rolls back after an error or a panic, so that the connection is fit for its next user.
impl Drop for Tx<'_> {
    fn drop(&mut self) {
        let lifted = self.lift_deadline();
        if !self.connection.is_autocommit()
            && let Err(error) = lifted.and_then(|()| self.connection.execute_batch("ROLLBACK"))
        {
            tracing::error!("cannot roll back: {error}");
        }
    }
}
