//! The form in which a campaign is drafted.

use askama::Template;
use axum::extract::Path;
use axum::response::{IntoResponse, Redirect};

use super::PATH;
use crate::desk::campaigns::drafting::{CHANNELS, create_campaign_draft};
use crate::desk::campaigns::links::Links;
use crate::desk::campaigns::lists::{self, List};
use crate::desk::campaigns::{self, Campaign};
use crate::desk::channels::Channel;
use crate::desk::responses::groups::{self, Group};
use crate::desk::responses::{self, MAX_CHARS, Named};
use crate::desk::texts::templates::{self, Template as Approved};
use crate::platform::error::Result;
use crate::platform::id::{CampaignId, ResponseId};
use crate::platform::store::Tx;
use crate::web::acting::{Acting, Posted};
use crate::web::frame::Frame;
use crate::web::page::{Page, render_refusing};
use crate::web::{Site, State, display};

#[derive(Template)]
#[template(path = "campaigns/editor.html")]
struct EditorPage {
    frame: Frame,
    campaign: Option<Campaign>,
    links: Links,
    lists: Vec<List>,
    channels: Vec<Channel>,
    templates: Vec<Approved>,
    responses: Vec<Named<ResponseId>>,
    groups: Vec<Group>,
    form: Posted,
}

impl EditorPage {
    fn operation(&self) -> &'static str {
        self.campaign.as_ref().map_or("create_campaign_draft", |_| "update_campaign_draft")
    }

    /// What was typed if that was refused, or else what is saved.
    fn value(&self, field: &str) -> String {
        let (campaign, hours) =
            (self.campaign.as_ref(), self.campaign.as_ref().map(|it| it.quiet_hours).unwrap_or_default());
        let saved = match field {
            "name" => campaign.map(|it| it.name.clone()),
            "list_id" => campaign.and_then(|it| it.list_id).map(|id| id.to_string()),
            "channel_id" => campaign.map(|it| it.channel_id.to_string()),
            "subject" => campaign.and_then(|it| it.subject.clone()),
            "content" => campaign.map(|it| it.content.clone()),
            "per_minute" => campaign.map(|it| it.per_minute.to_string()),
            "quiet_hours.start" => Some(hours.start.into()),
            "quiet_hours.end" => Some(hours.end.into()),
            _ => Some(self.links.tags.iter().map(|tag| &*tag.name).collect::<Vec<_>>().join(", ")),
        };
        self.form.typed(self.operation(), field, &saved.unwrap_or_default()).to_owned()
    }

    fn is_ticked(&self, field: &str, id: &impl ToString) -> bool {
        let mut saved = self
            .links
            .responses
            .iter()
            .map(|it| it.id.to_string())
            .chain(self.links.response_groups.iter().map(|it| it.id.to_string()));
        if self.form.error.is_some() {
            self.form.ticked(field, id)
        } else {
            saved.any(|it| it == id.to_string())
        }
    }
}

pub async fn new(site: State, acting: Acting) -> Page {
    render(&site, acting, None).await
}

pub async fn edit(site: State, Path(id): Path<CampaignId>, acting: Acting) -> Page {
    render(&site, acting, Some(id)).await
}

async fn render(site: &Site, Acting { actor, form, .. }: Acting, id: Option<CampaignId>) -> Page {
    create_campaign_draft().permit(&actor)?;
    if let Some(saved) = form.shows("/campaign/id") {
        return Ok(Redirect::to(&format!("{PATH}/{saved}")).into_response());
    }
    let read = |tx: &Tx| {
        let frame = Frame::read(tx, &actor, PATH)?;
        let channels: Vec<_> = frame
            .channels
            .iter()
            .filter(|it| CHANNELS.contains(&it.kind) && it.is_connected)
            .cloned()
            .collect();
        Ok(EditorPage {
            campaign: id.map(|id| campaigns::find(tx, &actor, id)).transpose()?,
            links: id.map(|id| Links::of(tx, id)).transpose()?.unwrap_or_default(),
            lists: lists::all(tx, &actor)?,
            templates: channels
                .iter()
                .map(|it| templates::of(tx, it.id))
                .collect::<Result<Vec<_>>>()?
                .concat(),
            responses: responses::names(tx, &actor)?,
            groups: groups::all(tx, &actor)?,
            frame,
            channels,
            form,
        })
    };
    let page = site.platform.store.read(read).await?;
    render_refusing(&page, page.form.error.as_ref())
}
