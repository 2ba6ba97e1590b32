//! Which conversations a list holds, and in which order.

use jiff::civil::Date;
use serde::{Deserialize, Serialize};

use super::list::StatusFilter;
use super::priority::Priority;
use super::status::Status;
use crate::access::Actor;
use crate::desk::first_answers::Outcome;
use crate::desk::targets::Target;
use crate::desk::visibility::Visible;
use crate::platform::clock::Day;
use crate::platform::error::Result;
use crate::platform::id::{CampaignId, ChannelId, ContactId, MemberId, TagId};
use crate::platform::store::Tx;
use crate::platform::words::words;

/// As an assignee, here and in the tallies.
pub const NOBODY: MemberId = MemberId(0);
pub const ANY_RATING: u8 = 0;
/// With fewer conversations than this, it is quicker to begin from the tag than to look for it in each.
const RARE_TAG: i64 = 2_000;
/// As in the index `conversations_by_wait`.
pub const WAIT: &str = "coalesce(waiting_since, 9000000000000000 - created_at)";
pub(super) const PAST_WAIT: &str = "(coalesce(waiting_since, 9000000000000000 - created_at), c.id) > (?, ?)";
const HAS_MISSED: &str =
    "EXISTS (SELECT 1 FROM target_results WHERE conversation_id = c.id AND target = ? AND result = 'missed')";
const HAS_DRAFT: &str =
    "c.id IN (SELECT conversation_id FROM drafts WHERE workspace_id = ? AND status = 'pending')";

words! {
    #[derive(Default)]
    pub enum View {
        Mine = "mine",
        #[default]
        Open = "open",
        Unassigned = "unassigned",
        Overdue = "overdue",
        ToApprove = "to_approve",
        Failed = "failed",
        Pending = "pending",
        Snoozed = "snoozed",
        Resolved = "resolved",
        All = "all",
        Spam = "spam",
    }
}

words! {
    pub enum Sort {
        /// Only open conversations have this order.
        Waiting = "waiting",
        Activity = "activity",
        /// The order of the view Overdue, and of no other.
        Due = "due",
    }
}

/// It is also the query of the inbox's address.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Selection {
    pub view: View,
    pub priority: Option<Priority>,
    pub assignee: Option<MemberId>,
    pub tag: Option<TagId>,
    pub channel: Option<ChannelId>,
    pub contact: Option<ContactId>,
    /// The days in which they began or, in the view Resolved, were resolved.
    pub from: Option<Date>,
    pub to: Option<Date>,
    pub hour: Option<u8>,
    /// A score or `ANY_RATING`. The days are then those in which they were rated.
    pub rating: Option<u8>,
    pub first_answer: Option<Outcome>,
    pub missed: Option<Target>,
    pub campaign: Option<CampaignId>,
    pub sort: Option<Sort>,
    /// For a caller who also chooses the status.
    #[serde(skip)]
    pub only_failed: bool,
}

/// The parts of a query on `conversations c`.
pub(super) struct Plan {
    pub index: &'static str,
    pub visible: Visible,
    pub order: &'static str,
}

impl View {
    pub fn status(self) -> StatusFilter {
        self.as_str().parse().unwrap_or(if matches!(self, Self::Failed | Self::ToApprove) {
            StatusFilter::All
        } else {
            StatusFilter::Open
        })
    }

    pub fn holds(self, status: Status, assignee: Option<MemberId>, me: MemberId) -> bool {
        let is_theirs = match self {
            Self::Mine => assignee == Some(me),
            Self::Unassigned => assignee.is_none(),
            _ => true,
        };
        is_theirs
            && ((self == Self::All && status != Status::Spam) || self.status().as_str() == status.as_str())
    }

    /// History only grows, so its size says nothing about the day's work.
    pub fn is_counted(self) -> bool {
        !matches!(self, Self::Resolved | Self::All | Self::Spam)
    }
}

impl Selection {
    pub fn of(view: View) -> Self {
        Self { view, ..Self::default() }
    }

    pub fn is_filtered(&self) -> bool {
        Self { sort: None, ..*self } != Self::of(self.view)
    }

    pub fn can_sort_by_wait(&self) -> bool {
        self.view.status() == StatusFilter::Open && self.view != View::Overdue
    }

    pub fn order(&self) -> Sort {
        match self.sort {
            _ if self.view == View::Overdue => Sort::Due,
            None | Some(Sort::Waiting) if self.can_sort_by_wait() => Sort::Waiting,
            _ => Sort::Activity,
        }
    }

    /// No further than `most`.
    pub fn count(&self, tx: &Tx, actor: &Actor, most: i64) -> Result<i64> {
        let Plan { index, visible, .. } = Self { sort: Some(Sort::Activity), ..*self }.plan(tx, actor)?;
        let sql = format!(
            "SELECT count(*) FROM (SELECT 1 FROM conversations c {index} WHERE {} LIMIT ?)",
            visible.conditions()
        );
        tx.value(&sql, visible.params_and(&most))
    }

