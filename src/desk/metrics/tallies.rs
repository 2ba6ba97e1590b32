//! Summing the tallies that the triggers in `migrations/007_tallies.sql` keep. Spam is in none of them.

use std::collections::BTreeMap;

use rusqlite::types::FromSql;
use schemars::JsonSchema;
use serde::Serialize;

use super::period::Period;
use crate::access::Actor;
use crate::desk::conversations::status::Status;
use crate::desk::visibility::Visible;
use crate::platform::error::Result;
use crate::platform::store::Tx;

pub struct Tallies<'a> {
    pub tx: &'a Tx<'a>,
    pub actor: &'a Actor,
    pub period: &'a Period,
}

/// Conversations begun in a period, by their present status.
#[derive(Clone, Copy, Default, Serialize, JsonSchema)]
pub struct ConversationCounts {
    pub total: i64,
    open: i64,
    pending: i64,
    snoozed: i64,
    pub resolved: i64,
    #[serde(skip)]
    pub answered: i64,
    #[serde(skip)]
    pub response_millis: i64,
}

#[derive(Clone, Copy, Default, Serialize, JsonSchema)]
pub struct MessageCounts {
    /// To and from customers. Notes are not among them.
    pub total: i64,
    from_customers: i64,
    replies: i64,
    /// The replies that a model wrote.
    ai: i64,
    notes: i64,
}

#[derive(Default, Serialize, JsonSchema)]
pub struct ContactCounts {
    /// All that there are now.
    total: i64,
    pub new: i64,
    /// Of the total.
    by_type: BTreeMap<String, i64>,
}

impl ConversationCounts {
    pub fn first_response_seconds(&self) -> Option<f64> {
        (self.answered > 0).then(|| (self.response_millis as f64 / self.answered as f64).round() / 1000.0)
    }

    pub fn resolution_rate(&self) -> Option<f64> {
        (self.total > 0).then(|| (1000.0 * self.resolved as f64 / self.total as f64).round() / 1000.0)
    }
}

impl Tallies<'_> {
    pub fn conversations(&self) -> Result<ConversationCounts> {
        Ok(self.conversations_by::<i64>("0")?.remove(&0).unwrap_or_default())
    }

    pub fn messages(&self) -> Result<MessageCounts> {
        Ok(self.messages_by::<i64>("0")?.remove(&0).unwrap_or_default())
    }

    /// `key` is SQL on the tally's columns.
    pub fn conversations_by<K: FromSql + Ord>(
        &self,
        key: &'static str,
    ) -> Result<BTreeMap<K, ConversationCounts>> {
        let visible = self.in_period();
        let sql = format!(
            "SELECT {key}, status, count, answered, response_millis FROM daily_conversations c WHERE {}",
            visible.conditions()
        );
        let mut groups = BTreeMap::<K, ConversationCounts>::new();
        self.tx.all(&sql, visible.params(), |row| {
            let (key, status, count, answered, millis): (K, Status, i64, i64, i64) = row.try_into()?;
            let sum = groups.entry(key).or_default();
            *match status {
                Status::Open => &mut sum.open,
                Status::Pending => &mut sum.pending,
                Status::Snoozed => &mut sum.snoozed,
                Status::Resolved => &mut sum.resolved,
                Status::Spam => return Ok(()),
            } += count;
            (sum.total, sum.answered, sum.response_millis) =
                (sum.total + count, sum.answered + answered, sum.response_millis + millis);
            Ok(())
        })?;
        Ok(groups)
    }

    pub fn messages_by<K: FromSql + Ord>(&self, key: &'static str) -> Result<BTreeMap<K, MessageCounts>> {
        let mut groups = BTreeMap::<K, MessageCounts>::new();
        for (key, figure, count) in
            self.figures(key, "figure IN ('incoming', 'reply', 'reply by model', 'note', 'note by model')")?
        {
            let sum = groups.entry(key).or_default();
            sum.from_customers += count * i64::from(figure == "incoming");
            sum.replies += count * i64::from(figure.starts_with("reply"));
            sum.ai += count * i64::from(figure == "reply by model");
            sum.notes += count * i64::from(figure.starts_with("note"));
            sum.total = sum.from_customers + sum.replies;
        }
        Ok(groups)
    }

    /// The sum of each figure that meets `condition`, for each value of `key`.
    pub fn figures<K: FromSql>(
        &self,
        key: &'static str,
        condition: &'static str,
    ) -> Result<Vec<(K, String, i64)>> {
        let visible = self.in_period().and_that(condition);
        let sql = format!(
            "SELECT {key}, figure, sum(count) FROM daily_counts c WHERE {} GROUP BY 2, 1",
            visible.conditions()
        );
        self.tx.all(&sql, visible.params(), |row| row.try_into())
    }

    /// How many conversations began in each hour of the day.
    pub fn hours(&self) -> Result<Vec<(u8, i64)>> {
        let hours =
            self.figures("CAST(substr(figure, 6) AS INTEGER)", "figure > 'hour ' AND figure < 'hour!'")?;
        Ok(hours.into_iter().map(|(hour, _, count)| (hour, count)).collect())
    }

    pub fn contacts(&self) -> Result<ContactCounts> {
        let sums = self.tx.all(
            "SELECT kind.value, coalesce(sum(count), 0), coalesce(sum(count) FILTER (WHERE day BETWEEN ?2 AND ?3), 0)
             FROM json_each('[\"visitor\", \"lead\", \"customer\"]') kind
             LEFT JOIN daily_counts ON workspace_id = ?1 AND figure = kind.value GROUP BY kind.key",
            (self.actor.workspace.id, self.period.first, self.period.last),
            |row| <(String, i64, i64)>::try_from(row),
        )?;
        Ok(ContactCounts {
            total: sums.iter().map(|(_, total, _)| total).sum(),
            new: sums.iter().map(|(.., new)| new).sum(),
            by_type: sums.into_iter().map(|(kind, total, _)| (kind, total)).collect(),
        })
    }

    fn in_period(&self) -> Visible {
        Visible::to(self.actor).and("day >= ?", self.period.first).and("day <= ?", self.period.last)
    }
}
