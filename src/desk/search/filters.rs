//! Which conversations match. The index knows only words: the database decides everything else, and has the last say.

use std::collections::HashSet;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::access::Actor;
use crate::desk::campaigns;
use crate::desk::channels::ChannelKind;
use crate::desk::conversations::assign::Assignee;
use crate::desk::conversations::list::StatusFilter;
use crate::desk::conversations::priority::Priority;
use crate::desk::tags::{self, TagKind};
use crate::desk::visibility::Visible;
use crate::platform::clock::{Time, days};
use crate::platform::error::{Error, Result};
use crate::platform::id::CampaignId;
use crate::platform::search::query::Query;
use crate::platform::search::{Hit, Order, Snapshot};
use crate::platform::store::Tx;
use crate::platform::text::filled;

/// After this many hits have failed the filters, few must pass them, and it is cheaper to list those.
const MAX_SINGLE_REJECTIONS: usize = 2_000;

#[derive(Default, Deserialize, JsonSchema)]
pub struct Filters {
    /// Default: all, which leaves spam out.
    status: Option<StatusFilter>,
    assignee: Option<Assignee>,
    /// Names or ids. A match has all of them.
    #[schemars(length(max = 20))]
    tags: Option<Vec<String>>,
    channel: Option<ChannelKind>,
    priority: Option<Priority>,
    campaign_id: Option<String>,
    /// Tags of the campaign that a conversation came from.
    #[schemars(length(max = 20))]
    campaign_tags: Option<Vec<String>>,
    /// Active at or after this ISO 8601 date or time.
    since: Option<String>,
    /// Begun before this time, or by the end of this date.
    until: Option<String>,
}

pub struct Matches<'a> {
    pub tx: &'a Tx<'a>,
    pub actor: &'a Actor,
    pub filters: &'a Filters,
    pub words: Option<(&'a Snapshot, &'a Query)>,
    pub order: Order,
}

impl Matches<'_> {
    pub fn after(&self, cursor: Option<Hit>, limit: usize) -> Result<Vec<Hit>> {
        let visible = self.filters.apply(self.tx, self.actor)?;
        let Some((snapshot, query)) = self.words else { return self.by_activity(visible, cursor, limit) };
        let hits = snapshot.hits(self.actor.workspace.id, query, self.order)?;
        let select = format!("SELECT id FROM conversations c WHERE {}", visible.conditions());
        let select_one = format!("{select} AND c.id = ?");
        let (mut kept, mut rejections, mut passing) = (Vec::new(), 0, None::<HashSet<i64>>);
        for hit in hits.skip_while(|hit| cursor.is_some_and(|cursor| *hit >= cursor)) {
            let passes = match &passing {
                Some(ids) => ids.contains(&hit.id),
                None => self.tx.first(&select_one, visible.params_and(&hit.id), |_| Ok(()))?.is_some(),
            };
            kept.extend(passes.then_some(hit));
            rejections += usize::from(!passes);
            if kept.len() == limit {
                break;
            }
            if rejections == MAX_SINGLE_REJECTIONS && passing.is_none() {
                passing =
                    Some(self.tx.all(&select, visible.params(), |row| row.get(0))?.into_iter().collect());
            }
        }
        Ok(kept)
    }

    fn by_activity(&self, visible: Visible, cursor: Option<Hit>, limit: usize) -> Result<Vec<Hit>> {
        let (beyond, direction) = match self.order {
            Order::Oldest => ("(c.last_activity_at, c.id) > (?, ?)", "ASC"),
            _ => ("(c.last_activity_at, c.id) < (?, ?)", "DESC"),
        };
        let visible = cursor
            .into_iter()
            .fold(visible, |visible, hit| visible.and(beyond, hit.rank as i64).bind(hit.id));
        let sql = format!(
            "SELECT last_activity_at, id FROM conversations c WHERE {} ORDER BY last_activity_at {direction}, id {direction} LIMIT ?",
            visible.conditions()
        );
        self.tx.all(&sql, visible.params_and(&(limit as i64)), |row| {
            Ok(Hit { rank: row.get::<_, i64>(0)? as u64, id: row.get(1)? })
        })
    }
}

impl Filters {
    pub fn with_status(status: StatusFilter) -> Self {
        Self { status: Some(status), ..Self::default() }
    }

    fn apply(&self, tx: &Tx, actor: &Actor) -> Result<Visible> {
        let campaign = filled(self.campaign_id.as_deref())
            .map(|id| campaigns::find(tx, actor, CampaignId::parse(id).unwrap_or(CampaignId(0))))
            .transpose()?;
        let assignee = self.assignee.as_ref().map(|assignee| assignee.resolve(tx, actor)).transpose()?;
        let mut visible = self
            .status
            .unwrap_or(StatusFilter::All)
            .narrow(Visible::to(actor))
            .and_if("c.assignee_id IS ?", assignee.map(|member| member.map(|member| member.id)))
            .and_if("c.priority = ?", self.priority)
            .and_if("c.campaign_id = ?", campaign.map(|it| it.id))
            .and_if("(SELECT kind FROM channels WHERE id = c.channel_id) = ?", self.channel)
            .and_if("c.last_activity_at >= ?", bound(actor, "since", &self.since)?)
            .and_if("c.created_at < ?", bound(actor, "until", &self.until)?);
        for name in self.tags.iter().flatten() {
            let has_tag =
                "EXISTS (SELECT 1 FROM conversation_tags WHERE conversation_id = c.id AND tag_id = ?)";
            visible = visible.and(has_tag, tags::find(tx, actor, name)?.id);
        }
        for name in self.campaign_tags.iter().flatten() {
            let has_tag = "c.campaign_id IN (SELECT campaign_id FROM campaign_links WHERE tag_id = ?)";
            visible = visible.and(has_tag, tags::find_of_kind(tx, actor, TagKind::Campaign, name)?.id);
        }
        Ok(visible)
    }
}

fn bound(actor: &Actor, field: &str, text: &Option<String>) -> Result<Option<Time>> {
    let Some(text) = filled(text.as_deref()) else { return Ok(None) };
    let zone = actor.workspace.zone();
    let time = Time::parse(text, &zone)
        .ok_or_else(|| Error::invalid(field, format!("`{field}` must be an ISO 8601 date or time.")))?;
    let is_whole_day = field == "until" && !text.contains([':', 'T']);
    // A day and a half is in the next day, however the clocks change.
    Ok(Some(if is_whole_day { (time + days(3) / 2).day(&zone).start(&zone) } else { time }))
}
