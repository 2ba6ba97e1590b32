//! Tags, and how a name that a caller gives is matched to one.

pub mod change;
pub mod create;
pub mod list;

use rusqlite::Row;
use schemars::JsonSchema;
use serde::Serialize;

use crate::access::Actor;
use crate::platform::error::{Code, Error, Result};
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
    /// A conversation has at most one tag of a group.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub group: Option<String>,
}

impl Tag {
    pub fn excludes(&self, other: &Self) -> bool {
        self.id != other.id && self.group.is_some() && self.group == other.group
    }

    pub(super) fn from_row(row: &Row) -> rusqlite::Result<Self> {
        Ok(Self { id: row.get(0)?, name: row.get(1)?, group: row.get(2)? })
    }
}

/// The conversation tag with this id or name. The error lists the real ones.
pub fn find(tx: &Tx, actor: &Actor, reference: &str) -> Result<Tag> {
    find_of_kind(tx, actor, TagKind::Conversation, reference)
}

pub fn find_of_kind(tx: &Tx, actor: &Actor, kind: TagKind, reference: &str) -> Result<Tag> {
    matching(tx, actor, kind, reference)?.map_or_else(|| Err(unknown(tx, actor, kind, reference)?), Ok)
}

/// Like `find`, but a name that no tag has is created.
pub fn find_or_create(tx: &Tx, actor: &Actor, reference: &str) -> Result<Tag> {
    find_or_create_of_kind(tx, actor, TagKind::Conversation, reference)
}

pub fn find_or_create_of_kind(tx: &Tx, actor: &Actor, kind: TagKind, reference: &str) -> Result<Tag> {
    match find_of_kind(tx, actor, kind, reference) {
        Err(error) if error.code == Code::NotFound && TagId::parse(reference).is_none() => {
            create::insert(tx, actor, kind, reference, None)
        }
        found => found,
    }
}

/// The conversation tag `name`, made if need be. Tags named like any of `choices` join `group` unless they are in one.
pub fn in_group<'a>(
    tx: &Tx,
    actor: &Actor,
    group: &str,
    choices: impl Iterator<Item = &'a str>,
    name: &str,
) -> Result<Tag> {
    let kind = TagKind::Conversation;
    let group = create::group_named(tx, actor, kind, group)?;
    for choice in choices {
        let sql = "UPDATE tags SET group_name = ? WHERE workspace_id = ? AND kind = ? AND lowercase_name = ? AND group_name IS NULL";
        tx.execute(sql, (&group, actor.workspace.id, kind, choice))?;
    }
    matching(tx, actor, kind, name)?.map_or_else(|| create::insert(tx, actor, kind, name, Some(group)), Ok)
}

/// The first conversation tags by name.
pub fn first(tx: &Tx, actor: &Actor, limit: i64) -> Result<Vec<Tag>> {
    list::containing(tx, actor, TagKind::Conversation, "", limit, 0)
}

/// An exact spelling wins. Failing that, one tag that differs only in case; two such are refused.
fn matching(tx: &Tx, actor: &Actor, kind: TagKind, reference: &str) -> Result<Option<Tag>> {
    let (name, mut alike) = (tidy(reference), spelled_alike(tx, actor, kind, reference)?);
    if let Some(exact) = alike.iter().position(|tag| tag.name == name) {
        return Ok(Some(alike.swap_remove(exact)));
    }
    if alike.len() > 1 {
        let message = format!("Several tags differ from `{name}` only in case: {}.", names(&alike));
        return Err(Error::new(Code::Validation, message, "Give one of those spellings exactly."));
    }
    Ok(alike.pop())
}

fn spelled_alike(tx: &Tx, actor: &Actor, kind: TagKind, reference: &str) -> Result<Vec<Tag>> {
    tx.all(
        "SELECT id, name, group_name FROM tags WHERE workspace_id = ?1 AND kind = ?2 AND lowercase_name = ?3
         UNION SELECT id, name, group_name FROM tags WHERE id = ?4 AND workspace_id = ?1 AND kind = ?2",
        (actor.workspace.id, kind, tidy(reference).to_lowercase(), TagId::parse(reference)),
        Tag::from_row,
    )
}

fn unknown(tx: &Tx, actor: &Actor, kind: TagKind, reference: &str) -> Result<Error> {
    let other = if kind == TagKind::Campaign { TagKind::Conversation } else { TagKind::Campaign };
    if let Some(tag) = spelled_alike(tx, actor, other, reference)?.first() {
        let message = format!("`{}` is a {other} tag, and this takes a {kind} tag.", tag.name);
        return Ok(Error::new(
            Code::Validation,
            message,
            format!("Use one from list_tags with the kind {kind}."),
        ));
    }
    let real = list::containing(tx, actor, kind, "", MAX_NAMES_IN_ERROR, 0)?;
    let next_step = match real.len() as i64 {
        0 => format!("This workspace has no {kind} tags yet."),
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
