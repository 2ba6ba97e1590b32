//! The page of one conversation.

pub mod actions;
pub mod composer;
pub mod drafts;
pub mod suggestions;
mod thread;

use std::sync::Arc;

use askama::Template;
use axum::RequestPartsExt;
use axum::extract::{FromRequestParts, Path};
use axum::http::request::Parts;
use axum::response::{IntoResponse, Redirect, Response};
use serde::Deserialize;

use self::composer::Composer;
use self::thread::{Entry, Thread};
use super::frame::Frame;
use super::inbox::Listing;
use super::inbox::list::List;
use super::page::{Page, Query, render_refusing};
use super::session::SignedIn;
use super::{Site, display};
use crate::access::Actor;
use crate::desk::attachments::Preview;
use crate::desk::channels::ChannelKind;
use crate::desk::conversations::status::Status;
use crate::desk::conversations::{assign, merge};
use crate::desk::deliveries::DeliveryStatus;
use crate::desk::knowledge::Audience;
use crate::desk::messages::{Automatic, Caution, MessageKind};
use crate::desk::personal::reading;
use crate::platform::error::{Error, Failure};
use crate::platform::id::{ConversationId, MessageId};
use crate::platform::markdown;
use crate::platform::store::Tx;

#[derive(Template)]
#[template(path = "conversation.html")]
struct ConversationPage<'a> {
    frame: Frame,
    list: List,
    thread: Thread,
    composer: Composer,
    /// This page's address.
    here: String,
    error: Option<&'a Error>,
}

#[derive(Default, Deserialize)]
pub struct Focus {
    before: Option<MessageId>,
    forward: Option<MessageId>,
}

/// Where a person is, and so where a form sends them back to.
pub struct Place {
    site: Arc<Site>,
    actor: Actor,
    id: ConversationId,
    listing: Listing,
}

impl FromRequestParts<Arc<Site>> for Place {
    type Rejection = Response;

    async fn from_request_parts(parts: &mut Parts, site: &Arc<Site>) -> Result<Self, Response> {
        let (SignedIn { actor, .. }, Path(id), listing) = parts.extract_with_state(site).await?;
        Ok(Self { site: site.clone(), actor, id, listing })
    }
}

pub async fn show(place: Place, Query(focus): Query<Focus>) -> Page {
    match place.render(focus, None, None).await {
        Err(failure) => {
            let merged_into =
                place.site.platform.store.read(|tx| merge::destination(tx, &place.actor, place.id)).await?;
            merged_into.map(|id| place.go_to(id)).ok_or(failure)
        }
        page => page,
    }
}

impl Place {
    fn address_of(&self, id: ConversationId) -> String {
        format!("/conversations/{id}{}", self.listing.query())
    }

    fn go_to(&self, id: ConversationId) -> Response {
        Redirect::to(&self.address_of(id)).into_response()
    }

    /// Goes on to the conversation that a change leads to, or shows this one with why it was refused.
    async fn after(&self, change: impl Future<Output = Result<ConversationId, Failure>>) -> Page {
        match change.await {
            Ok(id) => Ok(self.go_to(id)),
            Err(failure) => self.render(Focus::default(), None, Some(&failure.error)).await,
        }
    }

    /// With a `refused` message, the page has the reason and keeps what was written.
    async fn render(
        &self,
        focus: Focus,
        refused: Option<Composer>,
        error: Option<&Error>,
    ) -> Result<Response, Failure> {
        let (Self { site, actor, id, listing }, store) = (self, &self.site.platform.store);
        let read = |tx: &Tx| {
            // First, because its presence version also stands for the thread's visits.
            let list = List::read(tx, &site.platform, actor, *listing, Some(*id))?;
            let thread = Thread::read(tx, &site.platform, actor, *id, focus.before)?;
            let composer = refused.map_or_else(|| Composer::stored(tx, actor, *id, focus.forward), Ok)?;
            Ok(ConversationPage {
                frame: Frame::around(tx, actor, listing.selection)?,
                list,
                composer: composer.prepared(tx, actor, &thread)?,
                here: self.address_of(*id),
                thread,
                error,
            })
        };
        let mut page = store.read(read).await?;
        if let Some(until) = page.thread.newly_read_until {
            let mark = |tx: &Tx| {
                reading::mark_read(tx, actor.member()?, *id, until)
                    .and_then(|()| page.frame.recount_notifications(tx, actor))
            };
            // Reading must work even while nothing can be written.
            store
                .write(mark)
                .await
                .inspect_err(|error| tracing::warn!("cannot mark as read: {error:?}"))
                .ok();
        }
        render_refusing(&page, error)
    }
}
