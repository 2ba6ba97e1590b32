//! The navigation around every signed-in page.

use super::display::Times;
use super::inbox::View;
use crate::access::Actor;
use crate::access::members::{self, Member};
use crate::access::permissions::{Role, Scope};
use crate::channels::mail::receipts;
use crate::desk::channels::health::{self, Problem};
use crate::desk::conversations::counts::Counts;
use crate::platform::clock::days;
use crate::platform::error::Result;
use crate::platform::store::Tx;

/// How long the navigation points out a mail that could not be read.
const UNREADABLE_MAIL_NOTICE_DAYS: i64 = 7;

pub struct Frame {
    pub workspace: String,
    pub member: Member,
    pub other_workspaces: Vec<(Member, String)>,
    /// The inbox view on show; none on the other pages.
    pub view: Option<View>,
    pub has_unreadable_mail: bool,
    pub problems: Vec<Problem>,
    pub can_write: bool,
    pub times: Times,
    counts: Counts,
}

impl Frame {
    pub fn read(tx: &Tx, actor: &Actor, view: Option<View>) -> Result<Self> {
        let member = actor.member()?.clone();
        let mut other_workspaces = members::places(tx, &member)?;
        other_workspaces.retain(|(other, _)| other.id != member.id);
        let since = tx.now - days(UNREADABLE_MAIL_NOTICE_DAYS);
        Ok(Self {
            workspace: actor.workspace.name.clone(),
            other_workspaces,
            has_unreadable_mail: receipts::list::has_failure_since(tx, actor, since)?,
            problems: health::problems(tx, actor)?,
            can_write: actor.may(Scope::ConversationsWrite),
            times: Times { now: tx.now, zone: actor.workspace.zone() },
            counts: Counts::read(tx, actor)?,
            member,
            view,
        })
    }

    pub fn is_owner(&self) -> bool {
        self.member.role == Role::Owner
    }

    pub fn count(&self, view: &View) -> i64 {
        if *view == View::Failed {
            return self.counts.failed_to_send;
        }
        self.counts.total(|status, assignee| view.holds(status, assignee, self.member.id))
    }
}
