use askama::Template;

use crate::access::credentials::{Credential, CredentialKind};
use crate::desk::authors;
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
    credentials: Vec<(Credential, Vec<String>)>,
    mcp_url: String,
}

impl AppsPage {
    const PATH: &str = "/settings/apps";
}

pub async fn show(site: State, SignedIn { actor, .. }: SignedIn) -> Page {
    let mcp_url = discovery::resource(&site.platform.config);
    let read = |tx: &Tx| {
        let credentials = authors::with_works(tx, &actor, CredentialKind::App)?;
        Ok(AppsPage { frame: Frame::read(tx, &actor, SETTINGS)?, credentials, mcp_url })
    };
    render(&site.platform.store.read(read).await?)
}
