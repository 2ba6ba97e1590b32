//! Handing a conversation to people. The escalation that this opens lasts until the conversation is resolved.

use serde_json::json;

use super::Outcome;
use crate::access::Actor;
use crate::desk::chat;
use crate::desk::conversations::Conversation;
use crate::desk::conversations::priority::{self, Priority};
use crate::desk::conversations::status::{self, Status};
use crate::desk::deliveries::automatic;
use crate::desk::messages::Automatic;
use crate::platform::error::Result;
use crate::platform::events::{Event, EventKind};
use crate::platform::store::Tx;
use crate::platform::words::words;

words! {
    pub enum Reason {
        Requested = "requested",
        Frustration = "frustration",
        Repetition = "repetition",
        Doubt = "doubt",
    }
}

impl Reason {
    /// For the team.
    pub fn in_words(self) -> &'static str {
        match self {
            Self::Requested => "they asked for a person",
            Self::Frustration => "they seem upset",
            Self::Repetition => "they had to ask again",
            Self::Doubt => "there was no sure answer",
        }
    }

    /// For the customer.
    pub(super) fn farewell(self) -> &'static str {
        match self {
            Self::Requested => "I have passed this to a person on our team, who will reply here.",
            Self::Frustration | Self::Repetition => {
                "I am sorry for the trouble. I have passed this to a person on our team, who will reply here."
            }
            Self::Doubt => {
                "I cannot answer that with confidence, so I have passed it to a person on our team."
            }
        }
    }
}

/// The button in the widget. Once people have the conversation, it does nothing.
pub fn on_request(tx: &Tx, desk: &Actor, conversation: &Conversation) -> Result<()> {
    if !super::is_listening(tx, desk, conversation)? {
        return Ok(());
    }
    if conversation.visitor_id.is_some() {
        automatic::send(tx, desk, conversation, Automatic::FirstAnswer, Reason::Requested.farewell())
            .map(drop)?;
    }
    escalate(tx, desk, conversation, Reason::Requested)
}

pub(super) fn escalate(tx: &Tx, desk: &Actor, conversation: &Conversation, reason: Reason) -> Result<()> {
    super::set_outcome(tx, conversation.id, Outcome::HandedOver)?;
    if conversation.status == Status::Spam {
        return Ok(());
    }
    status::set(tx, desk, conversation, Status::Open, None)?;
    tx.execute("UPDATE conversations SET escalation = ? WHERE id = ?", (reason, conversation.id))?;
    Event::new(EventKind::Escalated).on(conversation.id).after(json!({"reason": reason})).record(tx, desk)?;
    if reason == Reason::Frustration {
        priority::set(tx, desk, conversation, conversation.priority.max(Priority::High))?;
    }
    conversation.visitor_id.map_or(Ok(()), |_| chat::call_the_team(tx, desk, conversation))
}
