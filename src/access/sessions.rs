//! A person's sign-in to the web inbox.

use std::net::IpAddr;

use jiff::SignedDuration;

use super::{Actor, accounts, members, passwords, throttle};
use crate::platform::clock::days;
use crate::platform::error::{Code, Error, Result};
use crate::platform::id::MemberId;
use crate::platform::secret::Secret;
use crate::platform::store::{Store, Tx};

pub const LIFETIME: SignedDuration = days(30);

/// Returns the new session's token.
pub async fn sign_in(store: &Store, email: &str, password: &Secret, from: IpAddr) -> Result<Secret> {
    let wrong =
        || Error::new(Code::Unauthorized, "The email or password is wrong.", "Check both and try again.");
    let account = store
        .write(|tx| throttle::count_attempt(tx, email, from).and_then(|()| accounts::in_use(tx, email)))
        .await?;
    let hash = account.map(|account| account.password);
    if !passwords::verify(password, hash.as_ref()).await? {
        return Err(wrong());
    }
    store
        .write(|tx| {
            // The password may have been reset while this one was being checked.
            let account =
                accounts::in_use(tx, email)?.filter(|account| Some(&account.password) == hash.as_ref());
            let memberships = members::of_account(tx, account.ok_or_else(wrong)?.id)?;
            throttle::forget(tx, email)?;
            start(tx, memberships.first().ok_or_else(wrong)?.id)
        })
        .await
}

pub fn start(tx: &Tx, member: MemberId) -> Result<Secret> {
    let token = Secret::generate("");
    tx.execute(
        "INSERT INTO sessions VALUES (?, ?, ?, ?)",
        (token.hash(), member, tx.now, tx.now + LIFETIME),
    )?;
    Ok(token)
}

pub fn authenticate(tx: &Tx, token: &Secret) -> Result<Option<Actor>> {
    let sql = "SELECT member_id FROM sessions WHERE token_hash = ? AND expires_at > ?";
    let member = tx.first(sql, (token.hash(), tx.now), |row| row.get(0))?;
    member.map_or(Ok(None), |member| Actor::person(tx, member))
}

/// Moves a session to another of the same person's memberships.
pub fn switch(tx: &Tx, actor: &Actor, token: &Secret, to: MemberId) -> Result<()> {
    let to = members::other_place(tx, actor.member()?, to)?.id;
    tx.execute("UPDATE sessions SET member_id = ? WHERE token_hash = ?", (to, token.hash()))?;
    Ok(())
}

pub fn end(tx: &Tx, token: &Secret) -> Result<usize> {
    tx.execute("DELETE FROM sessions WHERE token_hash = ?", [token.hash()])
}

pub(super) fn end_all(tx: &Tx, member: MemberId) -> Result<usize> {
    tx.execute("DELETE FROM sessions WHERE member_id = ?", [member])
}
