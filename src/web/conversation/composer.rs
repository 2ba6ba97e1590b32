//! The form in which a reply, a note or a forward is written.

use askama::Template;
use axum::extract::Request;
use axum::response::{IntoResponse, Redirect};
use serde::Deserialize;
use serde_json::{Value, json};

use super::thread::Thread;
use super::{Focus, Place};
use crate::access::Actor;
use crate::desk::conversations::{self, merge};
use crate::desk::messages::{self, Message, MessageKind};
use crate::desk::personal::unsent::Unsent;
use crate::desk::uploads::{self, Upload};
use crate::platform::error::{Code, Error, Failure, Result};
use crate::platform::id::{ConversationId, MessageId, ResponseId, UploadId};
use crate::platform::secret::{random_hex, sha256};
use crate::platform::store::Tx;
use crate::web::display;
use crate::web::page::{Page, addresses, render};

#[derive(Default)]
pub struct Composer {
    pub unsent: Unsent,
    pub uploads: Vec<Upload>,
    pub forwarded: Option<Message>,
    pub state: FormState,
}

/// The fields that are not part of what is written.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct FormState {
    /// As the field was first filled in. While it is the same, the reply follows the latest message.
    pub usual_cc: String,
    based_on: String,
    last_seen_message_id: Option<MessageId>,
    expected_to: Option<Vec<String>>,
    replies_waiting: Option<usize>,
    new_upload_ids: Vec<UploadId>,
    response_id: Option<ResponseId>,
    /// The button that was pressed: `resolve`, a time's name, or `at` for the time in `send_at`.
    then: String,
    send_at: String,
    next: Option<ConversationId>,
}

#[derive(Template)]
#[template(path = "conversation/written.html")]
struct Written {
    composer: Composer,
}

pub async fn write(place: Place, request: Request) -> Page {
    let mut composer = Composer::posted(&place, request).await?;
    let outcome = match composer.call(place.id) {
        Ok((operation, input)) => {
            place.site.call(&place.actor, operation, input).await.map_err(|failure| failure.error)
        }
        Err(error) => Err(error),
    };
    let is_done = composer.state.then == "resolve" && composer.kind() == MessageKind::Reply;
    if outcome.is_ok() {
        composer.clear_what_was_sent();
    }
    let place = composer.save(place).await?;
    match (outcome, composer.state.next) {
        (Err(error), _) => place.render(Focus::default(), Some(composer), Some(&error)).await,
        (Ok(_), None) if is_done => Ok(Redirect::to(&place.listing.address()).into_response()),
        (Ok(_), next) => Ok(place.go_to(next.filter(|_| is_done).unwrap_or(place.id))),
    }
}

/// Keeps what is being written, and answers with the texts and files as they are now kept.
pub async fn keep(place: Place, request: Request) -> Page {
    let mut composer = Composer::posted(&place, request).await?;
    let place = composer.save(place).await?;
    composer.uploads = place.site.platform.store.read(|tx| composer.find_uploads(tx, &place.actor)).await?;
    render(&Written { composer })
}

impl Composer {
    pub fn stored(
        tx: &Tx,
        actor: &Actor,
        conversation: ConversationId,
        forward: Option<MessageId>,
    ) -> Result<Self> {
        let mut unsent = Unsent::of(tx, actor.member()?.id, conversation)?;
        if forward.is_some() {
            (unsent.kind, unsent.forwarded_id) = (Some(MessageKind::Forward), forward);
        }
        Ok(Self { unsent, ..Self::default() })
    }

    async fn posted(place: &Place, request: Request) -> Result<Self, Failure> {
        let (mut unsent, state): (Unsent, FormState) =
            crate::web::uploads::form(&place.site, &place.actor, request).await?;
        [unsent.content, unsent.note] =
            [&unsent.content, &unsent.note].map(|text| text.replace("\r\n", "\n"));
        // An emptied field reads as none at all, and means that nobody is to be copied.
        unsent.cc = Some(unsent.cc.unwrap_or_default()).filter(|cc| *cc != state.usual_cc);
        let files =
            if is_outward(unsent.kind) { &mut unsent.upload_ids } else { &mut unsent.note_upload_ids };
        files.extend(&state.new_upload_ids);
        Ok(Self { unsent, state, ..Self::default() })
    }

