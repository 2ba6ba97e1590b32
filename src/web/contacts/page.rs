//! One contact: their details, attributes, notes and conversations.

use askama::Template;
use axum::extract::Path;
use axum::response::{IntoResponse, Redirect};
use serde::Deserialize;
use serde_json::json;

use super::PATH;
use crate::desk::contacts::notes::{self, ContactNote};
use crate::desk::contacts::profile::{ContactType, Profile};
use crate::desk::contacts::{self, Contact};
use crate::desk::conversations::{Conversation, list};
use crate::desk::first_answers::memory::{self, Memory};
use crate::desk::paging::PAGE_SIZE;
use crate::platform::error::{Error, Result};
use crate::platform::id::{ContactId, ContactNoteId};
use crate::platform::secret::random_hex;
use crate::platform::store::Tx;
use crate::platform::text::filled;
use crate::web::acting::{Acting, Posted};
use crate::web::frame::Frame;
use crate::web::page::{Form, Page, Query, render_refusing};
use crate::web::session::SignedIn;
use crate::web::{State, display};

#[derive(Template)]
#[template(path = "contacts/page.html")]
struct ContactPage {
    frame: Frame,
    contact: Profile,
    conversations: Vec<Conversation>,
    memories: Vec<Memory>,
    notes: Vec<ContactNote>,
    /// Whom the person has asked to merge into this one.
    double: Option<Result<Contact>>,
    key: String,
    form: Posted,
}

impl ContactPage {
    fn contact_fields(&self) -> [(&str, &str, &str); 5] {
        let details = &*self.contact.details;
        [
            ("name", "Name", &details.name),
            ("email", "Email", &details.email),
            ("phone_number", "Phone", &details.phone_number),
            ("organization", "Company", &details.organization),
            ("identifier", "Id in another system", &details.identifier),
        ]
        .map(|(field, label, value)| (field, label, value.as_deref().unwrap_or_default()))
    }
}

#[derive(Deserialize)]
pub struct Focus {
    merge: Option<String>,
    notes_before: Option<ContactNoteId>,
}

#[derive(Deserialize)]
pub struct Attribute {
    name: String,
    /// None takes the attribute away.
    value: Option<String>,
}

pub async fn show(
    site: State,
    Path(id): Path<ContactId>,
    Query(focus): Query<Focus>,
    Acting { actor, form, .. }: Acting,
) -> Page {
    if let Some(started) = form.shows("/conversation/id") {
        return Ok(Redirect::to(&format!("/conversations/{started}")).into_response());
    }
    let read = |tx: &Tx| {
        let double = |reference: &str| {
            let other =
                reference.parse().ok().map(ContactId).or(contacts::holding_email(tx, &actor, reference)?);
            let found =
                contacts::find(tx, &actor, other.filter(|other| *other != id).unwrap_or(ContactId(0)));
            found.map_err(|_| {
                Error::not_found(
                    "The other contact",
                    "Give their email, or the number in their page's address.",
                )
            })
        };
        Ok(ContactPage {
            frame: Frame::read(tx, &actor, PATH)?,
            contact: Profile::find(tx, &actor, id)?,
            conversations: list::of_contact(tx, &actor, id)?,
            memories: memory::of(tx, &actor, id)?,
            notes: notes::before(tx, id, focus.notes_before, PAGE_SIZE)?,
            double: filled(focus.merge.as_deref()).map(double),
            key: random_hex::<16>(),
            form,
        })
    };
    let page = site.platform.store.read(read).await?;
    render_refusing(&page, page.form.error.as_ref())
}

pub async fn set_attribute(
    site: State,
    session: SignedIn,
    Path(id): Path<ContactId>,
    Form(attribute): Form<Attribute>,
) -> Page {
    let name =
        filled(Some(&attribute.name)).ok_or_else(|| Error::invalid("name", "An attribute needs a name."))?;
    site.call(
        &session.actor,
        "update_contact",
        json!({"contact_id": id, "custom_attributes": {name: attribute.value}}),
    )
    .await?;
    Ok(Redirect::to(&format!("{PATH}/{}", id.0)).into_response())
}
