//! What a conversation's buttons and menus do.

use axum::response::{IntoResponse, Redirect};
use serde_json::json;

use super::Place;
use crate::desk::conversations;
use crate::desk::personal::reading;
use crate::platform::error::{Code, Error};
use crate::web::acting::Fields;
use crate::web::page::{Form, Page};

pub async fn update(place: Place, Form(fields): Form<Fields>) -> Page {
    let mut fields = fields.completed();
    fields.add("conversation_id", place.id);
    fields.submit_to(&place.site, &place.actor, "update_conversation").await?;
    Ok(place.go_to(place.id))
}

/// Any operation. If its result is a conversation, that is shown next.
pub async fn act(place: Place, Form(mut fields): Form<Fields>) -> Page {
    fields.add("conversation_id", place.id);
    let act = async {
        let result = fields.submit(&place.site, &place.actor).await?;
        if let Some(reason) = result["run"]["reason"].as_str() {
            return Err(Error::new(Code::Conflict, "The workflow stopped before its end.", reason).into());
        }
        Ok(serde_json::from_value(result["conversation"]["id"].clone()).unwrap_or(place.id))
    };
    place.after(act).await
}

pub async fn merge(place: Place, Form(fields): Form<Fields>) -> Page {
    let number = fields.completed().get("number").unwrap_or_default().trim().trim_start_matches('#').parse();
    let merge = async {
        let Place { site, actor, id, .. } = &place;
        let number = number
            .map_err(|_| Error::invalid("number", "Give the other conversation's number, such as 1042."))?;
        let into = site.platform.store.read(|tx| conversations::with_number(tx, actor, number)).await?.id;
        let input = json!({"conversation_id": id, "into_conversation_id": into});
        site.call(actor, "merge_conversations", input).await.map(|_| into)
    };
    place.after(merge).await
}

/// Out of Spam for good, so the contact is unblocked too.
pub async fn rescue(place: Place) -> Page {
    let Place { site, actor, id, .. } = &place;
    if let Some(contact) =
        site.platform.store.read(|tx| conversations::find(tx, actor, *id)).await?.contact_id
    {
        site.call(actor, "update_contact", json!({"contact_id": contact, "blocked": false})).await?;
    }
    site.call(actor, "reopen_conversation", json!({"conversation_id": id})).await?;
    Ok(place.go_to(*id))
}

pub async fn mark_unread(place: Place) -> Page {
    place.site.platform.store.write(|tx| reading::mark_unread(tx, place.actor.member()?, place.id)).await?;
    Ok(Redirect::to(&place.listing.address()).into_response())
}
