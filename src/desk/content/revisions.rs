//! A document's history, and going back in it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::documents::{self, Document, Status};
use super::publishing;
use super::shown::{self, Shown};
use crate::access::Actor;
use crate::access::permissions::{Role, Scope, Tier};
use crate::operation::{Call, Class, Operation};
use crate::platform::clock::Time;
use crate::platform::error::{Error, Result};
use crate::platform::id::{DocumentId, RevisionId};
use crate::platform::store::{AsJson, Tx};
use crate::platform::words::words;

/// Of publishings, and as many of all other steps, so that no number of saves pushes out what was once live.
const KEPT: i64 = 50;

pub fn list_content_revisions() -> Operation {
    let list = |tx: &Tx, actor: &Actor, input: OneDocument| {
        Ok(Revisions { revisions: of(tx, documents::find(tx, actor, input.document_id)?.id)? })
    };
    Operation::new("list_content_revisions", Class::Read, list)
        .tool(Scope::ContentRead, Tier::Read)
        .get("/content/documents/{document_id}/revisions")
        .describe("Lists who saved, translated, published, unpublished and restored a document, newest first. People restore one in the inbox.")
}

pub fn restore_content_revision() -> Operation {
    Operation::with_call("restore_content_revision", Class::Write, restore)
        .for_people(Role::Agent)
        .describe("Makes a revision the document's draft. The published copy stays.")
}

words! {
    pub enum Step {
        Save = "save",
        Import = "import",
        Translate = "translate",
        Publish = "publish",
        Unpublish = "unpublish",
        Restore = "restore",
    }
}

#[derive(Serialize, JsonSchema)]
pub struct Revision {
    pub id: RevisionId,
    pub step: Step,
    pub draft_version: i64,
    pub author: Option<String>,
    pub created_at: Time,
}

#[derive(Serialize, JsonSchema)]
struct Revisions {
    revisions: Vec<Revision>,
}

#[derive(Deserialize, JsonSchema)]
struct OneDocument {
    document_id: DocumentId,
}

#[derive(Deserialize, JsonSchema)]
struct Restore {
    document_id: DocumentId,
    revision_id: RevisionId,
}

pub fn of(tx: &Tx, document: DocumentId) -> Result<Vec<Revision>> {
    let sql = "SELECT id, step, draft_version, author, created_at FROM document_revisions WHERE document_id = ? ORDER BY id DESC";
    tx.all(sql, [document], |row| {
        row.try_into().map(|(id, step, draft_version, author, created_at)| Revision {
            id,
            step,
            draft_version,
            author,
            created_at,
        })
    })
}

pub(super) fn add(tx: &Tx, actor: &Actor, document: &Document, step: Step) -> Result<()> {
    let Document { id, draft_version, translations, draft, .. } = document;
    tx.execute(
        "INSERT INTO document_revisions VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)",
        (id, step, draft_version, actor.attribution(), tx.now, AsJson(translations), AsJson(draft)),
    )?;
    let sql = "DELETE FROM document_revisions WHERE id IN (SELECT id FROM document_revisions WHERE document_id = ? AND (step = 'publish') = ? ORDER BY id DESC LIMIT -1 OFFSET ?)";
    tx.execute(sql, (id, step == Step::Publish, KEPT)).map(drop)
}

/// The document with a revision for its draft.
pub fn as_in(tx: &Tx, document: Document, revision: RevisionId) -> Result<Document> {
    let found = tx.first(
        "SELECT fields, translations FROM document_revisions WHERE id = ? AND document_id = ?",
        (revision, document.id),
        |row| row.try_into(),
    )?;
    let (AsJson(draft), AsJson(translations)) =
        found.ok_or_else(|| Error::not_found("Revision", "Use an id from list_content_revisions."))?;
    Ok(Document { draft, translations, ..document })
}

/// Undoes the save that made `version`, if the draft is still as that left it and the revision before it is kept.
pub fn take_back(tx: &Tx, actor: &Actor, id: DocumentId, version: i64) -> Result<bool> {
    let (now, kept) = (documents::find(tx, actor, id)?, of(tx, id)?);
    let at = |version| {
        let revision = kept.iter().find(|it| it.draft_version == version);
        revision.map(|it| as_in(tx, documents::find(tx, actor, id)?, it.id)).transpose()
    };
    match (at(version)?.is_some_and(|then| then.draft == now.draft), at(version - 1)?) {
        (true, Some(mut before)) => before.save(tx, actor, Step::Restore).map(|()| true),
        (true, None) if version == 1 && now.status == Status::Draft => {
            publishing::remove(tx, actor, &now).map(|()| true)
        }
        _ => Ok(false),
    }
}

fn restore(call: &Call, input: Restore) -> Result<Shown> {
    let Call { tx, actor, .. } = *call;
    let mut document = as_in(tx, documents::find(tx, actor, input.document_id)?, input.revision_id)?;
    document.save(tx, actor, Step::Restore)?;
    shown::show(call, document)
}
