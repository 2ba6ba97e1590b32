//! When a workflow runs by itself: an event or a timer, and conditions that must all hold.

use jiff::SignedDuration;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::lexicon::{Lexicon, Takes};
use crate::desk::occasions::aspects::Aspect;
use crate::platform::clock::parse_length;
use crate::platform::error::{Error, Result};
use crate::platform::id::TagId;
use crate::platform::text::filled;
use crate::platform::words::words;

pub const MAX_CONDITIONS: usize = 20;

words! {
    /// Those that are events have the names of the event log.
    pub enum When {
        Manual = "manual",
        Created = "conversation.created",
        MessageReceived = "message.received",
        Tagged = "conversation.tagged",
        StatusChanged = "conversation.status_changed",
        Assigned = "conversation.assigned",
        Rated = "conversation.rated",
        Overdue = "conversation.overdue",
        NoReply = "no_reply",
        NoCustomerReply = "no_customer_reply",
    }
}

words! {
    pub enum Field {
        Tag = "tag",
        Priority = "priority",
        Status = "status",
        Assignee = "assignee",
        Channel = "channel",
        Subject = "subject",
        Message = "message",
        Email = "email",
        Rating = "rating",
        BusinessHours = "business_hours",
    }
}

words! {
    pub enum Op {
        Is = "is",
        IsNot = "is_not",
        AtLeast = "at_least",
        AtMost = "at_most",
        Contains = "contains",
        ContainsAny = "contains_any",
        DoesNotContain = "does_not_contain",
    }
}

#[derive(Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Trigger {
    /// no_reply is the team's silence, and no_customer_reply the customer's.
    pub event: When,
    /// How long that silence lasts: 30m, 4h, 2d.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub duration: Option<String>,
    /// All must hold.
    #[serde(default)]
    #[schemars(length(max = MAX_CONDITIONS))]
    pub conditions: Vec<Condition>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Condition {
    pub field: Field,
    pub op: Op,
    /// For contains_any, phrases with commas between them. For business_hours, open or closed.
    pub value: String,
}

impl When {
    pub fn in_words(self) -> &'static str {
        match self {
            Self::Manual => "someone runs it",
            Self::Created => "a customer begins a conversation",
            Self::MessageReceived => "a customer writes",
            Self::Tagged => "a tag is added",
            Self::StatusChanged => "the status changes",
            Self::Assigned => "the assignee changes",
            Self::Rated => "a customer rates",
            Self::Overdue => "a response target is missed",
            Self::NoReply => "a customer has had no reply for",
            Self::NoCustomerReply => "a customer has not answered for",
        }
    }

    pub fn is_timer(self) -> bool {
        matches!(self, Self::NoReply | Self::NoCustomerReply)
    }
}

impl Field {
    /// The kind of its value, and the comparisons that it allows.
    pub fn grammar(self) -> (Takes, &'static [Op]) {
        use Op::*;
        match self {
            Self::Tag => (Takes::Tag, &[Is, IsNot]),
            Self::Priority => (Takes::Priority, &[Is, IsNot, AtLeast, AtMost]),
            Self::Status => (Takes::Status, &[Is, IsNot]),
            Self::Assignee => (Takes::Member, &[Is, IsNot]),
            Self::Channel => (Takes::Channel, &[Is, IsNot]),
            Self::Subject | Self::Message => (Takes::Words, &[Contains, ContainsAny, DoesNotContain]),
            Self::Email => (Takes::Words, &[Is, IsNot, Contains, ContainsAny, DoesNotContain]),
            Self::Rating => (Takes::Score, &[Is, AtLeast, AtMost]),
            Self::BusinessHours => (Takes::Hours, &[Is]),
        }
    }

    pub fn in_words(self, op: Op) -> String {
        let verb = match op {
            Op::AtLeast => "is at least".to_owned(),
            Op::AtMost => "is at most".to_owned(),
            Op::ContainsAny => "contains any of".to_owned(),
            plain => plain.as_str().replace('_', " "),
        };
        match (self, op) {
            (Self::Tag, Op::Is) => "it has the tag".to_owned(),
            (Self::Tag, _) => "it lacks the tag".to_owned(),
            (Self::BusinessHours, _) => "the desk is".to_owned(),
            (Self::Email, _) => format!("their address {verb}"),
            (field, _) => format!("the {field} {verb}"),
        }
    }
}

impl Trigger {
    /// `None` if it says that the workflow is manual.
    pub fn checked(mut self, lexicon: &Lexicon) -> Result<Option<Self>> {
        let duration = filled(self.duration.as_deref());
        if duration.is_some() && !self.event.is_timer() {
            return Err(Error::invalid(
                "trigger.duration",
                "`trigger.duration` goes only with no_reply and no_customer_reply.",
            ));
        }
        if self.event == When::Manual && !self.conditions.is_empty() {
            return Err(Error::invalid("trigger.conditions", "A manual workflow has no conditions."));
        }
        let length = || lexicon.stored(Takes::Length, "trigger.duration", duration.unwrap_or_default());
        self.duration = self.event.is_timer().then(length).transpose()?;
        for (index, Condition { field, op, value }) in self.conditions.iter_mut().enumerate() {
            let ((takes, ops), path) = (field.grammar(), format!("trigger.conditions[{index}]"));
            if !ops.contains(op) {
                let ops: Vec<_> = ops.iter().map(|op| op.as_str()).collect();
                return Err(Error::invalid(
                    &format!("{path}.op"),
                    format!("`{path}.op` for {field} must be one of: {}.", ops.join(", ")),
                ));
            }
            *value = lexicon.stored(takes, &format!("{path}.value"), value)?;
        }
        Ok((self.event != When::Manual).then_some(self))
    }

    pub fn given(&self, lexicon: &Lexicon) -> Result<Self> {
        let mut given = self.clone();
        for condition in &mut given.conditions {
            condition.value = lexicon.given(condition.field.grammar().0, &condition.value)?;
        }
        Ok(given)
    }

    pub fn in_words(&self, lexicon: &Lexicon) -> Result<String> {
        let event = [Some(self.event.in_words()), self.duration.as_deref()]
            .into_iter()
            .flatten()
            .collect::<Vec<_>>()
            .join(" ");
        let conditions = self
            .conditions
            .iter()
            .map(|it| lexicon.phrase(&it.field.in_words(it.op), it.field.grammar().0, &it.value));
        Ok([Ok(event)].into_iter().chain(conditions).collect::<Result<Vec<_>>>()?.join(" and "))
    }

    pub fn length(&self) -> Option<SignedDuration> {
        parse_length(self.duration.as_deref()?)
    }

    /// What it reads that a member or a credential can change.
    pub fn aspects(&self) -> impl Iterator<Item = Aspect> {
        let of_conditions = self.conditions.iter().filter_map(|condition| match condition.field {
            Field::Tag => TagId::parse(&condition.value).map(Aspect::Tag),
            Field::Priority => Some(Aspect::Priority),
            Field::Status => Some(Aspect::Status),
            Field::Assignee => Some(Aspect::Assignee),
            _ => None,
        });
        of_conditions.chain(self.event.is_timer().then_some(Aspect::Status))
    }
}
