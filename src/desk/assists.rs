//! An assist has the language model write something for whoever asks. It sends nothing, and saves nothing but an article's draft.

mod writing;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::authors::Author;
use super::knowledge::Citation;
use super::messages::latest_customer_words;
use super::{ai, conversations};
use crate::access::Actor;
use crate::access::permissions::{Role, Scope, Tier};
use crate::operation::permission::require_scope;
use crate::operation::{self, Bucket, Call, Class, Operation, Untrusted};
use crate::platform::Platform;
use crate::platform::clock::{Time, days};
use crate::platform::error::{Code, Error, Failure, Result};
use crate::platform::events::{Event, EventKind};
use crate::platform::id::{AssistRunId, ConversationId, DocumentId};
use crate::platform::jobs::{Job, Lane};
use crate::platform::store::{AsJson, Tx};
use crate::platform::text::filled;
use crate::platform::words::words;

const MAX_TEXT_CHARS: usize = 8_000;

pub fn run_assist() -> Operation {
    Operation::with_call("run_assist", Class::Write, begin)
        .tool(Scope::ConversationsWrite, Tier::Draft)
        .rate_limited(Bucket::ASSISTS)
        .following::<AssistRun>()
        .post("/assists")
        .describe(
            "Has the desk's own model write about a conversation, or rewrite or translate a text. It sends nothing. run_id alone polls.",
        )
}

words! {
    pub enum Assist {
        Summarize = "summarize",
        DraftReply = "draft_reply",
        Rewrite = "rewrite",
        Translate = "translate",
        DraftArticle = "draft_article",
    }
}

words! {
    pub enum AssistStatus {
        Running = "running",
        Completed = "completed",
        Failed = "failed",
    }
}

#[derive(Deserialize, JsonSchema)]
struct Begin {
    assist: Option<Assist>,
    #[serde(flatten)]
    material: Material,
    run_id: Option<AssistRunId>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Material {
    conversation_id: Option<ConversationId>,
    /// Default for translate: the customer's latest message.
    #[schemars(length(max = MAX_TEXT_CHARS))]
    text: Option<String>,
    #[schemars(length(max = 40))]
    language: Option<String>,
    #[schemars(length(max = 500))]
    instruction: Option<String>,
}

#[derive(Serialize, Deserialize)]
struct Request {
    assist: Assist,
    material: Material,
}

#[derive(Serialize, JsonSchema)]
struct Shown {
    run: AssistRun,
}

#[derive(Serialize, JsonSchema)]
pub struct AssistRun {
    pub id: AssistRunId,
    pub assist: Assist,
    conversation_id: Option<ConversationId>,
    status: AssistStatus,
    #[serde(flatten)]
    pub outcome: Outcome,
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct Outcome {
    #[serde(flatten)]
    pub writing: Option<Untrusted<Writing>>,
    /// The unpublished document that an article was saved as. That needs the scope content:write.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub document_id: Option<DocumentId>,
    /// What a reply was drafted from.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub sources: Vec<Citation>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<Setback>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Writing {
    /// Of an article.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
    pub text: String,
}

/// Why a run failed.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Setback {
    pub code: Code,
    pub message: String,
    pub next_step: String,
}

#[derive(Serialize, Deserialize)]
pub struct Perform(AssistRunId);

fn begin(call: &Call, Begin { assist, material, run_id }: Begin) -> Result<Shown> {
    let Call { tx, actor, dispatcher } = *call;
    let conversation = material.conversation_id.map(|id| conversations::find(tx, actor, id)).transpose()?;
    let assist = match (assist, run_id) {
        (_, Some(id)) => return Ok(Shown { run: find(tx, actor, id)? }),
        (None, None) => {
            return Err(Error::invalid("assist", "Give an `assist`, or the `run_id` of an earlier one."));
        }
        (Some(assist), None) => assist,
    };
    let (has_text, needs) = (filled(material.text.as_deref()).is_some(), |field, what| {
        Error::invalid(field, format!("To {what}."))
    });
    match (assist, &conversation) {
        (Assist::Summarize | Assist::DraftReply | Assist::DraftArticle, None) => {
            return Err(needs("conversation_id", "do that, give a `conversation_id`"));
        }
        (Assist::Rewrite, _) | (Assist::Translate, None) if !has_text => {
            return Err(needs("text", "do that, give a `text`"));
        }
        (Assist::Translate, None) if filled(material.language.as_deref()).is_none() => {
            return Err(needs("language", "translate, give a `language`"));
        }
        (Assist::Translate | Assist::DraftReply, Some(it))
            if !has_text && latest_customer_words(tx, it.id)?.is_empty() =>
        {
            return Err(Error::new(
                Code::Conflict,
                "The customer has written nothing here.",
                "Choose another assist.",
            ));
        }
        (Assist::DraftReply, _) => require_scope(actor, Scope::KnowledgeRead)?,
        _ => {}
    }
    ai::require_ready(tx, &dispatcher.platform, actor)?;
    let (Author { member, credential }, conversation) = (Author::of(actor)?, material.conversation_id);
    let id = AssistRunId(tx.insert(
        "INSERT INTO assist_runs (member_id, credential_id, conversation_id, expires_at, request) VALUES (?, ?, ?, ?, ?)",
        (member, credential, conversation, tx.now + days(1), AsJson(Request { assist, material })),
    )?);
    let event = Event::new(EventKind::AssistRun).after(json!({"assist": assist}));
    conversation.into_iter().fold(event, Event::on).record(tx, actor)?;
    Perform(id).schedule(tx, tx.now)?;
    Ok(Shown { run: find(tx, actor, id)? })
}

/// Only whoever asked for it.
pub fn find(tx: &Tx, actor: &Actor, id: AssistRunId) -> Result<AssistRun> {
    let sql = "SELECT request, outcome FROM assist_runs WHERE id = ? AND member_id = ? AND credential_id IS ? AND expires_at > ?";
    let found =
        tx.first(sql, (id, actor.member_id(), actor.credential_id(), tx.now), |row| row.try_into())?;
    let (AsJson(Request { assist, material }), outcome): (_, Option<AsJson<Outcome>>) =
        found.ok_or_else(|| {
            Error::not_found("Run", "Use the id of one of your own assists. Each is kept for a day.")
        })?;
    let status = match &outcome {
        None => AssistStatus::Running,
        Some(AsJson(Outcome { error: None, .. })) => AssistStatus::Completed,
        Some(_) => AssistStatus::Failed,
    };
    Ok(AssistRun {
        id,
        assist,
        conversation_id: material.conversation_id,
        status,
        outcome: AsJson::or_default(outcome),
    })
}

impl operation::Run for AssistRun {
    const LANE: Lane = Lane::Assists;

