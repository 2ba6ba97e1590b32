//! The contact form. Its conversations are answered by mail, at an address that nobody has confirmed yet.

use jiff::SignedDuration;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::channels::{self, ChannelKind};
use super::conversations::receive::{self, Incoming};
use super::conversations::start::{self, NewConversation};
use super::conversations::status::Status;
use super::messages::{Caution, Origin};
use super::strangers::{self, Sent};
use super::{contacts, conversations, first_answers};
use crate::access::Actor;
use crate::operation::{Class, Operation};
use crate::platform::allowance::Allowance;
use crate::platform::error::{Code, Error, Result};
use crate::platform::events::{Event, EventKind};
use crate::platform::id::ChannelId;
use crate::platform::store::Tx;

/// A second click, or a reload, sends the same again.
const SAME_FORM: Allowance = Allowance { name: "same form", most: 1, period: SignedDuration::from_mins(10) };

pub fn set_contact_form() -> Operation {
    let set = |tx: &Tx, actor: &Actor, input: Switch| {
        let channel = channels::default(tx, actor, ChannelKind::WebForm)?;
        channels::set_open(tx, channel, input.enabled)?;
        Event::new(EventKind::ChannelUpdated)
            .after(json!({"id": channel, "enabled": input.enabled}))
            .record(tx, actor)?;
        Ok(input)
    };
    Operation::new("set_contact_form", Class::Sensitive, set)
        .idempotent()
        .describe("Opens the public contact form, or closes it.")
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Switch {
    pub enabled: bool,
}

/// The form's channel, while it is open.
pub fn channel(tx: &Tx, actor: &Actor) -> Result<Option<ChannelId>> {
    Ok(channels::all(tx, actor)?
        .into_iter()
        .find(|it| it.kind == ChannelKind::WebForm && it.is_connected)
        .map(|it| it.id))
}

pub fn closed() -> Error {
    Error::new(Code::NotFound, "There is no contact form here.", "Please use another way to reach us.")
}

/// What falls into the trap goes to Spam, where a person who was caught by mistake can still be found.
pub fn submit(tx: &Tx, desk: &Actor, sent: &Sent, subject: Option<&str>, is_trapped: bool) -> Result<()> {
    let channel = channel(tx, desk)?.ok_or_else(closed)?;
    let (email, name, text) =
        (sent.email()?.ok_or_else(|| strangers::missing("email"))?, sent.name(), sent.text()?);
    let files: Vec<_> = sent.attachments.iter().map(|it| hex::encode(it.file.hash)).collect();
    if !SAME_FORM.take(tx, json!([channel, email, name, subject, text, files, is_trapped]), 1)? {
        return Ok(());
    }
    // By source as well, or anyone could use up what another person may send.
    sent.admit(tx, desk, &json!([sent.source, email]).to_string(), true)?;
    let is_spam = is_trapped || contacts::is_blocked(tx, desk, &email)?;
    let contact = contacts::with_unconfirmed_email(tx, desk, &email, name.clone().filter(|_| !is_trapped))?;
    let new = NewConversation {
        status: if is_spam { Status::Spam } else { Status::Open },
        unconfirmed_email: Some(&email),
        ..NewConversation::now(tx, channel, Some(contact), subject)
    };
    let conversation = conversations::find(tx, desk, start::open(tx, desk, &new)?)?;
    let origin = Origin {
        from_email: Some(&email),
        from_name: name.as_deref(),
        cautions: &[Caution::UnconfirmedSender],
        ..Origin::default()
    };
    let incoming = Incoming {
        is_private: false,
        origin,
        reopens: false,
        content: &text,
        automatic: None,
        attachments: sent.attachments,
    };
    receive::add(tx, desk, &conversation, &incoming)?;
    first_answers::hear(tx, desk, conversation.id, true).map(drop)
}
