//! One-time links that accept an invitation or set a new password.

use jiff::SignedDuration;

use super::members::{self, Member};
use crate::platform::clock::days;
use crate::platform::config::Origin;
use crate::platform::error::{Code, Error, Result};
use crate::platform::id::{AccountId, MemberId};
use crate::platform::secret::Secret;
use crate::platform::store::Tx;
use crate::platform::words::words;

words! {
    pub enum Purpose {
        Invitation = "invitation",
        Reset = "reset",
    }
}

impl Purpose {
    fn lifetime(self) -> SignedDuration {
        if self == Self::Invitation { days(7) } else { SignedDuration::from_hours(1) }
    }
}

/// `notice` names the mail that carries the link, if one does.
pub fn create(
    tx: &Tx,
    site: &Origin,
    member: MemberId,
    purpose: Purpose,
    notice: Option<&str>,
) -> Result<Secret> {
    let token = Secret::generate("");
    let sql = "INSERT INTO member_links VALUES (?, ?, ?, ?, ?)";
    tx.execute(sql, (token.hash(), member, purpose, notice, tx.now + purpose.lifetime()))?;
    Ok(format!("{site}/link/{}", token.expose()).into())
}

pub fn find(tx: &Tx, token: &Secret) -> Result<(Member, Purpose)> {
    let sql = "SELECT member_id, purpose FROM member_links WHERE token_hash = ? AND expires_at > ?";
    let (member, purpose) = tx.first(sql, (token.hash(), tx.now), |row| row.try_into())?.unzip();
    let member = member.map(|id| members::active(tx, id)).transpose()?.flatten();
    member.zip(purpose).ok_or_else(|| {
        Error::new(Code::NotFound, "This link has expired or was already used.", "Ask for a new one.")
    })
}

pub fn count(tx: &Tx, member: MemberId, purpose: Purpose) -> Result<u32> {
    let sql = "SELECT count(*) FROM member_links WHERE member_id = ? AND purpose = ? AND expires_at > ?";
    tx.value(sql, (member, purpose, tx.now))
}

/// For a mail that was not sent after all, or has come back to where the team and its agents could read it.
pub fn revoke_in_notice(tx: &Tx, notice: &str) -> Result<usize> {
    tx.execute("DELETE FROM member_links WHERE notice = ?", [notice])
}

/// Invitations that are still open stay, as they open nothing of what the person already has.
pub(super) fn revoke_all(tx: &Tx, account: AccountId) -> Result<usize> {
    tx.execute("DELETE FROM member_links WHERE member_id IN (SELECT id FROM members WHERE account_id = ? AND is_invited)", [account])
}
