//! Documents as results show them.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::coverage::{Coverage, State};
use super::documents::{self, Document, Issue, Status};
use super::fields::{self, Schema};
use super::publications::Library;
use super::settings::Settings;
use super::types;
use crate::access::Actor;
use crate::access::permissions::{Scope, Tier};
use crate::desk::paging::{PageNumber, Paging};
use crate::operation::{Call, Class, MAX_RESULT_BYTES, Operation, fit};
use crate::platform::clock::Time;
use crate::platform::error::{Error, Result};
use crate::platform::id::DocumentId;
use crate::platform::search::words::fold;
use crate::platform::store::Tx;
use crate::platform::text::{filled, json_len, json_prefix, one_line};

const MAX_TITLE_CHARS: usize = 300;
const FRAME_BYTES: usize = 1_000;
const PART_BYTES: usize = 40_000;
const CUT: &str = "Texts that end in … were cut, so do not write them back. get_content_document with field, locale and offset gives one whole.";

pub fn list_content_documents() -> Operation {
    Operation::new("list_content_documents", Class::Read, list).tool(Scope::ContentRead, Tier::Read).get("/content/documents").describe("Lists the help centre's documents, drafts too, latest change first, with how complete each locale is.")
}

pub fn get_content_document() -> Operation {
    Operation::with_call("get_content_document", Class::Read, get)
        .tool(Scope::ContentRead, Tier::Read)
        .get("/content/documents/{document_id}")
        .describe("Reads a document's draft, its published copy and its schema, and the issues that would keep it from being published.")
}

#[derive(Clone, Default, Deserialize, JsonSchema)]
pub struct Filter {
    #[serde(rename = "type")]
    pub kind: Option<String>,
    pub status: Option<Status>,
    /// Part of a title, in any locale.
    #[schemars(length(max = 300))]
    pub query: Option<String>,
    /// Only those with a field to fill in this locale.
    pub missing_locale: Option<String>,
    pub page: Option<PageNumber>,
}

#[derive(Deserialize, JsonSchema)]
struct Which {
    document_id: DocumentId,
    /// Reads just this field of the draft, as part.
    field: Option<String>,
    locale: Option<String>,
    offset: Option<usize>,
}

#[derive(Serialize, JsonSchema)]
pub struct Outline {
    pub id: DocumentId,
    #[serde(rename = "type")]
    pub kind: String,
    pub title: Option<String>,
    pub status: Status,
    pub draft_version: i64,
    pub updated_at: Time,
}

#[derive(Serialize, JsonSchema)]
pub struct Row {
    #[serde(flatten)]
    pub outline: Outline,
    pub locales: BTreeMap<String, State>,
}

#[derive(Serialize, JsonSchema)]
pub struct Documents {
    pub documents: Vec<Row>,
    #[serde(flatten)]
    pub paging: Paging,
    #[serde(skip_serializing_if = "Option::is_none")]
    truncated: Option<&'static str>,
}

#[derive(Serialize, JsonSchema)]
pub struct Shown {
    document: Whole,
}

#[derive(Serialize, JsonSchema)]
struct Whole {
    #[serde(flatten)]
    outline: Outline,
    /// While it is published.
    url: Option<String>,
    published_at: Option<Time>,
    valid: bool,
    issues: Vec<Issue>,
    locales: BTreeMap<String, Coverage>,
    helpful: i64,
    unhelpful: i64,
    draft: Value,
    published: Value,
    schema: Schema,
    #[serde(skip_serializing_if = "Option::is_none")]
    truncated: Option<&'static str>,
}

#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
enum Read {
    Whole(Box<Shown>),
    Part { part: String, draft_version: i64, next_offset: Option<usize> },
}

impl Outline {
    pub fn of(document: &Document, settings: &Settings) -> Self {
        let Document { id, status, draft_version, updated_at, .. } = *document;
        Self {
            id,
            kind: document.kind.name.clone(),
            title: document.title(settings).map(|it| one_line(it, MAX_TITLE_CHARS)),
            status,
            draft_version,
            updated_at,
        }
    }
}

