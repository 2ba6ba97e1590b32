//! Writing a draft. Nothing here reaches the public.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::documents::{self, Document, Status};
use super::fields::{self, Values};
use super::revisions::{self, Step};
use super::settings::Settings;
use super::{coverage, publications, shown, types};
use crate::access::permissions::{Scope, Tier};
use crate::access::{Actor, require_room};
use crate::operation::{Call, Class, Operation};
use crate::platform::error::{Code, Error, Result};
use crate::platform::events::EventKind;
use crate::platform::id::DocumentId;
use crate::platform::search::words::fold;
use crate::platform::store::{AsJson, Tx};

pub const MAX_PER_WORKSPACE: usize = 5_000;
pub const MAX_BYTES: usize = 1024 * 1024;

pub fn create_content_document() -> Operation {
    let create = |call: &Call, input: Create| {
        shown::show(
            call,
            create(call.tx, call.actor, &input.kind, input.draft.unwrap_or_default(), Step::Save)?,
        )
    };
    Operation::with_call("create_content_document", Class::Write, create)
        .tool(Scope::ContentWrite, Tier::Draft)
        .creates("/content/documents")
        .describe("Creates an unpublished document for the help centre. An article has title, body (Markdown) and category. It is saved even with issues.")
}

pub fn update_content_document() -> Operation {
    let update = |call: &Call, input: Update| {
        let mut document = documents::find(call.tx, call.actor, input.document_id)?;
        input.base_version.map_or(Ok(()), |base| document.require_version(base))?;
        document.change(call.tx, call.actor, input.draft, Step::Save)?;
        shown::show(call, document)
    };
    Operation::with_call("update_content_document", Class::Write, update)
        .tool(Scope::ContentWrite, Tier::Draft)
        .idempotent()
        .patch("/content/documents/{document_id}")
        .describe("Merges fields into a document's draft. The published copy stays as it is.")
}

#[derive(Deserialize, JsonSchema)]
struct Create {
    /// Such as article.
    #[serde(rename = "type")]
    kind: String,
    /// By field name. A localized one takes {"de": …}, or a plain value for the default locale. References and assets are ids.
    draft: Option<Values>,
}

#[derive(Deserialize, JsonSchema)]
struct Update {
    document_id: DocumentId,
    /// Just what changes, down to one locale of one field. Null clears.
    draft: Values,
    /// Refuses the change if draft_version is no longer this.
    base_version: Option<i64>,
}

pub fn create(tx: &Tx, actor: &Actor, kind: &str, given: Values, step: Step) -> Result<Document> {
    let kind = types::find(tx, actor, kind)?;
    let count: u32 =
        tx.value("SELECT count(*) FROM documents WHERE workspace_id = ?", [actor.workspace.id])?;
    require_room("documents", count as usize, MAX_PER_WORKSPACE)?;
    let sql = "INSERT INTO documents (workspace_id, type_id, draft_version, status, updated_at, search_text, translations, draft) VALUES (?, ?, 0, 'draft', ?, '', '{}', '{}')";
    let (id, mut draft) = (DocumentId(tx.insert(sql, (actor.workspace.id, kind.id, tx.now))?), Values::new());
    kind.schema.merge(&mut draft, &Settings::of(tx, actor)?, given)?;
    let mut document = Document { draft, translations: BTreeMap::new(), ..documents::find(tx, actor, id)? };
    document.save(tx, actor, step).map(|()| document)
}

impl Document {
    /// A machine's translation that is changed here is a person's own from then on.
    pub fn change(&mut self, tx: &Tx, actor: &Actor, given: Values, step: Step) -> Result<()> {
        let (settings, before) = (Settings::of(tx, actor)?, self.draft.clone());
        self.kind.schema.merge(&mut self.draft, &settings, given)?;
        for (field, code) in
            self.kind.schema.fields.iter().flat_map(|field| settings.codes().map(move |code| (field, code)))
        {
            if field.own(&before, &settings, code) != field.own(&self.draft, &settings, code) {
                self.translations.remove(&coverage::path(field, code));
            }
        }
        if self.draft == before { Ok(()) } else { self.save(tx, actor, step) }
    }

    pub(super) fn save(&mut self, tx: &Tx, actor: &Actor, step: Step) -> Result<()> {
        let draft = serde_json::to_string(&self.draft)?;
        if draft.len() > MAX_BYTES {
            return Err(Error::new(
                Code::TooLarge,
                "A document can have 1 MB in all of its locales.",
                "Split it into several.",
            ));
        }
        let mut titles = json!(self.draft.get(&self.kind.schema.title_field));
        let titles: Vec<_> =
            fields::texts(&mut titles).into_iter().map(|title| fold(title).into_owned()).collect();
        let (schema, settings) = (&self.kind.schema, &Settings::of(tx, actor)?);
        self.status = match publications::fields_of(tx, self.id)? {
            Some(published)
                if schema.current(&published, settings) == schema.current(&self.draft, settings) =>
            {
                Status::Published
            }
            published => published.map_or(Status::Draft, |_| Status::Changed),
        };
        (self.draft_version, self.updated_at) = (self.draft_version + 1, tx.now);
        tx.execute(
            "UPDATE documents SET draft = ?, translations = ?, search_text = ?, status = ?, draft_version = ?, updated_at = ? WHERE id = ?",
            (draft, AsJson(&self.translations), titles.join("\n"), self.status, self.draft_version, tx.now, self.id),
        )?;
        revisions::add(tx, actor, self, step)?;
        self.event(EventKind::DocumentSaved).record(tx, actor)
    }
}
