//! How much of something one holder may use in a period. The count is in the database, so a restart does not lift it.

use std::fmt::Display;

use jiff::SignedDuration;

use super::error::Result;
use super::secret::{Hash, sha256};
use super::store::Tx;

/// A period begins with its first use.
#[derive(Clone, Copy)]
pub struct Allowance {
    pub name: &'static str,
    pub most: i64,
    pub period: SignedDuration,
}

impl Allowance {
    /// Spends `amount` if there is room for it, and returns whether there was.
    pub fn take(&self, tx: &Tx, holder: impl Display, amount: i64) -> Result<bool> {
        let has_room = self.has_room(tx, &holder, amount)?;
        if has_room { self.spend(tx, holder, amount).map(|()| true) } else { Ok(false) }
    }

    pub fn has_room(&self, tx: &Tx, holder: impl Display, amount: i64) -> Result<bool> {
        let sql = "SELECT coalesce((SELECT used FROM allowances WHERE key = ? AND expires_at > ?), 0)";
        Ok(tx.value::<i64>(sql, (self.key(holder), tx.now))? + amount <= self.most)
    }

    /// A negative amount gives some back.
    pub fn spend(&self, tx: &Tx, holder: impl Display, amount: i64) -> Result<()> {
        let sql = "INSERT INTO allowances VALUES (?1, max(?2, 0), ?3) ON CONFLICT DO UPDATE
                   SET used = max(iif(expires_at > ?4, used, 0) + ?2, 0), expires_at = iif(expires_at > ?4, expires_at, ?3)";
        tx.execute(sql, (self.key(holder), amount, tx.now + self.period, tx.now)).map(drop)
    }

    /// Hashed, because a holder may be someone's address.
    fn key(&self, holder: impl Display) -> Hash {
        sha256(format!("{}\0{holder}", self.name).as_bytes())
    }
}
