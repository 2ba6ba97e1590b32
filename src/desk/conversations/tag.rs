use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Conversation;
use crate::access::Actor;
use crate::access::permissions::{Scope, Tier};
use crate::desk::tags::{self, Tag};
use crate::operation::{Class, Operation};
use crate::platform::error::{Code, Error, Result};
use crate::platform::events::{Event, EventKind};
use crate::platform::id::{ConversationId, TagId};
use crate::platform::store::Tx;

pub const MAX_TAGS: usize = 50;

pub fn add_label() -> Operation {
    Operation::new("add_label", Class::Write, run)
        .tool(Scope::ConversationsWrite, Tier::Draft)
        .idempotent()
        .post("/conversations/{conversation_id}/tags")
        .describe(
            "Puts one existing tag on a conversation. To create tags, remove them or add several, use \
         update_conversation. Nothing is sent to the customer.",
        )
}

#[derive(Serialize, JsonSchema)]
pub struct Tagged {
    #[serde(flatten)]
    pub conversation: Conversation,
    pub tags: Vec<Tag>,
}

impl Tagged {
    pub fn new(tx: &Tx, conversation: Conversation) -> Result<Self> {
        Ok(Self { tags: of(tx, &conversation)?, conversation })
    }
}

#[derive(Deserialize, JsonSchema)]
struct AddLabel {
    conversation_id: ConversationId,
    /// A tag's id or name, from list_tags.
    label_id: String,
}

#[derive(Serialize, JsonSchema)]
struct Labelled {
    conversation_id: ConversationId,
    label_id: TagId,
    label_name: String,
    already_exists: bool,
}

fn run(tx: &Tx, actor: &Actor, input: AddLabel) -> Result<Labelled> {
    let conversation = super::find(tx, actor, input.conversation_id)?;
    let tag = tags::find(tx, actor, &input.label_id)?;
    let already_exists = !add(tx, actor, &conversation, &tag)?;
    Ok(Labelled { conversation_id: conversation.id, label_id: tag.id, label_name: tag.name, already_exists })
}

pub fn of(tx: &Tx, conversation: &Conversation) -> Result<Vec<Tag>> {
    let sql = "SELECT t.id, t.name, t.group_name FROM conversation_tags JOIN tags t ON t.id = tag_id
               WHERE conversation_id = ? ORDER BY t.lowercase_name";
    tx.all(sql, [conversation.id], Tag::from_row)
}

/// Returns whether anything changed.
pub fn add(tx: &Tx, actor: &Actor, conversation: &Conversation, tag: &Tag) -> Result<bool> {
    if tx.execute("INSERT OR IGNORE INTO conversation_tags VALUES (?, ?)", (conversation.id, tag.id))? == 0 {
        return Ok(false);
    }
    let (rivals, kept): (Vec<_>, Vec<_>) =
        of(tx, conversation)?.into_iter().partition(|other| tag.excludes(other));
    for rival in &rivals {
        remove(tx, actor, conversation, rival)?;
    }
    if kept.len() > MAX_TAGS {
        let message = format!("A conversation can have at most {MAX_TAGS} tags.");
        return Err(Error::new(Code::Validation, message, "Remove some first."));
    }
    Event::new(EventKind::Tagged).on(conversation.id).after(tag).record(tx, actor)?;
    Ok(true)
}

/// Returns whether anything changed.
pub fn remove(tx: &Tx, actor: &Actor, conversation: &Conversation, tag: &Tag) -> Result<bool> {
    let sql = "DELETE FROM conversation_tags WHERE conversation_id = ? AND tag_id = ?";
    if tx.execute(sql, (conversation.id, tag.id))? == 0 {
        return Ok(false);
    }
    Event::new(EventKind::Untagged).on(conversation.id).before(tag).record(tx, actor)?;
    Ok(true)
}

/// The tags that a call names to add and to remove, found once however many conversations they go on.
pub struct Retagging {
    added: Vec<Tag>,
    removed: Vec<Tag>,
}

impl Retagging {
    pub fn new(
        tx: &Tx,
        actor: &Actor,
        add: Option<Vec<String>>,
        remove: Option<Vec<String>>,
    ) -> Result<Self> {
        let resolve = |names: Option<Vec<String>>, find: fn(&Tx, &Actor, &str) -> Result<Tag>| {
            names.iter().flatten().map(|name| find(tx, actor, name)).collect::<Result<Vec<_>>>()
        };
        let removed = resolve(remove, tags::find)?;
        let added = resolve(add, tags::find_or_create)?;
        if let Some(tag) = added.iter().find(|tag| removed.contains(tag)) {
            return Err(Error::invalid(
                "add_tags",
                format!("The tag `{}` is both added and removed.", tag.name),
            ));
        }
        if let Some(tag) = added.iter().find(|tag| added.iter().any(|other| tag.excludes(other))) {
            let group = tag.group.as_deref().unwrap_or_default();
            return Err(Error::invalid(
                "add_tags",
                format!("Only one tag of the group `{group}` can be added."),
            ));
        }
        Ok(Self { added, removed })
    }

    /// Returns whether anything changed.
    pub fn apply(&self, tx: &Tx, actor: &Actor, conversation: &Conversation) -> Result<bool> {
        let mut changed = false;
        for tag in &self.removed {
            changed |= remove(tx, actor, conversation, tag)?;
        }
        for tag in &self.added {
            changed |= add(tx, actor, conversation, tag)?;
        }
        Ok(changed)
    }
}
