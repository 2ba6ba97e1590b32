use askama::Template;
use axum::extract::Path;
use axum::http::Uri;
use axum::response::{IntoResponse, Redirect};
use serde::Deserialize;
use serde_json::json;

use crate::access::Actor;
use crate::access::credentials::{Credential, CredentialKind};
use crate::access::permissions::Tier;
use crate::desk::authors;
use crate::platform::error::Error;
use crate::platform::secret::random_hex;
use crate::platform::store::Tx;
use crate::web::acting::Fields;
use crate::web::client_setup::{self, Instructions};
use crate::web::frame::{Frame, SETTINGS};
use crate::web::page::{Form, Page, render_refusing};
use crate::web::session::SignedIn;
use crate::web::{Site, State, display};

#[derive(Template)]
#[template(path = "settings/tokens.html")]
struct TokensPage<'a> {
    frame: Frame,
    credentials: Vec<(Credential, Vec<String>)>,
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

/// Of a connected app too.
pub async fn revoke(
    site: State,
    session: SignedIn,
    Path(id): Path<String>,
    uri: Uri,
    Form(mut fields): Form<Fields>,
) -> Page {
    fields.add("credential_id", id);
    fields.submit_to(&site, &session.actor, "revoke_credential").await?;
    Ok(Redirect::to(uri.path().rsplitn(3, '/').last().unwrap_or_default()).into_response())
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
            credentials: authors::with_works(tx, actor, CredentialKind::Token)?,
            form,
            created,
            error,
        })
    };
    render_refusing(&site.platform.store.read(read).await?, error)
}
