//! Putting a document before the public, taking it away, and deleting it. The knowledge base follows in the same transaction.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;
use url::Url;

use super::documents::{self, Document, Status};
use super::fields::{self, Kind};
use super::publications::{Library, OUTLINE};
use super::revisions::{self, Step};
use super::settings::Settings;
use super::shown::{self, Outline, Shown};
use super::translating::TranslateLater;
use crate::access::Actor;
use crate::access::permissions::{Scope, Tier};
use crate::desk::knowledge::published::{self, Edition};
use crate::operation::{Call, Class, Operation};
use crate::platform::error::{Code, Error, Result};
use crate::platform::events::EventKind;
use crate::platform::id::{ContentTypeId, DocumentId};
use crate::platform::markdown;
use crate::platform::store::{AsJson, Tx};
use crate::platform::text::free_slug;

const MAX_REFERRERS_NAMED: i64 = 20;

pub fn publish_content_document() -> Operation {
    Operation::with_call("publish_content_document", Class::Sensitive, publish)
        .tool(Scope::ContentWrite, Tier::Send)
        .open_world()
        .post("/content/documents/{document_id}/publish")
        .describe("Publishes a document's draft. It is public at its url at once, and answers customers with no review. A draft with issues is refused.")
}

pub fn unpublish_content_document() -> Operation {
    Operation::with_call("unpublish_content_document", Class::Sensitive, unpublish)
        .tool(Scope::ContentWrite, Tier::Send)
        .open_world()
        .idempotent()
        .post("/content/documents/{document_id}/unpublish")
        .describe(
            "Takes a document out of the help centre and its answers at once. Its draft and revisions stay.",
        )
}

pub fn delete_content_document() -> Operation {
    let loss = |tx: &Tx, actor: &Actor, input: Withdraw| {
        Ok(Loss { document: Outline::of(&input.find(tx, actor)?, &Settings::of(tx, actor)?) })
    };
    let delete = |tx: &Tx, actor: &Actor, input: Withdraw| {
        let document = input.find(tx, actor)?;
        remove(tx, actor, &document)?;
        Ok(Deleted { deleted: true, document: Outline::of(&document, &Settings::of(tx, actor)?) })
    };
    Operation::new("delete_content_document", Class::Sensitive, delete)
        .confirmed_after(loss)
        .tool(Scope::ContentDelete, Tier::Send)
        .delete("/content/documents/{document_id}")
        .describe("Deletes a document for good, with its published copy and revisions. Prefer unpublish_content_document. The first call returns a preview and a confirm_token.")
}

#[derive(Deserialize, JsonSchema)]
struct Publish {
    document_id: DocumentId,
    /// The draft_version that you read.
    base_version: i64,
}

#[derive(Deserialize, JsonSchema)]
struct Withdraw {
    document_id: DocumentId,
    /// Even though published documents refer to it.
    force: Option<bool>,
}

#[derive(Serialize, JsonSchema)]
struct Loss {
    document: Outline,
}

#[derive(Serialize, JsonSchema)]
struct Deleted {
    deleted: bool,
    document: Outline,
}

impl Withdraw {
    fn find(&self, tx: &Tx, actor: &Actor) -> Result<Document> {
        let document = documents::find(tx, actor, self.document_id)?;
        let sql = "SELECT document_id FROM publication_links WHERE target = ? AND document_id <> ? LIMIT ?";
        let referrers: Vec<DocumentId> =
            tx.all(sql, (document.id.to_string(), document.id, MAX_REFERRERS_NAMED), |row| row.get(0))?;
        if referrers.is_empty() || self.force == Some(true) {
            return Ok(document);
        }
        Err(Error::new(
            Code::Conflict,
            "Published documents refer to this one.",
            "Change those first, or use force to leave them without it.",
        )
        .with_details(json!({"referring_document_ids": referrers})))
    }
}

fn publish(call: &Call, input: Publish) -> Result<Shown> {
    let Call { tx, actor, .. } = *call;
    let (mut document, library) = (documents::find(tx, actor, input.document_id)?, Library::of(tx, actor)?);
    document.require_version(input.base_version)?;
    let issues = document.issues(tx, actor, &library.settings)?;
    if let Some(first) = issues.first() {
        return Err(Error::new(
            Code::Validation,
            first.message.clone(),
            "Mend the draft, and publish again.",
        )
        .with_details(json!({"issues": issues})));
    }
    let title = document.title(&library.settings).unwrap_or_default().to_owned();
    let slug = document.address(tx, actor, &title)?;
    // Whoever publishes cannot see what a removed field or locale still holds.
    let seen = document.kind.schema.current(&document.draft, &library.settings);
    tx.execute(
        "INSERT INTO publications VALUES (?1, ?2, ?3, ?4, ?5, '{}', ?6) ON CONFLICT (document_id) DO UPDATE SET published_at = ?5, fields = ?6",
        (document.id, actor.workspace.id, document.kind.id, slug, tx.now, AsJson(seen)),
    )?;
    refresh(call, &library, document.id)?;
    document.record(tx, actor, Status::Published, (Step::Publish, EventKind::DocumentPublished))?;
    if library.settings.translation.auto_translate_on_publish == Some(true) {
        TranslateLater::schedule_for(tx, actor, document.id)?;
    }
    shown::show(call, document)
}

