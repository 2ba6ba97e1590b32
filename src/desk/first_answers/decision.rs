//! What to do about a customer's question. It changes nothing, so a rehearsal can use it too.

use super::handover::Reason;
use super::memory::Memory;
use super::offer::Offer;
use super::small_talk::SmallTalk;
use crate::access::Actor;
use crate::desk::knowledge::Audience;
use crate::desk::knowledge::answer;
use crate::desk::knowledge::inquiry::{ANSWERS, Inquiry, WORTH_OFFERING};
use crate::desk::knowledge::search::MAX_QUERY_CHARS;
use crate::desk::specialists::Turn;
use crate::desk::specialists::escalation::{self, Signal};
use crate::platform::Platform;
use crate::platform::error::Result;

/// More automatic messages than this, and the talk is going in circles.
const MAX_TURNS: usize = 6;
const MAX_ARTICLES: usize = 3;

#[derive(Default)]
pub struct Situation {
    pub question: String,
    /// What was said before it, oldest first.
    pub history: Vec<Turn>,
    /// Earlier answers that are not known to have helped.
    pub unhelpful: Vec<Memory>,
    pub has_files: bool,
    /// False where a model's words could be made to carry a stranger's to someone else.
    pub may_use_model: bool,
}

pub enum Decision<'a> {
    Chat(SmallTalk),
    Offer(Offer),
    HandOver(Reason),
    /// It found no answer, though perhaps something to read while waiting.
    Doubt {
        meanwhile: Option<Offer>,
        inquiry: Inquiry<'a>,
    },
}

impl Situation {
    pub async fn decide<'a>(&self, platform: &Platform, actor: &'a Actor) -> Result<Decision<'a>> {
        let question: String = self.question.chars().take(MAX_QUERY_CHARS).collect();
        let small_talk = SmallTalk::of(&question);
        let signals =
            escalation::signals(&question, self.unhelpful.iter().map(|memory| &*memory.text.question));
        if let Some(signal) = signals.first().filter(|_| small_talk.is_none()) {
            return Ok(Decision::HandOver(match signal {
                Signal::AsksForPerson => Reason::Requested,
                Signal::IsFrustrated | Signal::Threatens => Reason::Frustration,
                Signal::Repeats => Reason::Repetition,
            }));
        }
        let turns = self.history.iter().filter(|turn| !turn.is_customers()).count();
        Ok(match small_talk {
            _ if self.has_files => Decision::HandOver(Reason::Doubt),
            Some(SmallTalk::Rejection) => Decision::HandOver(Reason::Requested),
            Some(SmallTalk::Thanks) if turns <= MAX_TURNS => Decision::Chat(SmallTalk::Thanks),
            _ if turns >= MAX_TURNS => Decision::HandOver(Reason::Repetition),
            Some(small_talk) => Decision::Chat(small_talk),
            None => self.look_up(platform, actor, &question).await?,
        })
    }

    async fn look_up<'a>(
        &self,
        platform: &Platform,
        actor: &'a Actor,
        question: &str,
    ) -> Result<Decision<'a>> {
        if self.may_use_model && platform.language_model.is_some() {
            let inquiry =
                answer::inquire(platform, actor, question, &self.history, Audience::Customers).await?;
            // If the model fails, or its budget is spent, the articles remain.
            match answer::answer(platform, actor, &inquiry, question, &self.history).await {
                Ok(answer) if answer.notice.is_none() => {
                    return Ok(Offer::written(answer)
                        .map_or(Decision::Doubt { meanwhile: None, inquiry }, Decision::Offer));
                }
                Ok(_) => {}
                Err(error) => tracing::warn!("a first answer goes without the language model: {error}"),
            }
        }
        let inquiry = Inquiry::put(platform, actor, question, Audience::Customers, None).await?;
        let hits = platform.store.read(|tx| inquiry.best(tx, MAX_ARTICLES, WORTH_OFFERING)).await?;
        let is_sure = hits.first().is_some_and(|best| best.confidence >= ANSWERS);
        Ok(match Offer::articles(&hits) {
            Some(offer) if is_sure && self.unhelpful.iter().any(|memory| memory.passage == offer.passage) => {
                Decision::HandOver(Reason::Repetition)
            }
            Some(offer) if is_sure => Decision::Offer(offer),
            meanwhile => Decision::Doubt { meanwhile, inquiry },
        })
    }
}

impl Decision<'_> {
    pub fn reason(&self) -> Option<Reason> {
        match self {
            Self::HandOver(reason) => Some(*reason),
            Self::Doubt { .. } => Some(Reason::Doubt),
            Self::Chat(_) | Self::Offer(_) => None,
        }
    }

    /// Markdown. Outside a chat, only an offer is sent.
    pub fn text(&self) -> String {
        match self {
            Self::Chat(SmallTalk::Greeting) => "Hello! What can we help you with?".to_owned(),
            Self::Chat(_) => "Write any time if there is something else.".to_owned(),
            Self::Offer(offer) if offer.passage.is_some() => format!("This may help:\n\n{}", offer.text),
            Self::Offer(offer) => offer.text.clone(),
            Self::HandOver(reason) => reason.farewell().to_owned(),
            Self::Doubt { meanwhile: None, .. } => Reason::Doubt.farewell().to_owned(),
            Self::Doubt { meanwhile: Some(offer), .. } => {
                format!("{} Meanwhile, this may help:\n\n{}", Reason::Doubt.farewell(), offer.text)
            }
        }
    }
}
