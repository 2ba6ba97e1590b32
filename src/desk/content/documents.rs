//! A document's draft, and what keeps it from being published.

use std::collections::BTreeMap;

use jiff::civil::Date;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::assets;
use super::fields::{self, Field, Kind, Values};
use super::settings::Settings;
use super::types::{self, Type};
use crate::access::Actor;
use crate::desk::knowledge::MAX_NAME_CHARS;
use crate::platform::clock::Time;
use crate::platform::error::{Code, Error, Result, if_found};
use crate::platform::events::{Event, EventKind};
use crate::platform::id::{AssetId, ContentTypeId, DocumentId};
use crate::platform::store::{AsJson, Tx};
use crate::platform::words::words;

const MAX_TEXT_CHARS: usize = 2_000;
const MAX_MARKDOWN_CHARS: usize = 100_000;
const MAX_ITEMS: usize = 100;
const MAX_ISSUES: usize = 20;

words! {
    pub enum Status {
        Draft = "draft",
        Published = "published",
        /// It is published, and its draft differs.
        Changed = "changed",
    }
}

pub struct Document {
    pub id: DocumentId,
    pub kind: Type,
    pub status: Status,
    pub draft_version: i64,
    pub updated_at: Time,
    pub slug: Option<String>,
    pub helpful: i64,
    pub unhelpful: i64,
    pub draft: Values,
    /// Under `field.locale`. A value that is not here is a person's own.
    pub translations: BTreeMap<String, Provenance>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Provenance {
    pub source_locale: String,
    pub source_hash: String,
}

#[derive(Serialize, JsonSchema)]
pub struct Issue {
    pub field: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub locale: Option<String>,
    pub message: String,
}

pub fn find(tx: &Tx, actor: &Actor, id: DocumentId) -> Result<Document> {
    let sql = "SELECT type_id, status, draft_version, updated_at, slug, helpful, unhelpful, draft, translations FROM documents WHERE id = ? AND workspace_id = ?";
    let found = tx.first(sql, (id, actor.workspace.id), |row| {
        <(ContentTypeId, _, _, _, _, _, _, _, _)>::try_from(row)
    })?;
    let (
        kind,
        status,
        draft_version,
        updated_at,
        slug,
        helpful,
        unhelpful,
        AsJson(draft),
        AsJson(translations),
    ) = found.ok_or_else(|| Error::not_found("Document", "Use an id from list_content_documents."))?;
    Ok(Document {
        id,
        kind: types::find(tx, actor, &kind.to_string())?,
        status,
        draft_version,
        updated_at,
        slug,
        helpful,
        unhelpful,
        draft,
        translations,
    })
}

impl Document {
    pub fn title(&self, settings: &Settings) -> Option<&str> {
        settings
            .chain(&settings.default_locale)
            .chain(settings.codes())
            .find_map(|code| self.kind.schema.title(&self.draft, settings, code))
    }

    pub fn require_version(&self, base: i64) -> Result<()> {
        let refusal = || {
            Error::new(
                Code::Conflict,
                "This document has changed since you read it, so nothing was done.",
                "Read it again, and then repeat the change.",
            )
            .with_details(json!({"draft_version": self.draft_version}))
        };
        (base == self.draft_version).then_some(()).ok_or_else(refusal)
    }

    pub(super) fn event(&self, kind: EventKind) -> Event {
        Event::new(kind)
            .after(json!({"id": self.id, "type": self.kind.name, "draft_version": self.draft_version}))
    }

