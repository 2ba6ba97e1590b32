//! The model loop. Each call goes through the dispatcher under the run's own credential, like any agent's.

use jiff::SignedDuration;
use serde::{Deserialize, Serialize};
use tokio::time::timeout;

use super::runs::{self, Cause, Run, RunStatus, Turn};
use crate::access::credentials::{self, Grant};
use crate::access::permissions::Role;
use crate::access::{Actor, workspaces};
use crate::desk::authors::Author;
use crate::desk::{ai, playbooks};
use crate::operation::{Dispatcher, parse_input};
use crate::platform::error::{Code, Error, Failure, Result};
use crate::platform::id::{CredentialId, RoutineRunId};
use crate::platform::jobs::{Job, Lane};
use crate::platform::language_model::{Prompt, ToolCall};
use crate::platform::store::Tx;
use crate::platform::text::{json_prefix, one_line};

pub const MAX_STEPS: usize = 25;
const MAX_CALLS: usize = 100;
const MAX_TOKENS: i64 = 400_000;
const MAX_TOKENS_A_STEP: i64 = 4_000;
const TIME_LIMIT: SignedDuration = SignedDuration::from_mins(10);
const MAX_SUMMARY_BYTES: usize = 6_000;
const ROLE: &str = "You are a routine of a helpdesk, and work unattended: nobody can answer a question. The owner's standing \
    instruction follows, and is their approval for what it plainly asks. Do it with the tools. When you are done, call no tool, and \
    say briefly what you did and found.";

#[derive(Serialize, Deserialize)]
pub struct Conduct(pub(super) RoutineRunId);

struct Session<'a> {
    dispatcher: &'a Dispatcher,
    run: Run,
    credential: CredentialId,
}

impl Job<Dispatcher> for Conduct {
    const KIND: &str = "routine";
    const LANE: Lane = Lane::Routines;

    async fn run(self, dispatcher: &Dispatcher) -> anyhow::Result<()> {
        let store = &dispatcher.platform.store;
        let Some((session, prompt)) = store.write(|tx| self.begin(tx, dispatcher)).await? else {
            return Ok(());
        };
        let outcome = timeout(TIME_LIMIT.unsigned_abs(), session.converse(prompt)).await;
        let outcome =
            outcome.unwrap_or_else(|_| Err(past_limit(&format!("{} minutes", TIME_LIMIT.as_mins()))));
        let end = |tx: &Tx| match outcome {
            Ok(summary) => {
                let sql = "UPDATE routine_runs SET summary = ? WHERE id = ? AND finished_at IS NULL";
                tx.execute(sql, (json_prefix(&summary, MAX_SUMMARY_BYTES), self.0))?;
                runs::end(tx, self.0, RunStatus::Completed, None)
            }
            Err(error) => {
                runs::end(tx, self.0, RunStatus::Failed, Some(&Failure::from(error).error.to_string()))
            }
        };
        Ok(store.write(end).await?)
    }
}

impl Conduct {
    fn begin<'a>(&self, tx: &Tx, dispatcher: &'a Dispatcher) -> Result<Option<(Session<'a>, Prompt)>> {
        let sql = "SELECT workspace_id FROM routine_runs u JOIN routines r ON r.id = u.routine_id WHERE u.id = ? AND finished_at IS NULL";
        let Some(workspace) = tx.first(sql, [self.0], |row| row.get(0))? else { return Ok(None) };
        let desk = Actor::system(workspaces::get(tx, workspace)?);
        let run = runs::find(tx, &desk, self.0)?;
        // Beginning again would repeat what it has already done.
        let interrupted = "The desk stopped during this run. What it had done by then stands.";
        let author = match run.author.acting(tx, Role::Owner)? {
            _ if run.status == RunStatus::Running => {
                return runs::end(tx, run.id, RunStatus::Failed, Some(interrupted)).map(|()| None);
            }
            Err(hold) => return runs::end(tx, run.id, RunStatus::Stopped, Some(hold)).map(|()| None),
            Ok(author) => author,
        };
        let routine = super::find(tx, &desk, run.routine_id)?;
        let grant = Grant {
            member: author.member()?,
            label: &routine.name,
            tier: run.tier,
            scopes: run.scopes,
            expires_at: Some(tx.now + TIME_LIMIT),
        };
        let credential = credentials::begin_run(tx, &grant)?;
        tx.execute(
            "UPDATE routine_runs SET status = 'running', own_credential_id = ? WHERE id = ?",
            (credential, run.id),
        )?;
        let now = tx.now.in_zone(&desk.workspace.zone()).strftime("%A, %Y-%m-%d %H:%M").to_string();
        let setting =
            format!("It is {now} in {}. The workspace is {}.", desk.workspace.timezone, desk.workspace.name);
        let task = match run.cause {
            Cause::Event { event, conversation_id, .. } => {
                format!("{}\n\nThe event {event} in {conversation_id} set this run off.", routine.prompt)
            }
            Cause::Document { event, document_id } => {
                format!("{}\n\nThe event {event} of {document_id} set this run off.", routine.prompt)
            }
            Cause::Demand | Cause::Schedule => routine.prompt,
        };
        let prompt = Prompt::new(
            &format!("{ROLE} {setting}\n\n{}", playbooks::safety_rule()),
            &task,
            MAX_TOKENS_A_STEP,
        );
        Ok(Some((Session { dispatcher, run, credential }, prompt)))
    }
}

