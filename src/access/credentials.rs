//! A credential lets a program act for one member, within a tier and a set of scopes.

use rusqlite::Row;
use serde_json::json;

use super::Actor;
use super::members::Member;
use super::permissions::{Role, Scopes, Tier};
use super::profiles::{self, Profile};
use crate::platform::clock::Time;
use crate::platform::error::{Code, Error, Result};
use crate::platform::events::{Event, EventKind};
use crate::platform::id::{CredentialId, MemberId};
use crate::platform::secret::Secret;
use crate::platform::store::Tx;
use crate::platform::words::words;

pub const TOKEN_PREFIX: &str = "hd_";

macro_rules! credentials_where {
    ($rest:literal) => {
        concat!(
            "SELECT c.id, c.member_id, m.name, c.label, c.tier, c.scopes, c.created_at, c.expires_at, c.last_used_at,
               iif(c.is_of_run, 'run', c.token_hash IS NULL, 'app', 'token'), c.is_paused, c.revoked_at IS NOT NULL, c.profile
             FROM credentials c JOIN members m ON m.id = c.member_id WHERE ",
            $rest
        )
    };
}

words! {
    pub enum CredentialKind {
        Token = "token",
        /// Connected through OAuth.
        App = "app",
        /// Of one run of a routine. Nobody holds it, and no list has it.
        Run = "run",
    }
}

#[derive(Clone, Debug)]
pub struct Credential {
    pub id: CredentialId,
    pub kind: CredentialKind,
    pub profile: Option<&'static Profile>,
    pub member: MemberId,
    pub member_name: String,
    pub label: String,
    pub tier: Tier,
    pub scopes: Scopes,
    pub created_at: Time,
    pub expires_at: Option<Time>,
    pub last_used_at: Option<Time>,
    pub is_paused: bool,
    pub is_revoked: bool,
}

pub struct Grant<'a> {
    pub member: &'a Member,
    pub label: &'a str,
    pub tier: Tier,
    pub scopes: Scopes,
    pub expires_at: Option<Time>,
}

