//! The channels and their health.

use askama::Template;
use axum::extract::Path;
use axum::response::{IntoResponse, Redirect};
use serde_json::json;

use crate::access::Actor;
use crate::channels::mail::mailbox::providers::Provider;
use crate::channels::settings::{Shown, Tested, list_channels};
use crate::channels::texting::PROVIDERS;
use crate::desk::channels::health::Direction;
use crate::desk::channels::list::Health;
use crate::platform::id::ChannelId;
use crate::platform::store::Tx;
use crate::web::frame::{Frame, SETTINGS};
use crate::web::page::{Page, render};
use crate::web::session::SignedIn;
use crate::web::{Site, State, display};

pub const PATH: &str = "/settings/channels";

#[derive(Template)]
#[template(path = "settings/channels.html")]
struct ChannelsPage {
    frame: Frame,
    connected: Vec<Shown>,
    tested: Option<(ChannelId, Tested)>,
}

impl ChannelsPage {
    const PATH: &str = PATH;
}

pub async fn list(site: State, session: SignedIn) -> Page {
    show(&site, &session.actor, None).await
}

pub async fn test(site: State, SignedIn { actor, .. }: SignedIn, Path(id): Path<ChannelId>) -> Page {
    let tested = serde_json::from_value(site.call(&actor, "test_channel", json!({"channel_id": id})).await?)?;
    show(&site, &actor, Some((id, tested))).await
}

pub async fn disconnect(site: State, session: SignedIn, Path(id): Path<ChannelId>) -> Page {
    site.call(&session.actor, "disconnect_channel", json!({"channel_id": id})).await?;
    Ok(Redirect::to(PATH).into_response())
}

async fn show(site: &Site, actor: &Actor, tested: Option<(ChannelId, Tested)>) -> Page {
    list_channels().permit(actor)?;
    let read = |tx: &Tx| {
        let mut connected = Shown::all(tx, &site.platform, actor)?;
        connected.retain(|shown| shown.settings.is_some() || shown.connection.is_some());
        Ok(ChannelsPage { frame: Frame::read(tx, actor, SETTINGS)?, connected, tested })
    };
    render(&site.platform.store.read(read).await?)
}
