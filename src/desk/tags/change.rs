//! Renaming, regrouping and deleting a conversation tag.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Tag, TagKind, create, spelled_alike};
use crate::access::Actor;
use crate::desk::workflows;
use crate::operation::{Class, Operation};
use crate::platform::error::{Code, Error, Result};
use crate::platform::events::{Event, EventKind};
use crate::platform::id::TagId;
use crate::platform::store::Tx;
use crate::platform::text::filled;

pub fn update_tag() -> Operation {
    Operation::new("update_tag", Class::Write, update)
        .idempotent()
        .describe("Renames a tag, or moves it into or out of a group.")
}

pub fn delete_tag() -> Operation {
    Operation::new("delete_tag", Class::Sensitive, delete)
        .describe("Deletes a tag, and takes it off every conversation.")
}

#[derive(Deserialize, JsonSchema)]
struct Update {
    tag_id: TagId,
    name: Option<String>,
    /// Empty for none.
    group: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
struct OneTag {
    tag_id: TagId,
}

#[derive(Serialize, JsonSchema)]
struct Changed {
    tag: Tag,
}

fn update(tx: &Tx, actor: &Actor, input: Update) -> Result<Changed> {
    let (before, kind) = (super::find(tx, actor, &input.tag_id.to_string())?, TagKind::Conversation);
    let name = create::checked("name", input.name.as_ref().unwrap_or(&before.name))?;
    if name != before.name && spelled_alike(tx, actor, kind, &name)?.iter().any(|other| other.id != before.id)
    {
        return Err(Error::new(
            Code::Conflict,
            format!("There is already a tag `{name}`."),
            "Choose another name.",
        ));
    }
    let group = filled(input.group.as_deref().or(before.group.as_deref()));
    let tag = Tag {
        id: before.id,
        name,
        group: group.map(|group| create::group_named(tx, actor, kind, group)).transpose()?,
    };
    let sql = "UPDATE tags SET name = ?, lowercase_name = ?, group_name = ? WHERE id = ?";
    tx.execute(sql, (&tag.name, tag.name.to_lowercase(), &tag.group, tag.id))?;
    Event::new(EventKind::TagUpdated).before(before).after(&tag).record(tx, actor)?;
    Ok(Changed { tag })
}

fn delete(tx: &Tx, actor: &Actor, input: OneTag) -> Result<Changed> {
    let tag = super::find(tx, actor, &input.tag_id.to_string())?;
    workflows::require_no_condition_on(tx, actor, &tag.id.to_string())?;
    tx.execute("DELETE FROM conversation_tags WHERE tag_id = ?", [tag.id])?;
    tx.execute("DELETE FROM tags WHERE id = ?", [tag.id])?;
    Event::new(EventKind::TagDeleted).before(&tag).record(tx, actor)?;
    Ok(Changed { tag })
}
