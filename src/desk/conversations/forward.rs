use schemars::JsonSchema;
use serde::Deserialize;

use super::audience::{self, MAX_RECIPIENTS};
use super::written::{self, Written};
use crate::access::Actor;
use crate::access::permissions::Role;
use crate::desk::deliveries;
use crate::desk::messages::{self, MAX_CONTENT_CHARS, MessageKind, Recipients};
use crate::desk::uploads::{self, MAX_FILES};
use crate::operation::{Class, Operation};
use crate::platform::error::{Error, Result};
use crate::platform::id::{MessageId, UploadId};
use crate::platform::store::Tx;

pub fn forward_message() -> Operation {
    Operation::new("forward_message", Class::Sensitive, forward)
        .for_people(Role::Agent)
        .delivering()
        .describe("Mails one message and its files to someone outside the conversation. Their answer comes back as a note.")
}

#[derive(Deserialize, JsonSchema)]
struct Forward {
    message_id: MessageId,
    #[schemars(length(min = 1, max = MAX_RECIPIENTS))]
    to: Vec<String>,
    /// Markdown to stand above it.
    #[schemars(length(max = MAX_CONTENT_CHARS))]
    content: Option<String>,
    #[schemars(length(max = MAX_FILES))]
    upload_ids: Option<Vec<UploadId>>,
}

fn forward(tx: &Tx, actor: &Actor, input: Forward) -> Result<Written> {
    let forwarded = messages::find(tx, actor, input.message_id, None)?;
    if forwarded.kind.is_private() {
        return Err(Error::invalid("message_id", "A private message cannot be forwarded."));
    }
    let to = audience::checked(tx, actor, "to", &input.to)?;
    if to.is_empty() {
        return Err(Error::invalid("to", "A forward needs an address to go to."));
    }
    let conversation = super::find(tx, actor, forwarded.conversation)?;
    let content = input.content.unwrap_or_default();
    let written = written::store(tx, actor, conversation.id, MessageKind::Forward, &content)?;
    tx.execute(
        "INSERT INTO attachments (message_id, file_id, filename, content_type)
         SELECT ?, file_id, filename, content_type FROM attachments WHERE message_id = ? ORDER BY id",
        (written.message_id, forwarded.id),
    )?;
    uploads::attach(tx, actor, &input.upload_ids.unwrap_or_default(), written.message_id)?;
    let recipients = Recipients { to, ..Recipients::default() };
    deliveries::queue(tx, actor, &conversation, written, &recipients, Some(forwarded.id))
}
