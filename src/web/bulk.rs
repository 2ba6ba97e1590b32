//! What is done with several selected conversations: a change, or one reply to them all.

use askama::Template;
use axum::response::{IntoResponse, Redirect};

use serde_json::json;

use super::acting::Fields;
use super::frame::Frame;
use super::page::{Form, Page, local_path, render_refusing};
use super::session::SignedIn;
use super::{State, display};
use crate::access::Actor;
use crate::desk::bulk::FEW;
use crate::desk::bulk::people::personal_text;
use crate::desk::conversations::audience::Audience;
use crate::desk::conversations::{self, Conversation};
use crate::desk::messages::Recipients;
use crate::platform::error::{Code, Error, Result};
use crate::platform::id::ConversationId;
use crate::platform::markdown;
use crate::platform::secret::{hash_json, random_hex};
use crate::platform::store::Tx;

#[derive(Template)]
#[template(path = "bulk/reply.html")]
struct ReplyPage<'a> {
    frame: Frame,
    content: &'a str,
    back: &'a str,
    key: String,
    letters: Vec<Letter>,
    is_sent: bool,
    error: Option<&'a Error>,
}

/// What one conversation gets.
struct Letter {
    conversation: Conversation,
    recipients: Recipients,
    text: Result<String>,
    is_delivered: bool,
    reason: Option<String>,
}

pub async fn change(site: State, session: SignedIn, Form(fields): Form<Fields>) -> Page {
    let mut fields = fields.completed();
    let operation = fields.get("workflow_id").map_or("bulk_update_conversations", |_| "bulk_apply_workflow");
    // The same page posted twice runs a workflow once.
    if fields.get("workflow_id").is_some() {
        fields.add("idempotency_key", hex::encode(hash_json(&mut json!(fields.0))));
    }
    let report = fields.submit_to(&site, &session.actor, operation).await?;
    let reasons: Vec<_> =
        report["results"].as_array().into_iter().flatten().filter_map(|it| it["reason"].as_str()).collect();
    if let Some(reason) = reasons.first() {
        let message = format!("{} of {} could not be changed.", reasons.len(), report["requested"]);
        return Err(Error::new(Code::Conflict, message, *reason).into());
    }
    Ok(Redirect::to(local_path(fields.get("back"))).into_response())
}

/// Sends only what was previewed: an edited text is previewed again.
pub async fn reply(site: State, SignedIn { actor, .. }: SignedIn, Form(fields): Form<Fields>) -> Page {
    let ids: Vec<_> = fields.all("conversation_ids").filter_map(ConversationId::parse).collect();
    if !(1..=FEW).contains(&ids.len()) {
        return Err(Error::invalid(
            "conversation_ids",
            format!("One reply can go to 1 to {FEW} conversations."),
        )
        .into());
    }
    let content = fields.get("content").unwrap_or_default();
    let outcome = match fields.get("send").filter(|_| fields.get("previewed") == Some(content)) {
        Some(_) => Some(fields.submit_to(&site, &actor, "bulk_compose_reply").await),
        None => None,
    };
    let (report, error) =
        (outcome.as_ref().and_then(|it| it.as_ref().ok()), outcome.as_ref().and_then(|it| it.as_ref().err()));
    let read = |tx: &Tx| {
        let mut letters =
            ids.iter().map(|id| Letter::of(tx, &actor, *id, content)).collect::<Result<Vec<_>>>()?;
        for (letter, result) in
            letters.iter_mut().zip(report.and_then(|it| it["results"].as_array()).into_iter().flatten())
        {
            (letter.is_delivered, letter.reason) =
                (result["delivered"] == true, result["reason"].as_str().map(str::to_owned));
        }
        let (back, error) = (local_path(fields.get("back")), error.map(|failure| &failure.error));
        Ok(ReplyPage {
            frame: Frame::read(tx, &actor, "")?,
            content,
            back,
            key: random_hex::<16>(),
            letters,
            is_sent: report.is_some(),
            error,
        })
    };
    let page = site.platform.store.read(read).await?;
    render_refusing(&page, page.error)
}

impl Letter {
    fn of(tx: &Tx, actor: &Actor, id: ConversationId, content: &str) -> Result<Self> {
        let conversation = conversations::find(tx, actor, id)?;
        let recipients = Audience::of(tx, actor, &conversation)?.recipients(tx, actor)?;
        let text = personal_text(tx, actor, &conversation, content);
        Ok(Self { conversation, recipients, text, is_delivered: false, reason: None })
    }
}
