//! Specialists that another agent can hand a task to, and what they all take and give.
//! Those here go by fixed rules for English, read no workspace data and change nothing.

pub mod action;
pub mod diagnostic;
pub mod escalation;
pub mod wording;

use std::time::Instant;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::access::permissions::{Scope, Tier};
use crate::operation::{Class, Operation};
use crate::platform::id::ConversationId;
use crate::platform::words::words;

pub const MAX_TASK_CHARS: usize = 10_000;
pub const MAX_TURNS: usize = 50;

#[derive(Deserialize, JsonSchema)]
pub struct Task {
    /// The task or the customer's message.
    #[schemars(length(min = 1, max = MAX_TASK_CHARS))]
    pub task_description: String,
    /// May have conversation_id and contact_id.
    pub context: Option<Map<String, Value>>,
    /// Oldest first.
    #[schemars(length(max = MAX_TURNS))]
    pub history: Option<Vec<Turn>>,
}

#[derive(Deserialize, JsonSchema)]
pub struct Turn {
    /// user (default) or assistant.
    #[schemars(length(max = 40))]
    pub role: Option<String>,
    #[schemars(length(max = MAX_TASK_CHARS))]
    pub content: String,
}

words! {
    pub enum Specialist {
        Knowledge = "knowledge",
        Action = "action",
        Diagnostic = "diagnostic",
        Escalation = "escalation",
    }
}

#[derive(Serialize, JsonSchema)]
pub struct Advice {
    pub specialist: Specialist,
    /// False when nothing matched.
    pub answered: bool,
    pub response: String,
    /// From 0 to 1.
    pub confidence: f64,
    /// The names or URLs of the passages used.
    pub sources: Vec<String>,
    /// Suggestions. None has been carried out.
    pub actions: Vec<SuggestedAction>,
    pub should_escalate: bool,
    pub processing_time_ms: u64,
}

#[derive(Serialize, JsonSchema)]
pub struct SuggestedAction {
    pub tool: &'static str,
    /// Those that could be filled in.
    pub inputs: Map<String, Value>,
    /// Those that the caller has to add.
    pub missing_inputs: Vec<&'static str>,
    pub reason: String,
}

impl Advice {
    pub fn unanswered(specialist: Specialist) -> Self {
        Self { answered: false, ..Self::answer(specialist, "", 0.0) }
    }

    pub fn answer(specialist: Specialist, response: impl Into<String>, confidence: f64) -> Self {
        Self {
            specialist,
            answered: true,
            response: response.into(),
            confidence,
            sources: Vec::new(),
            actions: Vec::new(),
            should_escalate: false,
            processing_time_ms: 0,
        }
    }

    pub fn timed_from(self, start: Instant) -> Self {
        Self { processing_time_ms: start.elapsed().as_millis() as u64, ..self }
    }
}

impl Turn {
    pub fn is_customers(&self) -> bool {
        let is_customer = |role: &str| ["user", "customer", "contact", "visitor", "human"].contains(&role);
        self.role.as_ref().is_none_or(|role| is_customer(&role.trim().to_lowercase()))
    }
}

impl Task {
    /// What the customer said before, newest first. Some callers end the history with the message itself.
    fn earlier_messages(&self) -> impl Iterator<Item = &str> {
        let mut turns = self.history.iter().flatten().rev().peekable();
        turns.next_if(|last| last.content.trim() == self.task_description.trim());
        turns.filter(|turn| turn.is_customers()).map(|turn| turn.content.as_str())
    }

    /// Adds the ids among `needed` to `inputs`. Nothing else of the caller's is repeated.
    fn suggest(
        &self,
        tool: &'static str,
        needed: &[&'static str],
        mut inputs: Map<String, Value>,
        reason: String,
    ) -> SuggestedAction {
        inputs.extend(needed.iter().filter_map(|name| Some((name.to_string(), self.id(name)?))));
        let missing_inputs = needed.iter().copied().filter(|name| !inputs.contains_key(*name)).collect();
        SuggestedAction { tool, inputs, missing_inputs, reason }
    }

    fn id(&self, input: &str) -> Option<Value> {
        let given = |names: &[&str]| names.iter().find_map(|name| self.context.as_ref()?.get(*name));
        match input {
            "conversation_id" => {
                let id = given(&[input, "conversationId"])?.as_str()?;
                Some(ConversationId::parse(id)?.to_string().into())
            }
            "contact_id" => {
                let id = given(&[input, "contactId", "customer_id", "customerId"])?;
                id.as_i64().or_else(|| id.as_str()?.parse().ok()).map(Value::from)
            }
            _ => None,
        }
    }
}

fn declare(name: &'static str, advise: fn(&Task) -> Advice) -> Operation {
    Operation::with_call(name, Class::Read, move |_, task: Task| {
        let start = Instant::now();
        Ok(advise(&task).timed_from(start))
    })
    .tool(Scope::KnowledgeRead, Tier::Read)
}
