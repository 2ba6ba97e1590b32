//! Who last changed what an automatic run depends on. If that was a credential that may not send, the run may not either.

use serde::{Deserialize, Serialize};

use crate::platform::error::Result;
use crate::platform::events::{Cursor, EventKind, WAKING};
use crate::platform::id::{ConversationId, CredentialId, TagId};
use crate::platform::store::Tx;

#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Aspect {
    Status,
    Priority,
    Assignee,
    Tag(TagId),
}

pub struct LastChange {
    pub id: Cursor,
    pub is_by_workflow: bool,
    pub is_by_routine: bool,
    lowering: Option<CredentialId>,
}

impl Aspect {
    /// The end of a snooze is passed over, which leaves whoever snoozed.
    pub fn last_change(self, tx: &Tx, conversation: ConversationId) -> Result<Option<LastChange>> {
        let (kind, other_kind, tag) = match self {
            Self::Status => (EventKind::StatusChanged, None, None),
            Self::Priority => (EventKind::PriorityChanged, None, None),
            Self::Assignee => (EventKind::Assigned, None, None),
            Self::Tag(id) => (EventKind::Tagged, Some(EventKind::Untagged), Some(id.to_string())),
        };
        tx.first(
            "SELECT e.id, e.workflow IS NOT NULL, k.is_of_run IS TRUE, iif(k.tier <> 'send', k.id, e.lowered_by)
             FROM events e LEFT JOIN credentials k ON k.id = e.credential_id
             WHERE e.conversation_id = ?1 AND e.kind GLOB 'conversation.*' AND e.kind IN (?2, ?3) AND e.undo IS NULL AND e.operation IS NOT ?4
               AND (?5 IS NULL OR ?5 IN (e.before ->> 'id', e.after ->> 'id'))
             ORDER BY e.created_at DESC, e.id DESC",
            (conversation, kind, other_kind, WAKING, tag),
            |row| row.try_into().map(|(id, is_by_workflow, is_by_routine, lowering)| LastChange { id, is_by_workflow, is_by_routine, lowering }),
        )
    }
}

/// Call it after `into` has taken an aspect over from `from`, so that whoever set it there still counts.
pub fn carry_over(tx: &Tx, aspect: Aspect, from: ConversationId, into: ConversationId) -> Result<()> {
    let (lowering, change) = (lowered_by(tx, from, &[aspect])?, aspect.last_change(tx, into)?);
    tx.execute("UPDATE events SET lowered_by = ? WHERE id = ?", (lowering, change.map(|it| it.id))).map(drop)
}

/// A lowered workflow's own changes carry that credential, so it cannot get round this by way of a second workflow.
pub fn lowered_by(tx: &Tx, conversation: ConversationId, aspects: &[Aspect]) -> Result<Option<CredentialId>> {
    let lowering =
        |aspect: &Aspect| aspect.last_change(tx, conversation).map(|last| last?.lowering).transpose();
    aspects.iter().find_map(lowering).transpose()
}
