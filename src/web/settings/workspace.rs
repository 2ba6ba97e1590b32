use askama::Template;

use crate::desk::ai::Usage;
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
    usage: Usage,
    form: Posted,
}

impl WorkspacePage {
    const PATH: &str = "/settings/workspace";
}

pub async fn show(site: State, Acting { actor, form, .. }: Acting) -> Page {
    update_workspace().permit(&actor)?;
    let read = |tx: &Tx| Ok((Frame::read(tx, &actor, SETTINGS)?, Usage::read(tx, &site.platform, &actor)?));
    let (frame, usage) = site.platform.store.read(read).await?;
    let page = WorkspacePage { frame, timezone: actor.workspace.timezone, usage, form };
    render_refusing(&page, page.form.error.as_ref())
}
