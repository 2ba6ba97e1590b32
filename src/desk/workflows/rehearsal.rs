//! What a workflow would have done to past conversations. Each is wound back to the moments at which it would have fired.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Workflow;
use super::effects::UNANSWERABLE;
use super::facts::Facts;
use super::lexicon::Lexicon;
use super::steps::{Action, Step};
use super::triggers::{Trigger, When};
use crate::access::Actor;
use crate::access::permissions::{Scope, Tier};
use crate::desk::conversations::status::Status;
use crate::desk::conversations::{self, Conversation};
use crate::desk::metrics::period::{NamedPeriod, Period, PeriodInput};
use crate::desk::variables::Variables;
use crate::desk::visibility::Visible;
use crate::desk::{messages, responses};
use crate::operation::{Class, Operation, Untrusted, fit};
use crate::platform::clock::Time;
use crate::platform::error::{Result, if_found};
use crate::platform::events::EventKind;
use crate::platform::id::{ConversationId, MemberId, TagId, WorkflowId};
use crate::platform::store::Tx;
use crate::platform::text::one_line;

const MAX_EXAMINED: usize = 500;
const MAX_SHOWN: usize = 50;
/// Of one conversation.
const MAX_MOMENTS: usize = 100;
const SHOWN_CHARS: usize = 200;
const FRAME_BYTES: usize = 600;

pub fn rehearse_workflow() -> Operation {
    Operation::new("rehearse_workflow", Class::Read, rehearse)
        .tool(Scope::WorkflowsRead, Tier::Read)
        .get("/workflows/{workflow_id}/rehearsal")
        .describe("Shows what a workflow, even one that is off, would have done to a period's latest 500 conversations. It changes nothing.")
}

#[derive(Deserialize, JsonSchema)]
struct Rehearse {
    workflow_id: WorkflowId,
    /// In which they began. Default: last_30_days.
    period: Option<NamedPeriod>,
}

#[derive(Serialize, JsonSchema)]
pub struct Rehearsal {
    #[serde(flatten)]
    period: Period,
    pub examined: usize,
    /// The period has older conversations too.
    pub has_more: bool,
    pub matched: usize,
    pub runs: usize,
    /// The latest 50 that matched.
    pub conversations: Vec<Scene>,
    #[serde(skip_serializing_if = "Option::is_none")]
    omitted: Option<&'static str>,
}

#[derive(Serialize, JsonSchema)]
pub struct Scene {
    pub conversation_id: ConversationId,
    pub number: i64,
    /// When it would first have run.
    pub at: Time,
    pub runs: usize,
    #[serde(flatten)]
    pub text: Untrusted<Lines>,
}

#[derive(Serialize, JsonSchema)]
pub struct Lines {
    pub subject: Option<String>,
    pub would: Vec<String>,
}

/// A conversation's past, oldest first.
struct Past {
    changes: Vec<Change>,
    /// Each with whether the customer wrote it. Machines' messages are left out.
    messages: Vec<(Time, bool)>,
    resolved_at: Option<Time>,
}

struct Change {
    at: Time,
    kind: EventKind,
    before: Value,
    after: Value,
    is_by_workflow: bool,
}

/// A time, and how many of the changes had been made by then.
type Moment = (Time, usize);

fn rehearse(tx: &Tx, actor: &Actor, input: Rehearse) -> Result<Rehearsal> {
    super::find(tx, actor, input.workflow_id)?.rehearse(
        tx,
        actor,
        input.period.unwrap_or(NamedPeriod::Last30Days),
    )
}

impl Workflow {
    pub fn rehearse(&self, tx: &Tx, actor: &Actor, period: NamedPeriod) -> Result<Rehearsal> {
        let period = PeriodInput { period: Some(period), from: None, to: None }.resolve(tx, actor)?;
        let visible = Visible::to(actor)
            .and("c.status <> 'spam' AND c.created_at >= ?", period.period_start)
            .and("c.created_at < ?", period.period_end);
        let sql = format!(
            "SELECT id FROM conversations c WHERE {} ORDER BY created_at DESC LIMIT ?",
            visible.conditions()
        );
        let ids: Vec<ConversationId> =
            tx.all(&sql, visible.params_and(&(MAX_EXAMINED as i64 + 1)), |row| row.get(0))?;
        let (mut scenes, mut matched, mut runs, may_show) =
            (Vec::new(), 0, 0, actor.may(Scope::ConversationsRead));
        for id in ids.iter().take(MAX_EXAMINED) {
            let conversation = conversations::find(tx, actor, *id)?;
            let times = self
                .trigger
                .as_ref()
                .map_or(Ok(vec![tx.now]), |trigger| firings(tx, actor, trigger, &conversation))?;
            let Some(at) = times.first().copied() else { continue };
            (matched, runs) = (matched + 1, runs + times.len());
            if may_show && scenes.len() < MAX_SHOWN {
                let would = self
                    .steps
                    .iter()
                    .map(|step| self.would(tx, actor, step, &conversation))
                    .collect::<Result<_>>()?;
                let text = Lines { subject: conversation.text.subject.clone(), would }.into();
                scenes.push(Scene {
                    conversation_id: *id,
                    number: conversation.number,
                    at,
                    runs: times.len(),
                    text,
                });
            }
        }
        fit::keep_first_rows(&mut scenes, FRAME_BYTES)?;
        Ok(Rehearsal {
            period,
            examined: ids.len().min(MAX_EXAMINED),
            has_more: ids.len() > MAX_EXAMINED,
            matched,
            runs,
            conversations: scenes,
            omitted: (!may_show).then_some("The conversations, which need the scope conversations:read."),
        })
    }

