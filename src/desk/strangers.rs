//! What anyone may send through a widget or the contact form, and how much.

use jiff::SignedDuration;

use super::attachments::NewAttachment;
use crate::access::Actor;
use crate::platform::allowance::Allowance;
use crate::platform::clock::days;
use crate::platform::error::{Code, Error, Result};
use crate::platform::store::Tx;
use crate::platform::text::{filled, is_email, one_line, without_direction_marks};

pub const MAX_TEXT_CHARS: usize = 20_000;
pub const MAX_FILES: usize = 5;
/// For all of a message's files together.
pub const MAX_FILE_BYTES: usize = 10 * 1024 * 1024;
const MAX_NAME_CHARS: usize = 120;

const HOUR: SignedDuration = SignedDuration::from_hours(1);
const MESSAGES_OF_VISITOR: Allowance =
    Allowance { name: "visitor's messages", most: 20, period: SignedDuration::from_mins(1) };
const MESSAGES_OF_SOURCE: Allowance = Allowance { name: "source's messages", most: 300, period: HOUR };
const CONVERSATIONS_OF_SOURCE: Allowance =
    Allowance { name: "source's conversations", most: 20, period: HOUR };
const BYTES_OF_SOURCE: Allowance = Allowance { name: "source's files", most: 100 << 20, period: days(1) };
const BYTES_OF_WORKSPACE: Allowance = Allowance { name: "strangers' files", most: 2 << 30, period: days(1) };

/// One message, as it came from outside.
pub struct Sent<'a> {
    /// The network address. `None` if rate limits are off.
    pub source: Option<&'a str>,
    pub name: Option<&'a str>,
    pub email: Option<&'a str>,
    pub text: &'a str,
    pub attachments: &'a [NewAttachment<'a>],
}

impl Sent<'_> {
    pub fn name(&self) -> Option<String> {
        filled(self.name).map(|name| one_line(&without_direction_marks(name), MAX_NAME_CHARS))
    }

    pub fn email(&self) -> Result<Option<String>> {
        filled(self.email).map(checked_email).transpose()
    }

    pub fn text(&self) -> Result<String> {
        let text = self.text.trim().replace("\r\n", "\n").replace('\0', "");
        if text.chars().count() > MAX_TEXT_CHARS {
            let message = format!("A message can have {MAX_TEXT_CHARS} characters.");
            return Err(Error::new(Code::TooLarge, message, "Please shorten it, or attach it as a file."));
        }
        if text.is_empty() && self.attachments.is_empty() { Err(missing("message")) } else { Ok(text) }
    }

    /// Counts it against the limits. `sender` tells apart those who share a network address.
    pub fn admit(&self, tx: &Tx, desk: &Actor, sender: &str, begins_conversation: bool) -> Result<()> {
        let Some(source) = self.source else { return Ok(()) };
        let bytes = self.attachments.iter().map(|it| it.file.size as i64).sum();
        admit_act(tx, self.source, sender)?;
        if begins_conversation && !CONVERSATIONS_OF_SOURCE.take(tx, source, 1)? {
            return Err(too_many());
        }
        if bytes > 0
            && !(BYTES_OF_SOURCE.take(tx, source, bytes)?
                && BYTES_OF_WORKSPACE.take(tx, desk.workspace.id, bytes)?)
        {
            return Err(Error::new(
                Code::RateLimited,
                "We cannot take more files today.",
                "Please send your message without them.",
            ));
        }
        Ok(())
    }
}

/// Whatever a visitor does counts as a message.
pub fn admit_act(tx: &Tx, source: Option<&str>, sender: &str) -> Result<()> {
    let Some(source) = source else { return Ok(()) };
    if MESSAGES_OF_VISITOR.take(tx, sender, 1)? && MESSAGES_OF_SOURCE.take(tx, source, 1)? {
        Ok(())
    } else {
        Err(too_many())
    }
}

pub fn checked_email(typed: &str) -> Result<String> {
    let address = typed.trim().to_lowercase();
    let has_domain = address.rsplit('@').next().is_some_and(|domain| domain.trim_matches('.').contains('.'));
    let refusal = || {
        Error::invalid("email", "That is not an email address.")
            .with_next_step("It should look like jo@example.com.")
    };
    (is_email(&address) && has_domain).then_some(address).ok_or_else(refusal)
}

pub fn missing(field: &str) -> Error {
    Error::invalid(field, format!("Your {field} is missing.")).with_next_step("Please fill it in.")
}

pub fn too_many() -> Error {
    Error::new(
        Code::RateLimited,
        "That was too much in a short time.",
        "Please wait a little, and try again.",
    )
}
