//! A person's sign-in to the web inbox.

use std::net::IpAddr;

use jiff::SignedDuration;

use super::accounts::Account;
use super::members::Member;
use super::{Actor, accounts, members, passwords, throttle};
use crate::platform::clock::{Time, days};
use crate::platform::error::{Code, Error, Result};
use crate::platform::events::{Event, EventKind};
use crate::platform::id::{AccountId, MemberId};
use crate::platform::secret::Secret;
use crate::platform::store::{Store, Tx};

pub const LIFETIME: SignedDuration = days(30);

/// Who is asking: their address, for the limits on guessing, and their browser, for the list of sessions.
pub struct Client {
    pub address: IpAddr,
    pub device: String,
}

pub struct Session {
    /// Enough of its hash to tell it from the person's others.
    pub id: String,
    pub device: String,
    pub created_at: Time,
}

/// Returns the new session's token.
pub async fn sign_in(store: &Store, email: &str, password: &Secret, client: &Client) -> Result<Secret> {
    let start_in_first = |tx: &Tx, account: &Account| {
        start(tx, members::of_account(tx, account.id)?.into_iter().next().ok_or_else(wrong)?, client)
    };
    with_password(store, email, password, client, start_in_first).await
}

/// Runs `work` if the password is the account's, and still is when the work commits.
pub async fn with_password<T>(
    store: &Store,
    email: &str,
    password: &Secret,
    client: &Client,
    work: impl FnOnce(&Tx, &Account) -> Result<T>,
) -> Result<T> {
    let account = store
        .write(|tx| {
            throttle::count_attempt(tx, email, client.address).and_then(|()| accounts::in_use(tx, email))
        })
        .await?;
    let hash = account.map(|account| account.password);
    if !passwords::verify(password, hash.as_ref()).await? {
        return Err(wrong());
    }
    store
        .write(|tx| {
            let account =
                accounts::in_use(tx, email)?.filter(|account| Some(&account.password) == hash.as_ref());
            throttle::forget(tx, email)?;
            work(tx, &account.ok_or_else(wrong)?)
        })
        .await
}

fn wrong() -> Error {
    Error::new(Code::Unauthorized, "The email or password is wrong.", "Check it and try again.")
}

pub fn start(tx: &Tx, member: Member, client: &Client) -> Result<Secret> {
    let token = Secret::generate("");
    tx.execute(
        "INSERT INTO sessions VALUES (?, ?, ?, ?, ?)",
        (token.hash(), member.id, &client.device, tx.now, tx.now + LIFETIME),
    )?;
    Event::new(EventKind::SignedIn).record(tx, &Actor::of_member(tx, member)?)?;
    Ok(token)
}

pub fn id_of(token: &Secret) -> String {
    hex::encode_upper(&token.hash()[..8])
}

/// In all of the person's workspaces, newest first.
pub fn of_account(tx: &Tx, account: AccountId) -> Result<Vec<Session>> {
    tx.all(
        "SELECT hex(substr(token_hash, 1, 8)), device, created_at FROM sessions
         WHERE member_id IN (SELECT id FROM members WHERE account_id = ?) AND expires_at > ? ORDER BY created_at DESC",
        (account, tx.now),
        |row| row.try_into().map(|(id, device, created_at)| Session { id, device, created_at }),
    )
}

pub fn end_by_id(tx: &Tx, account: AccountId, id: &str) -> Result<usize> {
    tx.execute(
        "DELETE FROM sessions WHERE hex(substr(token_hash, 1, 8)) = ? AND member_id IN (SELECT id FROM members WHERE account_id = ?)",
        (id, account),
    )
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
