//! Everything that the conversation page shows beside the list.

use crate::access::Actor;
use crate::access::members::{self, Member};
use crate::access::permissions::Role;
use crate::channels::mail::receipts::{self, list::Receipt};
use crate::desk::channels::{self, Channel};
use crate::desk::contacts::{self, Contact};
use crate::desk::conversations::audience::Audience;
use crate::desk::conversations::list;
use crate::desk::conversations::timeline::{self, Change};
use crate::desk::conversations::{self, Conversation, tag};
use crate::desk::deliveries;
use crate::desk::messages::{self, Message, MessageKind, Position, Recipients};
use crate::desk::tags::{self, Tag};
use crate::platform::clock::Time;
use crate::platform::error::Result;
use crate::platform::id::{ConversationId, MessageId};
use crate::platform::store::Tx;

const MESSAGES_PER_PAGE: usize = 50;
const MAX_CHANGES: usize = 200;
const MAX_SUGGESTED_TAGS: i64 = 200;
const MAX_OTHER_CONVERSATIONS: usize = 5;

pub struct Thread {
    pub conversation: Conversation,
    pub contact: Option<Contact>,
    pub entries: Vec<Entry>,
    /// The cursor to the page of messages before this one.
    pub older: Option<MessageId>,
    pub is_latest: bool,
    pub newest: Option<MessageId>,
    /// What a forward passes on unless another message is chosen: the customer's latest, or else our own.
    pub newest_public: Option<MessageId>,
    pub tags: Vec<Tag>,
    pub suggested_tags: Vec<Tag>,
    pub assignable: Vec<Member>,
    pub other_conversations: Vec<Conversation>,
    pub channel: Channel,
    /// The same mail's conversations in other mailboxes.
    pub elsewhere: Vec<Receipt>,
    pub recipients: Recipients,
    pub newcomers: Vec<String>,
    pub obstacle: Option<&'static str>,
}

pub enum Entry {
    Message(Box<Message>),
    Change(Change),
}

impl Thread {
    pub fn read(tx: &Tx, actor: &Actor, id: ConversationId, before: Option<MessageId>) -> Result<Self> {
        let conversation = conversations::find(tx, actor, id)?;
        let end = before.map(|message| messages::find(tx, actor, message, Some(id))).transpose()?;
        let end = end.map_or(Position::END, |message| message.position());
        let (page, has_older) = messages::before(tx, id, end, MESSAGES_PER_PAGE)?;
        let oldest = page.first().filter(|_| has_older);
        let start = oldest.map_or(Time::MIN, |message| message.created_at);
        let tags = tag::of(tx, &conversation)?;
        let mut suggested_tags = tags::first(tx, actor, MAX_SUGGESTED_TAGS)?;
        suggested_tags.retain(|tag| !tags.contains(tag));
        let mut assignable = members::list(tx, actor.workspace.id)?;
        assignable.retain(|member| member.role >= Role::Agent);
        let audience = Audience::of(tx, actor, &conversation)?;
        let recipients = audience.recipients(tx, actor)?;
        Ok(Self {
            contact: conversation.contact_id.map(|id| contacts::find(tx, actor, id)).transpose()?,
            older: oldest.map(|message| message.id),
            is_latest: before.is_none(),
            newest: page.last().map(|message| message.id),
            newest_public: page
                .iter()
                .filter(|it| !it.kind.is_private())
                .max_by_key(|it| it.kind == MessageKind::Incoming)
                .map(|it| it.id),
            entries: in_order(page, timeline::between(tx, id, start..end.0, MAX_CHANGES)?),
            other_conversations: of_same_contact(tx, actor, &conversation)?,
            channel: channels::find(tx, actor, conversation.channel_id)?,
            elsewhere: receipts::list::elsewhere(tx, actor, id)?,
            obstacle: deliveries::obstacle(tx, actor, &conversation, &recipients)?,
            recipients,
            newcomers: audience.newcomers,
            conversation,
            tags,
            suggested_tags,
            assignable,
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
