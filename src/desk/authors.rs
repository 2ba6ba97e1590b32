//! Whose rights a workflow, a routine, a run or a campaign has. They are looked up each time, so it stops when they end.

use rusqlite::Row;
use serde::{Deserialize, Serialize};

use crate::access::credentials::{Credential, CredentialKind};
use crate::access::permissions::Role;
use crate::access::{Actor, credentials};
use crate::platform::error::Result;
use crate::platform::id::{CredentialId, MemberId};
use crate::platform::store::Tx;

/// What credentials can leave behind, each with its table.
const WORKS: [(&str, &str); 4] = [
    ("workflow", "workflows"),
    ("routine", "routines"),
    ("campaign", "campaigns"),
    ("delivery token", "delivery_tokens"),
];

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Author {
    pub member: MemberId,
    pub credential: Option<CredentialId>,
}

impl Author {
    pub fn of(actor: &Actor) -> Result<Self> {
        Ok(Self { member: actor.member()?.id, credential: actor.credential_id() })
    }

    /// Reads a member and a credential from position `first`.
    pub fn from_columns(row: &Row, first: usize) -> rusqlite::Result<Self> {
        Ok(Self { member: row.get(first)?, credential: row.get(first + 1)? })
    }

    /// The actor if they still have `role`, or else why not.
    pub fn acting(self, tx: &Tx, role: Role) -> Result<Result<Actor, &'static str>> {
        let actor = self
            .credential
            .map_or_else(|| Actor::person(tx, self.member), |id| credentials::actor(tx, id))?;
        Ok(match actor {
            None if self.credential.is_some() => Err("The credential behind it is revoked or has expired."),
            None => Err("The member behind it has left."),
            Some(actor) if actor.credential.as_ref().is_some_and(|it| it.is_paused) => {
                Err("The credential behind it is paused.")
            }
            Some(actor) if actor.role() < role => Err("The member behind it no longer has the role for it."),
            Some(actor) => Ok(actor),
        })
    }

    /// Why what they made must not run.
    pub fn hold(self, tx: &Tx) -> Result<Option<&'static str>> {
        Ok(self.acting(tx, Role::Owner)?.err())
    }
}

/// What stops when a credential is revoked, such as "the workflow Refunds".
pub fn works_of(tx: &Tx, credential: CredentialId) -> Result<Vec<String>> {
    let names = WORKS.map(|(noun, table)| {
        format!("SELECT 'the {noun} ' || name FROM {table} WHERE credential_id = ?1 AND is_on")
    });
    tx.all(&names.join(" UNION ALL "), [credential], |row| row.get(0))
}

pub fn with_works(tx: &Tx, actor: &Actor, kind: CredentialKind) -> Result<Vec<(Credential, Vec<String>)>> {
    credentials::list(tx, actor, kind)?
        .into_iter()
        .map(|it| works_of(tx, it.id).map(|works| (it, works)))
        .collect()
}

/// The caller has checked that `heir` is an owner in person.
pub fn bequeath(tx: &Tx, credential: CredentialId, heir: MemberId) -> Result<()> {
    WORKS.iter().try_for_each(|(_, table)| {
        let sql = format!("UPDATE {table} SET member_id = ?, credential_id = NULL WHERE credential_id = ?");
        tx.execute(&sql, (heir, credential)).map(drop)
    })
}
