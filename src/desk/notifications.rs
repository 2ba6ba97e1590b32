//! Telling a member of what concerns them: in the app, in the browser and by mail, as each has chosen.

use std::collections::BTreeSet;

use jiff::SignedDuration;
use serde::{Deserialize, Serialize};

use super::conversations::Conversation;
use super::notices::Notice;
use super::visibility::Visible;
use crate::access::Actor;
use crate::access::members::{self, Member};
use crate::platform::clock::{Time, days};
use crate::platform::error::Result;
use crate::platform::id::{ConversationId, MemberId};
use crate::platform::jobs::Job;
use crate::platform::store::{AsJson, Tx};
use crate::platform::text::capitalized;
use crate::platform::words::words;

const LIFETIME: SignedDuration = days(30);
/// What is read in this time is not mailed, and what gathers in it goes as one mail.
const MAIL_DELAY: SignedDuration = SignedDuration::from_mins(1);
const MAX_LISTED: i64 = 100;

words! {
    pub enum Kind {
        Assigned = "assigned",
        Mentioned = "mentioned",
        /// Someone wrote in a conversation that is assigned to the member.
        Replied = "replied",
        /// A visitor in a widget waits for a person.
        Chat = "chat",
        /// A message of theirs failed, bounced or was stopped.
        Unsent = "unsent",
    }
}

#[derive(Serialize, Deserialize)]
pub struct Choices {
    pub in_app: BTreeSet<Kind>,
    pub in_browser: BTreeSet<Kind>,
    pub by_mail: BTreeSet<Kind>,
}

pub struct Notification {
    pub id: i64,
    pub conversation: ConversationId,
    pub number: i64,
    pub subject: Option<String>,
    kind: Kind,
    caused_by: Option<String>,
    pub is_read: bool,
    pub created_at: Time,
}

pub enum Which {
    InApp,
    /// Unread ones after this id.
    InBrowser(i64),
    ToMail,
}

impl Default for Choices {
    fn default() -> Self {
        let all: BTreeSet<_> = Kind::ALL.iter().copied().collect();
        Self { in_app: all.clone(), in_browser: all, by_mail: [Kind::Assigned, Kind::Mentioned].into() }
    }
}

impl Choices {
    pub fn of(tx: &Tx, member: MemberId) -> Result<Self> {
        tx.value("SELECT notification_choices FROM members WHERE id = ?", [member]).map(AsJson::or_default)
    }
}

impl Notification {
    pub fn headline(&self) -> String {
        let (who, number) = (capitalized(self.caused_by.as_deref().unwrap_or("The desk")), self.number);
        match self.kind {
            Kind::Assigned => format!("{who} assigned #{number} to you"),
            Kind::Mentioned => format!("{who} mentioned you in #{number}"),
            Kind::Replied => format!("New message in #{number}"),
            Kind::Chat => format!("A visitor waits in chat #{number}"),
            Kind::Unsent => format!("Your message in #{number} has not arrived"),
        }
    }
}

/// Nobody is told of what they did in person. Someone who is away is told only in the app.
pub fn add(
    tx: &Tx,
    actor: &Actor,
    kind: Kind,
    conversation: &Conversation,
    member: Option<MemberId>,
) -> Result<()> {
    let member = member.filter(|id| actor.credential.is_some() || actor.member_id() != Some(*id));
    let member = member.map(|id| members::active(tx, id)).transpose()?.flatten();
    let Some(member) = member.filter(|member| member.is_invited && member.sees(conversation.channel_id))
    else {
        return Ok(());
    };
    let Choices { in_app, in_browser, by_mail } = Choices::of(tx, member.id)?;
    let [in_browser, by_mail] = [in_browser, by_mail].map(|kinds| kinds.contains(&kind) && !member.is_away);
    // It takes the place of an unread one that says the same.
    let sql =
        "DELETE FROM notifications WHERE conversation_id = ? AND +member_id = ? AND kind = ? AND NOT is_read";
    tx.execute(sql, (conversation.id, member.id, kind))?;
    tx.execute(
        "INSERT INTO notifications (member_id, conversation_id, kind, caused_by, in_app, in_browser, by_mail, created_at, expires_at)
         VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
        (member.id, conversation.id, kind, actor.attribution(), in_app.contains(&kind), in_browser, by_mail, tx.now, tx.now + LIFETIME),
    )?;
    if by_mail { Notice::Notifications(member.id).schedule_once(tx, tx.now + MAIL_DELAY) } else { Ok(()) }
}

