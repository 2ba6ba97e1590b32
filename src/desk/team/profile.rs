use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::TeamMember;
use crate::access::permissions::Role;
use crate::access::{self, Actor, members};
use crate::desk::notifications::{Choices, Kind};
use crate::operation::{Class, Operation};
use crate::platform::error::Result;
use crate::platform::store::{AsJson, Tx};
use crate::platform::text::filled;

pub fn update_profile() -> Operation {
    Operation::new("update_profile", Class::Write, update).for_people(Role::Viewer).idempotent().describe(
        "Changes your own name, time zone, availability and notifications. What you leave out stays.",
    )
}

#[derive(Deserialize, JsonSchema)]
struct Update {
    name: Option<String>,
    /// Empty for the workspace's.
    timezone: Option<String>,
    is_away: Option<bool>,
    /// What you are told of in the app, in the browser and by mail.
    in_app: Option<Vec<Kind>>,
    in_browser: Option<Vec<Kind>>,
    by_mail: Option<Vec<Kind>>,
}

#[derive(Serialize, JsonSchema)]
struct Updated {
    member: TeamMember,
}

fn update(tx: &Tx, actor: &Actor, input: Update) -> Result<Updated> {
    let (member, choices) = (actor.member()?, Choices::of(tx, actor.member()?.id)?);
    let name = access::checked_name("name", input.name.as_ref().unwrap_or(&member.name))?;
    let timezone = filled(input.timezone.as_deref().or(member.timezone.as_deref()))
        .map(access::checked_timezone)
        .transpose()?;
    let kept = |given: Option<Vec<Kind>>, stored| given.map_or(stored, |kinds| kinds.into_iter().collect());
    let choices = Choices {
        in_app: kept(input.in_app, choices.in_app),
        in_browser: kept(input.in_browser, choices.in_browser),
        by_mail: kept(input.by_mail, choices.by_mail),
    };
    tx.execute(
        "UPDATE members SET name = ?, timezone = ?, is_away = ?, notification_choices = ? WHERE id = ?",
        (name, timezone, input.is_away.unwrap_or(member.is_away), AsJson(choices), member.id),
    )?;
    Ok(Updated { member: TeamMember::at(tx.now, members::find(tx, actor, "me")?) })
}
