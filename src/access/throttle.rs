//! Limits on guessing passwords. They live in the database, so a restart does not lift them.

use std::net::IpAddr;

use ipnet::IpNet;
use jiff::SignedDuration;

use super::accounts::normalize_email;
use crate::platform::error::{Code, Error, Result};
use crate::platform::secret::{Hash, sha256};
use crate::platform::store::Tx;

pub const WINDOW: SignedDuration = SignedDuration::from_mins(15);
/// The tight limit is on the pair, so that one stranger cannot lock a member out.
pub const MAX_PER_EMAIL_AND_SOURCE: u32 = 10;
pub const MAX_PER_EMAIL: u32 = 100;
pub const MAX_PER_SOURCE: u32 = 100;

/// Counts an attempt before the password is checked, so that attempts made at once are all counted.
pub fn count_attempt(tx: &Tx, email: &str, address: IpAddr) -> Result<()> {
    let (email, source) = (email_hash(email), source(address));
    let within_limits: bool = tx.value(
        "SELECT count(*) FILTER (WHERE email_hash = ?1 AND source = ?2) < ?4
            AND count(*) FILTER (WHERE email_hash = ?1) < ?5
            AND count(*) FILTER (WHERE source = ?2) < ?6
         FROM sign_in_attempts WHERE (email_hash = ?1 OR source = ?2) AND expires_at > ?3",
        (email, &source, tx.now, MAX_PER_EMAIL_AND_SOURCE, MAX_PER_EMAIL, MAX_PER_SOURCE),
    )?;
    if !within_limits {
        let next_step = format!("Wait {} minutes and try again.", WINDOW.as_mins());
        return Err(Error::new(Code::RateLimited, "Too many failed attempts to sign in.", next_step));
    }
    tx.execute("INSERT INTO sign_in_attempts VALUES (?, ?, ?)", (email, source, tx.now + WINDOW))?;
    Ok(())
}

pub fn forget(tx: &Tx, email: &str) -> Result<usize> {
    tx.execute("DELETE FROM sign_in_attempts WHERE email_hash = ?", [email_hash(email)])
}

/// One IPv6 subscriber holds a whole /64.
pub fn source(address: IpAddr) -> String {
    match address.to_canonical() {
        address @ IpAddr::V6(_) => IpNet::new_assert(address, 64).trunc().to_string(),
        address => address.to_string(),
    }
}

fn email_hash(email: &str) -> Hash {
    sha256(normalize_email(email).as_bytes())
}
