//! Mail that the desk sends to a customer by itself.

use std::collections::HashSet;

use crate::access::Actor;
use crate::desk::channels::addresses;
use crate::desk::contacts;
use crate::desk::conversations::audience::Audience;
use crate::desk::conversations::{Conversation, written};
use crate::desk::messages::{Automatic, Recipients};
use crate::platform::allowance::Allowance;
use crate::platform::clock::days;
use crate::platform::error::Result;
use crate::platform::store::Tx;

/// An address gets one of each kind in a day, which ends a loop with a machine that we took for a person.
const ONCE: Allowance = Allowance { name: "automatic mail", most: 1, period: days(1) };
/// Far below the cap on all such mail, so that a flood of forms leaves room for the team's replies.
const TO_UNCONFIRMED: Allowance =
    Allowance { name: "automatic mail to unconfirmed addresses", most: 100, period: days(1) };

/// Returns whether it goes. It copies nobody and quotes nothing, so a forged mail cannot use it to carry its words to others.
pub fn send(tx: &Tx, desk: &Actor, conversation: &Conversation, kind: Automatic, text: &str) -> Result<bool> {
    let to = Audience::of(tx, desk, conversation)?.to.into_iter().collect();
    let recipients = Recipients { to, ..Recipients::default() };
    if super::obstacle(tx, desk, conversation, &recipients)?.is_some() {
        return Ok(false);
    }
    let contact = conversation.contact_id.map(|id| contacts::find(tx, desk, id)).transpose()?;
    // A ticket system varies its Reply-To, so the contact's own address counts too.
    let addresses = recipients.to.iter().chain(contact.iter().flat_map(|contact| &contact.text.email));
    let mut is_due = true;
    for address in addresses.map(|address| addresses::untagged(address)).collect::<HashSet<_>>() {
        is_due &= ONCE.take(tx, format!("{} {kind} {address}", desk.workspace.id), 1)?;
    }
    is_due = is_due
        && (conversation.text.unconfirmed_email.is_none()
            || TO_UNCONFIRMED.take(tx, desk.workspace.id, 1)?);
    if is_due {
        let written = written::store_automatic(tx, desk, conversation.id, kind, text)?;
        super::queue(tx, desk, conversation, written, &recipients, None)?;
    }
    Ok(is_due)
}
