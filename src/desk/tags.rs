//! Tags, and how a name that a caller gives is matched to one.

pub mod list;

use rusqlite::Row;
use schemars::JsonSchema;
use serde::Serialize;

use crate::access::Actor;
use crate::platform::error::{Code, Error, Result};
use crate::platform::events::{Event, EventKind};
use crate::platform::id::TagId;
use crate::platform::store::Tx;
use crate::platform::text::one_line;
use crate::platform::words::words;

pub const MAX_NAME_CHARS: usize = 64;
const MAX_NAMES_IN_ERROR: i64 = 50;

words! {
    #[derive(Default)]
    pub enum TagKind {
        #[default]
        Conversation = "conversation",
        Campaign = "campaign",
    }
}

#[derive(Clone, PartialEq, Serialize, JsonSchema)]
pub struct Tag {
    pub id: TagId,
    pub name: String,
}

impl Tag {
    pub(super) fn from_row(row: &Row) -> rusqlite::Result<Self> {
        Ok(Self { id: row.get(0)?, name: row.get(1)? })
    }
}

/// The conversation tag with this id or name. The error lists the real ones.
pub fn find(tx: &Tx, actor: &Actor, reference: &str) -> Result<Tag> {
    matching(tx, actor, reference)?.map_or_else(|| Err(unknown(tx, actor, reference)?), Ok)
}

/// Like `find`, but a name that no tag has is created.
pub fn find_or_create(tx: &Tx, actor: &Actor, reference: &str) -> Result<Tag> {
    match matching(tx, actor, reference)? {
        Some(tag) => Ok(tag),
        None if TagId::parse(reference).is_some() => Err(unknown(tx, actor, reference)?),
        None => create(tx, actor, tidy(reference)),
    }
}

/// The first conversation tags by name.
pub fn first(tx: &Tx, actor: &Actor, limit: i64) -> Result<Vec<Tag>> {
    list::containing(tx, actor, TagKind::Conversation, "", limit, 0)
}

/// An exact spelling wins. Failing that, one tag that differs only in case; two such are refused.
fn matching(tx: &Tx, actor: &Actor, reference: &str) -> Result<Option<Tag>> {
    let name = tidy(reference);
    let mut alike = tx.all(
        "SELECT id, name FROM tags WHERE workspace_id = ?1 AND kind = ?2 AND lowercase_name = ?3
         UNION SELECT id, name FROM tags WHERE id = ?4 AND workspace_id = ?1 AND kind = ?2",
        (actor.workspace.id, TagKind::Conversation, name.to_lowercase(), TagId::parse(reference)),
        Tag::from_row,
    )?;
    if let Some(exact) = alike.iter().position(|tag| tag.name == name) {
        return Ok(Some(alike.swap_remove(exact)));
    }
    if alike.len() > 1 {
        let message = format!("Several tags differ from `{name}` only in case: {}.", names(&alike));
        return Err(Error::new(Code::Validation, message, "Give one of those spellings exactly."));
    }
    Ok(alike.pop())
}

fn create(tx: &Tx, actor: &Actor, name: String) -> Result<Tag> {
    if name.is_empty() || name.chars().count() > MAX_NAME_CHARS {
        return Err(Error::invalid(
            "name",
            format!("A tag's name must have 1 to {MAX_NAME_CHARS} characters."),
        ));
    }
    let id = TagId(tx.insert(
        "INSERT INTO tags (workspace_id, kind, name, lowercase_name, created_at) VALUES (?, ?, ?, ?, ?)",
        (actor.workspace.id, TagKind::Conversation, &name, name.to_lowercase(), tx.now),
    )?);
    let tag = Tag { id, name };
    Event::new(EventKind::TagCreated).after(&tag).record(tx, actor)?;
    Ok(tag)
}

fn unknown(tx: &Tx, actor: &Actor, reference: &str) -> Result<Error> {
    let real = first(tx, actor, MAX_NAMES_IN_ERROR)?;
    let next_step = match real.len() as i64 {
        0 => "This workspace has no tags yet.".to_owned(),
        MAX_NAMES_IN_ERROR => format!("The first tags are: {}. list_tags has them all.", names(&real)),
        _ => format!("The tags are: {}.", names(&real)),
    };
    let noun = if TagId::parse(reference).is_some() {
        "Tag".to_owned()
    } else {
        format!("Tag `{}`", tidy(reference))
    };
    Ok(Error::not_found(&noun, next_step))
}

fn tidy(name: &str) -> String {
    one_line(name, MAX_NAME_CHARS + 1)
}

fn names(tags: &[Tag]) -> String {
    tags.iter().map(|tag| &*tag.name).collect::<Vec<_>>().join(", ")
}
