use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::Conversation;
use crate::access::Actor;
use crate::access::members::{self, Member};
use crate::access::permissions::{Role, Scope, Tier};
use crate::desk::notifications::{self, Kind};
use crate::operation::{Class, Operation};
use crate::platform::error::{Code, Error, Result};
use crate::platform::events::{Event, EventKind};
use crate::platform::id::{ConversationId, MemberId};
use crate::platform::store::Tx;

pub fn assign_conversation() -> Operation {
    Operation::new("assign_conversation", Class::Write, run)
        .tool(Scope::ConversationsWrite, Tier::Draft)
        .idempotent()
        .put("/conversations/{conversation_id}/assignee").describe(
            "Hands a conversation to one team member, or unassigns it. Use it when a person should own the next \
             step. Nothing is sent to the customer.",
        )
}

/// A member as a caller names one. Null and `none` mean nobody.
#[derive(Clone, Deserialize)]
pub struct Assignee(pub Option<String>);

impl Assignee {
    pub fn resolve(&self, tx: &Tx, actor: &Actor) -> Result<Option<Member>> {
        let somebody = self.0.as_deref().filter(|reference| !reference.trim().eq_ignore_ascii_case("none"));
        somebody.map(|reference| members::find(tx, actor, reference)).transpose()
    }
}

impl JsonSchema for Assignee {
    fn schema_name() -> Cow<'static, str> {
        "Assignee".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        let description = "An id, email, name, me or none.";
        json_schema!({"type": "string", "description": description})
    }
}

#[derive(Deserialize, JsonSchema)]
struct Assign {
    conversation_id: ConversationId,
    assignee_id: Assignee,
}

#[derive(Serialize, JsonSchema)]
struct Assigned {
    conversation_id: ConversationId,
    assignee_id: Option<MemberId>,
    assignee_name: Option<String>,
}

fn run(tx: &Tx, actor: &Actor, input: Assign) -> Result<Assigned> {
    let conversation = super::find(tx, actor, input.conversation_id)?;
    let assignee = input.assignee_id.resolve(tx, actor)?;
    set(tx, actor, &conversation, assignee.as_ref())?;
    let (assignee_id, assignee_name) = assignee.map(|member| (member.id, member.name)).unzip();
    Ok(Assigned { conversation_id: conversation.id, assignee_id, assignee_name })
}

/// Returns whether anything changed.
pub fn set(tx: &Tx, actor: &Actor, conversation: &Conversation, assignee: Option<&Member>) -> Result<bool> {
    require_assignable(assignee)?;
    if let Some(member) = assignee.filter(|member| !member.sees(conversation.channel_id)) {
        let message =
            format!("{} is limited to other channels, and could not see this conversation.", member.name);
        return Err(Error::new(Code::Validation, message, "Choose someone else from list_team_members."));
    }
    let (id, name) = assignee.map(|member| (member.id, &member.name)).unzip();
    if conversation.assignee_id == id {
        return Ok(false);
    }
    let sql = "UPDATE conversations SET assignee_id = ?, last_activity_at = ? WHERE id = ?";
    tx.execute(sql, (id, tx.now, conversation.id))?;
    Event::new(EventKind::Assigned)
        .on(conversation.id)
        .before(json!({"id": conversation.assignee_id, "name": conversation.assignee_name}))
        .after(json!({"id": id, "name": name}))
        .record(tx, actor)?;
    notifications::add(tx, actor, Kind::Assigned, conversation, id)?;
    Ok(true)
}

pub fn require_assignable(assignee: Option<&Member>) -> Result<()> {
    let Some(viewer) = assignee.filter(|member| member.role == Role::Viewer) else { return Ok(()) };
    let message = format!("{} is a viewer, and viewers cannot be assigned.", viewer.name);
    Err(Error::new(Code::Validation, message, "Choose an owner or an agent from list_team_members."))
}

pub fn can_take(member: &Member, conversation: &Conversation) -> bool {
    member.role > Role::Viewer && member.sees(conversation.channel_id)
}

/// Unassigns the unfinished conversations that a member can no longer work on, which would otherwise be in nobody's view.
pub fn release_all(tx: &Tx, actor: &Actor, member: MemberId) -> Result<()> {
    let sql = "SELECT id FROM conversations
               WHERE workspace_id = ? AND assignee_id = ? AND status IN ('open', 'pending', 'snoozed')";
    let ids = tx.all(sql, (actor.workspace.id, member), |row| row.get(0))?;
    ids.into_iter().try_for_each(|id| release_if_gone(tx, actor, &super::find(tx, actor, id)?))
}

/// Unassigns a conversation whose assignee has left, become a viewer or lost sight of its channel.
pub(super) fn release_if_gone(tx: &Tx, actor: &Actor, conversation: &Conversation) -> Result<()> {
    if let Some(assignee) = conversation.assignee_id
        && members::active(tx, assignee)?.is_none_or(|member| !can_take(&member, conversation))
    {
        set(tx, actor, conversation, None)?;
    }
    Ok(())
}
