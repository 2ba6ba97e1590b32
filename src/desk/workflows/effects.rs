//! What each step does to a conversation.

use serde_json::json;

use super::Workflow;
use super::lexicon::{LEAST_BUSY, NOBODY, ROUND_ROBIN};
use super::runs::{Effect, Outcome};
use super::steps::{Action, Step};
use crate::access::Actor;
use crate::access::members::{self, Member};
use crate::access::permissions::Tier;
use crate::desk::bulk::people::personal_text;
use crate::desk::conversations::counts::Counts;
use crate::desk::conversations::reply::{self, Reply};
use crate::desk::conversations::status::{self, Status};
use crate::desk::conversations::{Conversation, assign, note, priority, tag};
use crate::desk::deliveries::automatic;
use crate::desk::messages::{self, Automatic};
use crate::desk::variables::Variables;
use crate::desk::webhooks::fan_out;
use crate::desk::{drafts, responses, tags};
use crate::platform::allowance::Allowance;
use crate::platform::clock::{days, parse_length};
use crate::platform::error::Result;
use crate::platform::id::{MemberId, WorkflowRunId};
use crate::platform::store::Tx;

/// So that five messages after hours do not get five answers.
const ONCE_A_DAY: Allowance = Allowance { name: "a workflow's reply", most: 1, period: days(1) };
const LOWERED: &str = "A credential that may not send changed what this workflow depends on.";
pub const UNANSWERABLE: &str =
    "The customer's message is automatic, old, from a list or perhaps forged, so no machine answers it.";

/// One step's place in a run.
#[derive(Clone, Copy)]
pub struct Turn<'a> {
    pub tx: &'a Tx<'a>,
    pub actor: &'a Actor,
    pub workflow: &'a Workflow,
    pub run: WorkflowRunId,
    pub index: usize,
    pub conversation: &'a Conversation,
}

impl Effect {
    pub(super) fn skipped(reason: &str) -> Self {
        Self { outcome: Outcome::Skipped, reason: Some(reason.to_owned()), ..Self::default() }
    }
}

impl From<bool> for Effect {
    fn from(has_changed: bool) -> Self {
        Self { outcome: if has_changed { Outcome::Done } else { Outcome::Unchanged }, ..Self::default() }
    }
}

impl Turn<'_> {
    /// A step that is refused leaves nothing behind but the reason.
    pub fn take(&self, step: &Step) -> Result<Effect> {
        match self.tx.attempt(|| self.act(step)) {
            Err(refusal) if refusal.code.status() < 500 => {
                Ok(Effect { outcome: Outcome::Failed, ..Effect::skipped(&refusal.message) })
            }
            effect => effect,
        }
    }

    fn act(&self, Step { action, value }: &Step) -> Result<Effect> {
        let Self { tx, actor, conversation, .. } = *self;
        let has_changed = match action {
            Action::AddTag => tag::add(tx, actor, conversation, &tags::find(tx, actor, value)?)?,
            Action::RemoveTag => tag::remove(tx, actor, conversation, &tags::find(tx, actor, value)?)?,
            Action::SetPriority => {
                priority::set(tx, actor, conversation, serde_json::from_value(json!(value))?)?
            }
            Action::Assign => return self.assign(value),
            Action::Note => {
                let text = Variables::of(tx, actor, conversation)?.fill_what_is_known(value);
                return Ok(Effect {
                    message_id: Some(note::add(tx, actor, conversation, &text)?.message_id),
                    ..true.into()
                });
            }
            Action::Reply => return self.say(value),
            Action::SendResponse => {
                let response = responses::find(tx, actor, serde_json::from_value(json!(value))?)?;
                let effect = self.say(&response.content)?;
                return effect
                    .message_id
                    .map_or(Ok(()), |_| responses::send::note_use(tx, response.id))
                    .map(|()| effect);
            }
            Action::Wait => true,
            Action::Snooze => status::set(
                tx,
                actor,
                conversation,
                Status::Snoozed,
                parse_length(value).map(|length| tx.now + length),
            )?,
            Action::Resolve => status::set(tx, actor, conversation, Status::Resolved, None)?,
            Action::SetStatus => {
                status::set(tx, actor, conversation, serde_json::from_value(json!(value))?, None)?
            }
            Action::Webhook if actor.tier() < Tier::Send => return Ok(Effect::skipped(LOWERED)),
            Action::Webhook => {
                let run = json!({"id": self.run, "workflow_id": self.workflow.id, "workflow_name": self.workflow.name, "step": self.index});
                fan_out::tell_of_step(tx, actor, serde_json::from_value(json!(value))?, conversation.id, run)
                    .map(|()| true)?
            }
        };
        Ok(has_changed.into())
    }

    fn say(&self, template: &str) -> Result<Effect> {
        let Self { tx, actor, conversation, .. } = *self;
        let is_by_hand = actor.member_id().is_some();
        if !is_by_hand && !messages::may_be_answered(tx, conversation.id)? {
            return Ok(Effect::skipped(UNANSWERABLE));
        }
        let text = personal_text(tx, actor, conversation, template)?;
        let written = match actor.tier() {
            Tier::Read | Tier::Draft => {
                let draft_id = Some(drafts::write::add(tx, actor, conversation, &text, &[])?);

                return Ok(Effect { outcome: Outcome::Drafted, draft_id, ..Effect::skipped(LOWERED) });
            }
            Tier::Send if is_by_hand => Ok(reply::send(tx, actor, conversation, &Reply::plain(&text))?),
            Tier::Send
                if !ONCE_A_DAY.take(
                    tx,
                    format!("{} {} {}", self.workflow.id, self.index, conversation.id),
                    1,
                )? =>
            {
                Err("This step has already answered here within a day.")
            }
            Tier::Send => automatic::send(tx, actor, conversation, Automatic::Workflow, &text)?,
        };
        Ok(written.map_or_else(Effect::skipped, |it| Effect {
            message_id: Some(it.message_id),
            delivered: Some(it.delivered),
            ..true.into()
        }))
    }

    fn assign(&self, whom: &str) -> Result<Effect> {
        let Self { tx, actor, conversation, .. } = *self;
        let assignee = match whom {
            NOBODY => None,
            ROUND_ROBIN | LEAST_BUSY => match self.choose(whom == LEAST_BUSY)? {
                None => return Ok(Effect::skipped("Nobody is available.")),
                chosen => chosen,
            },
            member => Some(members::find(tx, actor, member)?),
        };
        assign::set(tx, actor, conversation, assignee.as_ref()).map(Effect::from)
    }

    /// Those who are equally busy take turns too.
    fn choose(&self, by_load: bool) -> Result<Option<Member>> {
        let Self { tx, actor, conversation, workflow, .. } = *self;
        let last: Option<MemberId> =
            tx.value("SELECT last_assignee_id FROM workflows WHERE id = ?", [workflow.id])?;
        let counts =
            by_load.then(|| Counts::read(tx, &Actor::system(actor.workspace.clone()))).transpose()?;
        let load = |id| {
            counts
                .as_ref()
                .map(|it| it.total(|status, assignee| status == Status::Open && assignee == Some(id)))
        };
        let team = members::list(tx, actor.workspace.id)?.into_iter();
        let available = team.filter(|it| it.is_invited && !it.is_away && assign::can_take(it, conversation));
        let chosen = available.min_by_key(|it| (load(it.id), Some(it.id) <= last));
        let sql = "UPDATE workflows SET last_assignee_id = coalesce(?, last_assignee_id) WHERE id = ?";
        tx.execute(sql, (chosen.as_ref().map(|it| it.id), workflow.id)).map(|_| chosen)
    }
}
