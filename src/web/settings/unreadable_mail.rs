use askama::Template;
use serde::Deserialize;

use crate::channels::mail::receipts::{self, FailedMail};
use crate::desk::paging::{PageNumber, Paging};
use crate::platform::clock::Time;
use crate::platform::store::Tx;
use crate::web::frame::Frame;
use crate::web::inbox::View;
use crate::web::page::{Page, Query, render};
use crate::web::session::SignedIn;
use crate::web::{State, display};

#[derive(Template)]
#[template(path = "settings/unreadable_mail.html")]
struct UnreadableMailPage {
    frame: Frame,
    failures: Vec<FailedMail>,
    paging: Paging,
}

impl UnreadableMailPage {
    const PATH: &str = "/settings/mail";
}

#[derive(Deserialize)]
pub struct Position {
    #[serde(default)]
    page: PageNumber,
}

pub async fn show(site: State, SignedIn { actor, .. }: SignedIn, Query(position): Query<Position>) -> Page {
    let read = |tx: &Tx| {
        let (failures, paging) =
            position.page.read(|limit, offset| receipts::failures(tx, &actor, Time::MIN, limit, offset))?;
        Ok(UnreadableMailPage { frame: Frame::read(tx, &actor, None)?, failures, paging })
    };
    render(&site.platform.store.read(read).await?)
}
