//! A member is an account's place in one workspace.

use jiff::SignedDuration;
use rusqlite::Row;
use serde_json::json;

use super::passwords::PasswordHash;
use super::permissions::Role;
use super::{Actor, accounts, credentials, links, sessions, throttle, workspaces};
use crate::platform::clock::Time;
use crate::platform::error::{Code, Error, Result};
use crate::platform::events::{Event, EventKind};
use crate::platform::id::{AccountId, ChannelId, MemberId, WorkspaceId};
use crate::platform::store::{AsJson, Tx};
use crate::platform::text::one_line;
use crate::platform::words::words;

macro_rules! active_members {
    ($rest:literal) => {
        concat!(
            "SELECT m.id, m.workspace_id, m.account_id, m.name, a.email, m.role, m.joined_at, m.last_seen_at, m.is_invited,
               m.channel_ids, m.timezone, m.is_away, a.is_administrator
             FROM members m JOIN accounts a ON a.id = m.account_id WHERE m.removed_at IS NULL AND ",
            $rest
        )
    };
}

words! {
    pub enum Availability {
        Online = "online",
        Away = "away",
        Offline = "offline",
    }
}

#[derive(Clone, Debug)]
pub struct Member {
    pub id: MemberId,
    pub workspace: WorkspaceId,
    pub account: AccountId,
    pub name: String,
    pub email: String,
    pub role: Role,
    pub joined_at: Time,
    /// In the web inbox.
    pub last_seen_at: Option<Time>,
    /// False until they accept, and for someone known only from an import. They then have no access.
    pub is_invited: bool,
    /// The only channels that they see, if they are limited.
    pub channels: Option<Vec<ChannelId>>,
    /// Their own, if it is not the workspace's.
    pub timezone: Option<String>,
    pub is_away: bool,
    /// They may create workspaces.
    pub is_administrator: bool,
}

impl Member {
    pub fn require_invited(&self) -> Result<()> {
        let message = || format!("{} has not joined, and has no access.", self.email);
        self.is_invited
            .then_some(())
            .ok_or_else(|| Error::new(Code::Conflict, message(), "Invite them under Settings."))
    }

    pub fn sees(&self, channel: ChannelId) -> bool {
        self.channels.as_ref().is_none_or(|channels| channels.contains(&channel))
    }

    pub fn availability(&self, now: Time) -> Availability {
        match self.last_seen_at {
            _ if self.is_away => Availability::Away,
            Some(seen) if now.since(seen) < SignedDuration::from_mins(5) => Availability::Online,
            _ => Availability::Offline,
        }
    }
}

pub struct NewMember<'a> {
    pub email: &'a str,
    pub name: &'a str,
    pub role: Role,
    pub password: &'a PasswordHash,
}

pub fn active(tx: &Tx, id: MemberId) -> Result<Option<Member>> {
    tx.first(active_members!("m.id = ?"), [id], from_row)
}

/// Oldest first.
pub fn list(tx: &Tx, workspace: WorkspaceId) -> Result<Vec<Member>> {
    tx.all(active_members!("m.workspace_id = ? ORDER BY m.id"), [workspace], from_row)
}

/// One person's places in all their workspaces, oldest first.
pub fn of_account(tx: &Tx, account: AccountId) -> Result<Vec<Member>> {
    tx.all(active_members!("m.account_id = ? AND m.is_invited ORDER BY m.id"), [account], from_row)
}

/// The same, each with its workspace's name.
pub fn places(tx: &Tx, member: &Member) -> Result<Vec<(Member, String)>> {
    let named = |place: Member| workspaces::get(tx, place.workspace).map(|workspace| (place, workspace.name));
    of_account(tx, member.account)?.into_iter().map(named).collect()
}

/// The membership `id`, if it is the same person's as `member`.
pub fn other_place(tx: &Tx, member: &Member, id: MemberId) -> Result<Member> {
    let place = active(tx, id)?.filter(|place| place.account == member.account && place.is_invited);
    place.ok_or_else(|| Error::not_found("Workspace", "Choose one of your own."))
}

/// Finds a member of the actor's workspace by id, email or name, or the actor's own by `me`.
pub fn find(tx: &Tx, actor: &Actor, reference: &str) -> Result<Member> {
    let wanted = reference.trim().to_lowercase();
    let id = if wanted == "me" { actor.member_id() } else { MemberId::parse(&wanted) };
    let members = list(tx, actor.workspace.id)?;
    if let Some(member) = members.iter().find(|member| Some(member.id) == id || member.email == wanted) {
        return Ok(member.clone());
    }
    let mut named: Vec<_> =
        members.into_iter().filter(|member| member.name.to_lowercase() == wanted).collect();
    if named.len() > 1 {
        let ids = named.iter().map(|member| member.id.to_string()).collect::<Vec<_>>().join(", ");
        let next_step = format!("Give an email or one of these ids: {ids}.");
        return Err(Error::new(Code::Validation, "Several members have that name.", next_step));
    }
    named
        .pop()
        .ok_or_else(|| Error::not_found("Member", "Use an id, email or full name from list_team_members."))
}

pub fn add(tx: &Tx, actor: &Actor, new: &NewMember) -> Result<Member> {
    let name = super::checked_name("name", new.name)?;
    let account = accounts::find_or_create(tx, new.email, new.password)?;
    let id: Option<MemberId> = tx.first(
        "INSERT INTO members (workspace_id, account_id, name, role, joined_at) VALUES (?, ?, ?, ?, ?)
         ON CONFLICT DO UPDATE SET name = excluded.name, role = excluded.role, joined_at = excluded.joined_at,
           channel_ids = iif(removed_at IS NULL AND excluded.role <> 'owner', channel_ids, NULL), removed_at = NULL, is_invited = TRUE
           WHERE removed_at IS NOT NULL OR NOT is_invited
         RETURNING id",
        (actor.workspace.id, account, name, new.role, tx.now),
        |row| row.get(0),
    )?;
    let Some(member) = id.map(|id| active(tx, id)).transpose()?.flatten() else {
        return Err(already_a_member());
    };
    links::revoke_all(tx, member.account)?;
    Event::new(EventKind::MemberAdded)
        .after(json!({"id": member.id, "role": member.role}))
        .record(tx, actor)?;
    Ok(member)
}

