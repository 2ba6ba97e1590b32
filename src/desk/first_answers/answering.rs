//! The job that answers a conversation's newest question, or hands it over.

use serde::{Deserialize, Serialize};

use super::decision::{Decision, Situation};
use super::handover::{self, Reason};
use super::small_talk::SmallTalk;
use super::{Mode, Outcome, memory};
use crate::access::Actor;
use crate::desk::channels::ChannelKind;
use crate::desk::conversations::status::Status;
use crate::desk::conversations::{self, Conversation};
use crate::desk::deliveries::automatic;
use crate::desk::knowledge::{answer, gaps};
use crate::desk::messages::{self, Automatic, Message, MessageKind, Position};
use crate::desk::specialists::Turn;
use crate::desk::{channels, drafts};
use crate::platform::Platform;
use crate::platform::error::Result;
use crate::platform::id::{ContactId, ConversationId, MessageId};
use crate::platform::jobs::{Job, Lane};
use crate::platform::store::Tx;

const MESSAGES_READ: usize = 40;

#[derive(Serialize, Deserialize)]
pub struct Answer(pub ConversationId);

/// A conversation in which an automatic answer is due.
struct Due {
    desk: Actor,
    conversation: Conversation,
    message: MessageId,
    mode: Mode,
}

impl Job for Answer {
    const KIND: &str = "first_answer";
    const LANE: Lane = Lane::Answers;

    async fn run(self, platform: &Platform) -> anyhow::Result<()> {
        let read = |tx: &Tx| self.due(tx)?.map(|due| Ok((due.situation(tx)?, due))).transpose();
        let Some((situation, asked)) = platform.store.read(read).await? else { return Ok(()) };
        // The customer is waiting, so a fault of ours is a case for people and not for a retry.
        let decision = situation.decide(platform, &asked.desk).await.unwrap_or_else(|error| {
            tracing::error!("cannot work out a first answer: {error:?}");
            Decision::HandOver(Reason::Doubt)
        });
        // A person may have replied meanwhile, or the customer said more.
        let act = |tx: &Tx| {
            self.due(tx)?
                .filter(|due| due.message == asked.message)
                .map_or(Ok(()), |due| due.act(tx, &situation, &decision))
        };
        platform.store.write(act).await?;
        platform.job_awaited.notify_waiters();
        Ok(())
    }
}

impl Answer {
    fn due(&self, tx: &Tx) -> Result<Option<Due>> {
        let Some(message) = super::unanswered(tx, self.0)? else { return Ok(None) };
        let desk = channels::system_actor(
            tx,
            tx.value("SELECT channel_id FROM conversations WHERE id = ?", [self.0])?,
        )?;
        let conversation = conversations::find(tx, &desk, self.0)?;
        let mode = super::mode(tx, &desk, &conversation)?;
        Ok((mode != Mode::Off && conversation.status != Status::Resolved).then_some(Due {
            desk,
            conversation,
            message,
            mode,
        }))
    }
}

impl Due {
    fn situation(&self, tx: &Tx) -> Result<Situation> {
        let (mut said, _) = messages::before(tx, self.conversation.id, Position::END, MESSAGES_READ)?;
        if self.conversation.visitor_id.is_some() {
            // A model could repeat whatever it is given, and a merge may have brought in another person's words.
            let sql = "SELECT message_id FROM chat_lines WHERE visitor_id = ? ORDER BY position DESC LIMIT ?";
            let shown: Vec<MessageId> =
                tx.all(sql, (self.conversation.visitor_id, MESSAGES_READ as i64), |row| row.get(0))?;
            said.retain(|message| shown.contains(&message.id));
        }
        said.retain(|it| {
            (it.kind == MessageKind::Incoming && it.automatic.is_none())
                || it.automatic == Some(Automatic::FirstAnswer)
        });
        let asked = said.split_off(
            said.iter().rposition(|message| message.automatic.is_some()).map_or(0, |last| last + 1),
        );
        let turn =
            |it: Message| Turn { role: it.automatic.map(|_| "assistant".to_owned()), content: it.content };
        let unhelpful =
            self.remembering().map(|contact| memory::unhelpful(tx, &self.desk, contact)).transpose()?;
        Ok(Situation {
            history: said.into_iter().map(turn).collect(),
            unhelpful: unhelpful.unwrap_or_default(),
            may_use_model: !self.is_mailed_unconfirmed(),
            ..Situation::asking(&self.conversation, &asked)
        })
    }

    fn act(&self, tx: &Tx, situation: &Situation, decision: &Decision) -> Result<()> {
        let Self { desk, conversation, .. } = self;
        if let Decision::Doubt { inquiry, .. } = decision {
            gaps::note(tx, desk, &situation.question, inquiry, Some(conversation.id))?;
        }
        // People have the conversation anyway, so there is nothing to hand over.
        if self.mode == Mode::Drafts {
            let Decision::Offer(offer) = decision else { return Ok(()) };
            let sources: Vec<_> = offer.sources.iter().map(|source| source.id).collect();
            return drafts::write::add(tx, desk, conversation, &decision.text(), &sources).map(drop);
        }
        let is_said = (conversation.visitor_id.is_some() || matches!(decision, Decision::Offer(_)))
            && automatic::send(tx, desk, conversation, Automatic::FirstAnswer, &decision.text())?.is_ok();
        match decision {
            Decision::Offer(offer) if is_said => {
                super::set_outcome(tx, conversation.id, Outcome::Silence)?;
                answer::count_citations(tx, &offer.sources)?;
                self.remembering().map_or(Ok(()), |contact| {
                    memory::add(tx, contact, conversation.id, &situation.question, offer)
                })?;
            }
            Decision::Chat(SmallTalk::Thanks) if conversation.first_answer == Some(Outcome::Silence) => {
                super::set_outcome(tx, conversation.id, Outcome::Confirmed)?;
            }
            _ => {}
        }
        decision.reason().map_or(Ok(()), |reason| handover::escalate(tx, desk, conversation, reason))
    }

    fn is_mailed_unconfirmed(&self) -> bool {
        self.conversation.visitor_id.is_none() && self.conversation.text.unconfirmed_email.is_some()
    }

    /// Whoever typed an address into a form leaves no mark on its contact.
    fn remembering(&self) -> Option<ContactId> {
        self.conversation.contact_id.filter(|_| !self.is_mailed_unconfirmed())
    }
}

impl Situation {
    /// A conversation's subject is often the question, and the text only its circumstances. A chat's is the team's own.
    pub(super) fn asking(conversation: &Conversation, messages: &[Message]) -> Self {
        let texts = conversation
            .text
            .subject
            .iter()
            .filter(|_| conversation.channel != ChannelKind::WebWidget)
            .chain(messages.iter().map(|message| &message.content));
        Self {
            question: texts.map(String::as_str).collect::<Vec<_>>().join("\n"),
            // An image within a mail's text is most often its signature's logo.
            has_files: messages
                .iter()
                .flat_map(|message| &message.attachments)
                .any(|file| file.content_id.is_none()),
            ..Self::default()
        }
    }
}
