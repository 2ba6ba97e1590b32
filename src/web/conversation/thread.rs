//! Everything that the conversation page shows beside the list.

use crate::access::Actor;
use crate::access::members::{self, Member};
use crate::channels::mail::receipts;
use crate::channels::mail::receipts::list::Receipt;
use crate::desk::campaigns::links::Source;
use crate::desk::channels::{self, Channel};
use crate::desk::contacts::profile::Profile;
use crate::desk::conversations::audience::Audience;
use crate::desk::conversations::quality::Verdict;
use crate::desk::conversations::scheduled::{self, Scheduled};
use crate::desk::conversations::timeline::{self, Change};
use crate::desk::conversations::{self, Conversation, list, tag};
use crate::desk::drafts::{self, Draft};
use crate::desk::messages::{self, Message, MessageKind, Position, Recipients};
use crate::desk::personal::reading;
use crate::desk::tags::Tag;
use crate::desk::texts::clearance::{NO_TYPED_REPLY, Window};
use crate::desk::{deliveries, knowledge};
use crate::platform::Platform;
use crate::platform::clock::Time;
use crate::platform::error::Result;
use crate::platform::id::{ConversationId, MessageId};
use crate::platform::presence::Visit;
use crate::platform::store::Tx;

const MESSAGES_PER_PAGE: usize = 50;
const MAX_CHANGES: usize = 200;
const MAX_OTHER_CONVERSATIONS: usize = 5;

pub struct Thread {
    pub conversation: Conversation,
    pub contact: Option<Profile>,
    pub channel: Channel,
    pub entries: Vec<Entry>,
    pub scheduled: Vec<Scheduled>,
    pub drafts: Vec<Draft>,
    /// The cursor to the page of messages before this one.
    pub older: Option<MessageId>,
    pub is_latest: bool,
    /// The conversation's very first message, if it is on this page.
    pub first: Option<MessageId>,
    pub first_unread: Option<MessageId>,
    /// How far the member has read once they have this page, if that is news.
    pub newly_read_until: Option<Time>,
    pub newest: Option<MessageId>,
    /// What a forward passes on unless another message is chosen: the customer's latest, or else our own.
    pub newest_public: Option<MessageId>,
    pub tags: Vec<Tag>,
    pub verdict: Verdict,
    pub has_knowledge: bool,
    pub has_model: bool,
    pub other_conversations: Vec<Conversation>,
    /// The same mail's conversations in other mailboxes.
    pub elsewhere: Vec<Receipt>,
    pub visits: Vec<Visit>,
    /// Whom a note can mention.
    pub colleagues: Vec<Member>,
    pub recipients: Recipients,
    pub newcomers: Vec<String>,
    pub obstacle: Option<&'static str>,
    pub window: Option<Window>,
    pub campaign: Option<Source>,
}

pub enum Entry {
    Message(Box<Message>),
    Change(Change),
}

impl Thread {
    pub fn is_a_call(&self) -> bool {
        self.obstacle == Some(NO_TYPED_REPLY)
    }

    pub fn templates(&self) -> &[String] {
        self.window.as_ref().map_or(&[], |window| &window.templates)
    }

    pub fn read(
        tx: &Tx,
        platform: &Platform,
        actor: &Actor,
        id: ConversationId,
        before: Option<MessageId>,
    ) -> Result<Self> {
        let (conversation, member) = (conversations::find(tx, actor, id)?, actor.member()?);
        let end = before.map(|message| messages::find(tx, actor, message, Some(id))).transpose()?;
        let end = end.map_or(Position::END, |message| message.position());
        let (page, has_older) = messages::before(tx, id, end, MESSAGES_PER_PAGE)?;
        let oldest = page.first().filter(|_| has_older);
        let start = oldest.map_or(Time::MIN, |message| message.created_at);
        let audience = Audience::of(tx, actor, &conversation)?;
        let recipients = audience.recipients(tx, actor)?;
        let (is_unread, read_until) =
            (reading::is_unread(tx, member, &conversation)?, reading::read_until(tx, member, id)?);
        let is_news = |message: &&Message| {
            is_unread && message.kind == MessageKind::Incoming && Some(message.created_at) > read_until
        };
        let must_mark = before.is_none() && (is_unread || reading::has_unread_notification(tx, member, id)?);
        let mut colleagues = members::list(tx, actor.workspace.id)?;
        colleagues
            .retain(|other| other.id != member.id && other.is_invited && other.sees(conversation.channel_id));
        let public = page.iter().filter(|message| !message.kind.is_private());
        Ok(Self {
            contact: conversation.contact_id.map(|id| Profile::find(tx, actor, id)).transpose()?,
            channel: channels::find(tx, actor, conversation.channel_id)?,
            scheduled: scheduled::of(tx, id)?,
            drafts: drafts::pending(tx, actor, id)?,
            older: oldest.map(|message| message.id),
            is_latest: before.is_none(),
            first: page.first().filter(|_| !has_older).map(|message| message.id),
            first_unread: page.iter().find(is_news).map(|message| message.id),
            newly_read_until: must_mark.then(|| conversation.last_customer_message_at.unwrap_or(Time::MIN)),
            newest: page.last().map(|message| message.id),
            newest_public: public
                .max_by_key(|message| message.kind == MessageKind::Incoming)
                .map(|message| message.id),
            entries: in_order(page, timeline::between(tx, id, start..end.0, MAX_CHANGES)?),
            verdict: Verdict::of(tx, id)?,
            has_knowledge: !knowledge::list::is_empty(tx, actor)?,
            has_model: platform.language_model.is_some(),
            tags: tag::of(tx, &conversation)?,
            other_conversations: of_same_contact(tx, actor, &conversation)?,
            elsewhere: receipts::list::elsewhere(tx, actor, id)?,
            visits: platform.presence.others(id, &actor.caller(), tx.now),
            colleagues,
            obstacle: deliveries::obstacle(tx, actor, &conversation, &recipients)?
                .filter(|_| conversation.visitor_id.is_none()),
            recipients,
            newcomers: audience.newcomers,
            window: Window::of(tx, &conversation)?,
            campaign: Source::of(tx, actor, &conversation)?,
            conversation,
        })
    }
}

/// At the same instant a message comes first, since it is what reopens a conversation.
fn in_order(messages: Vec<Message>, changes: Vec<Change>) -> Vec<Entry> {
    let messages = messages.into_iter().map(|message| Entry::Message(Box::new(message)));
    let mut entries: Vec<_> = messages.chain(changes.into_iter().map(Entry::Change)).collect();
    entries.sort_by_key(|entry| match entry {
        Entry::Message(message) => message.created_at,
        Entry::Change(change) => change.at,
    });
    entries
}

fn of_same_contact(tx: &Tx, actor: &Actor, conversation: &Conversation) -> Result<Vec<Conversation>> {
    let Some(contact) = conversation.contact_id else { return Ok(Vec::new()) };
    let theirs = list::of_contact(tx, actor, contact)?.into_iter();
    Ok(theirs.filter(|other| other.id != conversation.id).take(MAX_OTHER_CONVERSATIONS).collect())
}