pub fn list(tx: &Tx, actor: &Actor, filter: Filter) -> Result<Documents> {
    let (settings, kind) = (
        Settings::of(tx, actor)?,
        filled(filter.kind.as_deref()).map(|name| types::find(tx, actor, name)).transpose()?,
    );
    let missing = filled(filter.missing_locale.as_deref())
        .map(|code| settings.find("missing_locale", code))
        .transpose()?;
    let sql = "SELECT id FROM documents WHERE workspace_id = ?1 AND (?2 IS NULL OR type_id = ?2) AND (?3 IS NULL OR status = ?3) AND (?4 = '' OR instr(search_text, ?4))
               ORDER BY updated_at DESC, id DESC";
    let query = fold(filter.query.as_deref().unwrap_or_default().trim()).into_owned();
    let ids: Vec<DocumentId> =
        tx.all(sql, (actor.workspace.id, kind.map(|it| it.id), filter.status, query), |row| row.get(0))?;
    let row = |id: DocumentId| {
        let document = documents::find(tx, actor, id)?;
        let locales = settings
            .codes()
            .map(|code| (code.to_owned(), document.coverage(&settings, code).status))
            .collect();
        Ok(Row { outline: Outline::of(&document, &settings), locales })
    };
    let lacks = |row: &Result<Row>| {
        missing
            .zip(row.as_ref().ok())
            .is_none_or(|(locale, row)| matches!(row.locales[&locale.code], State::Partial | State::Empty))
    };
    let (mut documents, paging) = filter.page.unwrap_or_default().read(|limit, offset| {
        // Without that filter, those before the page need not be read.
        let (before, after) = if missing.is_some() { (0, offset as usize) } else { (offset as usize, 0) };
        ids.into_iter().skip(before).map(row).filter(lacks).skip(after).take(limit as usize).collect()
    })?;
    let titles: usize = documents.iter().flat_map(|it| &it.outline.title).map(String::len).sum();
    let frame = FRAME_BYTES + json!(documents).to_string().len() - titles;
    let is_cut = fit::shorten_texts(documents.iter_mut().flat_map(|it| &mut it.outline.title), frame);
    Ok(Documents { documents, paging, truncated: is_cut.then_some(fit::SHORTENED) })
}

pub fn show(&Call { tx, actor, dispatcher }: &Call, document: Document) -> Result<Shown> {
    let library = Library::of(tx, actor)?;
    let (settings, schema, publication) =
        (&library.settings, &document.kind.schema, library.with_id(tx, document.id)?);
    let issues = document.issues(tx, actor, settings)?;
    let mut whole = Whole {
        outline: Outline::of(&document, settings),
        url: publication.as_ref().map(|it| {
            format!(
                "{}{}",
                dispatcher.platform.config.public_url(),
                library.path(it, &settings.default_locale)
            )
        }),
        published_at: publication.as_ref().map(|it| it.published_at),
        valid: issues.is_empty(),
        issues,
        locales: settings.codes().map(|code| (code.to_owned(), document.coverage(settings, code))).collect(),
        helpful: document.helpful,
        unhelpful: document.unhelpful,
        draft: schema.current(&document.draft, settings).into(),
        published: json!(publication.map(|it| schema.current(&it.values, settings))),
        schema: schema.clone(),
        truncated: None,
    };
    whole.fit();
    Ok(Shown { document: whole })
}

impl Whole {
    /// The draft is what a caller works on, so the published copy gives way first.
    fn fit(&mut self) {
        let room =
            |whole: &Self| (MAX_RESULT_BYTES - FRAME_BYTES).checked_sub(json!(whole).to_string().len());
        if room(self).is_some() {
            return;
        }
        (self.published, self.truncated) =
            (Value::Null, Some("The published copy is left out, since both would not fit."));
        if room(self).is_some() {
            return;
        }
        let mut draft = std::mem::take(&mut self.draft);
        let words: usize = fields::texts(&mut draft).iter().map(|text| json_len(text)).sum();
        let (around, count) = (draft.to_string().len() - words, fields::texts(&mut draft).len());
        if let Some(left) =
            room(self).and_then(|room| room.checked_sub(around)).filter(|left| *left > 10 * count)
        {
            fit::shorten_texts(fields::texts(&mut draft).into_iter(), MAX_RESULT_BYTES - left);
            self.draft = draft;
        }
        self.truncated = Some(CUT);
    }
}

fn get(call: &Call, input: Which) -> Result<Read> {
    let (document, settings) =
        (documents::find(call.tx, call.actor, input.document_id)?, Settings::of(call.tx, call.actor)?);
    let Some(name) = filled(input.field.as_deref()) else {
        let is_stray = filled(input.locale.as_deref()).is_some() || input.offset > Some(0);
        return if is_stray {
            Err(Error::invalid("field", "`locale` and `offset` need a `field`."))
        } else {
            show(call, document).map(|it| Read::Whole(Box::new(it)))
        };
    };
    let locale =
        settings.find("locale", filled(input.locale.as_deref()).unwrap_or(&settings.default_locale))?;
    let value = document.kind.schema.field(name)?.own(&document.draft, &settings, &locale.code);
    let (text, offset) = (
        value.map(|it| it.as_str().map_or_else(|| it.to_string(), str::to_owned)).unwrap_or_default(),
        input.offset.unwrap_or(0),
    );
    let rest: String = text.chars().skip(offset).collect();
    let part = json_prefix(&rest, PART_BYTES).to_owned();
    Ok(Read::Part {
        next_offset: (part.len() < rest.len()).then(|| offset + part.chars().count()),
        draft_version: document.draft_version,
        part,
    })
}
