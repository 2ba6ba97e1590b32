//! What the inbox does with the conversations that a person has selected.

use schemars::JsonSchema;
use serde::Deserialize;

use super::{FEW, MANY, Targets};
use crate::access::Actor;
use crate::access::permissions::Role;
use crate::desk::conversations::Conversation;
use crate::desk::conversations::reply::{self, Reply};
use crate::desk::conversations::status::Status;
use crate::desk::conversations::update::{self, Changes};
use crate::desk::messages::MAX_CONTENT_CHARS;
use crate::desk::variables::Variables;
use crate::operation::{Class, Operation};
use crate::platform::error::{Code, Error, Result};
use crate::platform::store::Tx;

pub fn bulk_update_conversations() -> Operation {
    Operation::new("bulk_update_conversations", Class::Sensitive, |tx, actor, input: UpdateAll| {
        input
            .targets
            .each(tx, actor, |conversation| update::apply(tx, actor, conversation, input.changes.clone()))
    })
    .for_people(Role::Agent)
    .describe("Does what update_conversation does, to up to 100 conversations.")
}

pub fn bulk_compose_reply() -> Operation {
    Operation::new("bulk_compose_reply", Class::Sensitive, |tx, actor, input: ReplyAll| {
        input.targets.each(tx, actor, |conversation| {
            refuse_if_changed(tx, conversation, input.previewed_at_event)?;
            reply::send(
                tx,
                actor,
                conversation,
                &Reply::plain(&personal_text(tx, actor, conversation, &input.content)?),
            )
        })
    })
    .for_people(Role::Agent)
    .requiring_idempotency_key()
    .delivering()
    .describe(
        "Sends a reply to up to 25 conversations, with variables such as {{first_name}} filled in for each.",
    )
}

#[derive(Deserialize, JsonSchema)]
struct UpdateAll {
    #[serde(flatten)]
    targets: Targets<MANY>,
    #[serde(flatten)]
    changes: Changes,
}

#[derive(Deserialize, JsonSchema)]
struct ReplyAll {
    #[serde(flatten)]
    targets: Targets<FEW>,
    #[schemars(length(min = 1, max = MAX_CONTENT_CHARS))]
    content: String,
    /// A place in the event log. A conversation in which anything has happened since gets nothing.
    previewed_at_event: Option<i64>,
}

fn refuse_if_changed(tx: &Tx, conversation: &Conversation, since: Option<i64>) -> Result<()> {
    let sql = "SELECT EXISTS (SELECT 1 FROM events WHERE conversation_id = ? AND id > ?)";
    match tx.value(sql, (conversation.id, since))? {
        true => Err(Error::new(Code::Conflict, "It has changed since the preview.", "Read it first.")),
        false => Ok(()),
    }
}

/// What one conversation would get, or why it would get nothing.
pub fn personal_text(tx: &Tx, actor: &Actor, conversation: &Conversation, content: &str) -> Result<String> {
    refuse_spam(conversation)?;
    Variables::of(tx, actor, conversation)?.fill(content)
}

pub fn refuse_spam(conversation: &Conversation) -> Result<()> {
    match conversation.status {
        Status::Spam => Err(Error::new(Code::Conflict, "This conversation is spam.", "Reopen it first.")),
        _ => Ok(()),
    }
}
