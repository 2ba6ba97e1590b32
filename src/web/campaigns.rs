//! The list of campaigns, and one campaign with its preview or its results.

pub mod editor;
pub mod lists;

use askama::Template;
use axum::extract::Path;
use serde::Deserialize;

use super::acting::{Acting, Posted};
use super::frame::Frame;
use super::page::{Page, Query, refreshing, render_refusing};
use super::{State, display};
use crate::desk::campaigns::recipients::{self, Fate, Recipient};
use crate::desk::campaigns::shown::{self, Campaigns, Filter, Whole};
use crate::desk::campaigns::{self, Status};
use crate::desk::channels::{self, Channel};
use crate::desk::paging::{PageNumber, Paging};
use crate::platform::id::CampaignId;
use crate::platform::secret::random_hex;
use crate::platform::store::Tx;

const PATH: &str = "/campaigns";

#[derive(Template)]
#[template(path = "campaigns/list.html")]
struct ListPage {
    frame: Frame,
    found: Campaigns,
    form: Posted,
}

#[derive(Template)]
#[template(path = "campaigns/campaign.html")]
struct CampaignPage {
    frame: Frame,
    whole: Whole,
    channel: Channel,
    list: Option<String>,
    recipients: Option<(Fate, Vec<Recipient>, Paging)>,
    /// So that a form posted twice starts it once.
    key: String,
    form: Posted,
}

#[derive(Deserialize)]
pub struct Focus {
    fate: Option<Fate>,
    page: Option<PageNumber>,
}

pub async fn list(site: State, Query(filter): Query<Filter>, Acting { actor, form, .. }: Acting) -> Page {
    let read = |tx: &Tx| {
        Ok(ListPage { frame: Frame::read(tx, &actor, PATH)?, found: shown::list(tx, &actor, filter)?, form })
    };
    let page = site.platform.store.read(read).await?;
    render_refusing(&page, page.form.error.as_ref())
}

pub async fn show(
    site: State,
    Path(id): Path<CampaignId>,
    Query(focus): Query<Focus>,
    Acting { actor, form, .. }: Acting,
) -> Page {
    let read = |tx: &Tx| {
        let campaign = campaigns::find(tx, &actor, id)?;
        // Its recipients may be contacts that a member who is limited to some channels does not see.
        let fate = focus.fate.filter(|_| actor.channels().is_none());
        let recipients = fate.map(|fate| {
            recipients::page(tx, id, fate, focus.page.unwrap_or_default())
                .map(|(some, paging)| (fate, some, paging))
        });
        Ok(CampaignPage {
            frame: Frame::read(tx, &actor, PATH)?,
            channel: channels::find(tx, &actor, campaign.channel_id)?,
            list: campaign
                .list_id
                .map(|list| campaigns::lists::find(tx, &actor, list))
                .transpose()?
                .map(|list| list.name),
            recipients: recipients.transpose()?,
            whole: shown::show(tx, &actor, campaign)?.campaign,
            key: random_hex::<16>(),
            form,
        })
    };
    let page = site.platform.store.read(read).await?;
    let is_moving =
        page.whole.outline.status == Status::Running && focus.fate.is_none() && page.form.error.is_none();
    refreshing(
        render_refusing(&page, page.form.error.as_ref())?,
        5,
        is_moving.then(|| format!("{PATH}/{id}")),
    )
}

fn fate_in_words(fate: &Fate) -> &'static str {
    match fate {
        Fate::Waiting => "Waiting",
        Fate::Sending => "Being sent",
        Fate::Sent => "Sent",
        Fate::Delivered => "Delivered",
        Fate::Read => "Read",
        Fate::Unknown => "Fate unknown",
        Fate::Failed => "Failed",
        Fate::OptedOut => "Opted out",
        Fate::Skipped => "Skipped",
        Fate::Cancelled => "Cancelled",
    }
}
