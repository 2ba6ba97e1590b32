//! A conversation at one moment, as conditions see it.

use super::lexicon::NOBODY;
use super::triggers::{Condition, Field, Op, Trigger, When};
use crate::access::Actor;
use crate::desk::channels::ChannelKind;
use crate::desk::contacts;
use crate::desk::conversations::priority::Priority;
use crate::desk::conversations::status::Status;
use crate::desk::conversations::{Conversation, tag};
use crate::desk::targets::settings::Policy;
use crate::platform::clock::Time;
use crate::platform::error::Result;
use crate::platform::id::{ChannelId, MemberId, TagId};
use crate::platform::search::words::fold;
use crate::platform::store::Tx;

/// Its texts are folded.
pub struct Facts {
    pub status: Status,
    pub priority: Priority,
    pub assignee: Option<MemberId>,
    pub tags: Vec<TagId>,
    pub added_tag: Option<TagId>,
    pub rating: Option<u8>,
    channel: (ChannelId, ChannelKind),
    subject: String,
    email: String,
    message: String,
    is_desk_open: bool,
}

impl Facts {
    /// As they are now, with the business hours of `at` and what the customer had last said by then.
    pub fn of(tx: &Tx, actor: &Actor, conversation: &Conversation, at: Time) -> Result<Self> {
        let contact = conversation.contact_id.map(|id| contacts::find(tx, actor, id)).transpose()?;
        let sql =
            "SELECT content FROM messages WHERE conversation_id = ? AND created_at <= ? AND kind = 'incoming'
                   ORDER BY automatic IS NULL DESC, created_at DESC, id DESC";
        let message: Option<String> = tx.first(sql, (conversation.id, at), |row| row.get(0))?;
        let hours = Policy::of(tx, actor.workspace.id)?.hours;
        Ok(Self {
            status: conversation.status,
            priority: conversation.priority,
            assignee: conversation.assignee_id,
            tags: tag::of(tx, conversation)?.into_iter().map(|tag| tag.id).collect(),
            added_tag: None,
            rating: conversation.rating,
            channel: (conversation.channel_id, conversation.channel),
            subject: plain(conversation.text.subject.as_deref()),
            email: plain(contact.as_ref().and_then(|contact| contact.text.email.as_deref())),
            message: plain(message.as_deref()),
            is_desk_open: hours.is_none_or(|hours| hours.is_open(&actor.workspace.zone(), at)),
        })
    }

    pub fn satisfy(&self, trigger: &Trigger) -> bool {
        let wanted = trigger.conditions.iter().filter(|it| (it.field, it.op) == (Field::Tag, Op::Is));
        let wanted: Vec<_> = wanted.map(|condition| TagId::parse(&condition.value)).collect();
        // Otherwise each further tag would set it off again.
        let is_its_tag =
            trigger.event != When::Tagged || wanted.is_empty() || wanted.contains(&self.added_tag);
        is_its_tag && trigger.conditions.iter().all(|condition| self.hold(condition))
    }

    fn hold(&self, Condition { field, op, value }: &Condition) -> bool {
        let is_so = match field {
            Field::Tag => TagId::parse(value).is_some_and(|tag| self.tags.contains(&tag)),
            Field::Priority => compare(Some(self.priority), *op, value.parse().ok()),
            Field::Rating => compare(self.rating, *op, value.parse().ok()),
            Field::Status => self.status.as_str() == value,
            Field::Assignee => self.assignee.map_or(value == NOBODY, |id| MemberId::parse(value) == Some(id)),
            Field::Channel => {
                ChannelId::parse(value) == Some(self.channel.0) || value == self.channel.1.as_str()
            }
            Field::Subject => matches(&self.subject, *op, value),
            Field::Message => matches(&self.message, *op, value),
            Field::Email => matches(&self.email, *op, value),
            Field::BusinessHours => self.is_desk_open == (value == "open"),
        };
        is_so != matches!(op, Op::IsNot | Op::DoesNotContain)
    }
}

/// A mail's lines break anywhere, also within a phrase.
fn plain(text: Option<&str>) -> String {
    fold(text.unwrap_or_default()).split_whitespace().collect::<Vec<_>>().join(" ")
}

fn compare<T: Ord>(actual: Option<T>, op: Op, value: Option<T>) -> bool {
    actual.zip(value).is_some_and(|(actual, value)| match op {
        Op::AtLeast => actual >= value,
        Op::AtMost => actual <= value,
        _ => actual == value,
    })
}

fn matches(text: &str, op: Op, value: &str) -> bool {
    let value = fold(value);
    match op {
        Op::Is | Op::IsNot => text == value,
        Op::ContainsAny => {
            value.split(',').map(str::trim).any(|phrase| !phrase.is_empty() && text.contains(phrase))
        }
        _ => text.contains(&*value),
    }
}
