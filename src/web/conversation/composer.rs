//! The form in which a reply, a note or a forward is written.

use askama::Template;
use axum::extract::Request;
use axum::response::{IntoResponse, Redirect};
use serde::Deserialize;
use serde_json::{Value, json};

use super::thread::Thread;
use super::{Focus, Place};
use crate::access::Actor;
use crate::desk::conversations;
use crate::desk::messages::MessageKind;
use crate::desk::personal::unsent::Unsent;
use crate::desk::uploads::{self, Upload};
use crate::platform::error::{Failure, Result};
use crate::platform::id::{ConversationId, MessageId};
use crate::platform::secret::{random_hex, sha256};
use crate::platform::store::Tx;
use crate::web::display;
use crate::web::page::{Page, addresses, render};

#[derive(Default)]
pub struct Composer {
    pub unsent: Unsent,
    pub uploads: Vec<Upload>,
    pub state: FormState,
}

/// The fields that are not part of what is written.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct FormState {
    /// As the field was first filled in. While it is the same, the reply follows the latest message.
    pub usual_cc: String,
    pub last_seen_message_id: Option<MessageId>,
    /// New on each rendering, so that a form posted twice writes once.
    pub nonce: String,
    /// The button that was pressed: `resolve`, a time's name, or `at` for the time in `send_at`.
    then: String,
    send_at: String,
    next: Option<ConversationId>,
}

#[derive(Template)]
#[template(path = "conversation/uploads.html")]
struct Uploads {
    composer: Composer,
}

pub async fn write(place: Place, request: Request) -> Page {
    let composer = Composer::posted(&place, request).await?;
    let (operation, input) = composer.call(place.id);
    let outcome = place.site.call(&place.actor, operation, input).await;
    let left_over = if outcome.is_ok() { Unsent::default() } else { composer.unsent.clone() };
    let kept = save(&place, &left_over).await;
    match (outcome, &*composer.state.then) {
        (Err(failure), _) => place.render(Focus::default(), Some(composer), Some(&failure.error)).await,
        (Ok(_), "resolve") if operation == "schedule_reply" => kept.map(|()| {
            composer.state.next.map_or_else(
                || Redirect::to(&place.listing.address()).into_response(),
                |next| place.go_to(next),
            )
        }),
        (Ok(_), _) => kept.map(|()| place.go_to(place.id)),
    }
}

/// Keeps what is being written, and answers with its files.
pub async fn keep(place: Place, request: Request) -> Page {
    let mut composer = Composer::posted(&place, request).await?;
    save(&place, &composer.unsent).await?;
    composer.uploads = place.site.platform.store.read(|tx| composer.find_uploads(tx, &place.actor)).await?;
    render(&Uploads { composer })
}

async fn save(place: &Place, unsent: &Unsent) -> Result<(), Failure> {
    let Place { site, actor, id, .. } = place;
    Ok(site
        .platform
        .store
        .write(|tx| unsent.save(tx, actor.member()?.id, conversations::find(tx, actor, *id)?.id))
        .await?)
}

impl Composer {
    pub fn stored(
        tx: &Tx,
        actor: &Actor,
        conversation: ConversationId,
        forward: Option<MessageId>,
    ) -> Result<Self> {
        let mut unsent = Unsent::of(tx, actor.member()?.id, conversation)?.unwrap_or_default();
        if forward.is_some() {
            (unsent.kind, unsent.forwarded_id) = (Some(MessageKind::Forward), forward);
        }
        Ok(Self { unsent, ..Self::default() })
    }

    async fn posted(place: &Place, request: Request) -> Result<Self, Failure> {
        let (mut unsent, state): (Unsent, FormState) =
            crate::web::uploads::form(&place.site, &place.actor, request).await?;
        unsent.content = unsent.content.replace("\r\n", "\n");
        // An emptied field reads as none at all, and means that nobody is to be copied.
        unsent.cc = Some(unsent.cc.unwrap_or_default()).filter(|cc| *cc != state.usual_cc);
        Ok(Self { unsent, uploads: Vec::new(), state })
    }

    pub fn prepared(mut self, tx: &Tx, actor: &Actor, thread: &Thread) -> Result<Self> {
        let usual_cc = thread.recipients.cc.join(", ");
        self.uploads = self.find_uploads(tx, actor)?;
        self.unsent.cc.get_or_insert_with(|| usual_cc.clone());
        self.unsent.forwarded_id =
            self.unsent.forwarded_id.filter(|_| self.kind() == MessageKind::Forward).or(thread.newest_public);
        self.state = FormState {
            usual_cc,
            last_seen_message_id: thread.newest,
            nonce: random_hex::<16>(),
            ..self.state
        };
        Ok(self)
    }

    pub fn kind(&self) -> MessageKind {
        self.unsent.kind.unwrap_or(MessageKind::Reply)
    }

    fn find_uploads(&self, tx: &Tx, actor: &Actor) -> Result<Vec<Upload>> {
        self.unsent.upload_ids.iter().filter_map(|id| uploads::find(tx, actor, *id).transpose()).collect()
    }

    /// Only a form that says so reaches the customer.
    fn call(&self, conversation: ConversationId) -> (&'static str, Value) {
        let Self { unsent, state, .. } = self;
        let (operation, mut input) = match unsent.kind {
            Some(MessageKind::Reply) => (
                "schedule_reply",
                json!({
                    "conversation_id": conversation,
                    "cc": unsent.cc.as_deref().map(addresses),
                    "bcc": addresses(&unsent.bcc),
                    "last_seen_message_id": state.last_seen_message_id,
                    "resolve": state.then == "resolve",
                    "send_at": match &*state.then {
                        "" | "resolve" => "",
                        "at" if state.send_at.is_empty() => "never",
                        "at" => &state.send_at,
                        named => named,
                    },
                }),
            ),
            Some(MessageKind::Forward) => {
                ("forward_message", json!({"message_id": unsent.forwarded_id, "to": addresses(&unsent.to)}))
            }
            _ => ("compose_note", json!({"conversation_id": conversation})),
        };
        input["content"] = unsent.content.trim_end().into();
        if !state.nonce.is_empty() {
            input["idempotency_key"] =
                hex::encode(sha256(format!("{}{}", state.nonce, unsent.content).as_bytes())).into();
        }
        input["upload_ids"] = json!(unsent.upload_ids);
        (operation, input)
    }
}
