//! The form in which a reply, a note or a forward is written.

use axum::extract::{Path, Request};
use serde::Deserialize;
use serde_json::{Value, json};

use super::Place;
use super::thread::Thread;
use crate::access::Actor;
use crate::desk::messages::MessageKind;
use crate::desk::uploads::{self, Upload};
use crate::platform::error::Result;
use crate::platform::id::{ConversationId, MessageId, UploadId};
use crate::platform::secret::{random_hex, sha256};
use crate::platform::store::Tx;
use crate::web::State;
use crate::web::inbox::Selection;
use crate::web::page::{Page, Query, addresses};
use crate::web::session::SignedIn;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Composer {
    pub kind: Option<MessageKind>,
    pub content: String,
    pub to: String,
    /// As the field was first filled in. While it is the same, the reply follows the latest message.
    pub usual_cc: String,
    pub cc: Option<String>,
    pub bcc: String,
    pub forwarded_id: Option<MessageId>,
    upload_ids: Vec<UploadId>,
    #[serde(skip)]
    pub uploads: Vec<Upload>,
    pub last_seen_message_id: Option<MessageId>,
    /// New on each rendering, so that a form posted twice writes once.
    pub nonce: String,
}

pub async fn write(
    site: State,
    SignedIn { actor, .. }: SignedIn,
    Path(id): Path<ConversationId>,
    Query(selection): Query<Selection>,
    request: Request,
) -> Page {
    let composer: Composer = crate::web::uploads::form(&site, &actor, request).await?;
    let (operation, input) = composer.call(id);
    let outcome = site.call(&actor, operation, input).await;
    Place { site: &site, actor, id, selection }.after(outcome.err(), composer).await
}

impl Composer {
    pub fn forwarding(forwarded_id: Option<MessageId>) -> Self {
        Self { kind: forwarded_id.map(|_| MessageKind::Forward), forwarded_id, ..Self::default() }
    }

    pub fn prepared(self, tx: &Tx, actor: &Actor, thread: &Thread) -> Result<Self> {
        let uploads = self.upload_ids.iter().filter_map(|id| uploads::find(tx, actor, *id).transpose());
        let usual_cc = thread.recipients.cc.join(", ");
        Ok(Self {
            uploads: uploads.collect::<Result<_>>()?,
            cc: self.chosen_cc().map(str::to_owned).or(Some(usual_cc.clone())),
            usual_cc,
            forwarded_id: self.forwarded_id.or(thread.newest_public),
            last_seen_message_id: thread.newest,
            nonce: random_hex::<16>(),
            ..self
        })
    }

    fn chosen_cc(&self) -> Option<&str> {
        self.cc.as_deref().filter(|cc| *cc != self.usual_cc)
    }

    /// Only a form that says so reaches the customer.
    fn call(&self, conversation: ConversationId) -> (&'static str, Value) {
        let (operation, mut input) = match self.kind {
            Some(MessageKind::Reply) => (
                "compose_reply",
                json!({
                    "conversation_id": conversation,
                    "cc": self.chosen_cc().map(addresses),
                    "bcc": addresses(&self.bcc),
                    "last_seen_message_id": self.last_seen_message_id,
                }),
            ),
            Some(MessageKind::Forward) => {
                ("forward_message", json!({"message_id": self.forwarded_id, "to": addresses(&self.to)}))
            }
            _ => ("compose_note", json!({"conversation_id": conversation})),
        };
        input["content"] = self.content.replace("\r\n", "\n").trim_end().into();
        if !self.nonce.is_empty() {
            input["idempotency_key"] =
                hex::encode(sha256(format!("{}{input}", self.nonce).as_bytes())).into();
        }
        input["upload_ids"] = json!(self.upload_ids);
        (operation, input)
    }
}
