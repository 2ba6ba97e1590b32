//! The buttons under a draft.

use axum::response::{IntoResponse, Redirect};

use super::Place;
use crate::desk::conversations::reply::Reply;
use crate::desk::conversations::selection::View;
use crate::desk::drafts;
use crate::desk::personal::unsent::Unsent;
use crate::platform::id::{ConversationId, DraftId};
use crate::platform::store::Tx;
use crate::web::acting::Fields;
use crate::web::page::{Form, Page};

/// In the view To approve it goes on to the next, so that a run of drafts takes one key each.
pub async fn decide(place: Place, Form(mut fields): Form<Fields>) -> Page {
    fields.add("conversation_id", place.id);
    let outcome = fields.submit(&place.site, &place.actor).await;
    let is_in_a_run = place.listing.selection.view == View::ToApprove;
    let next = fields.get("next").and_then(ConversationId::parse);
    if outcome.is_ok() && is_in_a_run && next.is_none() {
        return Ok(Redirect::to(&place.listing.address()).into_response());
    }
    place.after(async { outcome.map(|_| next.filter(|_| is_in_a_run).unwrap_or(place.id)) }).await
}

/// Puts it into the composer. It stays pending until that is sent.
pub async fn edit(place: Place, Form(fields): Form<Fields>) -> Page {
    let copy = |tx: &Tx| {
        let draft = drafts::find(
            tx,
            &place.actor,
            fields.get("draft_id").and_then(DraftId::parse).unwrap_or(DraftId(0)),
        )?;
        let reply = Reply { draft_id: Some(draft.id), ..Reply::plain(draft.content()) };
        Unsent::restore(tx, place.actor.member()?.id, draft.conversation_id, reply)
            .map(|()| draft.conversation_id)
    };
    let id = place.site.platform.store.write(copy).await?;
    Ok(Redirect::to(&format!("{}&editing", place.address_of(id))).into_response())
}
