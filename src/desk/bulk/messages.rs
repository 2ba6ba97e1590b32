//! One note or one reply in many conversations.

use schemars::JsonSchema;
use serde::Deserialize;

use super::people::refuse_spam;
use super::{Detail, FEW, Targets, declare};
use crate::access::permissions::{Scope, Tier};
use crate::desk::conversations::note;
use crate::desk::conversations::reply::{self, Reply};
use crate::desk::conversations::written::Written;
use crate::desk::messages::MAX_CONTENT_CHARS;
use crate::operation::Operation;

pub fn bulk_add_note() -> Operation {
    declare("bulk_add_note", "/conversations/bulk/notes", |tx, actor, input: NoteAll| {
        input.targets.each(tx, actor, |conversation| note::add(tx, actor, conversation, &input.note))
    })
    .describe("Adds the same private note to up to 25 conversations. Customers never see it.")
}

pub fn bulk_reply_to_conversations() -> Operation {
    declare("bulk_reply_to_conversations", "/conversations/bulk/replies", |tx, actor, input: ReplyAll| {
        input.targets.each(tx, actor, |conversation| {
            refuse_spam(conversation)?;
            reply::send(tx, actor, conversation, &Reply::plain(&input.content))
        })
    })
    .tool(Scope::ConversationsWrite, Tier::Send)
    .requiring_idempotency_key()
    .delivering()
    .describe(
        "Sends the same reply to the customers of up to 25 conversations, each separately. It cannot be taken back, \
         so show the user the text and the recipients first. Each result says whether that reply was delivered.",
    )
}

#[derive(Deserialize, JsonSchema)]
struct NoteAll {
    #[serde(flatten)]
    targets: Targets<FEW>,
    #[schemars(length(min = 1, max = MAX_CONTENT_CHARS))]
    note: String,
}

#[derive(Deserialize, JsonSchema)]
struct ReplyAll {
    #[serde(flatten)]
    targets: Targets<FEW>,
    #[schemars(length(min = 1, max = MAX_CONTENT_CHARS))]
    content: String,
}

impl From<Written> for Detail {
    fn from(written: Written) -> Self {
        let delivered = (!written.private).then_some(written.delivered);
        Self { message_id: Some(written.message_id), delivered, reason: written.reason, ..Self::default() }
    }
}
