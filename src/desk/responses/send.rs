use schemars::JsonSchema;
use serde::Deserialize;

use super::Response;
use crate::access::Actor;
use crate::access::permissions::{Scope, Tier};
use crate::desk::bulk::people::personal_text;
use crate::desk::conversations::reply::{self, Reply};
use crate::desk::conversations::written::Written;
use crate::desk::conversations::{self, Conversation};
use crate::desk::variables;
use crate::operation::{Bucket, Class, Operation};
use crate::platform::error::{Error, Result};
use crate::platform::id::{ConversationId, ResponseId};
use crate::platform::store::Tx;

pub fn send_saved_response() -> Operation {
    Operation::new("send_saved_response", Class::Sensitive, |tx, actor, input: Send| {
        to(tx, actor, &conversations::find(tx, actor, input.conversation_id)?, &super::find(tx, actor, input.response_id)?)
    })
    .tool(Scope::ConversationsWrite, Tier::Send)
    .rate_limited(Bucket::MESSAGES)
    .delivering()
    .creates("/conversations/{conversation_id}/responses")
    .describe("Answers the customer with a saved response, its variables filled in. Like a reply, it cannot be taken back.")
}

#[derive(Deserialize, JsonSchema)]
struct Send {
    conversation_id: ConversationId,
    response_id: ResponseId,
}

pub fn to(tx: &Tx, actor: &Actor, conversation: &Conversation, response: &Response) -> Result<Written> {
    let text = personal_text(tx, actor, conversation, &response.content)?;
    note_use(tx, response.id)?;
    reply::send(tx, actor, conversation, &Reply::plain(&text))
}

/// For a reply that a person has made from it.
pub fn note_use_in(tx: &Tx, actor: &Actor, id: ResponseId, reply: &str) -> Result<()> {
    if let Some(gap) = variables::first_unfilled(reply) {
        return Err(Error::invalid(
            "content",
            format!("The reply still has {gap} in it, so nothing was sent."),
        ));
    }
    note_use(tx, super::find(tx, actor, id)?.id)
}

pub fn note_use(tx: &Tx, id: ResponseId) -> Result<()> {
    tx.execute("UPDATE responses SET use_count = use_count + 1, last_used_at = ? WHERE id = ?", (tx.now, id))
        .map(drop)
}
