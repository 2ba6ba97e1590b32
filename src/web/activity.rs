//! What each agent has changed, with the buttons that undo it and pause it.

use askama::Template;
use jiff::SignedDuration;
use serde::Deserialize;
use serde_json::Value;

use super::acting::{Acting, Posted};
use super::frame::Frame;
use super::page::{Page, Query, render_refusing};
use super::{State, display};
use crate::access::credentials::{self, Credential, CredentialKind};
use crate::desk::activity::{self, Change, DRAFT_DAYS, DraftRecord, PAGE_SIZE};
use crate::platform::clock::Time;
use crate::platform::error::Result;
use crate::platform::id::CredentialId;
use crate::platform::store::Tx;

const PATH: &str = "/activity";
const USUAL_REACH: SignedDuration = SignedDuration::from_hours(4);

#[derive(Template)]
#[template(path = "activity/page.html")]
struct ActivityPage {
    frame: Frame,
    /// Whichever changed something last comes first.
    agents: Vec<Agent>,
    chosen: Option<CredentialId>,
    changes: Vec<Change>,
    first_answers: DraftRecord,
    usual_since: String,
    form: Posted,
}

struct Agent {
    credential: Credential,
    last_change_at: Option<Time>,
    drafts: DraftRecord,
}

#[derive(Deserialize)]
pub struct Focus {
    credential: Option<CredentialId>,
    before: Option<i64>,
}

pub async fn show(site: State, Query(focus): Query<Focus>, Acting { actor, form, .. }: Acting) -> Page {
    let read = |tx: &Tx| {
        let agent = |credential: Credential| {
            let (last_change_at, drafts) = (
                activity::last_change_at(tx, credential.id)?,
                DraftRecord::of(tx, &actor, Some(credential.id))?,
            );
            Ok(Agent { credential, last_change_at, drafts })
        };
        let asked_for =
            focus.credential.map(|id| credentials::find_even_if_revoked(tx, &actor, id)).transpose()?;
        let (asked_id, run) =
            (asked_for.as_ref().map(|it| it.id), asked_for.filter(|it| it.kind == CredentialKind::Run));
        let mut agents = credentials::all_ever(tx, &actor)?
            .into_iter()
            .chain(run)
            .map(agent)
            .collect::<Result<Vec<_>>>()?;
        agents.retain(|it| {
            !it.credential.is_revoked || it.last_change_at.is_some() || Some(it.credential.id) == asked_id
        });
        agents.sort_by_key(|agent| std::cmp::Reverse(agent.last_change_at));
        let chosen = asked_id.or(agents.first().map(|agent| agent.credential.id));
        Ok(ActivityPage {
            frame: Frame::read(tx, &actor, PATH)?,
            changes: chosen.map(|id| activity::of(tx, id, focus.before)).transpose()?.unwrap_or_default(),
            first_answers: DraftRecord::of(tx, &actor, None)?,
            usual_since: (tx.now - USUAL_REACH).in_zone(&actor.zone()).strftime("%Y-%m-%dT%H:%M").to_string(),
            agents,
            chosen,
            form,
        })
    };
    let page = site.platform.store.read(read).await?;
    render_refusing(&page, page.form.error.as_ref())
}

impl ActivityPage {
    fn agent(&self) -> Option<&Agent> {
        self.agents.iter().find(|agent| Some(agent.credential.id) == self.chosen)
    }

    /// The result of undo_changes and its changes, if that is what was posted.
    fn report(&self) -> Option<(&Value, &Vec<Value>)> {
        Some((&self.form.result, self.form.result["changes"].as_array()?))
    }
}
