use askama::Template;
use axum::extract::Path;
use axum::response::{IntoResponse, Redirect};
use serde::Deserialize;
use serde_json::json;

use crate::access::Actor;
use crate::desk::paging::PageNumber;
use crate::desk::webhooks::deliveries::{self, Deliveries, DeliveryState, ListDeliveries};
use crate::desk::webhooks::fan_out::Topic;
use crate::desk::webhooks::{self, Webhook};
use crate::platform::error::Error;
use crate::platform::id::WebhookId;
use crate::platform::secret::random_hex;
use crate::platform::store::Tx;
use crate::web::frame::{Frame, SETTINGS};
use crate::web::page::{Form, Page, Query, render_refusing};
use crate::web::session::SignedIn;
use crate::web::{Site, State, display};

#[derive(Template)]
#[template(path = "settings/webhooks.html")]
struct WebhooksPage<'a> {
    frame: Frame,
    webhooks: Vec<Webhook>,
    log: Deliveries,
    form: NewWebhook,
    secret: Option<&'a str>,
    error: Option<&'a Error>,
}

impl WebhooksPage<'_> {
    const PATH: &'static str = "/settings/webhooks";

    fn url_of(&self, id: &WebhookId) -> &str {
        self.webhooks.iter().find(|webhook| webhook.id == *id).map_or("", |webhook| &webhook.url)
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct NewWebhook {
    url: String,
    events: Vec<Topic>,
    /// New on each rendering, so that reloading the page makes no second webhook.
    nonce: String,
    page: PageNumber,
}

pub async fn show(site: State, session: SignedIn, Query(form): Query<NewWebhook>) -> Page {
    render(&site, &session.actor, NewWebhook { page: form.page, ..NewWebhook::default() }, None, None).await
}

pub async fn create(site: State, SignedIn { actor, .. }: SignedIn, Form(form): Form<NewWebhook>) -> Page {
    match site
        .call(
            &actor,
            "create_webhook",
            json!({"url": form.url, "events": form.events, "idempotency_key": form.nonce}),
        )
        .await
    {
        Ok(created) => render(&site, &actor, NewWebhook::default(), created["secret"].as_str(), None).await,
        Err(failure) => render(&site, &actor, form, None, Some(&failure.error)).await,
    }
}

pub async fn delete(site: State, session: SignedIn, Path(id): Path<String>) -> Page {
    site.call(&session.actor, "delete_webhook", json!({"webhook_id": id})).await?;
    Ok(Redirect::to(WebhooksPage::PATH).into_response())
}

pub async fn resend(site: State, session: SignedIn, Path(id): Path<String>) -> Page {
    site.call(&session.actor, "resend_webhook_delivery", json!({"delivery_id": id})).await?;
    Ok(Redirect::to(WebhooksPage::PATH).into_response())
}

async fn render(
    site: &Site,
    actor: &Actor,
    form: NewWebhook,
    secret: Option<&str>,
    error: Option<&Error>,
) -> Page {
    webhooks::list_webhooks().permit(actor)?;
    let read = |tx: &Tx| {
        Ok(WebhooksPage {
            frame: Frame::read(tx, actor, SETTINGS)?,
            webhooks: webhooks::list(tx, actor)?,
            log: deliveries::list(tx, actor, ListDeliveries { webhook_id: None, page: Some(form.page) })?,
            form: NewWebhook { nonce: random_hex::<16>(), ..form },
            secret,
            error,
        })
    };
    render_refusing(&site.platform.store.read(read).await?, error)
}
