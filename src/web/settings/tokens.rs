use askama::Template;
use axum::extract::Path;
use axum::response::{IntoResponse, Redirect};
use serde::Deserialize;
use serde_json::json;

use crate::access::Actor;
use crate::access::credentials::{self, Credential, CredentialKind};
use crate::access::permissions::Tier;
use crate::platform::error::Error;
use crate::platform::secret::random_hex;
use crate::platform::store::Tx;
use crate::web::client_setup::{self, Instructions};
use crate::web::frame::{Frame, SETTINGS};
use crate::web::page::{Form, Page, render_refusing};
use crate::web::session::SignedIn;
use crate::web::{Site, State, display};

#[derive(Template)]
#[template(path = "settings/tokens.html")]
struct TokensPage<'a> {
    frame: Frame,
    credentials: Vec<Credential>,
    form: NewToken,
    created: Option<(&'a str, [Instructions; 3])>,
    error: Option<&'a Error>,
}

impl TokensPage<'_> {
    const PATH: &'static str = "/settings/tokens";
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct NewToken {
    label: String,
    tier: Option<Tier>,
    expires_in_days: Option<u32>,
    /// New on each rendering, so that reloading the page makes no second token.
    nonce: String,
}

pub async fn show(site: State, session: SignedIn) -> Page {
    render(&site, &session.actor, NewToken::default(), None, None).await
}

pub async fn create(site: State, SignedIn { actor, .. }: SignedIn, Form(form): Form<NewToken>) -> Page {
    let NewToken { label, tier, expires_in_days, nonce } = &form;
    let input =
        json!({"label": label, "tier": tier, "expires_in_days": expires_in_days, "idempotency_key": nonce});
    match site.call(&actor, "create_agent_token", input).await {
        Ok(created) => render(&site, &actor, NewToken::default(), created["token"].as_str(), None).await,
        Err(failure) => render(&site, &actor, form, None, Some(&failure.error)).await,
    }
}

pub async fn revoke(site: State, session: SignedIn, Path(id): Path<String>) -> Page {
    site.call(&session.actor, "revoke_credential", json!({"credential_id": id})).await?;
    Ok(Redirect::to(TokensPage::PATH).into_response())
}

async fn render(
    site: &Site,
    actor: &Actor,
    form: NewToken,
    token: Option<&str>,
    error: Option<&Error>,
) -> Page {
    let created = token.map(|token| (token, client_setup::all(&site.platform.config.public_url(), token)));
    let form = NewToken { nonce: random_hex::<16>(), ..form };
    let read = |tx: &Tx| {
        Ok(TokensPage {
            frame: Frame::read(tx, actor, SETTINGS)?,
            credentials: credentials::list(tx, actor, CredentialKind::Token)?,
            form,
            created,
            error,
        })
    };
    render_refusing(&site.platform.store.read(read).await?, error)
}