    fn look(tx: &Tx, actor: &Actor, id: &Value) -> Result<Self> {
        find(tx, actor, AssistRunId::deserialize(id)?)
    }

    fn goes_on_at(&self) -> Option<Time> {
        (self.status == AssistStatus::Running).then_some(Time::MIN)
    }
}

impl From<Error> for Setback {
    fn from(error: Error) -> Self {
        let Error { code, message, next_step, .. } = Failure::from(error).error;
        Self { code, message, next_step }
    }
}

impl Job for Perform {
    const KIND: &str = "assist";
    const LANE: Lane = Lane::Assists;

    async fn run(self, platform: &Platform) -> anyhow::Result<()> {
        let read = |tx: &Tx| {
            let sql =
                "SELECT member_id, credential_id, request FROM assist_runs WHERE id = ? AND outcome IS NULL";
            let found = tx.first(sql, [self.0], |row| {
                Ok((Author::from_columns(row, 0)?, row.get::<_, AsJson<Request>>(2)?.0))
            })?;
            found.map(|(author, request)| Ok((author.acting(tx, Role::Agent)?, request))).transpose()
        };
        let outcome = match platform.store.read(read).await? {
            None => return Ok(()),
            Some((Err(hold), _)) => Err(Error::new(Code::Forbidden, hold, "Ask an owner.")),
            Some((Ok(actor), request)) => request.write(platform, &actor).await,
        };
        let outcome = AsJson(
            outcome.unwrap_or_else(|error| Outcome { error: Some(error.into()), ..Outcome::default() }),
        );
        platform
            .store
            .write(|tx| tx.execute("UPDATE assist_runs SET outcome = ? WHERE id = ?", (outcome, self.0)))
            .await?;
        Ok(())
    }
}
