//! The views, and the list of conversations in one.

use askama::Template;
use serde::Deserialize;

use super::frame::Frame;
use super::page::{Page, Query, render};
use super::session::SignedIn;
use super::{State, display};
use crate::access::Actor;
use crate::desk::conversations::assign::Assignee;
use crate::desk::conversations::list::{self, Filter, Listed, StatusFilter};
use crate::desk::conversations::priority::Priority;
use crate::desk::conversations::status::Status;
use crate::desk::conversations::tag;
use crate::desk::paging::{PageNumber, Paging};
use crate::desk::tags::Tag;
use crate::platform::error::Result;
use crate::platform::id::{ConversationId, MemberId};
use crate::platform::store::Tx;
use crate::platform::words::words;

words! {
    #[derive(Default)]
    pub enum View {
        Mine = "mine",
        #[default]
        Open = "open",
        Unassigned = "unassigned",
        Failed = "failed",
        Pending = "pending",
        Snoozed = "snoozed",
        Resolved = "resolved",
        All = "all",
        Spam = "spam",
    }
}

impl View {
    fn status(self) -> StatusFilter {
        self.as_str().parse().unwrap_or(if self == Self::Failed {
            StatusFilter::All
        } else {
            StatusFilter::Open
        })
    }

    /// `Some(None)` is a view of what is assigned to nobody.
    fn assignee(self, me: MemberId) -> Option<Option<MemberId>> {
        match self {
            Self::Mine => Some(Some(me)),
            Self::Unassigned => Some(None),
            _ => None,
        }
    }

    pub fn holds(self, status: Status, assignee: Option<MemberId>, me: MemberId) -> bool {
        ((self == Self::All && status != Status::Spam) || self.status().as_str() == status.as_str())
            && self.assignee(me).is_none_or(|wanted| wanted == assignee)
    }

    pub fn name(self) -> String {
        if self == Self::Failed { "Failed to send".to_owned() } else { display::capitalized(self.as_str()) }
    }

    /// History only grows, so its size says nothing about the day's work.
    pub fn is_counted(self) -> bool {
        !matches!(self, Self::Resolved | Self::All | Self::Spam)
    }
}

/// Which list is on show. It lives in the address of the inbox and of each conversation opened from it.
#[derive(Clone, Copy, Default, Deserialize)]
#[serde(default)]
pub struct Selection {
    pub view: View,
    pub priority: Option<Priority>,
    page: PageNumber,
}

impl Selection {
    pub fn query(&self) -> String {
        self.query_with(self.priority, self.page.get())
    }

    pub fn query_with(&self, priority: Option<Priority>, page: u32) -> String {
        let priority = priority.map(|priority| format!("&priority={priority}")).unwrap_or_default();
        let page = if page > 1 { format!("&page={page}") } else { String::new() };
        format!("?view={}{priority}{page}", self.view)
    }
}

pub struct List {
    pub selection: Selection,
    pub rows: Vec<(Listed, Vec<Tag>)>,
    pub paging: Paging,
    pub current: Option<ConversationId>,
}

impl List {
    pub fn read(
        tx: &Tx,
        actor: &Actor,
        selection: Selection,
        current: Option<ConversationId>,
    ) -> Result<Self> {
        let assignee = selection.view.assignee(actor.member()?.id);
        let filter = Filter {
            status: Some(selection.view.status()),
            assignee_id: assignee.map(|member| Assignee(member.map(|id| id.to_string()))),
            priority: selection.priority,
            page: Some(selection.page),
            contact_id: None,
            failed_to_send: Some(selection.view == View::Failed),
        };
        let (rows, paging) = list::page(tx, actor, &filter)?;
        let rows = rows.into_iter().map(|row| tag::of(tx, &row.conversation).map(|tags| (row, tags)));
        Ok(Self { selection, rows: rows.collect::<Result<_>>()?, paging, current })
    }
}

#[derive(Template)]
#[template(path = "inbox.html")]
struct InboxPage {
    frame: Frame,
    list: List,
}

pub async fn show(site: State, SignedIn { actor, .. }: SignedIn, Query(selection): Query<Selection>) -> Page {
    let read = |tx: &Tx| {
        Ok(InboxPage {
            frame: Frame::read(tx, &actor, Some(selection.view))?,
            list: List::read(tx, &actor, selection, None)?,
        })
    };
    render(&site.platform.store.read(read).await?)
}
