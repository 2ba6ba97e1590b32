use askama::Template;

use super::PATH;
use crate::desk::knowledge::gaps::{self, Gap};
use crate::desk::paging::Paging;
use crate::platform::store::Tx;
use crate::web::acting::{Acting, Posted};
use crate::web::frame::Frame;
use crate::web::inbox::Position;
use crate::web::page::{Page, Query, render_refusing};
use crate::web::{State, display};

#[derive(Template)]
#[template(path = "knowledge/gaps.html")]
struct GapsPage {
    frame: Frame,
    gaps: Vec<Gap>,
    paging: Paging,
    form: Posted,
}

pub async fn show(site: State, Query(position): Query<Position>, Acting { actor, form, .. }: Acting) -> Page {
    let read = |tx: &Tx| {
        let (gaps, paging) = gaps::list(tx, &actor, position.page)?;
        Ok(GapsPage { frame: Frame::read(tx, &actor, PATH)?, gaps, paging, form })
    };
    let page = site.platform.store.read(read).await?;
    render_refusing(&page, page.form.error.as_ref())
}
