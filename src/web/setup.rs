//! The one-time link that creates the first workspace and its owner.

use askama::Template;
use axum::extract::Path;
use serde::Deserialize;

use super::page::{Form, Page, render, render_refusing};
use super::session::redirect_with;
use super::{Site, State};
use crate::access::sessions::Client;
use crate::access::{passwords, sessions};
use crate::desk::workspaces::{self, NewWorkspace};
use crate::platform::error::{Code, Error, Failure, Result};
use crate::platform::secret::Secret;
use crate::platform::store::Tx;

#[derive(Template)]
#[template(path = "setup.html")]
struct SetupPage<'a> {
    form: &'a Setup,
    error: Option<&'a Error>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Setup {
    workspace: String,
    name: String,
    email: String,
    password: Option<Secret>,
    /// Filled in by the browser.
    timezone: Option<String>,
}

pub async fn form(site: State, Path(token): Path<Secret>) -> Page {
    site.platform.store.read(|tx| admit(&site, tx, &token)).await?;
    render(&SetupPage { form: &Setup::default(), error: None })
}

pub async fn create(site: State, client: Client, Path(token): Path<Secret>, Form(form): Form<Setup>) -> Page {
    site.platform.store.read(|tx| admit(&site, tx, &token)).await?;
    match create_and_sign_in(&site, &token, &form, &client).await {
        Ok(session) => Ok(redirect_with(&site, Some(&session), "/inbox")),
        Err(error) => {
            let error = Some(&Failure::from(error).error);
            render_refusing(&SetupPage { form: &form, error }, error)
        }
    }
}

async fn create_and_sign_in(site: &Site, token: &Secret, form: &Setup, client: &Client) -> Result<Secret> {
    let new = NewWorkspace {
        name: &form.workspace,
        timezone: form
            .timezone
            .as_deref()
            .filter(|zone| jiff::tz::TimeZone::get(zone).is_ok())
            .unwrap_or("UTC"),
        owner_email: &form.email,
        owner_name: &form.name,
        owner_password: &passwords::hash(form.password.as_ref().unwrap_or(&"".into())).await?,
    };
    // Checked again under the write lock, so that of two submissions only one wins.
    let create = |tx: &Tx| {
        admit(site, tx, token).and_then(|()| sessions::start(tx, workspaces::create(tx, &new)?, client))
    };
    site.platform.store.write(create).await
}

fn admit(site: &Site, tx: &Tx, token: &Secret) -> Result<()> {
    let is_right = site.setup_token.as_ref().is_some_and(|printed| printed.hash() == token.hash());
    if is_right && crate::access::workspaces::all(tx)?.is_empty() {
        return Ok(());
    }
    let next_step =
        "If the desk is set up, sign in. If not, use the link from the latest start of the server.";
    Err(Error::new(Code::NotFound, "This set-up link does not work.", next_step))
}
