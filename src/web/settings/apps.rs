use askama::Template;
use axum::extract::Path;
use axum::response::{IntoResponse, Redirect};
use serde_json::json;

use crate::access::credentials::{self, Credential, CredentialKind};
use crate::oauth::discovery;
use crate::platform::store::Tx;
use crate::web::frame::{Frame, SETTINGS};
use crate::web::page::{Page, render};
use crate::web::session::SignedIn;
use crate::web::{State, display};

#[derive(Template)]
#[template(path = "settings/apps.html")]
struct AppsPage {
    frame: Frame,
    credentials: Vec<Credential>,
    mcp_url: String,
}

impl AppsPage {
    const PATH: &str = "/settings/apps";
}

pub async fn show(site: State, SignedIn { actor, .. }: SignedIn) -> Page {
    let mcp_url = discovery::resource(&site.platform.config);
    let read = |tx: &Tx| {
        let credentials = credentials::list(tx, &actor, CredentialKind::App)?;
        Ok(AppsPage { frame: Frame::read(tx, &actor, SETTINGS)?, credentials, mcp_url })
    };
    render(&site.platform.store.read(read).await?)
}

pub async fn revoke(site: State, session: SignedIn, Path(id): Path<String>) -> Page {
    site.call(&session.actor, "revoke_credential", json!({"credential_id": id})).await?;
    Ok(Redirect::to(AppsPage::PATH).into_response())
}
