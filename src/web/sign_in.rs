//! Signing in and out, and moving between one's workspaces.

use askama::Template;
use axum::response::{IntoResponse, Redirect};
use serde::Deserialize;

use super::State;
use super::page::{Form, Page, Query, local_path, may_lead_elsewhere, render, render_refusing};
use super::session::{SignedIn, redirect_with};
use crate::access::sessions::{self, Client};
use crate::access::workspaces;
use crate::platform::error::{Error, Failure};
use crate::platform::id::MemberId;
use crate::platform::secret::Secret;

#[derive(Template)]
#[template(path = "sign_in.html")]
struct SignInPage<'a> {
    email: &'a str,
    next: &'a str,
    awaits_setup: bool,
    error: Option<&'a Error>,
}

#[derive(Deserialize)]
pub struct Destination {
    next: Option<String>,
}

#[derive(Deserialize)]
pub struct Attempt {
    email: String,
    password: Secret,
    next: Option<String>,
}

#[derive(Deserialize)]
pub struct Switch {
    member_id: MemberId,
}

pub async fn form(site: State, Query(destination): Query<Destination>) -> Page {
    let awaits_setup = site.platform.store.read(workspaces::all).await?.is_empty();
    render(&SignInPage {
        email: "",
        next: local_path(destination.next.as_deref()),
        awaits_setup,
        error: None,
    })
    .map(may_lead_elsewhere)
}

pub async fn submit(
    site: State,
    client: Client,
    Query(destination): Query<Destination>,
    Form(attempt): Form<Attempt>,
) -> Page {
    let next = local_path(attempt.next.as_deref().or(destination.next.as_deref()));
    match sessions::sign_in(&site.platform.store, &attempt.email, &attempt.password, &client).await {
        Ok(token) => Ok(redirect_with(&site, Some(&token), next)),
        Err(error) => {
            let error = Some(&Failure::from(error).error);
            render_refusing(&SignInPage { email: &attempt.email, next, awaits_setup: false, error }, error)
                .map(may_lead_elsewhere)
        }
    }
}

pub async fn sign_out(site: State, session: SignedIn) -> Page {
    site.platform.store.write(|tx| sessions::end(tx, &session.token)).await?;
    Ok(redirect_with(&site, None, "/login"))
}

pub async fn switch_workspace(site: State, session: SignedIn, Form(switch): Form<Switch>) -> Page {
    site.platform
        .store
        .write(|tx| sessions::switch(tx, &session.actor, &session.token, switch.member_id))
        .await?;
    Ok(Redirect::to("/inbox").into_response())
}
