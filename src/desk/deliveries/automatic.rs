//! What the desk says to a customer by itself.

use std::collections::HashSet;

use crate::access::Actor;
use crate::desk::channels::addresses;
use crate::desk::chat::lines;
use crate::desk::contacts;
use crate::desk::conversations::audience::Audience;
use crate::desk::conversations::written::Written;
use crate::desk::conversations::{Conversation, written};
use crate::desk::messages::{Automatic, Recipients};
use crate::desk::texts::clearance;
use crate::platform::allowance::Allowance;
use crate::platform::clock::days;
use crate::platform::error::Result;
use crate::platform::store::Tx;

/// An address gets one of each kind in a day, and a few from workflows. That ends a loop with a machine that we took for a person.
const ONCE: Allowance = Allowance { name: "automatic mail", most: 1, period: days(1) };
const FEW: Allowance = Allowance { most: 5, ..ONCE };
const SPENT: &str = "This address has had as many automatic messages as it may today.";
/// Far below the cap on all such mail, so that a flood of forms leaves room for the team's replies.
const TO_UNCONFIRMED: Allowance =
    Allowance { name: "automatic mail to unconfirmed addresses", most: 100, period: days(1) };

/// Returns the message, or why there is none. It copies nobody and quotes nothing, so a forged mail cannot use it to carry its words to others.
pub fn send(
    tx: &Tx,
    desk: &Actor,
    conversation: &Conversation,
    kind: Automatic,
    text: &str,
) -> Result<Result<Written, &'static str>> {
    if let Some(visitor) = conversation.visitor_id {
        let written = written::store_automatic(tx, desk, conversation.id, kind, text)?;
        return lines::add(tx, visitor, conversation.id, written.message_id, None)
            .map(|()| Ok(Written { delivered: true, ..written }));
    }
    let recipients =
        Recipients { cc: Vec::new(), ..Audience::of(tx, desk, conversation)?.recipients(tx, desk)? };
    // A workflow's mail is one that the team counts on, so it is kept and shown as failed.
    let is_kept = kind == Automatic::Workflow && recipients.via.is_none();
    let obstacle = super::obstacle(tx, desk, conversation, &recipients)?.filter(|_| !is_kept);
    if let Some(obstacle) = obstacle.or(clearance::excess(tx, &recipients, text)?) {
        return Ok(Err(obstacle));
    }
    let contact = conversation.contact_id.map(|id| contacts::find(tx, desk, id)).transpose()?;
    // A ticket system varies its Reply-To, so the contact's own address counts too.
    let addresses = recipients.to.iter().chain(contact.iter().flat_map(|contact| &contact.text.email));
    let (mut is_due, allowance) = (true, if kind == Automatic::Workflow { FEW } else { ONCE });
    for address in addresses.map(|address| addresses::untagged(address)).collect::<HashSet<_>>() {
        is_due &= allowance.take(tx, format!("{} {kind} {address}", desk.workspace.id), 1)?;
    }
    is_due = is_due
        && (conversation.text.unconfirmed_email.is_none()
            || TO_UNCONFIRMED.take(tx, desk.workspace.id, 1)?);
    if !is_due {
        return Ok(Err(SPENT));
    }
    let written = written::store_automatic(tx, desk, conversation.id, kind, text)?;
    super::queue(tx, desk, conversation, written, &recipients, None).map(Ok)
}
