//! Reversing what was done to a contact. An edit is undone field by field.

use serde::Deserialize;

use super::Logged;
use super::reversal::changed_since;
use crate::access::Actor;
use crate::desk::contacts::profile::Profile;
use crate::desk::contacts::{delete, edit};
use crate::platform::error::Result;
use crate::platform::events::{Event, EventKind};
use crate::platform::id::{ContactId, ContactNoteId};
use crate::platform::store::Tx;

pub(super) fn reverse(tx: &Tx, actor: &Actor, event: &Logged) -> Result<()> {
    let profile = Profile::find(tx, actor, event.contact().unwrap_or(ContactId(0)))?;
    let edited_since = edited_since(tx, event)?;
    match event.kind {
        EventKind::ContactNoteAdded => {
            tx.execute(
                "DELETE FROM contact_notes WHERE id = ?",
                [ContactNoteId::deserialize(&event.after["id"])?],
            )?;
            Event::new(EventKind::ContactNoteRemoved).before(&event.after).record(tx, actor)
        }
        EventKind::ContactCreated => {
            let sql = "SELECT EXISTS (SELECT 1 FROM conversations WHERE contact_id = ?1) OR EXISTS (SELECT 1 FROM contact_notes WHERE contact_id = ?1)";
            if edited_since.is_empty() && !tx.value::<bool>(sql, [profile.id])? {
                delete::remove(tx, actor, profile.id)
            } else {
                Err(changed_since())
            }
        }
        _ => {
            let before = event.snapshot["before"].as_object().into_iter().flatten();
            let untouched: Vec<_> = before
                .filter(|(field, _)| !edited_since.contains(field))
                .map(|(field, value)| (field.clone(), value.clone()))
                .collect();
            if untouched.is_empty() {
                return Err(changed_since());
            }
            let restored = profile.with_fields(untouched)?;
            edit::require_effects_in_sight(tx, actor, &restored)?;
            edit::save(tx, actor, restored).map(drop)
        }
    }
}

/// The fields of an edit that undoing it leaves as they are.
pub(super) fn fields_that_stay(tx: &Tx, event: &Logged) -> Result<Vec<String>> {
    let Some(before) =
        event.snapshot["before"].as_object().filter(|_| event.kind == EventKind::ContactUpdated)
    else {
        return Ok(Vec::new());
    };
    Ok(edited_since(tx, event)?.into_iter().filter(|field| before.contains_key(field)).collect())
}

fn edited_since(tx: &Tx, event: &Logged) -> Result<Vec<String>> {
    tx.all(
        "SELECT DISTINCT field.key FROM event_snapshots s CROSS JOIN events e ON e.id = s.event_id, json_each(s.snapshot, '$.after') field
         WHERE s.contact_id = ? AND e.id > ? AND e.kind = 'contact.updated' AND e.undo IS NULL",
        (event.contact(), event.id),
        |row| row.get(0),
    )
}