    pub(super) fn plan(&self, tx: &Tx, actor: &Actor) -> Result<Plan> {
        let (only_failed, is_by_wait) =
            (self.only_failed || self.view == View::Failed, self.order() == Sort::Waiting);
        let assignees = [
            (self.view == View::Mine).then(|| actor.member_id()),
            (self.view == View::Unassigned).then_some(None),
            self.assignee.map(|member| Some(member).filter(|member| *member != NOBODY)),
        ];
        let sql = "SELECT count(*) < ?2 FROM (SELECT 1 FROM conversation_tags WHERE tag_id = ?1 LIMIT ?2)";
        let is_rare_tag = self.tag.map_or(Ok(false), |tag| tx.value(sql, (tag, RARE_TAG)))?;
        let index = match self {
            Self { view: View::ToApprove, .. } => "NOT INDEXED",
            Self { view: View::Overdue, .. } => "INDEXED BY conversations_by_due",
            _ if only_failed => "INDEXED BY conversations_failed_to_send",
            Self { contact: Some(_), .. } => "INDEXED BY conversations_by_contact",
            Self { campaign: Some(_), .. } => "INDEXED BY conversations_by_campaign",
            Self { rating: Some(_), .. } => "INDEXED BY conversations_by_rating",
            Self { first_answer: Some(_), .. } => "INDEXED BY conversations_by_first_answer",
            _ if is_rare_tag => "NOT INDEXED",
            _ if is_by_wait => "INDEXED BY conversations_by_wait",
            Self { view: View::All, from: Some(_), .. } => "INDEXED BY conversations_by_creation",
            _ if assignees.iter().any(Option::is_some) => "INDEXED BY conversations_by_assignee",
            Self { priority: Some(_), .. } => "INDEXED BY conversations_by_priority",
            _ => "",
        };
        let has_tag = match is_rare_tag {
            true => "c.id IN (SELECT conversation_id FROM conversation_tags WHERE tag_id = ?)",
            false => "EXISTS (SELECT 1 FROM conversation_tags WHERE conversation_id = c.id AND tag_id = ?)",
        };
        let visible = assignees
            .into_iter()
            .fold(self.within_days(actor), |visible, it| visible.and_if("c.assignee_id IS ?", it));
        let visible = visible
            .and_if("c.priority = ?", self.priority)
            .and_if("c.contact_id = ?", self.contact)
            .and_if("c.channel_id = ?", self.channel)
            .and_if("c.campaign_id = ?", self.campaign)
            .and_if("c.hour = ?", self.hour)
            .and_if("c.rating IS NOT NULL AND ? IN (0, c.rating)", self.rating)
            .and_if("c.first_answer = ?", self.first_answer)
            .and_if("c.due_at <= ?", (self.view == View::Overdue).then_some(tx.now))
            .and_if(HAS_MISSED, self.missed)
            .and_if(HAS_DRAFT, (self.view == View::ToApprove).then_some(actor.workspace.id))
            .and_if(has_tag, self.tag);
        let visible = if only_failed { visible.and_that("has_failed_to_send") } else { visible };
        let visible = match self.view.status() {
            // A partial index is used only if its condition is spelled out.
            StatusFilter::Open => visible.and_that("c.status = 'open'"),
            // Naming each status lets SQLite take the newest of each from the index, instead of sorting them all.
            StatusFilter::All if !index.is_empty() => {
                visible.and_that("c.status IN ('open', 'pending', 'snoozed', 'resolved')")
            }
            status => status.narrow(visible),
        };
        let order = match self.order() {
            Sort::Waiting => WAIT,
            Sort::Activity => "last_activity_at DESC, c.id DESC",
            Sort::Due => "due_at, c.id",
        };
        Ok(Plan { index, visible, order })
    }

    fn within_days(&self, actor: &Actor) -> Visible {
        let zone = actor.workspace.zone();
        let (start, end) = (
            self.from.map(|day| Day(day).start(&zone)),
            self.to.and_then(|day| day.tomorrow().ok()).map(|day| Day(day).start(&zone)),
        );
        match self.view {
            _ if self.rating.is_some() => {
                Visible::to(actor).and_if("c.rated_at >= ?", start).and_if("c.rated_at < ?", end)
            }
            // Resolving is activity, which lets the index end the search.
            View::Resolved => Visible::to(actor)
                .and_if("c.last_activity_at >= ?", start)
                .and_if("c.resolved_at >= ?", start)
                .and_if("c.resolved_at < ?", end),
            _ => Visible::to(actor).and_if("c.created_at >= ?", start).and_if("c.created_at < ?", end),
        }
    }
}
