//! The cap on mail to an address that someone only typed, so that a widget or a form is no way to pester its owner.

use crate::access::Actor;
use crate::desk::channels::addresses;
use crate::desk::conversations::Conversation;
use crate::desk::messages::Recipients;
use crate::platform::allowance::Allowance;
use crate::platform::clock::days;
use crate::platform::error::Result;
use crate::platform::store::Tx;

pub const CAP_REACHED: &str = "The address is not confirmed, and today's limit on mail to such addresses is reached. \
    An answer from it lifts that, and so does making it the contact.";
const TO_ONE: Allowance = Allowance { name: "mail to an unconfirmed address", most: 5, period: days(1) };
const TO_ALL: Allowance = Allowance { name: "mail to unconfirmed addresses", most: 500, period: days(1) };

pub fn has_room(
    tx: &Tx,
    actor: &Actor,
    conversation: &Conversation,
    recipients: &Recipients,
) -> Result<bool> {
    caps(actor, conversation, recipients)
        .try_fold(true, |has_room, (cap, holder)| Ok(has_room && cap.has_room(tx, holder, 1)?))
}

pub fn count(tx: &Tx, actor: &Actor, conversation: &Conversation, recipients: &Recipients) -> Result<()> {
    caps(actor, conversation, recipients).try_for_each(|(cap, holder)| cap.spend(tx, holder, 1))
}

fn caps(
    actor: &Actor,
    conversation: &Conversation,
    recipients: &Recipients,
) -> impl Iterator<Item = (Allowance, String)> {
    let (address, workspace) = (
        conversation.text.unconfirmed_email.as_ref().filter(|it| recipients.to.contains(it)),
        actor.workspace.id,
    );
    // Tags, and at Gmail dots, make any number of spellings of one mailbox.
    let mailbox = address.map(|address| addresses::untagged(address).replace('.', ""));
    mailbox.into_iter().flat_map(move |mailbox| {
        [(TO_ONE, format!("{workspace} {mailbox}")), (TO_ALL, workspace.to_string())]
    })
}
