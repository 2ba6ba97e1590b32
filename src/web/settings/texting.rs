//! The form that connects an account at a provider, or changes one.

use askama::Template;
use axum::extract::Path;
use axum::response::{IntoResponse, Redirect};

use super::channels::PATH;
use crate::channels::settings::connect_channel;
use crate::channels::texting::connection::{API_URL, Connection, Details};
use crate::channels::texting::{self, Card};
use crate::desk::channels::{self, Channel};
use crate::platform::error::Error;
use crate::platform::id::ChannelId;
use crate::web::acting::{Acting, Posted};
use crate::web::frame::{Frame, SETTINGS};
use crate::web::page::{Page, render_refusing};
use crate::web::{Site, State, display};

#[derive(Template)]
#[template(path = "settings/account.html")]
struct AccountPage {
    frame: Frame,
    card: &'static Card,
    saved: Option<(Channel, Details)>,
    form: Posted,
}

impl AccountPage {
    const PATH: &str = PATH;

    fn operation(&self) -> &'static str {
        self.saved.as_ref().map_or("connect_channel", |_| "update_channel")
    }

    fn value(&self, field: &str) -> &str {
        let saved = self.saved.as_ref().and_then(|(channel, details)| {
            if field == "name" { channel.name.as_ref() } else { details.account.get(field) }
        });
        self.form.typed(self.operation(), field, saved.map_or("", String::as_str))
    }
}

pub async fn new(site: State, Path(word): Path<String>, acting: Acting) -> Page {
    let provider =
        texting::provider(&word).ok_or_else(|| Error::not_found("Provider", "Choose one under Channels."))?;
    render(&site, acting, provider.card(), None).await
}

pub async fn edit(site: State, Path(id): Path<ChannelId>, acting: Acting) -> Page {
    let platform = &site.platform;
    let found = platform
        .store
        .read(|tx| Connection::of(tx, &platform.vault, channels::find(tx, &acting.actor, id)?))
        .await?;
    let connection = found.ok_or_else(|| Error::not_found("Account", "Connect one under Channels."))?;
    let details = connection.details(&platform.config);
    render(&site, acting, connection.provider.card(), Some((connection.channel, details))).await
}

async fn render(
    site: &Site,
    Acting { actor, form, .. }: Acting,
    card: &'static Card,
    saved: Option<(Channel, Details)>,
) -> Page {
    connect_channel().permit(&actor)?;
    if let Some(id) = form.shows("/channel/id") {
        return Ok(Redirect::to(&format!("{PATH}/{id}/test")).into_response());
    }
    let page = AccountPage {
        frame: site.platform.store.read(|tx| Frame::read(tx, &actor, SETTINGS)).await?,
        card,
        saved,
        form,
    };
    render_refusing(&page, page.form.error.as_ref())
}
