//! What a mail asks of the customer under its text, and the links by which they answer. Its token is their permission.

use jiff::SignedDuration;

use crate::access::Actor;
use crate::desk::conversations::{self, Conversation};
use crate::desk::messages::{Automatic, Message, MessageKind};
use crate::desk::{channels, ratings};
use crate::platform::clock::days;
use crate::platform::config::Origin;
use crate::platform::error::{Code, Error, Result};
use crate::platform::store::Tx;

const LINK_LIFETIME: SignedDuration = days(30);

#[derive(Clone, Copy, PartialEq)]
pub enum Footer {
    Rating,
    FirstAnswer,
}

impl Footer {
    pub(super) fn of(tx: &Tx, desk: &Actor, message: &Message) -> Result<Option<Self>> {
        Ok(match (message.kind, message.automatic) {
            (MessageKind::Reply, Some(Automatic::FirstAnswer)) => Some(Self::FirstAnswer),
            (MessageKind::Reply, None) if ratings::are_on(tx, desk)? => Some(Self::Rating),
            _ => None,
        })
    }

    pub fn question(self) -> &'static str {
        match self {
            Self::Rating => "How did we do?",
            Self::FirstAnswer => "This answer is automatic. To reach a person, reply to this email.",
        }
    }

    /// Each with its label.
    pub fn links(self, site: &Origin, token: &str) -> Vec<(&'static str, String)> {
        match self {
            Self::Rating => ratings::SCORES
                .into_iter()
                .zip(1..)
                .map(|(label, score)| (label, format!("{site}/rate/{token}?score={score}")))
                .collect(),
            Self::FirstAnswer => vec![("That solved it", format!("{site}/solved/{token}"))],
        }
    }
}

pub fn behind_link(tx: &Tx, footer: Footer, token: &str) -> Result<(Actor, Conversation)> {
    let expired = || {
        Error::new(
            Code::NotFound,
            "This link has expired or is not whole.",
            "You can still answer our email.",
        )
    };
    let sql = "SELECT c.channel_id FROM deliveries d JOIN messages m ON m.id = d.message_id JOIN conversations c ON c.id = m.conversation_id
               WHERE d.token = ? AND d.queued_at > ?";
    let desk = channels::system_actor(
        tx,
        tx.first(sql, (token, tx.now - LINK_LIFETIME), |row| row.get(0))?.ok_or_else(expired)?,
    )?;
    let message = super::with_token(tx, &desk, token)?.ok_or_else(expired)?;
    if Footer::of(tx, &desk, &message)? != Some(footer) {
        return Err(expired());
    }
    conversations::find(tx, &desk, message.conversation).map(|conversation| (desk, conversation))
}
