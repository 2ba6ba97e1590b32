//! Writing a campaign. Nothing here sends anything.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::letters::Pattern;
use super::shown::{self, Shown};
use super::{Campaign, OneCampaign, Status, links, lists};
use crate::access::permissions::{Scope, Tier};
use crate::access::{Actor, checked_name, require_room};
use crate::desk::authors::Author;
use crate::desk::channels::{self, ChannelKind};
use crate::desk::quiet_hours::QuietHours;
use crate::desk::responses::MAX_CHARS;
use crate::desk::variables;
use crate::operation::permission::require_scope;
use crate::operation::{Class, Operation};
use crate::platform::error::{Error, Result};
use crate::platform::events::{Event, EventKind};
use crate::platform::id::{CampaignId, ChannelId, ContactListId, ResponseGroupId, ResponseId};
use crate::platform::store::{AsJson, Tx};
use crate::platform::text::{filled, one_line, without_invisibles};

pub const CHANNELS: [ChannelKind; 3] = [ChannelKind::Sms, ChannelKind::WhatsApp, ChannelKind::Email];
const MAX_DRAFTS: usize = 200;
const MAX_LINKS: usize = 10;
const TEXTS_PER_MINUTE: i32 = 600;
/// What Microsoft 365 allows a mailbox.
const MAILS_PER_MINUTE: i32 = 30;

pub fn create_campaign_draft() -> Operation {
    Operation::new("create_campaign_draft", Class::Write, create).tool(Scope::CampaignsWrite, Tier::Draft).creates("/campaigns").completed_by(|platform, actor, shown| Box::pin(shown::add_preview(platform, actor, shown))).describe(
        "Drafts one message to a contact list by SMS, WhatsApp or email, and previews it with counts. Nothing is sent until start_campaign.",
    )
}

pub fn update_campaign_draft() -> Operation {
    let update = |tx: &Tx, actor: &Actor, input: Update| {
        super::find(tx, actor, input.campaign_id)?.require(&[Status::Draft])?;
        save(tx, actor, Some(input.campaign_id), input.draft)
    };
    Operation::new("update_campaign_draft", Class::Write, update)
        .completed_by(|platform, actor, shown| Box::pin(shown::add_preview(platform, actor, shown)))
        .idempotent()
        .describe("Replaces all of a campaign that has not started.")
}

pub fn delete_campaign_draft() -> Operation {
    let delete = |tx: &Tx, actor: &Actor, input: OneCampaign| {
        let campaign = super::find(tx, actor, input.campaign_id)?;
        campaign.require(&[Status::Draft])?;
        tx.execute("DELETE FROM campaigns WHERE id = ?", [campaign.id])?;
        Event::new(EventKind::CampaignDeleted)
            .before(json!({"id": campaign.id, "name": campaign.name}))
            .record(tx, actor)?;
        Ok(Deleted { campaign })
    };
    Operation::new("delete_campaign_draft", Class::Sensitive, delete)
        .describe("Deletes a campaign that has not started.")
}

#[derive(Deserialize, JsonSchema)]
struct Draft {
    name: String,
    /// From list_contact_lists.
    list_id: ContactListId,
    /// From list_integrations.
    channel_id: ChannelId,
    /// With variables such as {{first_name|there}}. For WhatsApp, an approved template with its gaps filled.
    #[schemars(length(min = 1, max = MAX_CHARS))]
    content: String,
    /// Required for email.
    #[schemars(length(max = 200))]
    subject: Option<String>,
    /// Offered in the conversations that answer it.
    #[schemars(length(max = MAX_LINKS))]
    response_ids: Option<Vec<ResponseId>>,
    #[schemars(length(max = MAX_LINKS))]
    response_group_ids: Option<Vec<ResponseGroupId>>,
    /// Campaign tags, created if new.
    #[schemars(length(max = MAX_LINKS))]
    tags: Option<Vec<String>>,
    /// Default: 21:00 to 08:00. Equal times turn them off.
    quiet_hours: Option<QuietHours>,
    /// Default: 600 texts or 30 mails.
    #[schemars(range(min = 1, max = 60_000))]
    per_minute: Option<i32>,
}

#[derive(Deserialize, JsonSchema)]
struct Update {
    campaign_id: CampaignId,
    #[serde(flatten)]
    draft: Draft,
}

#[derive(Serialize, JsonSchema)]
struct Deleted {
    campaign: Campaign,
}

fn create(tx: &Tx, actor: &Actor, draft: Draft) -> Result<Shown> {
    let drafts: u32 = tx.value(
        "SELECT count(*) FROM campaigns WHERE workspace_id = ? AND status = 'draft'",
        [actor.workspace.id],
    )?;
    require_room("drafts of campaigns", drafts as usize, MAX_DRAFTS)?;
    save(tx, actor, None, draft)
}

fn save(tx: &Tx, actor: &Actor, id: Option<CampaignId>, draft: Draft) -> Result<Shown> {
    let (list, channel) =
        (lists::find(tx, actor, draft.list_id)?, channels::find(tx, actor, draft.channel_id)?);
    if !CHANNELS.contains(&channel.kind) {
        return Err(Error::invalid("channel_id", "A campaign goes by SMS, WhatsApp or email."));
    }
    let (name, is_mail) = (checked_name("name", &draft.name)?, channel.kind == ChannelKind::Email);
    let subject = filled(draft.subject.as_deref()).filter(|_| is_mail).map(|it| one_line(it, usize::MAX));
    if is_mail && subject.is_none() {
        return Err(Error::invalid("subject", "A campaign by email needs a subject."));
    }
    let content = without_invisibles(draft.content.trim());
    subject.iter().chain([&content]).try_for_each(|text| variables::check(text))?;
    let per_minute = draft.per_minute.unwrap_or(if is_mail { MAILS_PER_MINUTE } else { TEXTS_PER_MINUTE });
    let (Author { member, credential }, quiet_hours) =
        (Author::of(actor)?, AsJson(draft.quiet_hours.unwrap_or_default()));
    let id = tx.value(
        "INSERT INTO campaigns (id, workspace_id, member_id, credential_id, created_at, status, name, list_id, channel_id, subject, content, per_minute, quiet_hours)
         VALUES (?, ?, ?, ?, ?, 'draft', ?6, ?7, ?8, ?9, ?10, ?11, ?12) ON CONFLICT DO UPDATE
         SET (name, list_id, channel_id, subject, content, per_minute, quiet_hours) = (?6, ?7, ?8, ?9, ?10, ?11, ?12) RETURNING id",
        (id, actor.workspace.id, member, credential, tx.now, &name, list.id, channel.id, subject, content, per_minute, quiet_hours),
    )?;
    let (responses, groups) =
        (draft.response_ids.unwrap_or_default(), draft.response_group_ids.unwrap_or_default());
    if !responses.is_empty() || !groups.is_empty() {
        require_scope(actor, Scope::ResponsesRead)?;
    }
    links::set(tx, actor, id, (&responses, &groups, &draft.tags.unwrap_or_default()))?;
    let campaign = super::find(tx, actor, id)?;
    Pattern::of(tx, &campaign)?;
    Event::new(EventKind::CampaignSaved).after(json!({"id": id, "name": name})).record(tx, actor)?;
    shown::without_preview(tx, actor, campaign)
}