    pub fn prepared(mut self, tx: &Tx, actor: &Actor, thread: &Thread) -> Result<Self> {
        if thread.is_a_call() && self.kind() == MessageKind::Reply {
            self.unsent.kind = Some(MessageKind::Note);
        }
        let find = |id| messages::find(tx, actor, id, Some(thread.conversation.id)).ok();
        let chosen = self.unsent.forwarded_id.filter(|_| self.kind() == MessageKind::Forward);
        self.forwarded = chosen.and_then(find).or_else(|| thread.newest_public.and_then(find));
        self.uploads = self.find_uploads(tx, actor)?;
        // If the draft has gone meanwhile, the text is simply the member's own.
        self.unsent.draft_id.take_if(|id| thread.drafts.iter().all(|draft| draft.id != *id));
        (self.state.usual_cc, self.unsent.nonce) = (thread.recipients.cc.join(", "), random_hex::<16>());
        self.unsent.cc.get_or_insert_with(|| self.state.usual_cc.clone());
        Ok(self)
    }

    pub fn kind(&self) -> MessageKind {
        self.unsent.kind.unwrap_or(MessageKind::Reply)
    }

    /// Returns where it went, since the conversation may have been merged away meanwhile.
    async fn save(&mut self, mut place: Place) -> Result<Place, Failure> {
        let save = |tx: &Tx| {
            let id = merge::destination(tx, &place.actor, place.id)?.unwrap_or(place.id);
            let (member, conversation) =
                (place.actor.member()?.id, conversations::find(tx, &place.actor, id)?.id);
            Ok((id, self.unsent.clone().save(tx, member, conversation, &self.state.based_on)?))
        };
        (place.id, self.unsent) = place.site.platform.store.write(save).await?;
        Ok(place)
    }

    fn clear_what_was_sent(&mut self) {
        let Unsent { note, note_upload_ids, nonce, .. } = self.unsent.clone();
        self.unsent = match is_outward(self.unsent.kind) {
            true => {
                Unsent { kind: Some(MessageKind::Note), note, note_upload_ids, nonce, ..Unsent::default() }
            }
            false => {
                Unsent { kind: None, note: String::new(), note_upload_ids: Vec::new(), ..self.unsent.clone() }
            }
        };
    }

    fn find_uploads(&self, tx: &Tx, actor: &Actor) -> Result<Vec<Upload>> {
        let ids = self.unsent.upload_ids.iter().chain(&self.unsent.note_upload_ids);
        ids.filter_map(|id| uploads::find(tx, actor, *id).transpose()).collect()
    }

    fn call(&self, conversation: ConversationId) -> Result<(&'static str, Value)> {
        let Self { unsent, state, .. } = self;
        let missing = |what| Error::new(Code::Validation, "Nothing was sent.", format!("{what} first."));
        let (content, upload_ids) = match is_outward(unsent.kind) {
            true => (unsent.content.trim_end(), &unsent.upload_ids),
            false => (unsent.note.trim_end(), &unsent.note_upload_ids),
        };
        let (operation, mut input) = match unsent.kind {
            Some(MessageKind::Forward) => {
                ("forward_message", json!({"message_id": unsent.forwarded_id, "to": addresses(&unsent.to)}))
            }
            _ if content.is_empty() => return Err(missing("Write something")),
            Some(MessageKind::Reply) => (
                "schedule_reply",
                json!({
                    "conversation_id": conversation,
                    "draft_id": unsent.draft_id,
                    "response_id": state.response_id,
                    "cc": unsent.cc.as_deref().map(addresses),
                    "bcc": addresses(&unsent.bcc),
                    "last_seen_message_id": state.last_seen_message_id,
                    "expected_to": state.expected_to,
                    "replies_waiting": state.replies_waiting,
                    "resolve": state.then == "resolve",
                    "send_at": match &*state.then {
                        "" | "resolve" => "",
                        "at" if state.send_at.is_empty() => return Err(missing("Choose a day and a time")),
                        "at" => &state.send_at,
                        named => named,
                    },
                }),
            ),
            _ => ("compose_note", json!({"conversation_id": conversation})),
        };
        (input["content"], input["upload_ids"]) = (content.into(), json!(upload_ids));
        // So that a form posted twice writes once.
        if !unsent.nonce.is_empty() {
            input["idempotency_key"] =
                hex::encode(sha256(format!("{}{content}", unsent.nonce).as_bytes())).into();
        }
        Ok((operation, input))
    }
}

/// Only a form that says so reaches anyone outside the team.
fn is_outward(kind: Option<MessageKind>) -> bool {
    matches!(kind, Some(MessageKind::Reply | MessageKind::Forward))
}
