use askama::Template;

use crate::desk::paging::Paging;
use crate::desk::tags::{self, MAX_NAME_CHARS, Tag, TagKind, change};
use crate::platform::store::Tx;
use crate::web::acting::{Acting, Posted};
use crate::web::frame::{Frame, SETTINGS};
use crate::web::inbox::Position;
use crate::web::page::{Page, Query, render_refusing};
use crate::web::{State, display};

#[derive(Template)]
#[template(path = "settings/tags.html")]
struct TagsPage {
    frame: Frame,
    tags: Vec<Tag>,
    paging: Paging,
    form: Posted,
}

impl TagsPage {
    const PATH: &str = "/settings/tags";
}

pub async fn show(site: State, Query(position): Query<Position>, Acting { actor, form, .. }: Acting) -> Page {
    change::update_tag().permit(&actor)?;
    let read = |tx: &Tx| {
        let (tags, paging) = position.page.read(|limit, offset| {
            tags::list::containing(tx, &actor, TagKind::Conversation, "", limit, offset)
        })?;
        Ok(TagsPage { frame: Frame::read(tx, &actor, SETTINGS)?, tags, paging, form })
    };
    let page = site.platform.store.read(read).await?;
    render_refusing(&page, page.form.error.as_ref())
}