fn unpublish(call: &Call, input: Withdraw) -> Result<Shown> {
    let Call { tx, actor, .. } = *call;
    let mut document = input.find(tx, actor)?;
    published::keep_questions(tx, document.id)?;
    if tx.execute("DELETE FROM publications WHERE document_id = ?", [document.id])? > 0 {
        document.record(tx, actor, Status::Draft, (Step::Unpublish, EventKind::DocumentUnpublished))?;
    }
    shown::show(call, document)
}

pub(super) fn remove(tx: &Tx, actor: &Actor, document: &Document) -> Result<()> {
    tx.execute("DELETE FROM documents WHERE id = ?", [document.id])?;
    document.event(EventKind::DocumentDeleted).record(tx, actor)
}

impl Document {
    /// Its slug, which is made from `name` the first time and never changes.
    pub fn address(&mut self, tx: &Tx, actor: &Actor, name: &str) -> Result<String> {
        let is_taken = |slug: &str| {
            tx.value(
                "SELECT EXISTS (SELECT 1 FROM documents WHERE workspace_id = ? AND slug = ?)",
                (actor.workspace.id, slug),
            )
        };
        let slug = self
            .slug
            .take()
            .map_or_else(|| free_slug(name, &self.id.to_string().replace('_', "-"), is_taken), Ok)?;
        tx.execute("UPDATE documents SET slug = ? WHERE id = ?", (&slug, self.id))?;
        Ok(self.slug.insert(slug).clone())
    }

    fn record(
        &mut self,
        tx: &Tx,
        actor: &Actor,
        status: Status,
        (step, event): (Step, EventKind),
    ) -> Result<()> {
        self.status = status;
        tx.execute("UPDATE documents SET status = ? WHERE id = ?", (status, self.id))?;
        revisions::add(tx, actor, self, step)?;
        self.event(event).record(tx, actor)
    }
}

/// After a change of the locales, or of one type.
pub(super) fn refresh_all(call: &Call, kind: Option<ContentTypeId>) -> Result<()> {
    let (library, sql) = (
        Library::of(call.tx, call.actor)?,
        "SELECT document_id FROM publications WHERE workspace_id = ? AND type_id = coalesce(?, type_id)",
    );
    call.tx
        .all(sql, (call.actor.workspace.id, kind), |row| row.get(0))?
        .into_iter()
        .try_for_each(|id| refresh(call, &library, id))
}

/// Derives its outline, its links and its knowledge from what is published.
fn refresh(&Call { tx, actor, dispatcher }: &Call, library: &Library, id: DocumentId) -> Result<()> {
    let Some(publication) = library.with_id(tx, id)? else { return Ok(()) };
    let (schema, mut outline) = (&library.kind_of(&publication).schema, publication.values.clone());
    for (name, value) in &mut outline {
        let is_listed = *name == schema.title_field || OUTLINE.contains(&&**name);
        if !is_listed || schema.field(name).is_ok_and(|field| field.kind == Kind::Markdown) {
            // Of the others, a list needs only which locales they have.
            *value = value.as_object().into_iter().flatten().map(|(code, _)| (code, true)).collect();
        }
    }
    tx.execute("UPDATE publications SET outline = ? WHERE document_id = ?", (AsJson(outline), id))?;
    tx.execute("DELETE FROM publication_links WHERE document_id = ?", [id])?;
    let links = AsJson(schema.links(&publication.values, &library.settings));
    tx.execute("INSERT OR IGNORE INTO publication_links SELECT value, ? FROM json_each(?)", (id, links))?;

    let site = dispatcher.platform.config.public_url();
    let locales = library
        .settings
        .codes()
        .filter(|code| library.is_written_in(&publication, code) && !library.is_category(&publication));
    let edition = |code| {
        let (title, words) =
            (library.title(&publication, code).to_owned(), library.words(&publication, code));
        let (path, text) =
            (library.path(&publication, code), if words.is_empty() { title.clone() } else { words });
        // An answer quotes it far from its page, where a link to a neighbour would lead nowhere.
        let text = markdown::relinked(&text, |destination| {
            let file = fields::asset_at(destination).map(|asset| library.file(asset));
            let page = Url::parse(&format!("{site}{path}"))
                .ok()
                .filter(|_| Url::parse(destination).is_err() || file.is_some())?;
            page.join(file.as_deref().unwrap_or(destination)).ok().map(String::from)
        });
        Edition { path, title, text }
    };
    published::replace(tx, actor, &site, id, locales.map(edition).collect())
}
