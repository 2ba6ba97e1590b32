//! Campaigns as results and pages show them.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::letters::{Addressee, Pattern};
use super::links::Links;
use super::recipients::{Fate, Results};
use super::{Campaign, OneCampaign, Status};
use crate::access::Actor;
use crate::access::permissions::{Scope, Tier};
use crate::desk::channels::ChannelKind;
use crate::desk::paging::{PageNumber, Paging};
use crate::desk::texts::segments;
use crate::desk::visibility::Visible;
use crate::operation::{Class, Operation, Untrusted};
use crate::platform::Platform;
use crate::platform::error::Result;
use crate::platform::id::{CampaignId, ContactId};
use crate::platform::store::Tx;
use crate::platform::text::json_prefix;

const SAMPLE_BYTES: usize = 2_000;
const PAGE: usize = 500;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Depth {
    /// All that a change can afford, since others wait for it.
    FirstPage,
    WholeList,
}

pub fn list_campaigns() -> Operation {
    Operation::new("list_campaigns", Class::Read, list)
        .tool(Scope::CampaignsRead, Tier::Read)
        .get("/campaigns")
        .describe("Lists campaigns, newest first. get_campaign has each one's message and results.")
}

pub fn get_campaign() -> Operation {
    Operation::new("get_campaign", Class::Read, |tx, actor, input: OneCampaign| {
        show(tx, actor, super::find(tx, actor, input.campaign_id)?)
    })
    .tool(Scope::CampaignsRead, Tier::Read)
    .get("/campaigns/{campaign_id}")
    .describe(
        "Reads a campaign: for a draft, whom it would reach; once started, what became of its messages.",
    )
}

#[derive(Deserialize, JsonSchema)]
pub struct Filter {
    pub status: Option<Status>,
    pub page: Option<PageNumber>,
}

#[derive(Serialize, JsonSchema)]
pub struct Campaigns {
    pub campaigns: Vec<Campaign>,
    #[serde(flatten)]
    pub paging: Paging,
}

#[derive(Serialize, JsonSchema)]
pub struct Shown {
    pub campaign: Whole,
}

#[derive(Serialize, JsonSchema)]
pub struct Whole {
    #[serde(flatten)]
    pub outline: Campaign,
    subject: Option<String>,
    content: String,
    #[serde(flatten)]
    pub links: Links,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub preview: Option<Preview>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub results: Option<Results>,
}

/// As things stand now.
#[derive(Default, Serialize, JsonSchema)]
pub struct Preview {
    pub recipients: usize,
    pub opted_out: usize,
    /// Each reason with its count.
    pub skipped: BTreeMap<String, usize>,
    /// The parts that an SMS campaign is charged for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub segments: Option<usize>,
    /// Why it cannot start.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub problem: Option<String>,
    /// The start of the first recipient's. It needs the scope contacts:read.
    #[serde(flatten)]
    pub sample: Option<Untrusted<Sample>>,
}

#[derive(Serialize, JsonSchema)]
pub struct Sample {
    pub to: String,
    pub subject: Option<String>,
    pub content: String,
}

pub fn list(tx: &Tx, actor: &Actor, filter: Filter) -> Result<Campaigns> {
    let visible = Visible::to(actor).and_if("c.status = ?", filter.status);
    let (campaigns, paging) =
        filter.page.unwrap_or_default().read(|limit, offset| super::select(tx, visible, (limit, offset)))?;
    Ok(Campaigns { campaigns, paging })
}

pub fn show(tx: &Tx, actor: &Actor, campaign: Campaign) -> Result<Shown> {
    let preview = Preview::if_draft(tx, actor, &campaign)?;
    Ok(Shown { campaign: Whole { preview, ..without_preview(tx, actor, campaign)?.campaign } })
}

/// A long list takes seconds to go through, so a change gets its preview after it is committed.
pub(super) async fn add_preview(platform: &Platform, actor: &Actor, shown: &mut Value) -> Result<()> {
    let id = CampaignId::deserialize(&shown["campaign"]["id"])?;
    let read = |tx: &Tx| Preview::if_draft(tx, actor, &super::find(tx, actor, id)?);
    if let Some(preview) = platform.store.read(read).await? {
        shown["campaign"]["preview"] = serde_json::to_value(preview)?;
    }
    Ok(())
}

pub(super) fn without_preview(tx: &Tx, actor: &Actor, campaign: Campaign) -> Result<Shown> {
    let (mut links, is_draft) = (Links::of(tx, campaign.id)?, campaign.status == Status::Draft);
    if !actor.may(Scope::ResponsesRead) {
        links = Links { tags: links.tags, ..Links::default() };
    }
    let results = (!is_draft).then(|| Results::of(tx, campaign.id)).transpose()?;
    let (subject, content) = (campaign.subject.clone(), campaign.content.clone());
    Ok(Shown { campaign: Whole { outline: campaign, subject, content, links, preview: None, results } })
}

impl Preview {
    fn if_draft(tx: &Tx, actor: &Actor, campaign: &Campaign) -> Result<Option<Self>> {
        (campaign.status == Status::Draft)
            .then(|| Self::of(tx, actor, campaign, Depth::WholeList))
            .transpose()
    }

    pub(super) fn of(tx: &Tx, actor: &Actor, campaign: &Campaign, depth: Depth) -> Result<Self> {
        let pattern = match Pattern::of(tx, campaign) {
            Err(refusal) if refusal.code.status() < 500 => {
                return Ok(Self { problem: Some(refusal.message), ..Self::default() });
            }
            pattern => pattern?,
        };
        let (desk, may_show) = (
            Actor::system(actor.workspace.clone()),
            actor.may(Scope::ContactsRead) && actor.channels().is_none(),
        );
        let mut preview =
            Self { segments: (campaign.channel == ChannelKind::Sms).then_some(0), ..Self::default() };
        let sql = format!(
            "SELECT {} FROM listed_contacts JOIN contacts p ON p.id = contact_id WHERE list_id = ? AND contact_id > ? ORDER BY contact_id LIMIT {PAGE}",
            Addressee::columns()
        );

        let mut after = ContactId(0);
        loop {
            let some = tx.all(&sql, (campaign.list_id, after), |row| Addressee::from_columns(row, 0))?;
            let Some(last) = some.last().and_then(|it| it.contact.as_ref()) else { break };
            after = last.id;
            for addressee in &some {
                match pattern.write_to(tx, &desk, addressee)? {
                    Err((Fate::OptedOut, _)) => preview.opted_out += 1,
                    Err((_, reason)) => *preview.skipped.entry(reason).or_default() += 1,
                    Ok(letter) => {
                        preview.recipients += 1;
                        preview.segments = preview.segments.map(|sum| sum + segments::count(&letter.text));
                        if may_show && preview.sample.is_none() {
                            let content = json_prefix(&letter.text, SAMPLE_BYTES).to_owned();
                            preview.sample =
                                Some(Sample { to: letter.address, subject: letter.subject, content }.into());
                        }
                    }
                }
            }
            if depth == Depth::FirstPage && some.len() == PAGE {
                return Ok(preview);
            }
        }
        preview.problem = (preview.recipients == 0).then(|| "It would reach nobody.".to_owned());
        Ok(preview)
    }
}