    pub fn issues(&self, tx: &Tx, actor: &Actor, settings: &Settings) -> Result<Vec<Issue>> {
        let mut issues = Vec::new();
        for field in &self.kind.schema.fields {
            let is_title = field.name == self.kind.schema.title_field;
            for code in field.locales(settings) {
                let is_needed = (field.required || is_title)
                    && (code == settings.default_locale || settings.find("", code)?.required);
                let fault = match field.own(&self.draft, settings, code) {
                    None => is_needed.then(|| "is required".to_owned()),
                    Some(value) if value.is_array() != (field.kind == Kind::List) => {
                        Some(format!("must be a {}", field.kind))
                    }
                    Some(value) if fields::items(value).len() > MAX_ITEMS => {
                        Some(format!("can have {MAX_ITEMS} items"))
                    }
                    Some(value) => fields::items(value)
                        .iter()
                        .find_map(|item| fault_of(tx, actor, field, is_title, item).transpose())
                        .transpose()?,
                };
                let locale = field.localized.then(|| code.to_owned());
                let place = locale
                    .as_ref()
                    .filter(|_| settings.locales.len() > 1)
                    .map(|code| format!(" in {code}"))
                    .unwrap_or_default();
                issues.extend(fault.map(|fault| Issue {
                    field: field.name.clone(),
                    locale,
                    message: format!("{}{place} {fault}.", field.label()),
                }));
            }
        }
        issues.truncate(MAX_ISSUES);
        Ok(issues)
    }
}

fn fault_of(tx: &Tx, actor: &Actor, field: &Field, is_title: bool, item: &Value) -> Result<Option<String>> {
    let is_asset = |id: Option<AssetId>| {
        Ok::<_, Error>(if_found(assets::find(tx, actor, id.unwrap_or(AssetId(0))))?.is_some())
    };
    let longest = match field.item_kind() {
        Kind::Markdown => MAX_MARKDOWN_CHARS,
        _ if is_title => MAX_NAME_CHARS,
        _ => MAX_TEXT_CHARS,
    };
    let fault = match (field.item_kind(), item) {
        (Kind::Text | Kind::Markdown, Value::String(text)) if text.chars().count() > longest => {
            return Ok(Some(format!("can have {longest} characters")));
        }
        (Kind::Markdown, Value::String(text))
            if !fields::assets_in(text)
                .try_fold(true, |all, id| is_asset(Some(id)).map(|it| all && it))? =>
        {
            "names an asset that does not exist"
        }
        (Kind::Text | Kind::Markdown, Value::String(_))
        | (Kind::Number, Value::Number(_))
        | (Kind::Boolean, Value::Bool(_)) => return Ok(None),
        (Kind::Date, Value::String(text))
            if text.parse::<Date>().is_ok_and(|date| date.to_string() == *text) =>
        {
            return Ok(None);
        }
        (Kind::Choice, Value::String(text)) if field.options.contains(text) => return Ok(None),
        (Kind::Asset, Value::String(id)) if is_asset(AssetId::parse(id))? => return Ok(None),
        (Kind::Reference, Value::String(id)) => {
            let sql = "SELECT t.name FROM documents d JOIN content_types t ON t.id = type_id WHERE d.id = ? AND d.workspace_id = ?";
            let kind: Option<String> =
                tx.first(sql, (DocumentId::parse(id), actor.workspace.id), |row| row.get(0))?;
            return Ok(kind
                .is_none_or(|kind| !field.to.contains(&kind))
                .then(|| format!("must be the id of a document of the type {}", field.to.join(" or "))));
        }
        (Kind::Date, _) => "must be a date such as 2027-03-31",
        (Kind::Choice, _) => "must be one of its options",
        (Kind::Number, _) => "must be a number",
        (Kind::Boolean, _) => "must be true or false",
        (Kind::Asset | Kind::Reference, _) => "must be the id of something that exists",
        (Kind::Text | Kind::Markdown | Kind::List, _) => "must be text",
    };
    Ok(Some(fault.to_owned()))
}

/// The id and title of each document of a type, by title.
pub fn titles(tx: &Tx, settings: &Settings, kind: &Type) -> Result<Vec<(DocumentId, String)>> {
    let sql =
        "SELECT id, json_object(?1, draft -> ?1) FROM documents WHERE type_id = ?2 ORDER BY search_text";
    tx.all(sql, (&kind.schema.title_field, kind.id), |row| {
        let (id, AsJson(values)): (DocumentId, _) = row.try_into()?;
        Ok((
            id,
            kind.schema
                .title(&values, settings, &settings.default_locale)
                .map_or_else(|| id.to_string(), str::to_owned),
        ))
    })
}
