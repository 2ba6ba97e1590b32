//! Creating, changing and deleting a type.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::fields::{Field, Kind, Schema};
use super::types::{self, Counted, Shown, Type};
use super::{documents, publishing};
use crate::access::permissions::{Scope, Tier};
use crate::access::{Actor, checked_name, require_room, unique_name};
use crate::operation::{Call, Class, Operation};
use crate::platform::error::{Code, Error, Result};
use crate::platform::events::{Event, EventKind};
use crate::platform::id::ContentTypeId;
use crate::platform::store::Tx;
use crate::platform::text::filled;

const MAX_PER_WORKSPACE: usize = 50;
const MAX_FIELDS: usize = 30;
const MAX_SCHEMA_BYTES: usize = 8_000;

pub fn create_content_type() -> Operation {
    Operation::with_call("create_content_type", Class::Write, create)
        .tool(Scope::ContentWrite, Tier::Send)
        .creates("/content/types")
        .describe("Adds a type of document, such as release notes. Once one is published, the help centre shows all of its fields.")
}

pub fn update_content_type() -> Operation {
    Operation::with_call("update_content_type", Class::Sensitive, update)
        .tool(Scope::ContentWrite, Tier::Send)
        .patch("/content/types/{content_type_id}")
        .describe("Changes a type. New fields make a new version, which is live at once. A removed field's values are kept, unseen.")
}

pub fn delete_content_type() -> Operation {
    Operation::new("delete_content_type", Class::Sensitive, delete)
        .confirmed_after(loss)
        .tool(Scope::ContentDelete, Tier::Send)
        .delete("/content/types/{content_type_id}")
        .describe("Deletes a type for good. The first call returns a preview and a confirm_token.")
}

