//! A member's notifications, and whether they are there to get them.

use askama::Template;
use axum::response::{IntoResponse, Redirect};

use super::acting::Fields;
use super::frame::Frame;
use super::page::{Form, Page, local_path, render};
use super::session::SignedIn;
use super::{State, display};
use crate::desk::notifications::{self, Notification, Which};
use crate::platform::store::Tx;

const PATH: &str = "/notifications";

#[derive(Template)]
#[template(path = "notifications.html")]
struct NotificationsPage {
    frame: Frame,
    notifications: Vec<Notification>,
}

pub async fn show(site: State, SignedIn { actor, .. }: SignedIn) -> Page {
    let read = |tx: &Tx| {
        Ok(NotificationsPage {
            frame: Frame::read(tx, &actor, PATH)?,
            notifications: notifications::list(tx, &actor, Which::InApp)?,
        })
    };
    render(&site.platform.store.read(read).await?)
}

pub async fn mark_all_read(site: State, session: SignedIn) -> Page {
    site.platform.store.write(|tx| notifications::mark_read(tx, session.actor.member()?.id, None)).await?;
    Ok(Redirect::to(PATH).into_response())
}

pub async fn set_availability(site: State, session: SignedIn, Form(fields): Form<Fields>) -> Page {
    fields.submit_to(&site, &session.actor, "update_profile").await?;
    Ok(Redirect::to(local_path(fields.get("back"))).into_response())
}
