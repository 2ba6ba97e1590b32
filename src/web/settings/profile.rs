//! A member's own name, notifications, password and sessions.

use askama::Template;
use axum::extract::Path;
use axum::response::{IntoResponse, Redirect};
use serde::Deserialize;

use crate::access::sessions::{self, Client, Session};
use crate::access::{members, passwords};
use crate::desk::notifications::{Choices, Kind};
use crate::platform::error::Failure;
use crate::platform::secret::Secret;
use crate::platform::store::Tx;
use crate::web::acting::{Acting, Posted};
use crate::web::frame::{Frame, SETTINGS};
use crate::web::page::{Form, Page, render_refusing};
use crate::web::session::{SignedIn, redirect_with};
use crate::web::{State, display};

#[derive(Template)]
#[template(path = "settings/profile.html")]
struct ProfilePage {
    frame: Frame,
    workspace_zone: String,
    choices: Choices,
    sessions: Vec<Session>,
    this_session: String,
    form: Posted,
}

impl ProfilePage {
    const PATH: &str = "/settings/profile";

    fn ways(&self, kind: &Kind) -> [(&str, &str, bool); 3] {
        let Choices { in_app, in_browser, by_mail } = &self.choices;
        [
            ("in_app", "In the app", in_app),
            ("in_browser", "In the browser", in_browser),
            ("by_mail", "By mail", by_mail),
        ]
        .map(|(field, name, kinds)| (field, name, kinds.contains(kind)))
    }
}

#[derive(Deserialize)]
pub struct NewPassword {
    current: Secret,
    password: Secret,
}

pub async fn show(site: State, Acting { actor, token, form }: Acting) -> Page {
    let read = |tx: &Tx| {
        let member = actor.member()?;
        Ok(ProfilePage {
            frame: Frame::read(tx, &actor, SETTINGS)?,
            workspace_zone: actor.workspace.timezone.clone(),
            choices: Choices::of(tx, member.id)?,
            sessions: sessions::of_account(tx, member.account)?,
            this_session: sessions::id_of(&token),
            form,
        })
    };
    let page = site.platform.store.read(read).await?;
    render_refusing(&page, page.form.error.as_ref())
}

/// Every session ends, and this browser gets a new one.
pub async fn change_password(
    site: State,
    SignedIn { actor, token }: SignedIn,
    client: Client,
    Form(new): Form<NewPassword>,
) -> Page {
    let member = actor.member()?;
    let change = async {
        let hash = passwords::hash(&new.password).await?;
        let set = |tx: &Tx, _: &_| {
            members::set_password(tx, &actor, member, &hash)
                .and_then(|()| sessions::start(tx, member.clone(), &client))
        };
        sessions::with_password(&site.platform.store, &member.email, &new.current, &client, set).await
    };
    match change.await {
        Ok(session) => Ok(redirect_with(&site, Some(&session), &format!("{}#saved", ProfilePage::PATH))),
        Err(error) => {
            show(site, Acting { actor, token, form: Posted::refused(Failure::from(error).error) }).await
        }
    }
}

pub async fn end_session(site: State, session: SignedIn, Path(id): Path<String>) -> Page {
    site.platform.store.write(|tx| sessions::end_by_id(tx, session.actor.member()?.account, &id)).await?;
    Ok(Redirect::to(ProfilePage::PATH).into_response())
}