/// The member with this address, past or present. A stranger is added without any access.
pub fn find_or_add_uninvited(tx: &Tx, actor: &Actor, email: &str) -> Result<MemberId> {
    let name = one_line(email.split('@').next().unwrap_or(email), super::MAX_NAME_CHARS);
    tx.value(
        "INSERT INTO members (workspace_id, account_id, name, role, is_invited, joined_at) VALUES (?, ?, ?, ?, FALSE, ?)
         ON CONFLICT DO UPDATE SET name = name RETURNING id",
        (actor.workspace.id, accounts::find_or_create_without_password(tx, email)?, name, Role::Agent, tx.now),
    )
}

/// Gives someone a name and a role, and no access until they accept.
pub fn invite(tx: &Tx, actor: &Actor, email: &str, name: &str, role: Role) -> Result<Member> {
    let id = find_or_add_uninvited(tx, actor, &accounts::checked_email(email)?)?;
    if active(tx, id)?.is_some_and(|member| member.is_invited) {
        return Err(already_a_member());
    }
    let sql = "UPDATE members SET name = ?, role = ?, is_invited = FALSE, removed_at = NULL, channel_ids = NULL WHERE id = ?";
    tx.execute(sql, (super::checked_name("name", name)?, role, id))?;
    Event::new(EventKind::MemberInvited).after(json!({"id": id, "role": role})).record(tx, actor)?;
    find(tx, actor, &id.to_string())
}

fn already_a_member() -> Error {
    Error::new(Code::Conflict, "That email already belongs to a member.", "Use another.")
}

/// A limited member can hold no credential, since a credential's reach is the whole workspace.
pub fn limit(tx: &Tx, actor: &Actor, member: &Member, channels: Option<&[ChannelId]>) -> Result<()> {
    if member.channels.as_deref() == channels {
        return Ok(());
    }
    if member.role == Role::Owner && channels.is_some() {
        return Err(Error::invalid("channel_ids", "An owner sees every channel."));
    }
    tx.execute("UPDATE members SET channel_ids = ? WHERE id = ?", (channels.map(AsJson), member.id))?;
    channels.map_or(Ok(()), |_| credentials::revoke_all(tx, actor, member.id))?;
    let state = |channels: Option<&[ChannelId]>| json!({"id": member.id, "channel_ids": channels});
    Event::new(EventKind::MemberLimited)
        .before(state(member.channels.as_deref()))
        .after(state(channels))
        .record(tx, actor)
}

/// Ends the member's sessions and credentials for good: adding them again revives none.
pub fn remove(tx: &Tx, actor: &Actor, member: &Member) -> Result<()> {
    require_another_owner(tx, member)?;
    tx.execute("UPDATE members SET removed_at = ? WHERE id = ?", (tx.now, member.id))?;
    sessions::end_all(tx, member.id)?;
    tx.execute("DELETE FROM member_links WHERE member_id = ?", [member.id])?;
    credentials::revoke_all(tx, actor, member.id)?;
    Event::new(EventKind::MemberRemoved)
        .before(json!({"id": member.id, "role": member.role}))
        .record(tx, actor)
}

pub fn set_role(tx: &Tx, actor: &Actor, member: &Member, role: Role) -> Result<()> {
    if role == member.role {
        return Ok(());
    }
    require_another_owner(tx, member)?;
    tx.execute(
        "UPDATE members SET role = ?1, channel_ids = iif(?1 = 'owner', NULL, channel_ids) WHERE id = ?2",
        (role, member.id),
    )?;
    let state = |role| json!({"id": member.id, "role": role});
    Event::new(EventKind::RoleChanged).before(state(member.role)).after(state(role)).record(tx, actor)
}

/// Also signs the person out everywhere and lets them try to sign in at once.
pub fn set_password(tx: &Tx, actor: &Actor, member: &Member, password: &PasswordHash) -> Result<()> {
    member.require_invited()?;
    tx.execute("UPDATE accounts SET password_hash = ? WHERE id = ?", (&password.0, member.account))?;
    for membership in of_account(tx, member.account)? {
        sessions::end_all(tx, membership.id)?;
    }
    links::revoke_all(tx, member.account)?;
    throttle::forget(tx, &member.email)?;
    Event::new(EventKind::PasswordChanged).after(json!({"id": member.id})).record(tx, actor)
}

fn require_another_owner(tx: &Tx, member: &Member) -> Result<()> {
    if list(tx, member.workspace)?
        .iter()
        .any(|other| other.role == Role::Owner && other.is_invited && other.id != member.id)
    {
        return Ok(());
    }
    Err(Error::new(Code::Conflict, "A workspace cannot lose its last owner.", "Add another owner first."))
}

fn from_row(row: &Row) -> rusqlite::Result<Member> {
    let (id, workspace, account, name, email, role, joined_at, last_seen_at, is_invited) = row.try_into()?;
    let (channels, timezone, is_away, is_administrator) =
        (AsJson::or_default(row.get(9)?), row.get(10)?, row.get(11)?, row.get(12)?);
    Ok(Member {
        id,
        workspace,
        account,
        name,
        email,
        role,
        joined_at,
        last_seen_at,
        is_invited,
        channels,
        timezone,
        is_away,
        is_administrator,
    })
}
