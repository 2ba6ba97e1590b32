//! Reversing one event. It can be while nothing later has touched the same thing, other than what has been undone itself.

use serde::Deserialize;
use serde_json::{Value, json};

use super::{Logged, contacts};
use crate::access::{Actor, members};
use crate::desk::content::revisions;
use crate::desk::conversations::status::{self, Status};
use crate::desk::conversations::{self, Conversation, assign, merge, priority, tag};
use crate::desk::drafts::DraftStatus;
use crate::desk::drafts::decide::shift;
use crate::desk::{tags, targets, widgets};
use crate::platform::clock::Time;
use crate::platform::error::{Code, Error, Result};
use crate::platform::events::{Cursor, Event, EventKind, Undo};
use crate::platform::id::{DraftId, MessageId, TagId, WidgetId};
use crate::platform::store::{AsJson, Tx};

/// What decides which messages a conversation has, and whose it is.
const OF_STRUCTURE: &[EventKind] =
    &[EventKind::Merged, EventKind::Split, EventKind::Erased, EventKind::ContactChanged, EventKind::Unlinked];

pub(super) fn changed_since() -> Error {
    Error::new(Code::Conflict, "It has been changed since.", "Set it as you want it by hand.")
}

impl Logged {
    /// Why an event of this kind can never be undone.
    pub(super) fn obstacle(&self) -> Option<&'static str> {
        use EventKind::*;
        match self.kind {
            Merged | ContactUpdated if self.snapshot.is_null() => {
                Some("What it was before is no longer kept.")
            }
            NoteAdded | ContactNoteAdded | ContactCreated | TagCreated if self.credential.is_none() => {
                Some("A person did this.")
            }
            StatusChanged | PriorityChanged | Assigned | Tagged | Untagged | Merged | NoteAdded
            | DraftWritten | DraftDiscarded | ContactNoteAdded | ContactUpdated | ContactCreated
            | TagCreated => None,
            DocumentSaved if self.credential.is_some() => None,
            DocumentSaved | DocumentPublished | DocumentUnpublished => {
                Some("Restore a revision of it, under Help centre.")
            }
            WidgetUpdated if self.before["settings"].is_object() => None,
            MessageSent | ConversationCreated => Some("What has been sent cannot be taken back."),
            ContactDeleted | KnowledgeDeleted | DocumentDeleted => {
                Some("What has been deleted cannot be brought back.")
            }
            KnowledgeAdded | KnowledgeUpdated => {
                Some("Delete the source, or restore a version of it, under Knowledge.")
            }
            _ => Some("This kind of change cannot be undone."),
        }
    }

    /// A refusal changes nothing, and says why.
    pub(super) fn reverse(&self, tx: &Tx, actor: &Actor) -> Result<()> {
        if let Some(obstacle) = self.obstacle().or(self.undo.map(|_| "It has been undone already.")) {
            return Err(Error::new(Code::Conflict, obstacle, "Look at it as it is now."));
        }
        tx.attempt(|| {
            let start = Cursor::at_end(tx)?;
            match self.conversation {
                Some(id) => {
                    let moves_in_merge = matches!(self.kind, EventKind::NoteAdded | EventKind::DraftWritten);
                    let id = merge::destination(tx, actor, id)?.filter(|_| moves_in_merge).unwrap_or(id);
                    self.reverse_in(tx, actor, &conversations::find(tx, actor, id)?)?;
                }
                None => self.reverse_elsewhere(tx, actor)?,
            }
            tx.execute(
                "UPDATE events SET undo = iif(id = ?1, ?3, ?4) WHERE id = ?1 OR id > ?2",
                (self.id, start, Undo::Undone, Undo::Reversal),
            )?;
            // The time that it spent in an undone status counts as if that had never been.
            self.conversation.map_or(Ok(()), |id| targets::refresh(tx, id))
        })
    }

    fn reverse_in(&self, tx: &Tx, actor: &Actor, now: &Conversation) -> Result<()> {
        let Self { before, after, .. } = self;
        match self.kind {
            EventKind::StatusChanged => self.reverse_status(tx, actor, now),
            EventKind::PriorityChanged => {
                self.require_latest(tx, &[self.kind], None)?;
                priority::set(tx, actor, now, Deserialize::deserialize(&before["priority"])?).map(drop)
            }
            EventKind::Assigned => {
                self.require_latest(tx, &[self.kind], None)?;
                let assignee = before["id"].as_str().map(|id| members::find(tx, actor, id)).transpose()?;
                assign::set(tx, actor, now, assignee.as_ref()).map(drop)
            }
            EventKind::Tagged | EventKind::Untagged => self.reverse_tagging(tx, actor, now),
            EventKind::Merged => {
                self.require_latest(tx, OF_STRUCTURE, None)?;
                merge::reversal::undo(tx, actor, now, self.snapshot.clone())?
                    .then_some(())
                    .ok_or_else(changed_since)
            }
            EventKind::NoteAdded => {
                tx.execute(
                    "DELETE FROM messages WHERE id = ? AND kind = 'note'",
                    [MessageId::deserialize(&after["id"])?],
                )?;
                Event::new(EventKind::NoteRemoved).on(now.id).before(after).record(tx, actor)
            }
            _ => self.reverse_draft(tx, actor, now),
        }
    }

    fn reverse_status(&self, tx: &Tx, actor: &Actor, now: &Conversation) -> Result<()> {
        self.require_latest(tx, &[self.kind], None)?;
        let status = Status::deserialize(&self.before["status"])?;
        // Their message left an open conversation as it was, and must not be buried now.
        if status != Status::Open && now.last_customer_message_at > Some(self.at) {
            return Err(changed_since());
        }
        let until = self.before["snoozed_until"].as_str().and_then(|text| Time::parse(text, &actor.zone()));
        status::set(tx, actor, now, status, until)?;
        status::restore(tx, actor, now, self.at, &self.snapshot)
    }

    fn reverse_tagging(&self, tx: &Tx, actor: &Actor, now: &Conversation) -> Result<()> {
        let id = self.after["id"].as_str().or(self.before["id"].as_str()).unwrap_or_default();
        self.require_latest(tx, &[EventKind::Tagged, EventKind::Untagged], Some(id))?;
        let changed = tags::find(tx, actor, id)?;
        match self.kind {
            EventKind::Tagged => tag::remove(tx, actor, now, &changed).map(drop),
            _ if tag::of(tx, now)?.iter().any(|other| changed.excludes(other)) => Err(changed_since()),
            _ => tag::add(tx, actor, now, &changed).map(drop),
        }
    }

    fn reverse_draft(&self, tx: &Tx, actor: &Actor, now: &Conversation) -> Result<()> {
        let id = |value: &Value| value.as_str().and_then(DraftId::parse);
        let is_reversed = match self.kind {
            EventKind::DraftDiscarded => {
                shift(tx, id(&self.before["id"]), DraftStatus::Discarded, DraftStatus::Pending)?
            }
            _ => shift(tx, id(&self.after["id"]), DraftStatus::Pending, DraftStatus::Undone)?,
        };
        for superseded in self.before["ids"].as_array().into_iter().flatten() {
            shift(tx, id(superseded), DraftStatus::Superseded, DraftStatus::Pending)?;
        }
        if is_reversed {
            Event::new(EventKind::DraftChangeUndone).on(now.id).record(tx, actor)
        } else {
            Err(changed_since())
        }
    }

    fn reverse_elsewhere(&self, tx: &Tx, actor: &Actor) -> Result<()> {
        match self.kind {
            EventKind::TagCreated => {
                let id = TagId::deserialize(&self.after["id"])?;
                let sql = "DELETE FROM tags WHERE id = ?1 AND name = ?2 AND NOT EXISTS (SELECT 1 FROM conversation_tags WHERE tag_id = ?1)";
                let is_deleted = tx.execute(sql, (id, self.after["name"].as_str()))? > 0;
                if is_deleted {
                    Event::new(EventKind::TagDeleted).before(&self.after).record(tx, actor)
                } else {
                    Err(changed_since())
                }
            }
            EventKind::WidgetUpdated => {
                let widget = widgets::choose(tx, actor, Some(WidgetId::deserialize(&self.after["id"])?))?;
                if json!(widget.settings) != self.after["settings"] {
                    return Err(changed_since());
                }
                widgets::change::save(tx, actor, widget, Deserialize::deserialize(&self.before["settings"])?)
                    .map(drop)
            }
            EventKind::DocumentSaved => {
                let (id, version) = (
                    Deserialize::deserialize(&self.after["id"])?,
                    Deserialize::deserialize(&self.after["draft_version"])?,
                );
                revisions::take_back(tx, actor, id, version)?.then_some(()).ok_or_else(changed_since)
            }
            _ => contacts::reverse(tx, actor, self),
        }
    }

    /// With a `subject`, only events about the record with that id count.
    fn require_latest(&self, tx: &Tx, kinds: &[EventKind], subject: Option<&str>) -> Result<()> {
        let has_later = tx.value(
            "SELECT EXISTS (SELECT 1 FROM events WHERE conversation_id = ?1 AND kind GLOB 'conversation.*' AND created_at >= ?2 AND id > ?3
               AND undo IS NULL AND kind IN (SELECT value FROM json_each(?4)) AND (?5 IS NULL OR ?5 IN (before ->> 'id', after ->> 'id')))",
            (self.conversation, self.at, self.id, AsJson(kinds), subject),
        )?;
        if has_later { Err(changed_since()) } else { Ok(()) }
    }
}
