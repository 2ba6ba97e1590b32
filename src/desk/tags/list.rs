use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Tag, TagKind};
use crate::access::Actor;
use crate::access::permissions::{Scope, Tier};
use crate::desk::paging::{PageNumber, Paging};
use crate::operation::{Class, Operation};
use crate::platform::error::Result;
use crate::platform::store::Tx;

pub fn list_tags() -> Operation {
    Operation::new("list_tags", Class::Read, list).tool(Scope::ConversationsRead, Tier::Read).get("/tags").describe(
        "Lists the workspace's tags by name, 50 to a page. Look here before tagging, so that you reuse the \
         team's tags instead of making near copies.",
    )
}

#[derive(Deserialize, JsonSchema)]
struct ListTags {
    /// Part of a name, in any case.
    #[schemars(length(max = 200))]
    query: Option<String>,
    /// Default: conversation.
    kind: Option<TagKind>,
    page: Option<PageNumber>,
}

#[derive(Serialize, JsonSchema)]
struct Tags {
    kind: TagKind,
    tags: Vec<Tag>,
    #[serde(flatten)]
    paging: Paging,
}

fn list(tx: &Tx, actor: &Actor, input: ListTags) -> Result<Tags> {
    let (kind, part) = (input.kind.unwrap_or_default(), input.query.unwrap_or_default());
    let page = input.page.unwrap_or_default();
    let (tags, paging) = page.read(|limit, offset| containing(tx, actor, kind, &part, limit, offset))?;
    Ok(Tags { kind, tags, paging })
}

pub fn containing(
    tx: &Tx,
    actor: &Actor,
    kind: TagKind,
    part: &str,
    limit: i64,
    offset: i64,
) -> Result<Vec<Tag>> {
    tx.all(
        "SELECT id, name, group_name FROM tags WHERE workspace_id = ? AND kind = ? AND instr(lowercase_name, ?)
         ORDER BY lowercase_name, name LIMIT ? OFFSET ?",
        (actor.workspace.id, kind, part.trim().to_lowercase(), limit, offset),
        Tag::from_row,
    )
}
