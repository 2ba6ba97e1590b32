//! What the page in a widget's frame calls. The pass comes in a header, which another site's page cannot send here.

pub mod stream;

use std::sync::Arc;

use axum::body::Bytes;
use axum::extract::rejection::BytesRejection;
use axum::extract::{FromRequestParts, Path, Request};
use axum::http::request::Parts;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::Portal;
use super::gate::Stranger;
use super::posted::Posted;
use crate::desk::chat::Visitor;
use crate::desk::chat::acts::Act;
use crate::platform::error::{Failure, Result};
use crate::platform::presence::Doing;
use crate::platform::secret::Secret;
use crate::platform::store::Tx;
use crate::web::page::unreadable;

const VISITOR: &str = "The visitor";

pub type Answer = Result<Response, Refusal>;

/// A failure in the API's envelope.
pub struct Refusal(Failure);

/// A request with a pass, which has yet to be checked.
pub struct Caller {
    portal: Arc<Portal>,
    stranger: Stranger,
    widget_key: String,
    pass: Secret,
}

#[derive(Deserialize)]
struct Typing {
    is_typing: bool,
}

pub async fn write(caller: Caller, request: Request) -> Answer {
    let platform = &caller.portal.platform;
    // Before the files are taken in.
    platform.store.read(|tx| caller.visitor(tx)).await?;
    let posted = Posted::read(&caller.stranger, request).await?;
    let answers: Vec<_> = posted.fields.all("answer").map(str::to_owned).collect();
    let text = posted.fields.get("message").unwrap_or_default();
    let visitor = posted
        .store(platform, &caller.stranger, text, |tx, sent| {
            caller.visitor(tx)?.write(tx, sent, &answers, posted.fields.get("nonce"))?;
            caller.visitor(tx)
        })
        .await?;
    platform.store.read(|tx| caller.show_typing(tx, &visitor, false)).await?;
    Ok(StatusCode::NO_CONTENT.into_response())
}

pub async fn act(caller: Caller, body: Result<Bytes, BytesRejection>) -> Answer {
    let (act, source): (Act, _) = (parse(body)?, caller.stranger.source.as_deref());
    caller.portal.platform.store.write(|tx| caller.visitor(tx)?.act(tx, act, source)).await?;
    Ok(StatusCode::NO_CONTENT.into_response())
}

pub async fn note_typing(caller: Caller, body: Result<Bytes, BytesRejection>) -> Answer {
    let Typing { is_typing } = parse(body)?;
    caller.portal.platform.store.read(|tx| caller.show_typing(tx, &caller.visitor(tx)?, is_typing)).await?;
    Ok(StatusCode::NO_CONTENT.into_response())
}

impl Caller {
    fn visitor(&self, tx: &Tx) -> Result<Visitor> {
        Visitor::find(tx, &self.portal.platform.vault, &self.widget_key, &self.pass)
    }

    fn show_typing(&self, tx: &Tx, visitor: &Visitor, is_typing: bool) -> Result<()> {
        if let Some(conversation) = visitor.conversation(tx)? {
            let (key, doing) = ((conversation.id, VISITOR.to_owned()), is_typing.then_some(Doing::Typing));
            self.portal.platform.presence.note(visitor.desk.workspace.id, key, VISITOR, doing, tx.now);
        }
        Ok(())
    }
}

impl FromRequestParts<Arc<Portal>> for Caller {
    type Rejection = Response;

    async fn from_request_parts(parts: &mut Parts, portal: &Arc<Portal>) -> Result<Self, Response> {
        let stranger = Stranger::from_request_parts(parts, portal).await?;
        let Path(widget_key) =
            Path::from_request_parts(parts, portal).await.map_err(IntoResponse::into_response)?;
        let pass = parts
            .headers
            .get(header::AUTHORIZATION)
            .and_then(|value| value.to_str().ok()?.strip_prefix("Bearer "));
        Ok(Self {
            portal: portal.clone(),
            stranger,
            widget_key,
            pass: pass.unwrap_or_default().trim().into(),
        })
    }
}

fn parse<T: DeserializeOwned>(body: Result<Bytes, BytesRejection>) -> Result<T, Failure> {
    let body = body.map_err(|rejection| unreadable("request", &rejection.body_text()))?;
    serde_json::from_slice(&body).map_err(|error| unreadable("request", &error.to_string()))
}

impl<E: Into<Failure>> From<E> for Refusal {
    fn from(error: E) -> Self {
        Self(error.into())
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        crate::api::refusal(self.0)
    }
}