/// A mention is @ and a member's whole name, or their first name if no other member has it.
pub fn add_mentions(tx: &Tx, actor: &Actor, conversation: &Conversation, note: &str) -> Result<()> {
    if !note.contains('@') {
        return Ok(());
    }
    let (team, note) = (members::list(tx, actor.workspace.id)?, note.to_lowercase());
    let first_name =
        |member: &Member| member.name.to_lowercase().split(' ').next().unwrap_or_default().to_owned();
    let is_called = |name: String| {
        note.match_indices(&format!("@{name}")).any(|(start, found)| {
            !note[..start].ends_with(char::is_alphanumeric)
                && !note[start + found.len()..].starts_with(char::is_alphanumeric)
        })
    };
    for member in &team {
        let is_unique = || team.iter().filter(|other| first_name(other) == first_name(member)).count() == 1;
        if is_called(member.name.to_lowercase()) || (is_called(first_name(member)) && is_unique()) {
            add(tx, actor, Kind::Mentioned, conversation, Some(member.id))?;
        }
    }
    Ok(())
}

/// The actor's own, newest first.
pub fn list(tx: &Tx, actor: &Actor, which: Which) -> Result<Vec<Notification>> {
    let visible = Visible::to(actor).and("n.member_id = ?", actor.member_id());
    let visible = match which {
        Which::InApp => visible.and_that("n.in_app"),
        Which::InBrowser(after) => visible.and("n.in_browser AND NOT n.is_read AND n.id > ?", after),
        Which::ToMail => visible.and_that("n.by_mail AND NOT n.is_read"),
    };
    let sql = format!(
        "SELECT n.id, c.id, c.number, c.subject, n.kind, n.caused_by, n.is_read, n.created_at
         FROM notifications n CROSS JOIN conversations c ON c.id = n.conversation_id WHERE {} ORDER BY n.id DESC LIMIT ?",
        visible.conditions()
    );
    tx.all(&sql, visible.params_and(&MAX_LISTED), |row| {
        let (id, conversation, number, subject, kind, caused_by, is_read, created_at) = row.try_into()?;
        Ok(Notification { id, conversation, number, subject, kind, caused_by, is_read, created_at })
    })
}

pub fn unread_count(tx: &Tx, actor: &Actor) -> Result<i64> {
    let visible = Visible::to(actor).and("n.member_id = ? AND NOT n.is_read AND n.in_app", actor.member_id());
    let sql = format!(
        "SELECT count(*) FROM notifications n CROSS JOIN conversations c ON c.id = n.conversation_id WHERE {}",
        visible.conditions()
    );
    tx.value(&sql, visible.params())
}

pub fn newest_id(tx: &Tx) -> Result<i64> {
    tx.value("SELECT coalesce(max(id), 0) FROM notifications", [])
}

/// For everyone, since what it told of has been seen to.
pub fn settle(tx: &Tx, kind: Kind, conversation: ConversationId) -> Result<usize> {
    tx.execute(
        "UPDATE notifications SET is_read = TRUE WHERE conversation_id = ? AND kind = ? AND NOT is_read",
        (conversation, kind),
    )
}

/// Those about one conversation, or all.
pub fn mark_read(tx: &Tx, member: MemberId, conversation: Option<ConversationId>) -> Result<usize> {
    let sql = "UPDATE notifications SET is_read = TRUE WHERE member_id = ? AND NOT is_read AND coalesce(conversation_id = ?, TRUE)";
    tx.execute(sql, (member, conversation))
}
