//! What first answers would have said to past conversations. Nothing is sent or noted, but a language model is paid.

use futures_util::{StreamExt, TryStreamExt, stream};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::decision::{Decision, Situation};
use super::handover::Reason;
use crate::access::Actor;
use crate::desk::channels::{self, ChannelKind};
use crate::desk::visibility::Visible;
use crate::desk::{conversations, messages};
use crate::operation::{Operation, Untrusted, fit};
use crate::platform::Platform;
use crate::platform::error::Result;
use crate::platform::id::{ChannelId, ConversationId, MessageId};
use crate::platform::jobs::Lane;
use crate::platform::store::Tx;
use crate::platform::text::one_line;

const USUAL_NUMBER: i64 = 10;
const SHOWN_CHARS: usize = 400;
const OTHER_BYTES: usize = 6_000;

pub fn rehearse_first_answers() -> Operation {
    Operation::waiting("rehearse_first_answers", |platform, actor, input| Box::pin(rehearse(platform, actor, input)))
        .describe("Shows what a first answer would have said to the opening message of the latest conversations. It sends nothing.")
}

#[derive(Deserialize, JsonSchema)]
struct Rehearse {
    /// Default: all.
    channel_id: Option<ChannelId>,
    #[schemars(range(min = 1, max = 20))]
    limit: Option<i64>,
}

#[derive(Serialize, JsonSchema)]
struct Rehearsed {
    conversations: Vec<Scene>,
}

#[derive(Serialize, JsonSchema)]
struct Scene {
    conversation_id: ConversationId,
    number: i64,
    /// Why it would have gone to a person. Null if it would have been answered.
    handover: Option<Reason>,
    #[serde(flatten)]
    text: Untrusted<Lines>,
}

#[derive(Serialize, JsonSchema)]
struct Lines {
    question: String,
    /// Markdown. Empty if nothing would have been sent.
    answer: String,
    /// How the team's own first reply began.
    team_replied: Option<String>,
}

async fn rehearse(platform: &Platform, actor: &Actor, input: Rehearse) -> Result<Rehearsed> {
    let openings = platform.store.read(|tx| openings(tx, actor, input)).await?;
    let plays: Vec<_> = openings.into_iter().map(|opening| play(platform, actor, opening)).collect();
    let mut scenes: Vec<_> = stream::iter(plays).buffered(Lane::Answers.width()).try_collect().await?;
    let texts = scenes.iter_mut().flat_map(|scene| {
        let Lines { question, answer, team_replied } = &mut *scene.text;
        [question, answer].into_iter().chain(team_replied)
    });
    fit::shorten_texts(texts, OTHER_BYTES);
    Ok(Rehearsed { conversations: scenes })
}

/// A conversation, its customer's first message and the team's first reply.
type Opening = (ConversationId, MessageId, Option<String>);

fn openings(tx: &Tx, actor: &Actor, input: Rehearse) -> Result<Vec<Opening>> {
    let channel = input.channel_id.map(|id| channels::find(tx, actor, id)).transpose()?;
    let visible = Visible::to(actor)
        .and_that("c.status <> 'spam' AND c.asked_at IS NOT NULL")
        .and_if("c.channel_id = ?", channel.map(|it| it.id));
    let first = |column, kind| {
        format!(
            "(SELECT {column} FROM messages WHERE conversation_id = c.id AND kind = '{kind}' AND automatic IS NULL ORDER BY created_at, id)"
        )
    };
    let sql = format!(
        "SELECT c.id, {}, {} FROM conversations c WHERE {} ORDER BY c.created_at DESC LIMIT ?",
        first("id", "incoming"),
        first("content", "reply"),
        visible.conditions()
    );
    tx.all(&sql, visible.params_and(&input.limit.unwrap_or(USUAL_NUMBER)), |row| row.try_into())
}

async fn play(platform: &Platform, actor: &Actor, (id, message, reply): Opening) -> Result<Scene> {
    let read = |tx: &Tx| Ok((conversations::find(tx, actor, id)?, messages::find(tx, actor, message, None)?));
    let (conversation, message) = platform.store.read(read).await?;
    let may_use_model = conversation.channel != ChannelKind::WebForm;
    let situation = Situation { may_use_model, ..Situation::asking(&conversation, &[message]) };
    let decision = situation.decide(platform, actor).await?;
    let is_said = conversation.channel == ChannelKind::WebWidget || matches!(decision, Decision::Offer(_));
    let lines = Lines {
        question: one_line(&situation.question, SHOWN_CHARS),
        answer: if is_said { decision.text() } else { String::new() },
        team_replied: reply.map(|reply| one_line(&reply, SHOWN_CHARS)),
    };
    Ok(Scene {
        conversation_id: id,
        number: conversation.number,
        handover: decision.reason(),
        text: lines.into(),
    })
}
