use schemars::JsonSchema;
use serde::Deserialize;

use super::Conversation;
use super::written::{self, Written};
use crate::access::Actor;
use crate::access::permissions::{Role, Scope, Tier};
use crate::desk::messages::{MAX_CONTENT_CHARS, MessageKind};
use crate::desk::notifications;
use crate::desk::uploads::{self, MAX_FILES};
use crate::operation::{Bucket, Class, Operation};
use crate::platform::error::Result;
use crate::platform::id::{ConversationId, UploadId};
use crate::platform::store::Tx;

pub fn add_conversation_note() -> Operation {
    Operation::new("add_conversation_note", Class::Write, run)
        .tool(Scope::ConversationsWrite, Tier::Draft)
        .rate_limited(Bucket::MESSAGES)
        .never_replaying(&["delivered"])
        .creates("/conversations/{conversation_id}/notes").describe(
            "Adds a private note to a conversation. The team sees it, marked as written through you; the customer \
             never does. Use it for a summary, a finding or a suggested answer.",
        )
}

pub fn compose_note() -> Operation {
    let compose = |tx: &Tx, actor: &Actor, input: Compose| {
        let written = run(tx, actor, input.note)?;
        uploads::attach(tx, actor, &input.upload_ids.unwrap_or_default(), written.message_id)
            .map(|()| written)
    };
    Operation::new("compose_note", Class::Write, compose)
        .for_people(Role::Agent)
        .describe("Adds a private note, with files.")
}

#[derive(Deserialize, JsonSchema)]
struct Compose {
    #[serde(flatten)]
    note: AddNote,
    #[schemars(length(max = MAX_FILES))]
    upload_ids: Option<Vec<UploadId>>,
}

#[derive(Deserialize, JsonSchema)]
struct AddNote {
    conversation_id: ConversationId,
    #[schemars(length(min = 1, max = MAX_CONTENT_CHARS))]
    content: String,
}

fn run(tx: &Tx, actor: &Actor, input: AddNote) -> Result<Written> {
    add(tx, actor, &super::find(tx, actor, input.conversation_id)?, &input.content)
}

pub fn add(tx: &Tx, actor: &Actor, conversation: &Conversation, content: &str) -> Result<Written> {
    let written = written::store(tx, actor, conversation.id, MessageKind::Note, content)?;
    notifications::add_mentions(tx, actor, conversation, content).map(|()| written)
}
