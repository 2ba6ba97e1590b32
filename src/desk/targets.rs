//! Response targets: when a conversation's next reply or its resolution is due, and whether that was kept.

pub mod hours;
pub mod overdue;
pub mod settings;

use jiff::SignedDuration;
use jiff::tz::TimeZone;
use schemars::JsonSchema;
use serde::Serialize;

use self::hours::{Hours, Spent};
use self::settings::Targets;
use super::conversations::priority::Priority;
use super::conversations::status::Status;
use crate::platform::clock::Time;
use crate::platform::error::Result;
use crate::platform::id::ConversationId;
use crate::platform::store::{AsJson, Tx};
use crate::platform::words::words;

words! {
    pub enum Target {
        FirstReply = "first_reply",
        NextReply = "next_reply",
        Resolution = "resolution",
    }
}

#[derive(Clone, Copy, Serialize, JsonSchema)]
pub struct Due {
    pub at: Time,
    pub target: Target,
}

/// One target that is running for one conversation.
#[derive(Clone, Copy)]
struct Countdown {
    due: Due,
    /// Tells one wait from the next.
    since: Time,
}

/// What a conversation's due times follow from.
struct Case {
    id: ConversationId,
    status: Status,
    priority: Priority,
    created_at: Time,
    /// Not if only machines have written.
    waiting_since: Option<Time>,
    is_answered: bool,
    targets: Targets,
    hours: Hours,
    zone: TimeZone,
}

impl Target {
    pub fn in_words(self) -> String {
        self.as_str().replace('_', " ")
    }
}

/// Call it after any change of a conversation's status, priority or messages.
pub fn refresh(tx: &Tx, id: ConversationId) -> Result<()> {
    Case::read(tx, id)?.map_or(Ok(()), |case| case.refresh(tx))
}

/// Call it before a reply ends the customer's wait.
pub fn note_reply(tx: &Tx, id: ConversationId) -> Result<()> {
    let countdown = Case::read(tx, id)?.and_then(|case| case.reply());
    countdown.map_or(Ok(()), |countdown| countdown.record(tx, id, tx.now <= countdown.due.at).map(drop))
}

impl Case {
    /// `None` if it has no targets, and had none.
    fn read(tx: &Tx, id: ConversationId) -> Result<Option<Self>> {
        let sql = "SELECT c.status, c.priority, c.created_at, max(c.waiting_since, c.asked_at), c.first_response_millis IS NOT NULL,
                     w.response_targets, w.business_hours, w.timezone
                   FROM conversations c JOIN workspaces w ON w.id = c.workspace_id
                   WHERE c.id = ? AND (w.response_targets IS NOT NULL OR c.due_at IS NOT NULL)";
        tx.first(sql, [id], |row| {
            let (status, priority, created_at, waiting_since, is_answered) = row.try_into()?;
            let (targets, hours) = (AsJson::or_default(row.get(5)?), AsJson::or_default(row.get(6)?));
            let zone = TimeZone::get(row.get_ref(7)?.as_str()?).unwrap_or(TimeZone::UTC);
            Ok(Self { id, status, priority, created_at, waiting_since, is_answered, targets, hours, zone })
        })
    }

    fn refresh(&self, tx: &Tx) -> Result<()> {
        let sql = "DELETE FROM target_results WHERE conversation_id = ? AND target = 'resolution' AND result = 'met'";
        tx.execute(sql, [self.id])?;
        if self.status == Status::Resolved
            && let Some(length) = self.targets.length(self.priority, Target::Resolution)
        {
            let is_met = self.time_open_passes(tx, length)?.is_none();
            Countdown::of_resolution(tx.now).record(tx, self.id, is_met)?;
        }
        let (running, mut unmissed) = (self.running(tx)?, Vec::new());
        for countdown in &running {
            unmissed.extend((!countdown.is_recorded(tx, self.id)?).then_some(countdown.due.at));
        }
        let due = running.iter().map(|countdown| countdown.due).min_by_key(|due| due.at);
        tx.execute(
            "UPDATE conversations SET due_at = ?1, due_target = ?2, next_miss_at = ?3 WHERE id = ?4 AND (due_at, due_target, next_miss_at) IS NOT (?1, ?2, ?3)",
            (due.map(|due| due.at), due.map(|due| due.target), unmissed.into_iter().min(), self.id),
        )
        .map(drop)
    }

    fn running(&self, tx: &Tx) -> Result<Vec<Countdown>> {
        if self.status != Status::Open {
            return Ok(Vec::new());
        }
        let length = self.targets.length(self.priority, Target::Resolution);
        let resolution = length.map(|length| self.time_open_passes(tx, length)).transpose()?.flatten();
        Ok(self.reply().into_iter().chain(resolution.map(Countdown::of_resolution)).collect())
    }

    fn reply(&self) -> Option<Countdown> {
        let (since, target) =
            (self.waiting_since?, if self.is_answered { Target::NextReply } else { Target::FirstReply });
        match self.hours.spend(&self.zone, since..Time::MAX, self.targets.length(self.priority, target)?) {
            Spent::By(at) => Some(Countdown { due: Due { at, target }, since }),
            Spent::Leaving(_) => None,
        }
    }

    /// When it has been open for this much business time, if it has or, being open now, will have.
    fn time_open_passes(&self, tx: &Tx, mut left: SignedDuration) -> Result<Option<Time>> {
        let changes: Vec<(Time, Status)> = tx.all(
            "SELECT created_at, before ->> 'status' FROM events WHERE conversation_id = ? AND kind GLOB 'conversation.*'
               AND kind = 'conversation.status_changed' AND undo IS NULL ORDER BY created_at, id",
            [self.id],
            |row| row.try_into(),
        )?;
        let mut start = self.created_at;
        for (end, status) in changes.into_iter().chain([(Time::MAX, self.status)]) {
            if status == Status::Open {
                match self.hours.spend(&self.zone, start..end, left) {
                    Spent::By(time) => return Ok(Some(time)),
                    Spent::Leaving(rest) => left = rest,
                }
            }
            start = end;
        }
        Ok(None)
    }
}

impl Countdown {
    fn of_resolution(at: Time) -> Self {
        Self { due: Due { at, target: Target::Resolution }, since: Time::MIN }
    }

    /// The first result stands. Returns whether this was it.
    fn record(&self, tx: &Tx, id: ConversationId, is_met: bool) -> Result<bool> {
        let sql = "INSERT OR IGNORE INTO target_results VALUES (?, ?, ?, iif(?, 'met', 'missed'))";
        Ok(tx.execute(sql, (id, self.due.target, self.since, is_met))? > 0)
    }

    fn is_recorded(&self, tx: &Tx, id: ConversationId) -> Result<bool> {
        let sql = "SELECT EXISTS (SELECT 1 FROM target_results WHERE conversation_id = ? AND target = ? AND since = ?)";
        tx.value(sql, (id, self.due.target, self.since))
    }
}