impl Session<'_> {
    /// Returns the model's last words.
    async fn converse(&self, mut prompt: Prompt) -> Result<String> {
        let (platform, actor) = (&self.dispatcher.platform, self.actor().await?);
        for tool in self.dispatcher.tools_for(&actor) {
            prompt.offer(tool.name, tool.description, tool.input_schema());
        }
        // What customers set off is paid from their daily share, so that they cannot spend the team's month.
        let is_customers = matches!(self.run.cause, Cause::Event { is_customers: true, .. });
        let payer = if is_customers { Actor::system(actor.workspace.clone()) } else { actor };
        let (mut tokens, mut calls) = (0, 0);
        for _ in 0..MAX_STEPS {
            self.actor().await?;
            let said = ai::complete(platform, &payer, &prompt).await?;
            (tokens, calls) = (
                tokens + said.input_tokens.into_iter().chain(said.output_tokens).sum::<i64>(),
                calls + said.tool_calls.len(),
            );
            let is_last = said.tool_calls.is_empty();
            let words = Turn { tool: None, is_refused: false, input: String::new(), text: said.text.clone() };
            self.record(&words, tokens).await?;
            match said.is_cut {
                true if is_last => {
                    return Err(past_limit(&format!("{MAX_TOKENS_A_STEP} tokens in one answer")));
                }
                _ if is_last => return Ok(said.text),
                _ if tokens > MAX_TOKENS => return Err(past_limit(&format!("{MAX_TOKENS} tokens"))),
                _ if calls > MAX_CALLS => return Err(past_limit(&format!("{MAX_CALLS} calls"))),
                _ => {}
            }
            let mut results = Vec::new();
            for call in &said.tool_calls {
                let turn = self.call(call).await?;
                self.record(&turn, tokens).await?;
                results.push(turn.text);
            }
            prompt.go_on(&said, results);
        }
        Err(past_limit(&format!("{MAX_STEPS} steps")))
    }

    /// A call that is malformed or refused is answered like any other, so that the model can mend it.
    async fn call(&self, ToolCall { name, arguments, .. }: &ToolCall) -> Result<Turn> {
        let actor = self.actor().await?;
        let result = match parse_input(arguments.as_bytes()) {
            Ok(input) => self.dispatcher.call(&actor, name, input).await,
            Err(error) => Err(error.into()),
        };
        let is_refused = result.is_err();
        let text = result.map_or_else(|failure| failure.envelope().to_string(), |json| json.into_string());
        Ok(Turn { tool: Some(one_line(name, 64)), is_refused, input: arguments.clone(), text })
    }

    /// Read afresh each time, so that a stop or a revocation counts at once.
    async fn actor(&self) -> Result<Actor> {
        let own = Author { credential: Some(self.credential), ..self.run.author };
        let read = |tx: &Tx| Ok(self.run.author.acting(tx, Role::Owner)?.and(own.acting(tx, Role::Owner)?));
        let acting = self.dispatcher.platform.store.read(read).await?;
        acting.map_err(|hold| Error::new(Code::Forbidden, hold, "What it had done by then stands."))
    }

    async fn record(&self, Turn { tool, is_refused, input, text }: &Turn, tokens: i64) -> Result<()> {
        let write = |tx: &Tx| {
            let sql = "INSERT INTO routine_turns (run_id, tool, is_refused, input, text) SELECT id, ?, ?, ?, ?4 FROM routine_runs WHERE id = ? AND ?4 <> ''";
            tx.execute(sql, (tool, is_refused, input, text, self.run.id))?;
            tx.execute("UPDATE routine_runs SET tokens = ? WHERE id = ?", (tokens, self.run.id)).map(drop)
        };
        self.dispatcher.platform.store.write(write).await
    }
}

fn past_limit(limit: &str) -> Error {
    Error::new(
        Code::TooLarge,
        format!("It reached a run's limit of {limit}."),
        "What it had done by then stands. Give it less to do in one run.",
    )
}
