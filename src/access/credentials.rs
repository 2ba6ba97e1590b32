//! A credential lets a program act for one member, within a tier and a set of scopes.

use rusqlite::Row;
use serde_json::json;

use super::Actor;
use super::members::Member;
use super::permissions::{Role, Scopes, Tier};
use crate::platform::clock::Time;
use crate::platform::error::{Code, Error, Result};
use crate::platform::events::{Event, EventKind};
use crate::platform::id::{CredentialId, MemberId};
use crate::platform::secret::Secret;
use crate::platform::store::Tx;

pub const TOKEN_PREFIX: &str = "hd_";

macro_rules! unrevoked_credentials {
    ($rest:literal) => {
        concat!(
            "SELECT c.id, c.member_id, m.name, c.label, c.tier, c.scopes, c.created_at, c.expires_at, c.last_used_at
             FROM credentials c JOIN members m ON m.id = c.member_id WHERE c.revoked_at IS NULL AND ",
            $rest
        )
    };
}

#[derive(Clone, Debug)]
pub struct Credential {
    pub id: CredentialId,
    pub member: MemberId,
    pub member_name: String,
    pub label: String,
    pub tier: Tier,
    pub scopes: Scopes,
    pub created_at: Time,
    pub expires_at: Option<Time>,
    pub last_used_at: Option<Time>,
}

pub struct Grant<'a> {
    pub member: &'a Member,
    pub label: &'a str,
    pub tier: Tier,
    pub scopes: Scopes,
    pub expires_at: Option<Time>,
}

impl Credential {
    pub fn has_expired(&self, now: Time) -> bool {
        self.expires_at.is_some_and(|end| end <= now)
    }
}

/// Returns the token, which is stored only as a hash.
pub fn create_token(tx: &Tx, actor: &Actor, grant: &Grant) -> Result<(Credential, Secret)> {
    let Grant { member, tier, scopes, expires_at, .. } = *grant;
    let label = super::checked_name("label", grant.label)?;
    if let Some(scope) = scopes.iter().find(|scope| scope.lowest_role() > member.role) {
        let message = format!("{} has the {} role, which does not allow {scope}.", member.name, member.role);
        return Err(Error::new(Code::Forbidden, message, "Leave that scope out, or choose another member."));
    }
    let token = Secret::generate(TOKEN_PREFIX);
    let id = CredentialId(tx.insert(
        "INSERT INTO credentials (member_id, label, tier, scopes, token_hash, created_at, expires_at)
         VALUES (?, ?, ?, ?, ?, ?, ?)",
        (member.id, label, tier, scopes, token.hash(), tx.now, expires_at),
    )?);
    let granted = json!({"id": id, "member_id": member.id, "tier": tier, "scopes": scopes.to_string()});
    Event::new(EventKind::CredentialCreated).after(granted).record(tx, actor)?;
    Ok((find(tx, actor, id)?, token))
}

pub fn authenticate(tx: &Tx, token: &Secret) -> Result<Option<Actor>> {
    let found = tx.first(unrevoked_credentials!("c.token_hash = ?"), [token.hash()], from_row)?;
    let Some(credential) = found.filter(|credential| !credential.has_expired(tx.now)) else {
        return Ok(None);
    };
    Ok(Actor::person(tx, credential.member)?.map(|person| person.through(credential)))
}

/// Newest first. Members see their own, and owners see all of the workspace's.
pub fn list(tx: &Tx, actor: &Actor) -> Result<Vec<Credential>> {
    let sql = unrevoked_credentials!("m.workspace_id = ? AND (? OR m.id = ?) ORDER BY c.id DESC");
    tx.all(sql, (actor.workspace.id, actor.role() == Role::Owner, actor.member_id()), from_row)
}

pub fn find(tx: &Tx, actor: &Actor, id: CredentialId) -> Result<Credential> {
    let found = list(tx, actor)?.into_iter().find(|credential| credential.id == id);
    found.ok_or_else(|| Error::not_found("Credential", "It may be revoked already. Check the list."))
}

pub fn revoke(tx: &Tx, actor: &Actor, id: CredentialId) -> Result<()> {
    tx.execute("UPDATE credentials SET revoked_at = ? WHERE id = ?", (tx.now, id))?;
    Event::new(EventKind::CredentialRevoked).before(json!({"id": id})).record(tx, actor)
}

pub(super) fn revoke_all(tx: &Tx, actor: &Actor, member: MemberId) -> Result<()> {
    let held = tx.all(unrevoked_credentials!("m.id = ?"), [member], from_row)?;
    held.iter().try_for_each(|credential| revoke(tx, actor, credential.id))
}

fn from_row(row: &Row) -> rusqlite::Result<Credential> {
    let (id, member, member_name, label, tier, scopes, created_at, expires_at, last_used_at) =
        row.try_into()?;
    Ok(Credential { id, member, member_name, label, tier, scopes, created_at, expires_at, last_used_at })
}