#[derive(Deserialize, JsonSchema)]
struct Create {
    /// Letters, digits and underscores. It never changes.
    #[schemars(length(min = 1, max = 40))]
    name: String,
    title: String,
    #[schemars(length(min = 1, max = MAX_FIELDS))]
    fields: Vec<Field>,
    #[schemars(length(max = 300))]
    description: Option<String>,
    /// Default: the first text field.
    title_field: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
struct Update {
    content_type_id: String,
    /// Its latest_version.
    base_version: i64,
    title: Option<String>,
    #[schemars(length(max = 300))]
    description: Option<String>,
    /// Replaces them all.
    #[schemars(length(min = 1, max = MAX_FIELDS))]
    fields: Option<Vec<Field>>,
    title_field: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
struct Delete {
    content_type_id: String,
    /// Deletes its documents too.
    force: Option<bool>,
}

#[derive(Serialize, JsonSchema)]
struct Deleted {
    deleted: bool,
    content_type: Counted,
}

fn create(call: &Call, input: Create) -> Result<Shown> {
    let others = types::all(call.tx, call.actor)?;
    require_room("types", others.len(), MAX_PER_WORKSPACE)?;
    let name = unique_name("type", &input.name, others.iter().map(|it| &*it.name))?;
    require_plain("name", &name)?;
    let schema = schema(input.fields, input.title_field);
    save(
        call,
        Type {
            id: ContentTypeId(0),
            name,
            title: input.title,
            description: input.description,
            version: 1,
            latest_version: 1,
            schema,
        },
    )
}

fn update(call: &Call, input: Update) -> Result<Shown> {
    let old = types::find(call.tx, call.actor, &input.content_type_id)?;
    if input.base_version != old.version {
        return Err(Error::new(
            Code::Conflict,
            "This type has changed since you read it, so nothing was saved.",
            "Read it again with get_content_type.",
        ));
    }
    let fields = input.fields.unwrap_or(old.schema.fields.clone());
    let kept_title =
        Some(old.schema.title_field.clone()).filter(|name| fields.iter().any(|field| field.name == *name));
    let schema = schema(fields, input.title_field.or(kept_title));
    let (version, title, description) = (
        old.version + i64::from(schema != old.schema),
        input.title.unwrap_or(old.title),
        input.description.or(old.description),
    );
    let shown = save(call, Type { title, description, version, latest_version: version, schema, ..old })?;
    if version != input.base_version {
        publishing::refresh_all(call, Some(shown.content_type.kind.id))?;
    }
    Ok(shown)
}

fn schema(fields: Vec<Field>, title_field: Option<String>) -> Schema {
    let first_text = fields.iter().find(|field| field.kind == Kind::Text).map(|field| &*field.name);
    Schema {
        title_field: filled(title_field.as_deref()).or(first_text).unwrap_or_default().to_owned(),
        fields,
    }
}

fn save(&Call { tx, actor, .. }: &Call, mut kind: Type) -> Result<Shown> {
    kind.title = checked_name("title", &kind.title)?;
    kind.description = filled(kind.description.as_deref()).map(str::to_owned);
    kind.check(&types::all(tx, actor)?)?;
    kind.id = kind.store(tx, actor)?;
    Event::new(EventKind::ContentTypeSaved)
        .after(json!({"id": kind.id, "name": kind.name, "version": kind.version}))
        .record(tx, actor)?;
    Ok(Shown { content_type: kind.counted(tx)? })
}

impl Type {
    fn check(&self, others: &[Self]) -> Result<()> {
        let Schema { fields, title_field } = &self.schema;
        let refuse =
            |name: &str, fault: &str| Err(Error::invalid("fields", format!("The field `{name}` {fault}.")));
        let is_a_type = |name: &String| *name == self.name || others.iter().any(|other| other.name == *name);
        for field @ Field { name, .. } in fields {
            require_plain("fields", name)?;
            match field.item_kind() {
                _ if fields.iter().filter(|other| other.name.eq_ignore_ascii_case(name)).count() > 1 => {
                    refuse(name, "is there twice")
                }
                Kind::List | Kind::Markdown | Kind::Boolean if field.kind == Kind::List => {
                    refuse(name, "cannot be a list of that")
                }
                Kind::Choice if field.options.is_empty() => refuse(name, "needs `options`"),
                Kind::Reference if field.to.is_empty() || !field.to.iter().all(is_a_type) => {
                    refuse(name, "needs `to`, with the names of types that exist")
                }
                _ => Ok(()),
            }?;
        }
        for needed in self.core().into_iter().flat_map(|core| core.fields) {
            if !fields.iter().any(|field| field.name == needed.name && field.kind == needed.kind) {
                return refuse(&needed.name, "is built in, and must stay");
            }
        }
        match fields.iter().any(|field| field.name == *title_field && field.kind == Kind::Text) {
            false => {
                Err(Error::invalid("title_field", "A type needs a text field that names its documents."))
            }
            true if json!(fields).to_string().len() > MAX_SCHEMA_BYTES => {
                Err(Error::invalid("fields", "The fields may take 8,000 bytes of JSON."))
            }
            true => Ok(()),
        }
    }
}

fn require_plain(input: &str, name: &str) -> Result<()> {
    let is_plain = name.starts_with(|c: char| c.is_ascii_alphabetic())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    is_plain.then_some(()).ok_or_else(|| {
        Error::invalid(
            input,
            format!("`{name}` must begin with a letter, and have only letters, digits and underscores."),
        )
    })
}

fn loss(tx: &Tx, actor: &Actor, input: Delete) -> Result<Shown> {
    let content_type = types::find(tx, actor, &input.content_type_id)?.counted(tx)?;
    let Counted { kind, document_count } = &content_type;
    let refers = |other: &Type| {
        other.id != kind.id && other.schema.fields.iter().any(|field| field.to.contains(&kind.name))
    };
    let (message, next_step) = match types::all(tx, actor)?.into_iter().find(refers) {
        _ if kind.core().is_some() => ("A built-in type cannot be deleted.".to_owned(), "Leave it unused."),
        Some(other) => (format!("The type {} refers to it.", other.name), "Change that type first."),
        None if *document_count > 0 && input.force != Some(true) => {
            (format!("{document_count} documents are of this type."), "Pass force to delete them too.")
        }
        None => return Ok(Shown { content_type }),
    };
    Err(Error::new(Code::Conflict, message, next_step))
}

fn delete(tx: &Tx, actor: &Actor, input: Delete) -> Result<Deleted> {
    let Shown { content_type } = loss(tx, actor, input)?;
    let Type { id, name, .. } = &content_type.kind;
    for document in tx.all("SELECT id FROM documents WHERE type_id = ?", [id], |row| row.get(0))? {
        publishing::remove(tx, actor, &documents::find(tx, actor, document)?)?;
    }
    tx.execute("DELETE FROM content_types WHERE id = ?", [id])?;
    Event::new(EventKind::ContentTypeDeleted).before(json!({"id": id, "name": name})).record(tx, actor)?;
    Ok(Deleted { deleted: true, content_type })
}
