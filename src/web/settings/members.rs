use askama::Template;

use crate::access::members::{self, Member};
use crate::access::permissions::Role;
use crate::platform::secret::random_hex;
use crate::platform::store::Tx;
use crate::web::acting::{Acting, Posted};
use crate::web::frame::{Frame, SETTINGS};
use crate::web::page::{Page, render_refusing};
use crate::web::{State, display};

#[derive(Template)]
#[template(path = "settings/members.html")]
struct MembersPage {
    frame: Frame,
    members: Vec<Member>,
    key: String,
    form: Posted,
}

impl MembersPage {
    const PATH: &str = "/settings/members";
}

pub async fn show(site: State, Acting { actor, form, .. }: Acting) -> Page {
    let read = |tx: &Tx| {
        let (frame, members) = (Frame::read(tx, &actor, SETTINGS)?, members::list(tx, actor.workspace.id)?);
        Ok(MembersPage { frame, members, key: random_hex::<16>(), form })
    };
    let page = site.platform.store.read(read).await?;
    render_refusing(&page, page.form.error.as_ref())
}
