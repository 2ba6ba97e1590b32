//! An account is one email address and password, shared by all of that person's memberships.

use super::passwords::PasswordHash;
use crate::platform::error::{Error, Result};
use crate::platform::id::AccountId;
use crate::platform::store::Tx;
use crate::platform::text::is_email;

pub struct Account {
    pub id: AccountId,
    pub password: PasswordHash,
}

pub fn normalize_email(email: &str) -> String {
    email.trim().to_lowercase()
}

pub(super) fn checked_email(email: &str) -> Result<String> {
    let email = Some(normalize_email(email)).filter(|email| is_email(email));
    email.ok_or_else(|| Error::invalid("email", "The email must be one address, such as sam@example.com."))
}

/// The account behind `email`, if it is still a member somewhere.
pub fn in_use(tx: &Tx, email: &str) -> Result<Option<Account>> {
    tx.first(
        "SELECT id, password_hash FROM accounts a
         WHERE email = ? AND EXISTS (SELECT 1 FROM members WHERE account_id = a.id AND removed_at IS NULL AND is_invited)",
        [normalize_email(email)],
        |row| Ok(Account { id: row.get(0)?, password: PasswordHash(row.get(1)?) }),
    )
}

/// An account in use keeps its password, or joining one workspace would change the key to another.
pub(super) fn find_or_create(tx: &Tx, email: &str, password: &PasswordHash) -> Result<AccountId> {
    let email = checked_email(email)?;
    if let Some(account) = in_use(tx, &email)? {
        return Ok(account.id);
    }
    tx.value(
        "INSERT INTO accounts (email, password_hash, created_at, is_administrator) VALUES (?, ?, ?, NOT EXISTS (SELECT 1 FROM accounts))
         ON CONFLICT (email) DO UPDATE SET password_hash = excluded.password_hash RETURNING id",
        (email, &password.0, tx.now),
    )
}

pub(super) fn find_or_create_without_password(tx: &Tx, email: &str) -> Result<AccountId> {
    let sql = "INSERT INTO accounts (email, created_at) VALUES (?, ?) ON CONFLICT DO UPDATE SET email = email RETURNING id";
    tx.value(sql, (normalize_email(email), tx.now))
}
