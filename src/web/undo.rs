//! The button that takes back what a person has just done.

use axum::response::{IntoResponse, Redirect};

use super::State;
use super::acting::Fields;
use super::page::{Form, Page, local_path};
use super::session::SignedIn;

/// A reply that is taken back is shown in its composer again, within the list that the person is in.
pub async fn submit(site: State, session: SignedIn, Form(fields): Form<Fields>) -> Page {
    let (result, back) = (fields.submit(&site, &session.actor).await?, local_path(fields.get("back")));
    let query = back.split_once("?view=").map(|(_, rest)| format!("?view={rest}")).unwrap_or_default();
    let address = result["conversation_id"]
        .as_str()
        .map_or(back.to_owned(), |id| format!("/conversations/{id}{query}"));
    Ok(Redirect::to(&address).into_response())
}