pub enum Holder<'a> {
    /// Whoever has this token, of which only a hash is stored.
    Token(&'a Secret),
    App(Option<&'static Profile>),
}

impl Credential {
    pub fn has_expired(&self, now: Time) -> bool {
        self.expires_at.is_some_and(|end| end <= now)
    }
}

pub fn create(tx: &Tx, actor: &Actor, grant: &Grant, holder: Holder) -> Result<Credential> {
    let Grant { member, tier, scopes, expires_at, .. } = *grant;
    member.require_invited()?;
    if member.channels.is_some() {
        let message = format!(
            "{} is limited to certain channels, and so cannot have a token or a connected app.",
            member.name
        );
        return Err(Error::new(
            Code::Forbidden,
            message,
            "Ask an owner to lift the limit, or use another member.",
        ));
    }
    let label = super::checked_name("label", grant.label)?;
    if let Some(scope) = scopes.iter().find(|scope| scope.lowest_role() > member.role) {
        let message = format!("{} has the {} role, which does not allow {scope}.", member.name, member.role);
        return Err(Error::new(Code::Forbidden, message, "Leave that scope out, or choose another member."));
    }
    let (token_hash, profile) = match holder {
        Holder::Token(token) => (Some(token.hash()), None),
        Holder::App(profile) => (None, profile.map(|profile| profile.id)),
    };
    let id = CredentialId(tx.insert(
        "INSERT INTO credentials (member_id, label, tier, scopes, token_hash, profile, created_at, expires_at)
         VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
        (member.id, &label, tier, scopes, token_hash, profile, tx.now, expires_at),
    )?);
    let granted =
        json!({"id": id, "label": label, "member_id": member.id, "tier": tier, "scopes": scopes.to_string()});
    Event::new(EventKind::CredentialCreated).after(granted).record(tx, actor)?;
    find(tx, actor, id)
}

/// The routine's record stands in the audit log for all its runs, so these leave no event.
pub fn begin_run(tx: &Tx, grant: &Grant) -> Result<CredentialId> {
    let sql = "INSERT INTO credentials (member_id, label, tier, scopes, created_at, expires_at, is_of_run) VALUES (?, ?, ?, ?, ?, ?, TRUE)";
    tx.insert(sql, (grant.member.id, grant.label, grant.tier, grant.scopes, tx.now, grant.expires_at))
        .map(CredentialId)
}

pub fn end_run(tx: &Tx, id: CredentialId) -> Result<()> {
    tx.execute("UPDATE credentials SET revoked_at = ? WHERE id = ? AND is_of_run", (tx.now, id)).map(drop)
}

/// Who an agent token acts as, while it works.
pub fn authenticate(tx: &Tx, token: &Secret) -> Result<Option<Actor>> {
    acting_through(tx, tx.first(credentials_where!("c.token_hash = ?"), [token.hash()], from_row)?)
}

/// Who a credential acts as, while it works.
pub fn actor(tx: &Tx, id: CredentialId) -> Result<Option<Actor>> {
    acting_through(tx, tx.first(credentials_where!("c.id = ?"), [id], from_row)?)
}

fn acting_through(tx: &Tx, found: Option<Credential>) -> Result<Option<Actor>> {
    let Some(credential) =
        found.filter(|credential| !credential.is_revoked && !credential.has_expired(tx.now))
    else {
        return Ok(None);
    };
    Ok(Actor::person(tx, credential.member)?.map(|person| person.through(credential)))
}

/// Newest first. An expired token stays until it is revoked, so that its owner sees why it stopped.
pub fn list(tx: &Tx, actor: &Actor, kind: CredentialKind) -> Result<Vec<Credential>> {
    let is_shown = |credential: &Credential| kind == CredentialKind::Token || !credential.has_expired(tx.now);
    Ok(visible(tx, actor, None)?
        .into_iter()
        .filter(|credential| credential.kind == kind && !credential.is_revoked)
        .filter(is_shown)
        .collect())
}

pub fn find(tx: &Tx, actor: &Actor, id: CredentialId) -> Result<Credential> {
    Some(find_even_if_revoked(tx, actor, id)?)
        .filter(|credential| !credential.is_revoked)
        .ok_or_else(not_found)
}

pub fn find_even_if_revoked(tx: &Tx, actor: &Actor, id: CredentialId) -> Result<Credential> {
    visible(tx, actor, Some(id))?.pop().ok_or_else(not_found)
}

/// Also those that are revoked or have expired.
pub fn all_ever(tx: &Tx, actor: &Actor) -> Result<Vec<Credential>> {
    visible(tx, actor, None)
}

fn not_found() -> Error {
    Error::not_found("Credential", "It may be revoked already. Check the list.")
}

/// Members see their own, and owners see all of the workspace's.
fn visible(tx: &Tx, actor: &Actor, only: Option<CredentialId>) -> Result<Vec<Credential>> {
    let sql = match only {
        Some(_) => credentials_where!("m.workspace_id = ? AND (? OR m.id = ?) AND c.id = ?"),
        None => credentials_where!(
            "m.workspace_id = ? AND (? OR m.id = ?) AND ? IS NULL AND c.is_of_run = FALSE ORDER BY c.id DESC"
        ),
    };
    tx.all(sql, (actor.workspace.id, actor.role() == Role::Owner, actor.member_id(), only), from_row)
}

pub fn extend(tx: &Tx, id: CredentialId, until: Time) -> Result<usize> {
    tx.execute("UPDATE credentials SET expires_at = ? WHERE id = ?", (until, id))
}

pub fn set_paused(tx: &Tx, actor: &Actor, credential: &Credential, is_paused: bool) -> Result<()> {
    if credential.is_paused == is_paused {
        return Ok(());
    }
    tx.execute("UPDATE credentials SET is_paused = ? WHERE id = ?", (is_paused, credential.id))?;
    let kind = if is_paused { EventKind::CredentialPaused } else { EventKind::CredentialResumed };
    Event::new(kind).after(json!({"id": credential.id, "label": credential.label})).record(tx, actor)
}

pub fn revoke(tx: &Tx, actor: &Actor, id: CredentialId) -> Result<()> {
    if tx
        .execute("UPDATE credentials SET revoked_at = ? WHERE id = ? AND revoked_at IS NULL", (tx.now, id))?
        == 0
    {
        return Ok(());
    }
    Event::new(EventKind::CredentialRevoked).before(json!({"id": id})).record(tx, actor)
}

pub(super) fn revoke_all(tx: &Tx, actor: &Actor, member: MemberId) -> Result<()> {
    let held = tx.all(credentials_where!("m.id = ? AND c.revoked_at IS NULL"), [member], from_row)?;
    held.iter().try_for_each(|credential| revoke(tx, actor, credential.id))
}

fn from_row(row: &Row) -> rusqlite::Result<Credential> {
    let (
        id,
        member,
        member_name,
        label,
        tier,
        scopes,
        created_at,
        expires_at,
        last_used_at,
        kind,
        is_paused,
        is_revoked,
    ) = row.try_into()?;
    let profile = row.get::<_, Option<String>>(12)?.and_then(|id| profiles::by_id(&id));
    Ok(Credential {
        id,
        kind,
        profile,
        member,
        member_name,
        label,
        tier,
        scopes,
        created_at,
        expires_at,
        last_used_at,
        is_paused,
        is_revoked,
    })
}
