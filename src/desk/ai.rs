//! Asking the language model, within a workspace's monthly budget of tokens.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::access::Actor;
use crate::access::permissions::{Scope, Tier};
use crate::operation::{Call, Class, Nothing, Operation};
use crate::platform::Platform;
use crate::platform::allowance::Allowance;
use crate::platform::clock::days;
use crate::platform::config::ai::EmbeddingModel;
use crate::platform::error::{Code, Error, Result};
use crate::platform::language_model::{Completion, LanguageModel, Prompt};
use crate::platform::store::Tx;

const USUAL_MONTHLY_TOKENS: i64 = 5_000_000;
/// Less than any language needs, so that an estimate errs on the side of the budget.
const BYTES_PER_TOKEN: usize = 3;

pub fn get_ai_usage() -> Operation {
    Operation::with_call("get_ai_usage", Class::Read, |call, _: Nothing| Usage::read(call.tx, &call.dispatcher.platform, call.actor))
        .tool(Scope::RoutinesRead, Tier::Read)
        .get("/ai/usage")
        .describe("Shows the configured models, and the tokens that this workspace has spent this month against its budget.")
}

pub fn set_ai_budget() -> Operation {
    let set = |call: &Call, input: Budget| {
        call.tx.execute(
            "REPLACE INTO ai_budgets VALUES (?, ?)",
            (call.actor.workspace.id, input.monthly_tokens),
        )?;
        Usage::read(call.tx, &call.dispatcher.platform, call.actor)
    };
    Operation::with_call("set_ai_budget", Class::Write, set).idempotent().describe(
        "Sets how many tokens the workspace may spend on the language model in a month. 0 turns it off.",
    )
}

#[derive(Deserialize, JsonSchema)]
struct Budget {
    #[schemars(range(min = 0, max = 1_000_000_000_000_i64))]
    monthly_tokens: i64,
}

#[derive(Serialize, JsonSchema)]
pub struct Models {
    /// Null if none is configured.
    pub language_model: Option<String>,
    pub embedding_model: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct Usage {
    #[serde(flatten)]
    pub models: Models,
    pub calls: i64,
    pub input_tokens: i64,
    pub output_tokens: i64,
    pub monthly_tokens: i64,
}

impl Models {
    pub fn of(platform: &Platform) -> Self {
        let embedding_model = match &platform.config.ai.embedding_model {
            EmbeddingModel::Off => None,
            EmbeddingModel::Named(name) => Some(name.clone()),
            EmbeddingModel::Folder(folder) => folder.file_name().map(|name| name.display().to_string()),
        };
        Self { language_model: platform.config.ai.model.clone(), embedding_model }
    }
}

impl Usage {
    pub fn read(tx: &Tx, platform: &Platform, actor: &Actor) -> Result<Self> {
        let (workspace, sql) = (
            actor.workspace.id,
            "SELECT calls, input_tokens, output_tokens FROM ai_usage WHERE workspace_id = ? AND month = ?",
        );
        let (calls, input_tokens, output_tokens) =
            tx.first(sql, (workspace, month(tx, actor)), |row| row.try_into())?.unwrap_or_default();
        let budget =
            tx.first("SELECT monthly_tokens FROM ai_budgets WHERE workspace_id = ?", [workspace], |row| {
                row.get(0)
            })?;
        Ok(Self {
            models: Models::of(platform),
            calls,
            input_tokens,
            output_tokens,
            monthly_tokens: budget.unwrap_or(USUAL_MONTHLY_TOKENS),
        })
    }

    pub fn spent(&self) -> i64 {
        self.input_tokens + self.output_tokens
    }

    fn require_room(&self, tokens: i64) -> Result<()> {
        let message = "This month's budget for the language model is used up.";
        let refusal = || {
            Error::new(Code::BudgetExhausted, message, "An owner can raise it under Settings → Workspace.")
        };
        (self.spent() + tokens <= self.monthly_tokens).then_some(()).ok_or_else(refusal)
    }
}

/// For a refusal at once, before work is queued that could only fail.
pub fn require_ready(tx: &Tx, platform: &Platform, actor: &Actor) -> Result<()> {
    model(platform)?;
    Usage::read(tx, platform, actor)?.require_room(1)
}

fn model(platform: &Platform) -> Result<&LanguageModel> {
    let next_step = "An owner can name one under [ai] in the configuration file, with base_url and model, and restart the desk.";
    platform
        .language_model
        .as_ref()
        .ok_or_else(|| Error::new(Code::Conflict, "No language model is configured.", next_step))
}

/// The most that it can cost is booked first, so that calls made at once cannot pass the budget together.
/// The completion then has its tokens, as told or estimated.
pub async fn complete(platform: &Platform, actor: &Actor, prompt: &Prompt) -> Result<Completion> {
    let (model, input, max_tokens) = (model(platform)?, estimate(prompt.bytes()), prompt.max_tokens);
    let reserve = |tx: &Tx| {
        let usage = Usage::read(tx, platform, actor)?;
        usage.require_room(input + max_tokens)?;
        if actor.member_id().is_none()
            && !strangers_share(usage.monthly_tokens).has_room(tx, actor.workspace.id, input + max_tokens)?
        {
            let message = "Today's share of the budget for answering customers is used up.";
            return Err(Error::new(
                Code::BudgetExhausted,
                message,
                "An owner can raise the budget under Settings → Workspace.",
            ));
        }
        book(tx, actor, month(tx, actor), [1, input, max_tokens]).map(|_| month(tx, actor))
    };
    let month = platform.store.write(reserve).await?;
    let mut outcome = model.complete(&platform.configured, prompt).await;
    let correction = match &mut outcome {
        Ok(done) => {
            let written =
                done.text.len() + done.tool_calls.iter().map(|call| call.arguments.len()).sum::<usize>();
            [
                0,
                *done.input_tokens.get_or_insert(input) - input,
                *done.output_tokens.get_or_insert(estimate(written)) - max_tokens,
            ]
        }
        // A provider charges for a call that we gave up on.
        Err(error) if error.code == Code::Timeout => [0, 0, 0],
        Err(_) => [-1, -input, -max_tokens],
    };
    platform.store.write(|tx| book(tx, actor, month, correction)).await?;
    outcome
}

/// What customers can set off in a day, so that no visitor can spend the team's month.
fn strangers_share(monthly_tokens: i64) -> Allowance {
    Allowance { name: "customers' tokens", most: monthly_tokens / 20, period: days(1) }
}

fn estimate(bytes: usize) -> i64 {
    bytes.div_ceil(BYTES_PER_TOKEN) as i64
}

fn month(tx: &Tx, actor: &Actor) -> i32 {
    let today = tx.now.day(&actor.workspace.zone()).0;
    i32::from(today.year()) * 100 + i32::from(today.month())
}

fn book(tx: &Tx, actor: &Actor, month: i32, [calls, input, output]: [i64; 3]) -> Result<usize> {
    if actor.member_id().is_none() {
        strangers_share(0).spend(tx, actor.workspace.id, input + output)?;
    }
    tx.execute(
        "INSERT INTO ai_usage VALUES (?1, ?2, ?3, ?4, ?5)
         ON CONFLICT DO UPDATE SET calls = calls + ?3, input_tokens = input_tokens + ?4, output_tokens = output_tokens + ?5",
        (actor.workspace.id, month, calls, input, output),
    )
}
