//! The pages behind an invitation and a forgotten password.

use askama::Template;
use axum::extract::Path;
use serde::Deserialize;

use super::page::{Form, Page, render, render_refusing};
use super::session::redirect_with;
use super::{Site, State};
use crate::access::links::{self, Purpose};
use crate::access::members::{self, Member, NewMember};
use crate::access::passwords::{self, PasswordHash};
use crate::access::sessions::{self, Client};
use crate::access::{Actor, accounts, throttle, workspaces};
use crate::desk::notices;
use crate::platform::error::{Code, Error, Failure, Result};
use crate::platform::secret::Secret;
use crate::platform::store::Tx;

#[derive(Template)]
#[template(path = "forgot.html")]
struct ForgotPage {
    is_asked: bool,
}

#[derive(Template)]
#[template(path = "link.html")]
struct LinkPage<'a> {
    member: Member,
    workspace: String,
    purpose: Purpose,
    /// They join with the password that they have, since whoever invited them has this link too.
    has_account: bool,
    error: Option<&'a Error>,
}

#[derive(Deserialize)]
pub struct Forgotten {
    email: String,
}

#[derive(Deserialize)]
pub struct Chosen {
    password: Secret,
}

pub async fn forgot() -> Page {
    render(&ForgotPage { is_asked: false })
}

pub async fn request_reset(site: State, client: Client, Form(form): Form<Forgotten>) -> Page {
    let request = |tx: &Tx| {
        // Counted apart from the address's sign-ins, so that asking cannot lock anyone out.
        throttle::count_attempt(tx, &format!("reset {}", form.email.trim()), client.address)?;
        notices::request_reset(tx, &form.email)
    };
    site.platform.store.write(request).await?;
    render(&ForgotPage { is_asked: true })
}

pub async fn form(site: State, Path(token): Path<Secret>) -> Page {
    render(&site.platform.store.read(|tx| LinkPage::read(tx, &token)).await?)
}

pub async fn submit(
    site: State,
    client: Client,
    Path(token): Path<Secret>,
    Form(chosen): Form<Chosen>,
) -> Page {
    let page = site.platform.store.read(|tx| LinkPage::read(tx, &token)).await?;
    match use_link(&site, &page, &token, &chosen.password, &client).await {
        Ok(session) => Ok(redirect_with(&site, Some(&session), "/inbox")),
        Err(error) => {
            let error = Some(&Failure::from(error).error);
            render_refusing(&LinkPage { error, ..page }, error)
        }
    }
}

async fn use_link(
    site: &Site,
    page: &LinkPage<'_>,
    token: &Secret,
    password: &Secret,
    client: &Client,
) -> Result<Secret> {
    let enter = |tx: &Tx, password: &PasswordHash| {
        // Read again under the write lock, since the link may have been used or the account made meanwhile.
        let LinkPage { member, purpose, has_account, .. } = LinkPage::read(tx, token)?;
        if has_account != page.has_account {
            return Err(Error::new(
                Code::Conflict,
                "This address has just been given a sign-in.",
                "Open the link again.",
            ));
        }
        let actor = Actor::of_member(tx, member.clone())?;
        let member = match purpose {
            Purpose::Invitation => members::add(
                tx,
                &actor,
                &NewMember { email: &member.email, name: &member.name, role: member.role, password },
            )?,
            Purpose::Reset => members::set_password(tx, &actor, &member, password).map(|()| member)?,
        };
        sessions::start(tx, member, client)
    };
    let store = &site.platform.store;
    if page.has_account {
        return sessions::with_password(store, &page.member.email, password, client, |tx, account| {
            enter(tx, &account.password)
        })
        .await;
    }
    let hash = passwords::hash(password).await?;
    store.write(|tx| enter(tx, &hash)).await
}

impl LinkPage<'_> {
    fn read(tx: &Tx, token: &Secret) -> Result<Self> {
        let (member, purpose) = links::find(tx, token)?;
        let has_account = purpose == Purpose::Invitation && accounts::in_use(tx, &member.email)?.is_some();
        Ok(Self {
            workspace: workspaces::get(tx, member.workspace)?.name,
            member,
            purpose,
            has_account,
            error: None,
        })
    }
}
