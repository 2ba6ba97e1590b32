//! The form that connects a mailbox, or changes one.

use askama::Template;
use axum::extract::Path;
use axum::response::{IntoResponse, Redirect};
use serde::Deserialize;
use serde_json::{Value, json};

use super::channels::PATH;
use crate::access::Actor;
use crate::channels::mail::mailbox::connect::{ALL_DAYS, USUAL_READ_BACK_DAYS};
use crate::channels::mail::mailbox::providers::Provider;
use crate::channels::mail::mailbox::servers::{Security, Server};
use crate::channels::mail::mailbox::sign_in::{CALLBACK_PATH, OAuth};
use crate::channels::mail::mailbox::{Mailbox, Settings};
use crate::channels::settings::connect_channel;
use crate::platform::error::Error;
use crate::platform::id::ChannelId;
use crate::web::frame::{Frame, SETTINGS};
use crate::web::page::{Form, Page, Query, addresses, may_lead_elsewhere, render_refusing};
use crate::web::session::SignedIn;
use crate::web::{Site, State, display};

const READ_BACK_CHOICES: [(u16, &str); 5] = [
    (0, "None, only new mail"),
    (7, "The last week"),
    (30, "The last 30 days"),
    (365, "The last year"),
    (ALL_DAYS, "All of it"),
];

#[derive(Template)]
#[template(path = "settings/mailbox.html")]
struct MailboxPage<'a> {
    frame: Frame,
    id: Option<ChannelId>,
    form: MailboxForm,
    has_oauth_client: bool,
    callback_url: String,
    error: Option<&'a Error>,
}

impl MailboxPage<'_> {
    const PATH: &'static str = PATH;
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct MailboxForm {
    provider: Option<Provider>,
    address: String,
    name: String,
    password: String,
    read_back_days: Option<u16>,
    aliases: String,
    signature: String,
    acknowledgement: String,
    /// Each has the incoming server's and then the outgoing server's.
    host: Vec<String>,
    port: Vec<String>,
    security: Vec<Security>,
    username: Vec<String>,
    server_password: Vec<String>,
}

pub async fn new(site: State, session: SignedIn, Query(chosen): Query<MailboxForm>) -> Page {
    let (provider, imap, smtp) =
        (chosen.provider, chosen.provider.map(Provider::imap), chosen.provider.map(Provider::smtp));
    let settings = Settings { provider, imap, smtp, ..Settings::default() };
    render(
        &site,
        &session.actor,
        None,
        MailboxForm { read_back_days: Some(USUAL_READ_BACK_DAYS), ..settings.into() },
        None,
    )
    .await
}

pub async fn edit(site: State, SignedIn { actor, .. }: SignedIn, Path(id): Path<ChannelId>) -> Page {
    let platform = &site.platform;
    let Mailbox { channel, settings, .. } =
        platform.store.read(|tx| Mailbox::find(tx, &platform.vault, &actor, id)).await?;
    let (address, name) = (channel.address.unwrap_or_default(), channel.name.unwrap_or_default());
    render(&site, &actor, Some(id), MailboxForm { address, name, ..settings.into() }, None).await
}

pub async fn connect(site: State, session: SignedIn, Form(form): Form<MailboxForm>) -> Page {
    save(&site, &session.actor, None, form).await
}

pub async fn update(
    site: State,
    session: SignedIn,
    Path(id): Path<ChannelId>,
    Form(form): Form<MailboxForm>,
) -> Page {
    save(&site, &session.actor, Some(id), form).await
}

/// Goes on to the provider if a new mailbox signs in there, and otherwise to a test.
async fn save(site: &Site, actor: &Actor, id: Option<ChannelId>, form: MailboxForm) -> Page {
    let mut input = form.input();
    let (operation, field, value) = id.map_or(("connect_channel", "type", json!("email")), |id| {
        ("update_channel", "channel_id", json!(id))
    });
    input[field] = value;
    let channel = match site.call(actor, operation, input).await {
        Ok(mut saved) => saved["channel"].take(),
        Err(failure) => return render(site, actor, id, form, Some(&failure.error)).await,
    };
    let next = if id.is_none() && channel["uses_oauth"] == true { "sign-in" } else { "test" };
    Ok(Redirect::to(&format!("{PATH}/{}/{next}", channel["id"].as_str().unwrap_or_default())).into_response())
}

async fn render(
    site: &Site,
    actor: &Actor,
    id: Option<ChannelId>,
    form: MailboxForm,
    error: Option<&Error>,
) -> Page {
    connect_channel().permit(actor)?;
    let config = &site.platform.config;
    let page = MailboxPage {
        frame: site.platform.store.read(|tx| Frame::read(tx, actor, SETTINGS)).await?,
        has_oauth_client: form.provider.is_some_and(|provider| OAuth::of(config, provider).is_ok()),
        callback_url: format!("{}{CALLBACK_PATH}", config.public_url()),
        id,
        form,
        error,
    };
    render_refusing(&page, error).map(may_lead_elsewhere)
}

impl MailboxForm {
    fn servers(&self) -> impl Iterator<Item = (&String, &String, &Security, &String)> {
        let fields = self.host.iter().zip(&self.port).zip(&self.security).zip(&self.username);
        fields.map(|(((host, port), security), username)| (host, port, security, username)).take(2)
    }

    fn input(&self) -> Value {
        let mut servers = self.servers().zip(&self.server_password).map(|((host, port, security, username), password)| {
            json!({"host": host, "port": port, "security": security, "username": username, "password": password})
        });
        json!({
            "provider": self.provider,
            "address": self.address,
            "name": self.name,
            "password": self.password,
            "read_back_days": self.read_back_days,
            "aliases": addresses(&self.aliases),
            "signature": self.signature,
            "acknowledgement": self.acknowledgement,
            "imap": servers.next(),
            "smtp": servers.next(),
        })
    }
}

impl From<Settings> for MailboxForm {
    fn from(settings: Settings) -> Self {
        let mut form = Self {
            provider: settings.provider,
            aliases: settings.aliases.join(", "),
            signature: settings.signature.unwrap_or_default(),
            acknowledgement: settings.acknowledgement.unwrap_or_default(),
            ..Self::default()
        };
        for (server, usual_port) in [(settings.imap, 993), (settings.smtp, 465)] {
            let server = server.unwrap_or(Server {
                host: String::new(),
                port: usual_port,
                security: Security::Tls,
                username: None,
            });
            form.host.push(server.host);
            form.port.push(server.port.to_string());
            form.security.push(server.security);
            form.username.push(server.username.unwrap_or_default());
        }
        form
    }
}
