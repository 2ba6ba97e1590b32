//! The optional answer that tells a customer that their mail has arrived.

use std::collections::HashSet;

use jiff::SignedDuration;

use super::mailbox::Settings;
use crate::access::Actor;
use crate::desk::channels::addresses;
use crate::desk::conversations::audience::Audience;
use crate::desk::conversations::{Conversation, written};
use crate::desk::messages::{MessageKind, Recipients};
use crate::desk::{contacts, deliveries};
use crate::platform::clock::days;
use crate::platform::error::Result;
use crate::platform::secret::sha256;
use crate::platform::store::Tx;

/// An address gets one in this time, which ends a loop with a machine that we took for a person.
const QUIET_TIME: SignedDuration = days(1);

/// It copies nobody and quotes nothing, so a forged mail cannot use it to carry its words to others.
pub fn send(tx: &Tx, desk: &Actor, conversation: &Conversation) -> Result<()> {
    let Some(text) = Settings::of(tx, conversation.channel_id)?.and_then(|it| it.acknowledgement) else {
        return Ok(());
    };
    let to = Audience::of(tx, desk, conversation)?.to.into_iter().collect();
    let recipients = Recipients { to, ..Recipients::default() };
    if deliveries::obstacle(tx, desk, conversation, &recipients)?.is_some() {
        return Ok(());
    }
    let contact = conversation.contact_id.map(|id| contacts::find(tx, desk, id)).transpose()?;
    // A ticket system varies its Reply-To, so the contact's own address counts too.
    let addresses = recipients.to.iter().chain(contact.iter().flat_map(|contact| &contact.text.email));
    let mut is_due = true;
    for address in addresses.map(|address| addresses::untagged(address)).collect::<HashSet<_>>() {
        is_due &= tx.execute(
            "INSERT INTO mail_acknowledgements VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET expires_at = ?3 WHERE expires_at <= ?4",
            (desk.workspace.id, sha256(address.as_bytes()), tx.now + QUIET_TIME, tx.now),
        )? > 0;
    }
    if is_due {
        let written = written::store(tx, desk, conversation.id, MessageKind::Reply, &text)?;
        deliveries::queue(tx, desk, conversation, written, &recipients, None)?;
    }
    Ok(())
}
