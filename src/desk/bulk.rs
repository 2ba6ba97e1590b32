//! Doing one thing to many conversations, with a result for each.

pub mod automation;
pub mod changes;
pub mod export;
pub mod messages;
pub mod people;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::conversations::{self, Conversation};
use super::search::previews;
use crate::access::Actor;
use crate::access::permissions::{Scope, Tier};
use crate::operation::{Bucket, Class, Input, Operation, Output};
use crate::platform::error::{Result, if_found};
use crate::platform::id::{ConversationId, MessageId, WorkflowRunId};
use crate::platform::store::Tx;
use crate::platform::words::words;

/// For changes that are easy to take back, and for the rest.
pub const MANY: usize = 100;
pub const FEW: usize = 25;

fn declare<I: Input, O: Output>(
    name: &'static str,
    path: &'static str,
    run: fn(&Tx, &Actor, I) -> Result<O>,
) -> Operation {
    Operation::new(name, Class::Sensitive, run)
        .tool(Scope::ConversationsWrite, Tier::Draft)
        .rate_limited(Bucket::BULK)
        .post(path)
}

#[derive(Deserialize, JsonSchema)]
struct Targets<const MAX: usize> {
    #[schemars(length(min = 1, max = MAX), inner(length(max = 40)))]
    conversation_ids: Vec<String>,
    /// Refuses any id outside that search.
    search_preview_id: Option<String>,
}

words! {
    pub enum Outcome {
        Changed = "changed",
        Unchanged = "unchanged",
        NotFound = "not_found",
        Refused = "refused",
    }
}

#[derive(Serialize, JsonSchema)]
struct Report {
    requested: usize,
    /// How many are now as asked.
    processed: usize,
    conversation_ids: Vec<String>,
    results: Vec<ItemResult>,
}

#[derive(Serialize, JsonSchema)]
struct ItemResult {
    conversation_id: String,
    outcome: Outcome,
    #[serde(flatten)]
    detail: Detail,
}

#[derive(Default, Serialize, JsonSchema)]
struct Detail {
    #[serde(skip)]
    is_unchanged: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    message_id: Option<MessageId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    run_id: Option<WorkflowRunId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    delivered: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<String>,
}

impl From<bool> for Detail {
    fn from(changed: bool) -> Self {
        Self { is_unchanged: !changed, ..Self::default() }
    }
}

impl<const MAX: usize> Targets<MAX> {
    /// A conversation that `act` refuses is left as it was, and the others go ahead.
    fn each<D: Into<Detail>>(
        self,
        tx: &Tx,
        actor: &Actor,
        mut act: impl FnMut(&Conversation) -> Result<D>,
    ) -> Result<Report> {
        let ids = distinct(self.conversation_ids);
        if let Some(preview) = self.search_preview_id.filter(|id| !id.is_empty()) {
            previews::require_within(tx, actor, &preview, &ids)?;
        }
        let mut results = Vec::new();
        for conversation_id in ids {
            let (outcome, detail) = match look_up(tx, actor, &conversation_id)? {
                None => (Outcome::NotFound, Detail::default()),
                Some(conversation) => match tx.attempt(|| act(&conversation)).map(Into::<Detail>::into) {
                    Ok(detail) => {
                        (if detail.is_unchanged { Outcome::Unchanged } else { Outcome::Changed }, detail)
                    }
                    Err(error) if error.code.status() < 500 => {
                        (Outcome::Refused, Detail { reason: Some(error.message), ..Detail::default() })
                    }
                    Err(error) => return Err(error),
                },
            };
            results.push(ItemResult { conversation_id, outcome, detail });
        }
        let done = results.iter().filter(|result| result.outcome <= Outcome::Unchanged);
        let conversation_ids: Vec<_> = done.map(|result| result.conversation_id.clone()).collect();
        Ok(Report { requested: results.len(), processed: conversation_ids.len(), conversation_ids, results })
    }
}

/// An id given twice, in whatever spelling, is acted on once.
fn distinct(mut ids: Vec<String>) -> Vec<String> {
    let mut seen = std::collections::HashSet::new();
    ids.retain(|id| seen.insert(ConversationId::parse(id).ok_or_else(|| id.clone())));
    ids
}

fn look_up(tx: &Tx, actor: &Actor, id: &str) -> Result<Option<Conversation>> {
    ConversationId::parse(id).map_or(Ok(None), |id| if_found(conversations::find(tx, actor, id)))
}
