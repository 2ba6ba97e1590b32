//! What a visitor can do besides writing.

use serde::Deserialize;

use super::{Visitor, unread};
use crate::desk::conversations::Conversation;
use crate::desk::first_answers::{self, handover};
use crate::desk::ratings::{self, Rating};
use crate::desk::{contacts, strangers};
use crate::platform::error::{Code, Error, Result};
use crate::platform::events::{Event, EventKind};
use crate::platform::store::Tx;

#[derive(Clone, Deserialize)]
#[serde(tag = "act", rename_all = "snake_case")]
pub enum Act {
    /// They have had the lines up to this position on the screen.
    Read {
        until: i64,
    },
    GiveEmail {
        email: String,
    },
    AskForPerson,
    /// The automatic answer has helped.
    Confirm,
    Rate(Rating),
}

impl Visitor {
    pub fn act(&self, tx: &Tx, act: Act, source: Option<&str>) -> Result<()> {
        let (desk, gone) = (&self.desk, || {
            Error::new(Code::Conflict, "This chat has moved on.", "Write a message to reach us.")
        });
        let known = self.known.ok_or_else(gone)?;
        let conversation = || {
            strangers::admit_act(tx, source, &hex::encode(self.pass_hash))?;
            self.conversation(tx)?.ok_or_else(gone)
        };
        match act {
            Act::Read { until } => unread::mark_read(tx, known.id, known.read_until, until),
            Act::GiveEmail { email } => {
                self.give_email(tx, &conversation()?, &strangers::checked_email(&email)?)
            }
            Act::AskForPerson => handover::on_request(tx, desk, &conversation()?),
            Act::Confirm => first_answers::confirm(tx, desk, &conversation()?),
            Act::Rate(rating) => match conversation()? {
                conversation if ratings::is_asked_in_chat(tx, desk, &conversation)? => {
                    ratings::record(tx, desk, &conversation, rating)
                }
                _ => Err(gone()),
            },
        }
    }

    /// An answer to our mail confirms the address, so it must not change once a mail has gone to it.
    pub(super) fn may_give_email(&self, tx: &Tx, conversation: &Conversation) -> Result<bool> {
        let sql = "SELECT EXISTS (SELECT 1 FROM messages m JOIN chat_lines l ON l.message_id = m.id WHERE m.conversation_id = ? AND l.mailed_with IS NOT NULL)";
        let contact = conversation.contact_id.map(|id| contacts::find(tx, &self.desk, id)).transpose()?;
        Ok(self.user.is_none()
            && contact.is_none_or(|it| it.text.email.is_none())
            && !tx.value::<bool>(sql, [conversation.id])?)
    }

    fn give_email(&self, tx: &Tx, conversation: &Conversation, address: &str) -> Result<()> {
        if !self.may_give_email(tx, conversation)? {
            return Err(Error::new(
                Code::Conflict,
                "The address cannot be changed here.",
                "Tell us the right one in a message.",
            ));
        }
        tx.execute(
            "UPDATE conversations SET unconfirmed_email = ? WHERE id = ?",
            (address, conversation.id),
        )?;
        Event::new(EventKind::EmailGiven).on(conversation.id).record(tx, &self.desk)
    }
}