    fn would(&self, tx: &Tx, actor: &Actor, step: &Step, conversation: &Conversation) -> Result<String> {
        let (desk, words) =
            (Actor::system(actor.workspace.clone()), || step.in_words(&Lexicon::new(tx, actor)));
        let template = match step.action {
            _ if step.action.sends()
                && self.trigger.is_some()
                && !messages::may_be_answered(tx, conversation.id)? =>
            {
                return Ok(format!("send nothing. {UNANSWERABLE}"));
            }
            Action::Reply => Some(step.value.clone()),
            Action::SendResponse if actor.may(Scope::ResponsesRead) => {
                if_found(responses::find(tx, actor, serde_json::from_value(step.value.as_str().into())?))?
                    .map(|it| it.content)
            }
            _ => None,
        };
        let Some(template) = template else { return words() };
        Ok(
            match Variables::of(tx, if self.trigger.is_some() { &desk } else { actor }, conversation)?
                .fill(&template)
            {
                Ok(text) => format!("reply “{}”", one_line(&text, SHOWN_CHARS)),
                Err(gap) => format!("fail here. {}", gap.message),
            },
        )
    }
}

fn firings(tx: &Tx, actor: &Actor, trigger: &Trigger, conversation: &Conversation) -> Result<Vec<Time>> {
    let (past, mut times) = (Past::of(tx, conversation.id)?, Vec::new());
    for (at, made) in past.moments(trigger, conversation, tx.now).into_iter().take(MAX_MOMENTS) {
        let mut facts = Facts::of(tx, actor, conversation, at)?;
        past.wind_back(&mut facts, (at, made));
        let is_in_time = match trigger.event {
            When::NoReply => facts.status == Status::Open,
            When::NoCustomerReply => facts.status <= Status::Pending,
            _ => facts.status != Status::Spam,
        };
        times.extend((is_in_time && facts.satisfy(trigger)).then_some(at));
    }
    Ok(times)
}

impl Past {
    fn of(tx: &Tx, id: ConversationId) -> Result<Self> {
        let changes = tx.all(
            "SELECT created_at, kind, coalesce(before, 'null'), coalesce(after, 'null'), workflow IS NOT NULL FROM events
             WHERE conversation_id = ? AND kind GLOB 'conversation.*' AND undo IS NULL ORDER BY created_at, id",
            [id],
            |row| row.try_into().map(|(at, kind, before, after, is_by_workflow)| Change { at, kind, before, after, is_by_workflow }),
        )?;
        let sql = "SELECT created_at, kind = 'incoming' FROM messages WHERE conversation_id = ? AND kind IN ('incoming', 'reply') AND automatic IS NULL
                   ORDER BY created_at, id";
        let messages = tx.all(sql, [id], |row| row.try_into())?;
        Ok(Self {
            changes,
            messages,
            resolved_at: tx.value("SELECT resolved_at FROM conversations WHERE id = ?", [id])?,
        })
    }

    fn moments(&self, trigger: &Trigger, conversation: &Conversation, now: Time) -> Vec<Moment> {
        let as_of = |time: Time| (time, self.changes.partition_point(|change| change.at <= time));
        let length = trigger.length().unwrap_or_default();
        match trigger.event {
            When::Created => match self.messages.first() {
                Some((at, is_customers)) => is_customers.then(|| as_of(*at)).into_iter().collect(),
                None => vec![as_of(conversation.created_at)],
            },
            When::MessageReceived => self
                .messages
                .iter()
                .filter(|(_, is_customers)| *is_customers)
                .map(|(at, _)| as_of(*at))
                .collect(),
            When::NoReply | When::NoCustomerReply => {
                let turns: Vec<_> = self.messages.chunk_by(|one, other| one.1 == other.1).collect();
                // A customer waits from their first message, and the team from its last.
                let silence = |(index, turn): (usize, &&[(Time, bool)])| {
                    let is_customers = turn[0].1;
                    let due = turn[if is_customers { 0 } else { turn.len() - 1 }].0 + length;
                    let broken_at = turns.get(index + 1).map_or(now, |next| next[0].0);
                    (is_customers == (trigger.event == When::NoReply) && due <= broken_at).then(|| as_of(due))
                };
                turns.iter().enumerate().filter_map(silence).collect()
            }
            event => {
                let own = self
                    .changes
                    .iter()
                    .zip(1..)
                    .filter(|(it, _)| it.kind.as_str() == event.as_str() && !it.is_by_workflow);
                own.map(|(change, made)| (change.at, made)).collect()
            }
        }
    }

    fn wind_back(&self, facts: &mut Facts, (at, made): Moment) {
        let tag = |state: &Value| state["id"].as_str().and_then(TagId::parse);
        // An imported conversation has no record of its changes but this.
        if self.resolved_at > Some(at) {
            facts.status = Status::Open;
        }
        for Change { kind, before, after, .. } in self.changes[made..].iter().rev() {
            match kind {
                EventKind::StatusChanged => {
                    facts.status = Deserialize::deserialize(&before["status"]).unwrap_or(facts.status)
                }
                EventKind::PriorityChanged => {
                    facts.priority = Deserialize::deserialize(&before["priority"]).unwrap_or(facts.priority)
                }
                EventKind::Assigned => facts.assignee = before["id"].as_str().and_then(MemberId::parse),
                EventKind::Rated => {
                    facts.rating = Deserialize::deserialize(&before["score"]).unwrap_or_default()
                }
                EventKind::Tagged => facts.tags.retain(|id| Some(*id) != tag(after)),
                EventKind::Untagged => facts.tags.extend(tag(before)),
                _ => {}
            }
        }
        facts.added_tag = self.changes[..made].last().and_then(|change| tag(&change.after));
    }
}
