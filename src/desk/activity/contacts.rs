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
    let edited_since: Vec<String> = tx.all(
        "SELECT field.key FROM event_snapshots s CROSS JOIN events e ON e.id = s.event_id, json_each(s.snapshot, '$.after') field
         WHERE s.contact_id = ? AND e.id > ? AND e.kind = 'contact.updated' AND e.undo IS NULL",
        (profile.id, event.id),
        |row| row.get(0),
    )?;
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
            edit::save(tx, actor, profile.with_fields(untouched)?).map(drop)
        }
    }
}
