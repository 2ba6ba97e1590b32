//! One conversation: showing it, changing it and writing in it.

pub mod composer;
mod thread;

use std::collections::HashMap;

use askama::Template;
use axum::extract::Path;
use axum::response::{IntoResponse, Redirect};
use serde::Deserialize;
use serde_json::json;

use self::composer::Composer;
use self::thread::{Entry, Thread};
use super::frame::Frame;
use super::inbox::{List, Selection, View};
use super::page::{Form, Page, Query, render_refusing};
use super::session::SignedIn;
use super::{Site, State, display};
use crate::access::Actor;
use crate::desk::conversations::priority::Priority;
use crate::desk::conversations::status::Status;
use crate::desk::deliveries::DeliveryStatus;
use crate::desk::messages::{Automatic, Caution, MessageKind};
use crate::platform::error::{Error, Failure};
use crate::platform::id::{ConversationId, MessageId};
use crate::platform::store::Tx;

#[derive(Template)]
#[template(path = "conversation.html")]
struct ConversationPage<'a> {
    frame: Frame,
    list: List,
    thread: Thread,
    composer: Composer,
    error: Option<&'a Error>,
}

#[derive(Deserialize)]
pub struct Older {
    before: Option<MessageId>,
    forward: Option<MessageId>,
}

/// One control's change. The dispatcher checks the values.
#[derive(Deserialize)]
pub struct Change {
    status: Option<String>,
    snooze_until: Option<String>,
    priority: Option<String>,
    assignee: Option<String>,
    add_tag: Option<String>,
    remove_tag: Option<String>,
}

/// Where a person is, and so where a form sends them back to.
struct Place<'a> {
    site: &'a Site,
    actor: Actor,
    id: ConversationId,
    selection: Selection,
}

pub async fn show(
    site: State,
    SignedIn { actor, .. }: SignedIn,
    Path(id): Path<ConversationId>,
    Query(selection): Query<Selection>,
    Query(older): Query<Older>,
) -> Page {
    Place { site: &site, actor, id, selection }
        .render(older.before, Composer::forwarding(older.forward), None)
        .await
}

pub async fn update(
    site: State,
    SignedIn { actor, .. }: SignedIn,
    Path(id): Path<ConversationId>,
    Query(selection): Query<Selection>,
    Form(change): Form<Change>,
) -> Page {
    let mut input = json!({
        "conversation_id": id,
        "status": change.status,
        "snooze_until": change.snooze_until,
        "priority": change.priority,
        "add_tags": change.add_tag.as_slice(),
        "remove_tags": change.remove_tag.as_slice(),
    });
    if let Some(assignee) = change.assignee {
        input["assignee"] = assignee.into();
    }
    let outcome = site.call(&actor, "update_conversation", input).await;
    Place { site: &site, actor, id, selection }.after(outcome.err(), Composer::default()).await
}

/// A form whose fields are an operation's inputs.
pub async fn act(
    site: State,
    SignedIn { actor, .. }: SignedIn,
    Path((id, operation)): Path<(ConversationId, String)>,
    Query(selection): Query<Selection>,
    Form(input): Form<HashMap<String, String>>,
) -> Page {
    let outcome = site.call(&actor, &operation, json!(input)).await;
    Place { site: &site, actor, id, selection }.after(outcome.err(), Composer::default()).await
}

impl Place<'_> {
    /// A refused change shows the page again with the reason, and with whatever was being written.
    async fn after(self, failure: Option<Failure>, composer: Composer) -> Page {
        match failure {
            Some(failure) => self.render(None, composer, Some(&failure.error)).await,
            None => Ok(Redirect::to(&format!("/conversations/{}{}", self.id, self.selection.query()))
                .into_response()),
        }
    }

    async fn render(self, before: Option<MessageId>, composer: Composer, error: Option<&Error>) -> Page {
        let Self { site, actor, id, selection } = self;
        let read = |tx: &Tx| {
            let thread = Thread::read(tx, &actor, id, before)?;
            Ok(ConversationPage {
                frame: Frame::read(tx, &actor, Some(selection.view))?,
                list: List::read(tx, &actor, selection, Some(id))?,
                composer: composer.prepared(tx, &actor, &thread)?,
                thread,
                error,
            })
        };
        render_refusing(&site.platform.store.read(read).await?, error)
    }
}
