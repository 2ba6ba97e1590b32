//! A type is a named schema, of which every version is kept.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::fields::Schema;
use crate::access::Actor;
use crate::access::permissions::{Scope, Tier};
use crate::operation::{Class, Nothing, Operation, fit};
use crate::platform::error::{Error, Result};
use crate::platform::id::ContentTypeId;
use crate::platform::store::{AsJson, Tx};

pub const ARTICLE: &str = "article";
pub const CATEGORY: &str = "category";
pub const FAQ: &str = "faq";
const FRAME_BYTES: usize = 300;

pub fn list_content_types() -> Operation {
    Operation::new("list_content_types", Class::Read, list)
        .tool(Scope::ContentRead, Tier::Read)
        .get("/content/types")
        .describe("Lists the types of document with their fields and counts. article, category and faq are built in.")
}

pub fn get_content_type() -> Operation {
    Operation::new("get_content_type", Class::Read, get)
        .tool(Scope::ContentRead, Tier::Read)
        .get("/content/types/{content_type_id}")
        .describe("Reads one type of document, as it is or in an earlier version.")
}

#[derive(Clone, Serialize, JsonSchema)]
pub struct Type {
    pub id: ContentTypeId,
    pub name: String,
    pub title: String,
    pub description: Option<String>,
    pub version: i64,
    pub latest_version: i64,
    #[serde(flatten)]
    pub schema: Schema,
}

#[derive(Serialize, JsonSchema)]
pub struct Counted {
    #[serde(flatten)]
    pub kind: Type,
    pub document_count: i64,
}

#[derive(Serialize, JsonSchema)]
pub struct Shown {
    pub content_type: Counted,
}

#[derive(Serialize, JsonSchema)]
struct Types {
    content_types: Vec<Counted>,
    /// The names of those that did not fit. get_content_type takes a name too.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    left_out: Vec<String>,
}

#[derive(Deserialize, JsonSchema)]
struct Which {
    /// Or its name.
    content_type_id: String,
    version: Option<i64>,
}

impl Type {
    pub fn counted(self, tx: &Tx) -> Result<Counted> {
        Ok(Counted {
            document_count: tx.value("SELECT count(*) FROM documents WHERE type_id = ?", [self.id])?,
            kind: self,
        })
    }

    /// What the help centre counts on, if it is built in.
    pub fn core(&self) -> Option<Schema> {
        built_in().into_iter().find(|(name, ..)| *name == self.name).map(|(.., schema)| schema)
    }

    pub(super) fn store(&self, tx: &Tx, actor: &Actor) -> Result<ContentTypeId> {
        let id = tx.value(
            "INSERT INTO content_types VALUES (NULL, ?1, ?2, ?3, ?4, ?5) ON CONFLICT DO UPDATE SET title = ?3, description = ?4, version = ?5 RETURNING id",
            (actor.workspace.id, &self.name, &self.title, &self.description, self.version),
        )?;
        tx.execute(
            "INSERT OR IGNORE INTO content_schemas VALUES (?, ?, ?)",
            (id, self.version, AsJson(&self.schema)),
        )
        .map(|_| id)
    }
}

pub fn all(tx: &Tx, actor: &Actor) -> Result<Vec<Type>> {
    let sql = "SELECT id, name, title, description, t.version, schema FROM content_types t JOIN content_schemas s ON s.type_id = t.id AND s.version = t.version
               WHERE workspace_id = ? ORDER BY id";
    tx.all(sql, [actor.workspace.id], |row| {
        row.try_into().map(|(id, name, title, description, version, AsJson(schema))| Type {
            id,
            name,
            title,
            description,
            version,
            latest_version: version,
            schema,
        })
    })
}

/// By its id or its name.
pub fn find(tx: &Tx, actor: &Actor, reference: &str) -> Result<Type> {
    let (all, id) = (all(tx, actor)?, ContentTypeId::parse(reference));
    let found =
        all.iter().find(|it| Some(it.id) == id || it.name.eq_ignore_ascii_case(reference.trim())).cloned();
    found.ok_or_else(|| {
        Error::not_found(
            "Type",
            format!("The types are: {}.", all.iter().map(|it| &*it.name).collect::<Vec<_>>().join(", ")),
        )
    })
}

pub fn add_built_in(tx: &Tx, actor: &Actor) -> Result<()> {
    built_in().into_iter().try_for_each(|(name, title, schema)| {
        Type {
            id: ContentTypeId(0),
            name: name.to_owned(),
            title: title.to_owned(),
            description: None,
            version: 1,
            latest_version: 1,
            schema,
        }
        .store(tx, actor)
        .map(drop)
    })
}

fn built_in() -> [(&'static str, &'static str, Schema); 3] {
    let written = |name, kind| json!({"name": name, "type": kind, "required": true, "localized": true});
    let (category, position) = (
        json!({"name": "category", "type": "reference", "to": [CATEGORY]}),
        json!({"name": "position", "type": "number"}),
    );
    let description = json!({"name": "description", "type": "text", "localized": true});
    [
        (
            ARTICLE,
            "Article",
            json!([written("title", "text"), written("body", "markdown"), category, position]),
        ),
        (CATEGORY, "Category", json!([written("title", "text"), description, position])),
        (
            FAQ,
            "Question",
            json!([written("question", "text"), written("answer", "markdown"), category, position]),
        ),
    ]
    .map(|(name, title, fields)| {
        let schema = json!({"title_field": fields[0]["name"], "fields": fields});
        (name, title, serde_json::from_value(schema).expect("the built-in types are valid"))
    })
}

fn list(tx: &Tx, actor: &Actor, _: Nothing) -> Result<Types> {
    let mut content_types =
        all(tx, actor)?.into_iter().map(|it| it.counted(tx)).collect::<Result<Vec<_>>>()?;
    let mut names: Vec<_> = content_types.iter().map(|it| it.kind.name.clone()).collect();
    fit::keep_first_rows(&mut content_types, FRAME_BYTES + json!(names).to_string().len())?;
    Ok(Types { left_out: names.split_off(content_types.len()), content_types })
}

fn get(tx: &Tx, actor: &Actor, input: Which) -> Result<Shown> {
    let latest = find(tx, actor, &input.content_type_id)?;
    let version = input.version.unwrap_or(latest.version);
    let schema = tx.first(
        "SELECT schema FROM content_schemas WHERE type_id = ? AND version = ?",
        (latest.id, version),
        |row| row.get(0),
    )?;
    let AsJson(schema) = schema
        .ok_or_else(|| Error::not_found("Version", format!("The versions are 1 to {}.", latest.version)))?;
    Ok(Shown { content_type: Type { version, schema, ..latest }.counted(tx)? })
}
