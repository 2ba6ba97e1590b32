//! A resolved conversation's score, from 0 to 100: the mean of speed, reopenings and, counted twice, the rating.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::desk::channels::ChannelKind;
use crate::desk::first_answers::Outcome;
use crate::operation::Untrusted;
use crate::platform::error::Result;
use crate::platform::id::ConversationId;
use crate::platform::store::{AsJson, Tx};

/// A first reply within so many minutes gets 100, 75 and 50 points. A later one gets 25.
const STEPS_IN_CHAT: [i64; 3] = [5, 30, 4 * 60];
const STEPS_ELSEWHERE: [i64; 3] = [60, 4 * 60, 24 * 60];
const COST_OF_REOPENING: i64 = 40;

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Quality {
    pub score: i64,
    pub parts: Vec<Part>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Part {
    pub reason: String,
    pub points: i64,
    pub weight: i64,
}

/// How a conversation went, beyond what its row in a list says.
#[derive(Serialize, JsonSchema)]
pub struct Verdict {
    /// Set while it is resolved, if it was answered.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub quality: Option<Quality>,
    #[serde(flatten)]
    pub said: Option<Untrusted<Comment>>,
}

#[derive(Serialize, JsonSchema)]
pub struct Comment {
    pub rating_comment: String,
}

impl Verdict {
    pub fn of(tx: &Tx, id: ConversationId) -> Result<Self> {
        let found =
            tx.first("SELECT quality, rating_comment FROM conversations WHERE id = ?", [id], |row| {
                row.try_into()
            })?;
        let (quality, comment): (Option<AsJson<Quality>>, Option<String>) = found.unwrap_or_default();
        Ok(Self {
            quality: quality.map(|json| json.0),
            said: comment.map(|rating_comment| Comment { rating_comment }.into()),
        })
    }
}

/// Scores it if it is resolved. One that nobody answered or rated has nothing to be scored by.
pub fn update(tx: &Tx, id: ConversationId) -> Result<()> {
    let facts = tx.first(
        "SELECT h.kind, c.first_response_millis, c.first_answer, c.rating,
           (SELECT count(*) FROM events WHERE conversation_id = c.id AND kind GLOB 'conversation.*' AND kind = 'conversation.status_changed'
              AND before ->> 'status' = 'resolved' AND member_id IS NULL)
         FROM conversations c JOIN channels h ON h.id = c.channel_id WHERE c.id = ? AND c.status = 'resolved'",
        [id],
        |row| <(ChannelKind, Option<i64>, Option<Outcome>, Option<i64>, i64)>::try_from(row),
    )?;
    let Some((channel, response_millis, first_answer, rating, reopenings)) = facts else { return Ok(()) };
    let part = |reason: String, points, weight| Part { reason, points, weight };
    let speed = match (response_millis, first_answer) {
        (Some(millis), _) => Some(speed(channel, millis)),
        (None, Some(Outcome::Confirmed)) => Some(("The automatic answer helped".to_owned(), 100)),
        _ => None,
    };
    let is_scored = speed.is_some() || rating.is_some();
    let reopened = ["Never reopened", "Reopened once"]
        .get(reopenings as usize)
        .map_or_else(|| format!("Reopened {reopenings} times"), |it| it.to_string());
    let parts: Vec<_> = [
        speed.map(|(reason, points)| part(reason, points, 1)),
        Some(part(reopened, (100 - COST_OF_REOPENING * reopenings).max(0), 1)),
        rating.map(|score| part(format!("Rated {score} of 5"), (score - 1) * 25, 2)),
    ]
    .into_iter()
    .flatten()
    .collect();
    let (sum, weight) =
        parts.iter().fold((0, 0), |(sum, weight), it| (sum + it.points * it.weight, weight + it.weight));
    let quality = is_scored.then(|| AsJson(Quality { score: (sum + weight / 2) / weight, parts }));
    tx.execute("UPDATE conversations SET quality = ?1 WHERE id = ?2 AND quality IS NOT ?1", (quality, id))
        .map(drop)
}

fn speed(channel: ChannelKind, millis: i64) -> (String, i64) {
    let steps = if channel == ChannelKind::WebWidget { STEPS_IN_CHAT } else { STEPS_ELSEWHERE };
    let in_words =
        |minutes: i64| if minutes < 60 { format!("{minutes} min") } else { format!("{} h", minutes / 60) };
    match steps.iter().zip([100, 75, 50]).find(|(minutes, _)| millis <= **minutes * 60_000) {
        Some((minutes, points)) => (format!("First reply within {}", in_words(*minutes)), points),
        None => (format!("First reply after more than {}", in_words(steps[2])), 25),
    }
}
