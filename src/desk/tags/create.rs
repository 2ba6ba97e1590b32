use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{MAX_NAME_CHARS, Tag, TagKind, spelled_alike, tidy};
use crate::access::Actor;
use crate::access::permissions::{Scope, Tier};
use crate::operation::{Class, Operation};
use crate::platform::error::{Code, Error, Result};
use crate::platform::events::{Event, EventKind};
use crate::platform::id::TagId;
use crate::platform::store::Tx;

pub fn create_tag() -> Operation {
    Operation::new("create_tag", Class::Write, create).tool(Scope::SettingsWrite, Tier::Send).idempotent().creates("/tags").describe(
        "Creates a tag, or returns it if it exists. Tags that share a group are a single choice: putting one on a \
         conversation takes the others off. A new group is made by naming it.",
    )
}

#[derive(Deserialize, JsonSchema)]
struct CreateTag {
    name: String,
    group: Option<String>,
    /// Default: conversation.
    kind: Option<TagKind>,
}

#[derive(Serialize, JsonSchema)]
struct Created {
    tag: Tag,
    kind: TagKind,
    already_exists: bool,
}

fn create(tx: &Tx, actor: &Actor, input: CreateTag) -> Result<Created> {
    let (kind, name) = (input.kind.unwrap_or_default(), tidy(&input.name));
    let group = input
        .group
        .filter(|group| !group.trim().is_empty())
        .map(|group| group_named(tx, actor, kind, &group))
        .transpose()?;
    match spelled_alike(tx, actor, kind, &name)?.into_iter().find(|tag| tag.name == name) {
        None => Ok(Created { tag: insert(tx, actor, kind, &name, group)?, kind, already_exists: false }),
        Some(tag) if group.is_none() || tag.group == group => Ok(Created { tag, kind, already_exists: true }),
        Some(_) => Err(Error::new(
            Code::Conflict,
            format!("The tag `{name}` exists outside that group."),
            "Choose another name.",
        )),
    }
}

pub(super) fn insert(
    tx: &Tx,
    actor: &Actor,
    kind: TagKind,
    name: &str,
    group: Option<String>,
) -> Result<Tag> {
    let name = checked("name", name)?;
    let id = TagId(tx.insert(
        "INSERT INTO tags (workspace_id, kind, name, lowercase_name, group_name, created_at) VALUES (?, ?, ?, ?, ?, ?)",
        (actor.workspace.id, kind, &name, name.to_lowercase(), &group, tx.now),
    )?);
    let tag = Tag { id, name, group };
    Event::new(EventKind::TagCreated).after(&tag).record(tx, actor)?;
    Ok(tag)
}

/// The spelling that the group already has, if it exists in any case.
pub(super) fn group_named(tx: &Tx, actor: &Actor, kind: TagKind, name: &str) -> Result<String> {
    let name = checked("group", name)?;
    let sql =
        "SELECT DISTINCT group_name FROM tags WHERE workspace_id = ? AND kind = ? AND group_name IS NOT NULL";
    let groups: Vec<String> = tx.all(sql, (actor.workspace.id, kind), |row| row.get(0))?;
    Ok(groups.into_iter().find(|group| group.to_lowercase() == name.to_lowercase()).unwrap_or(name))
}

pub(super) fn checked(field: &str, text: &str) -> Result<String> {
    let text = Some(tidy(text)).filter(|text| (1..=MAX_NAME_CHARS).contains(&text.chars().count()));
    text.ok_or_else(|| {
        Error::invalid(field, format!("A tag's {field} must have 1 to {MAX_NAME_CHARS} characters."))
    })
}
