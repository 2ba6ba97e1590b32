//! The navigation around every signed-in page.

use super::display::Times;
use super::inbox::Listing;
use crate::access::Actor;
use crate::access::members::{self, Member};
use crate::access::permissions::{Role, Scope};
use crate::channels::mail::receipts;
use crate::desk::activity::undo::{self, Offer};
use crate::desk::channels::health::{self, Problem};
use crate::desk::channels::{self, Channel, ChannelKind};
use crate::desk::conversations::counts::{Counts, MOST_OVERDUE};
use crate::desk::conversations::selection::{Selection, View};
use crate::desk::knowledge::gaps;
use crate::desk::notifications;
use crate::desk::personal::views::{self, SavedView};
use crate::platform::backup::daily;
use crate::platform::clock::{Time, days};
use crate::platform::error::Result;
use crate::platform::events::Cursor;
use crate::platform::store::Tx;

pub const SETTINGS: &str = "/settings";
/// How long the navigation points out a mail that could not be read.
const FAILED_MAIL_NOTICE_DAYS: i64 = 7;
/// A saved view is counted afresh on each page, so it is counted no further than this.
const MOST_COUNTED: i64 = 100;

pub struct Frame {
    pub workspace: String,
    pub member: Member,
    pub other_workspaces: Vec<(Member, String)>,
    /// The address of the navigation's current item.
    pub at: String,
    pub saved_views: Vec<Item>,
    pub unread_notifications: i64,
    pub gaps: i64,
    pub has_failed_mail: bool,
    pub channels: Vec<Channel>,
    pub problems: Vec<Problem>,
    /// For the installation's administrators.
    pub backup: Option<daily::Status>,
    pub undo: Option<Offer>,
    pub can_write: bool,
    pub times: Times,
    /// How much of the event log the page reflects.
    pub cursor: Cursor,
    counts: Counts,
}

pub struct Item {
    pub view: SavedView,
    pub address: String,
    pub count: String,
}

impl Frame {
    pub fn read(tx: &Tx, actor: &Actor, at: &str) -> Result<Self> {
        let member = actor.member()?.clone();
        let mut other_workspaces = members::places(tx, &member)?;
        other_workspaces.retain(|(other, _)| other.id != member.id);
        let saved_views = views::list(tx, &member)?.into_iter().map(|view| Item::of(tx, actor, view));
        Ok(Self {
            workspace: actor.workspace.name.clone(),
            other_workspaces,
            at: at.to_owned(),
            saved_views: saved_views.collect::<Result<_>>()?,
            unread_notifications: notifications::unread_count(tx, actor)?,
            gaps: gaps::count(tx, actor)?,
            has_failed_mail: receipts::list::has_failure_since(
                tx,
                actor,
                tx.now - days(FAILED_MAIL_NOTICE_DAYS),
            )?,
            channels: channels::all(tx, actor)?,
            problems: health::problems(tx, actor)?,
            backup: member.is_administrator.then(|| daily::Status::read(tx)).transpose()?,
            undo: undo::offer(tx, actor)?,
            can_write: actor.may(Scope::ConversationsWrite),
            times: Times { now: tx.now, zone: actor.zone() },
            cursor: Cursor::at_end(tx)?,
            counts: Counts::read(tx, actor)?,
            member,
        })
    }

    /// At the saved view with this selection, or else at the view that it narrows.
    pub fn around(tx: &Tx, actor: &Actor, selection: Selection) -> Result<Self> {
        let mut frame = Self::read(tx, actor, &Listing::of(Selection::of(selection.view)).address())?;
        if let Some(saved) = frame.saved_views.iter().find(|item| item.view.selection == selection) {
            frame.at = saved.address.clone();
        }
        Ok(frame)
    }

    pub fn saved_view(&self) -> Option<&SavedView> {
        self.saved_views.iter().find(|item| item.address == self.at).map(|item| &item.view)
    }

    pub fn recount_notifications(&mut self, tx: &Tx, actor: &Actor) -> Result<()> {
        notifications::unread_count(tx, actor).map(|count| self.unread_notifications = count)
    }

    pub fn is_at(&self, address: &str) -> bool {
        self.at == address
    }

    pub fn is_owner(&self) -> bool {
        self.member.role == Role::Owner
    }

    /// The built-in views with their addresses. Overdue and Failed to send show only when they matter.
    pub fn views(&self) -> impl Iterator<Item = (View, String)> {
        let all = View::ALL.iter().map(|view| (*view, Listing::of(Selection::of(*view)).address()));
        all.filter(|(view, address)| {
            !matches!(view, View::Overdue | View::Failed) || self.count(view) > 0 || *address == self.at
        })
    }

    pub fn count(&self, view: &View) -> i64 {
        match view {
            View::Failed => self.counts.failed_to_send,
            View::Overdue => self.counts.overdue,
            View::ToApprove => self.counts.to_approve,
            _ => self.counts.total(|status, assignee| view.holds(status, assignee, self.member.id)),
        }
    }

    pub fn count_in_words(&self, view: &View) -> String {
        match self.count(view) {
            MOST_OVERDUE if *view == View::Overdue => format!("{}+", MOST_OVERDUE - 1),
            count => count.to_string(),
        }
    }

    pub fn shown_count(&self, view: &View) -> String {
        if view.is_counted() { self.count_in_words(view) } else { String::new() }
    }

    pub fn shown_gaps(&self) -> String {
        match self.gaps {
            0 => String::new(),
            1 => "1 gap".to_owned(),
            count => format!("{count} gaps"),
        }
    }

    pub fn is_desk_empty(&self) -> bool {
        self.count(&View::All) == 0
    }

    pub fn has_mailbox(&self) -> bool {
        self.channels.iter().any(|channel| channel.is_connected && channel.kind == ChannelKind::Email)
    }

    pub fn last_received_at(&self) -> Option<Time> {
        self.channels
            .iter()
            .filter(|channel| channel.kind == ChannelKind::Email)
            .filter_map(|channel| channel.last_received_at)
            .max()
    }
}

impl Item {
    fn of(tx: &Tx, actor: &Actor, view: SavedView) -> Result<Self> {
        let selection = view.selection;
        let count =
            match if selection.view.is_counted() { selection.count(tx, actor, MOST_COUNTED)? } else { 0 } {
                0 => String::new(),
                MOST_COUNTED => format!("{}+", MOST_COUNTED - 1),
                count => count.to_string(),
            };
        Ok(Self { address: Listing::of(selection).address(), count, view })
    }
}
