//! The chat widgets and the contact form.

use askama::Template;
use axum::extract::Path;
use axum::response::{IntoResponse, Redirect};

use crate::access::workspaces;
use crate::desk::contact_form;
use crate::desk::widgets::settings::{Position, ReplyTime};
use crate::desk::widgets::{self, Widget, change};
use crate::platform::id::WidgetId;
use crate::platform::secret::Secret;
use crate::platform::store::Tx;
use crate::web::acting::{Acting, Posted};
use crate::web::frame::{Frame, SETTINGS};
use crate::web::page::{Page, render_refusing};
use crate::web::{State, display};

const PATH: &str = "/settings/widgets";

#[derive(Template)]
#[template(path = "settings/widgets.html")]
struct WidgetsPage {
    frame: Frame,
    widgets: Vec<Widget>,
    has_contact_form: bool,
    form_address: String,
    form: Posted,
}

#[derive(Template)]
#[template(path = "settings/widget.html")]
struct WidgetPage {
    frame: Frame,
    widget: Widget,
    embed_code: String,
    secret: Secret,
    form: Posted,
}

impl WidgetsPage {
    const PATH: &str = PATH;

    fn form_markup(&self) -> String {
        format!(include_str!("../../../templates/settings/own_form.txt"), self.form_address)
    }
}

impl WidgetPage {
    const PATH: &str = PATH;

    fn typed<'a>(&'a self, field: &str, stored: &'a str) -> &'a str {
        self.form.typed("update_widget", field, stored)
    }
}

pub async fn list(site: State, Acting { actor, form, .. }: Acting) -> Page {
    change::update_widget().permit(&actor)?;
    if let Some(created) = form.shows("/widget/widget_id") {
        return Ok(Redirect::to(&format!("{PATH}/{created}")).into_response());
    }
    let read = |tx: &Tx| {
        Ok(WidgetsPage {
            frame: Frame::read(tx, &actor, SETTINGS)?,
            widgets: widgets::all(tx, &actor)?,
            has_contact_form: contact_form::channel(tx, &actor)?.is_some(),
            form_address: format!(
                "{}{}/contact",
                site.platform.config.public_url(),
                workspaces::public_path(tx, actor.workspace.id)?
            ),
            form,
        })
    };
    let page = site.platform.store.read(read).await?;
    render_refusing(&page, page.form.error.as_ref())
}

pub async fn show(site: State, Path(id): Path<WidgetId>, Acting { actor, form, .. }: Acting) -> Page {
    change::update_widget().permit(&actor)?;
    let read = |tx: &Tx| Ok((Frame::read(tx, &actor, SETTINGS)?, widgets::choose(tx, &actor, Some(id))?));
    let (frame, widget) = site.platform.store.read(read).await?;
    let (embed_code, secret) =
        (widget.embed_code(&site.platform.config.public_url()), widget.secret(&site.platform.vault));
    let page = WidgetPage { frame, widget, embed_code, secret, form };
    render_refusing(&page, page.form.error.as_ref())
}
