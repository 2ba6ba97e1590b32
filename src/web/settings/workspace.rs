use askama::Template;

use crate::desk::workspaces::change::update_workspace;
use crate::platform::store::Tx;
use crate::web::acting::{Acting, Posted};
use crate::web::frame::{Frame, SETTINGS};
use crate::web::page::{Page, render_refusing};
use crate::web::{State, display};

#[derive(Template)]
#[template(path = "settings/workspace.html")]
struct WorkspacePage {
    frame: Frame,
    timezone: String,
    form: Posted,
}

impl WorkspacePage {
    const PATH: &str = "/settings/workspace";
}

pub async fn show(site: State, Acting { actor, form, .. }: Acting) -> Page {
    update_workspace().permit(&actor)?;
    let frame = site.platform.store.read(|tx: &Tx| Frame::read(tx, &actor, SETTINGS)).await?;
    let page = WorkspacePage { frame, timezone: actor.workspace.timezone, form };
    render_refusing(&page, page.form.error.as_ref())
}
