//! A campaign's tags and saved responses, and the way back from those to it.

use schemars::JsonSchema;
use serde::Serialize;

use super::Status;
use crate::access::Actor;
use crate::access::permissions::Scope;
use crate::desk::conversations::Conversation;
use crate::desk::responses::{self, Named, groups};
use crate::desk::tags::{self, Tag, TagKind};
use crate::desk::visibility::Visible;
use crate::platform::error::{Error, Result};
use crate::platform::id::{CampaignId, ResponseGroupId, ResponseId};
use crate::platform::store::Tx;

const MAX_OFFERING: i64 = 20;

#[derive(Default, Serialize, JsonSchema)]
pub struct Links {
    pub tags: Vec<Tag>,
    pub responses: Vec<Named<ResponseId>>,
    pub response_groups: Vec<Named<ResponseGroupId>>,
}

/// The campaign that a conversation answers.
#[derive(Serialize, JsonSchema)]
pub struct Source {
    pub id: CampaignId,
    pub name: String,
    pub tags: Vec<Tag>,
}

#[derive(Serialize, JsonSchema)]
pub struct Offering {
    /// Up to 20 that offer it, those under way first. Left out without the scope campaigns:read.
    #[serde(skip_serializing_if = "Option::is_none")]
    campaigns: Option<Vec<Offerer>>,
}

#[derive(Serialize, JsonSchema)]
struct Offerer {
    id: CampaignId,
    name: String,
    status: Status,
}

impl Links {
    pub fn of(tx: &Tx, id: CampaignId) -> Result<Self> {
        let named = |table: &str, column: &str| {
            format!(
                "SELECT id, name FROM {table} WHERE id IN (SELECT {column} FROM campaign_links WHERE campaign_id = ?) ORDER BY name"
            )
        };
        Ok(Self {
            tags: tags_of(tx, id)?,
            responses: tx.all(&named("responses", "response_id"), [id], Named::from_row)?,
            response_groups: tx.all(&named("response_groups", "group_id"), [id], Named::from_row)?,
        })
    }
}

/// Replaces all three.
pub(super) fn set(
    tx: &Tx,
    actor: &Actor,
    id: CampaignId,
    (responses, groups, names): (&[ResponseId], &[ResponseGroupId], &[String]),
) -> Result<()> {
    tx.execute("DELETE FROM campaign_links WHERE campaign_id = ?", [id])?;
    let link = |column: &str, other: i64| {
        let sql = format!(
            "INSERT INTO campaign_links (campaign_id, {column}) SELECT ?1, ?2 EXCEPT SELECT campaign_id, {column} FROM campaign_links WHERE campaign_id = ?1"
        );
        tx.execute(&sql, (id, other)).map(drop)
    };
    responses.iter().try_for_each(|it| link("response_id", responses::find(tx, actor, *it)?.id.0))?;
    groups.iter().try_for_each(|it| link("group_id", groups::find(tx, actor, *it)?.id.0))?;
    for name in names {
        let tag = tags::find_or_create_of_kind(tx, actor, TagKind::Campaign, name)?;
        if let Some(other) = tags_of(tx, id)?.iter().find(|other| other.excludes(&tag)) {
            return Err(Error::invalid(
                "tags",
                format!("`{}` and `{}` are of one group, so it can have only one.", other.name, tag.name),
            ));
        }
        link("tag_id", tag.id.0)?;
    }
    Ok(())
}

/// With those of its groups as they are now.
pub fn offered_by(tx: &Tx, campaign: Option<CampaignId>) -> Result<Vec<ResponseId>> {
    tx.all("SELECT response_id FROM campaign_responses WHERE campaign_id = ?", [campaign], |row| row.get(0))
}

impl Source {
    pub fn of(tx: &Tx, actor: &Actor, conversation: &Conversation) -> Result<Option<Self>> {
        let read = |id| Ok(Self { id, name: super::get(tx, id)?.1.name, tags: tags_of(tx, id)? });
        conversation.campaign_id.filter(|_| actor.may(Scope::CampaignsRead)).map(read).transpose()
    }
}

impl Offering {
    pub fn response(tx: &Tx, actor: &Actor, id: ResponseId) -> Result<Self> {
        Self::of(
            tx,
            actor,
            "c.id IN (SELECT campaign_id FROM campaign_responses WHERE response_id = ?)",
            id.0,
        )
    }

    pub fn group(tx: &Tx, actor: &Actor, id: ResponseGroupId) -> Result<Self> {
        Self::of(tx, actor, "c.id IN (SELECT campaign_id FROM campaign_links WHERE group_id = ?)", id.0)
    }

    fn of(tx: &Tx, actor: &Actor, condition: &'static str, id: i64) -> Result<Self> {
        let visible = Visible::to(actor).and(condition, id);
        let sql = format!(
            "SELECT id, name, status FROM campaigns c WHERE {} ORDER BY NOT is_on, id DESC LIMIT ?",
            visible.conditions()
        );
        let read = || {
            tx.all(&sql, visible.params_and(&MAX_OFFERING), |row| {
                row.try_into().map(|(id, name, status)| Offerer { id, name, status })
            })
        };
        Ok(Self { campaigns: actor.may(Scope::CampaignsRead).then(read).transpose()? })
    }
}

fn tags_of(tx: &Tx, id: CampaignId) -> Result<Vec<Tag>> {
    let sql = "SELECT id, name, group_name FROM campaign_links JOIN tags ON id = tag_id WHERE campaign_id = ? ORDER BY lowercase_name";
    tx.all(sql, [id], Tag::from_row)
}
