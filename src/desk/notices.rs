//! Mail to members: notifications, invitations and links to a new password. `channels` does the sending.

use serde::{Deserialize, Serialize};

use super::channels::{self, Channel, ChannelKind, addresses};
use super::notifications::{self, Which};
use crate::access::links::{self, Purpose};
use crate::access::members::{self, Member};
use crate::access::{Actor, accounts, workspaces};
use crate::platform::config::Origin;
use crate::platform::error::Result;
use crate::platform::id::MemberId;
use crate::platform::jobs::Job;
use crate::platform::secret::{Secret, random_hex};
use crate::platform::store::Tx;

/// Finds the ids that `write` gives to notices.
pub const ID_PATTERN: &str = "hdn-[0-9a-f]{20}";
const MAX_OPEN_RESETS: u32 = 3;

/// The job of mailing one member.
#[derive(Serialize, Deserialize)]
pub enum Notice {
    Notifications(MemberId),
    Link(MemberId, Purpose),
}

pub struct Letter {
    pub id: String,
    pub channel: Channel,
    pub to: String,
    pub sender_name: String,
    pub subject: String,
    /// It may hold a link that signs the member in.
    pub text: Secret,
    newest_notification: i64,
}

/// Says nothing of whether there is such an account.
pub fn request_reset(tx: &Tx, email: &str) -> Result<()> {
    let memberships =
        accounts::in_use(tx, email)?.map(|account| members::of_account(tx, account.id)).transpose()?;
    match memberships.unwrap_or_default().first() {
        Some(member) if links::count(tx, member.id, Purpose::Reset)? < MAX_OPEN_RESETS => {
            Notice::Link(member.id, Purpose::Reset).schedule_once(tx, tx.now)
        }
        _ => Ok(()),
    }
}

/// The mailbox that can write to a member. None does if their address is the desk's own, where the team would read it.
pub fn route(tx: &Tx, desk: &Actor, member: &Member) -> Result<Option<Channel>> {
    let channel =
        channels::all(tx, desk)?.into_iter().find(|it| it.kind == ChannelKind::Email && it.can_send);
    Ok(if addresses::lead_to(tx, &member.email)?.is_some() { None } else { channel })
}

impl Notice {
    /// `None` if there is nothing to say any more, or no way to say it.
    pub fn write(&self, tx: &Tx, site: &Origin) -> Result<Option<Letter>> {
        let (Self::Notifications(member) | Self::Link(member, _)) = *self;
        let Some(person) = Actor::person(tx, member)? else { return Ok(None) };
        let (member, team, id) =
            (person.member()?, &person.workspace.name, format!("hdn-{}", random_hex::<10>()));
        let Some(channel) = route(tx, &self.sending_desk(tx, &person)?, member)? else { return Ok(None) };
        let link = |purpose| links::create(tx, site, member.id, purpose, Some(&id));
        let (subject, text) = match *self {
            Self::Link(_, Purpose::Invitation) if member.is_invited => return Ok(None),
            Self::Link(_, purpose @ Purpose::Invitation) => (
                format!("Join {team}"),
                format!(
                    "You are invited to the support desk of {team}. This link works once, within 7 days:\n\n{}",
                    link(purpose)?.expose()
                ),
            ),
            Self::Link(_, purpose @ Purpose::Reset) => (
                format!("Your password for {team}"),
                format!(
                    "Choose a new password within an hour. If you did not ask for this, ignore it.\n\n{}",
                    link(purpose)?.expose()
                ),
            ),
            Self::Notifications(_) => {
                let Some(digest) = digest(tx, &person, site)? else { return Ok(None) };
                digest
            }
        };
        let (to, sender_name, newest_notification) =
            (member.email.clone(), team.clone(), notifications::newest_id(tx)?);
        Ok(Some(Letter { id, channel, to, sender_name, subject, text: text.into(), newest_notification }))
    }

    /// Once it is sent or refused for good. What came up meanwhile gets a mail of its own.
    pub fn settle(&self, tx: &Tx, letter: Option<&Letter>) -> Result<()> {
        let Self::Notifications(member) = self else { return Ok(()) };
        let newest = letter.map_or(i64::MAX, |letter| letter.newest_notification);
        tx.execute(
            "UPDATE notifications SET by_mail = FALSE WHERE member_id = ? AND by_mail AND id <= ?",
            (member, newest),
        )?;
        let has_more: bool = tx
            .value("SELECT EXISTS (SELECT 1 FROM notifications WHERE member_id = ? AND by_mail)", [member])?;
        if has_more { self.schedule(tx, tx.now) } else { Ok(()) }
    }

    /// An owner can read what their mailbox sends. So the key to a sign-in for several workspaces goes through the
    /// installation's first, and not through one of the others.
    fn sending_desk(&self, tx: &Tx, person: &Actor) -> Result<Actor> {
        let is_shared_key = matches!(self, Self::Link(_, Purpose::Reset))
            && members::of_account(tx, person.member()?.account)?.len() > 1;
        let first = workspaces::all(tx)?.into_iter().next().filter(|_| is_shared_key);
        Ok(Actor::system(first.unwrap_or_else(|| person.workspace.clone())))
    }
}

fn digest(tx: &Tx, person: &Actor, site: &Origin) -> Result<Option<(String, String)>> {
    let unread = notifications::list(tx, person, Which::ToMail)?;
    let subject = match &*unread {
        [] => return Ok(None),
        [only] => only.headline(),
        [newest, others @ ..] => format!("{}, and {} more", newest.headline(), others.len()),
    };
    let items =
        unread.iter().map(|it| format!("{}\n{site}/conversations/{}\n\n", it.headline(), it.conversation));
    let footer = format!(
        "An answer to this mail reaches no customer. Choose what you are told at {site}/settings/profile"
    );
    Ok(Some((subject, items.chain([footer]).collect())))
}
