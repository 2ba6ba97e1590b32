//! One saved response or one workflow in many conversations.

use schemars::JsonSchema;
use serde::Deserialize;

use super::{Detail, FEW, MANY, Report, Targets, declare};
use crate::access::Actor;
use crate::access::permissions::{Scope, Tier};
use crate::desk::responses::{self, send};
use crate::desk::search::previews;
use crate::desk::workflows::{self, running};
use crate::operation::Operation;
use crate::platform::error::{Code, Error, Result};
use crate::platform::id::{ResponseId, WorkflowId};
use crate::platform::store::Tx;
use crate::platform::text::filled;

pub fn bulk_send_saved_response() -> Operation {
    declare("bulk_send_saved_response", "/conversations/bulk/responses", respond_to_all)
        .tool(Scope::ConversationsWrite, Tier::Send)
        .requiring_idempotency_key()
        .delivering()
        .describe(
            "Sends a saved response to the customers of up to 25 conversations, each with their own details filled in. It cannot \
             be taken back, so show the user the text and the recipients first.",
        )
}

pub fn bulk_apply_workflow() -> Operation {
    declare("bulk_apply_workflow", "/conversations/bulk/workflows", apply_to_all)
        .requiring_idempotency_key()
        .open_world()
        .describe("Runs an active manual workflow on up to 100 conversations, or 25 if it sends.")
}

#[derive(Deserialize, JsonSchema)]
struct RespondToAll {
    /// Default: all of the search preview.
    #[schemars(length(max = FEW), inner(length(max = 40)))]
    conversation_ids: Option<Vec<String>>,
    /// Refuses any id outside that search.
    search_preview_id: Option<String>,
    response_id: ResponseId,
}

#[derive(Deserialize, JsonSchema)]
struct ApplyToAll {
    #[serde(flatten)]
    targets: Targets<MANY>,
    workflow_id: WorkflowId,
}

fn respond_to_all(tx: &Tx, actor: &Actor, input: RespondToAll) -> Result<Report> {
    let response = responses::find(tx, actor, input.response_id)?;
    // An empty list is no reason to write to all of the preview.
    let conversation_ids = match (input.conversation_ids, filled(input.search_preview_id.as_deref())) {
        (Some(ids), _) if !ids.is_empty() => ids,
        (None, Some(preview)) => {
            previews::frozen(tx, actor, preview)?.iter().map(ToString::to_string).collect()
        }
        _ => {
            return Err(Error::invalid(
                "conversation_ids",
                "Give some `conversation_ids`, or only a `search_preview_id`.",
            ));
        }
    };
    require_few(conversation_ids.len())?;
    let targets = Targets::<FEW> { conversation_ids, search_preview_id: input.search_preview_id };
    targets.each(tx, actor, |conversation| send::to(tx, actor, conversation, &response))
}

fn apply_to_all(tx: &Tx, actor: &Actor, input: ApplyToAll) -> Result<Report> {
    let workflow = workflows::find(tx, actor, input.workflow_id)?;
    workflow.require_runnable(actor)?;
    if workflow.trigger.is_some() {
        let next_step = "Use a manual one, or apply_workflow for one conversation.";
        return Err(Error::new(
            Code::Conflict,
            "This workflow runs by itself, and cannot be applied in bulk.",
            next_step,
        ));
    }
    if workflow.sends() {
        require_few(input.targets.conversation_ids.len())?;
    }
    input.targets.each(tx, actor, |conversation| {
        let run = running::by_hand(tx, actor, &workflow, conversation)?;
        Ok(Detail { run_id: Some(run.brief.id), reason: run.reason, ..Detail::default() })
    })
}

fn require_few(count: usize) -> Result<()> {
    let message = || format!("One call can send to at most {FEW} conversations, not {count}.");
    (count <= FEW).then_some(()).ok_or_else(|| Error::invalid("conversation_ids", message()))
}
